package node

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A handFence is the driver of node 3 of three, with no loop: it takes a step
// only when the test says so, and is as good as paused in between.
type handFence struct {
	*fence
	t     *testing.T
	round uint64 // the last that it began
	stall func() // runs between the reading of the clock and the rest of a step
	inner lease.Process
}

// withHolder runs test on a node that has just won token 1, with a grant that took delay to come.
func withHolder(t *testing.T, delay time.Duration, test func(t *testing.T, h *handFence, leading context.Context)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		n, err := New(Config{ID: 3, Peers: []Peer{{ID: 1}, {ID: 2}, {ID: 3}}, Fenced: true, DataDir: dir,
			Transport: NewMemoryNetwork(0).Transport(""), Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		d, err := n.openDisk(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer d.file.Close()
		defer n.publisher.close()
		f := newFence(t.Context(), d)
		h := &handFence{fence: f, t: t, stall: func() {}, inner: f.driver.Process}
		f.driver.Process, f.floor = h, 0
		f.advance(blank, admitted)
		f.start()
		h.pass(2 * DefaultTimeout)
		n.publisher.post(t.Context(), spec.Named(3), false)
		h.pass(0, lease.Input{Op: lease.OpNominate})
		time.Sleep(delay)
		h.grant()
		h.expect(1)
		if !t.Failed() {
			test(t, h, <-n.publisher.leading)
		}
	})
}

func (h *handFence) Step(in lease.Input) lease.Output {
	h.stall()
	out := h.inner.Step(in)
	if out.Started.Has(lease.RoundTimer) {
		h.round = in.Fresh
	}
	return out
}

func (h *handFence) must(err error) {
	if err != nil {
		h.t.Fatal(err)
	}
}

// pass sleeps, and then fires the timers that are due.
func (h *handFence) pass(d time.Duration, inputs ...lease.Input) {
	time.Sleep(d)
	_, err := h.driver.Give(inputs...)
	h.must(err)
}

func (h *handFence) grant() {
	h.pass(0, lease.Input{Op: lease.OpReceive, From: 1, Message: lease.Message{Kind: lease.Grant, Term: h.file.Term, Round: h.round}})
}

func (h *handFence) expect(want uint64) {
	h.t.Helper()
	if token, held := h.Token(); token != want || held != (want != 0) || h.Status().Leading != held {
		h.t.Errorf("Token gives %d, %t in %+v, want %d", token, held, h.Status(), want)
	}
}

func TestALeaseCountsFromTheAskAndEndsWithoutTheLoop(t *testing.T) {
	const delay = DefaultTimeout / 5
	withHolder(t, delay, func(t *testing.T, h *handFence, leading context.Context) {
		began := time.Now()
		<-leading.Done()
		if time.Since(began) != DefaultTimeout-delay {
			t.Errorf("it lasted for %v after the grant", time.Since(began))
		}
		h.expect(0)
	})
}

// After a real pause, the application may run before any timer does.
func TestALeaseIsCheckedAtEachUse(t *testing.T) {
	withHolder(t, 0, func(t *testing.T, h *handFence, leading context.Context) {
		h.publisher.expiry.Stop()
		time.Sleep(DefaultTimeout - time.Nanosecond)
		if token, held := TokenFrom(context.WithoutCancel(leading)); token != 1 || !held {
			t.Errorf("just in time, TokenFrom gives %d, %t", token, held)
		}
		time.Sleep(time.Nanosecond)
		if token, held := TokenFrom(leading); token != 0 || held || leading.Err() == nil {
			t.Errorf("too late, TokenFrom gives %d, %t", token, held)
		}
		h.expect(0)
	})
}

func TestAGrantReadAfterAPauseExtendsNothing(t *testing.T) {
	withHolder(t, 0, func(t *testing.T, h *handFence, _ context.Context) {
		h.pass(DefaultTimeout / 4)
		time.Sleep(DefaultTimeout / 2)
		h.grant()
		time.Sleep(DefaultTimeout / 4)
		h.expect(0)
	})
}

func TestATokenThatWasSeenToEndNeverComesBack(t *testing.T) {
	withHolder(t, 0, func(t *testing.T, h *handFence, leading context.Context) {
		h.pass(DefaultTimeout * 7 / 8)
		h.stall = func() { time.Sleep(DefaultTimeout / 8) }
		h.grant()
		h.expect(0)
		h.stall = func() {}
		h.pass(0)
		h.grant()
		h.expect(2)
		if token, held := TokenFrom(leading); held {
			t.Errorf("the first call's context gives the token %d", token)
		}
	})
}

func TestMalformedLeaseMessagesAreRejected(t *testing.T) {
	withHolder(t, 0, func(t *testing.T, h *handFence, _ context.Context) {
		for _, payload := range strings.Fields(`l l{ l{} l{"kind":"ask","term":-1} l{"kind":"ok","term":1} l{"kind":"refuse","term":9007199254740993}`) {
			if err := h.offer(1, []byte(payload[1:])); err == nil || len(h.messages) > 0 {
				t.Errorf("%s is accepted", payload)
			}
		}
	})
}
