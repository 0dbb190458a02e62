package mesh

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/internal/memnet"
	"github.com/elect/elect/spec"
)

const (
	latency    = time.Millisecond
	ackTimeout = 100 * time.Millisecond
	limit      = time.Second
)

// A rig is the members 1, 2 and 3 on a memory network, in virtual time.
type rig struct {
	*testing.T
	*memnet.Network
}

func withRig(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) { test(rig{t, memnet.New(latency)}) })
}

// An end is a running mesh, with all that it has reported.
type end struct {
	*Mesh
	stop func()

	mu      sync.Mutex
	events  []Event
	log     strings.Builder
	dialled []net.Conn
}

func (r rig) listen(id spec.ID) net.Listener {
	listener, err := r.Host(fmt.Sprint(id)).Listen(fmt.Sprint(id))
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { listener.Close() })
	return listener
}

func (r rig) start(id spec.ID, changes ...func(*Config)) *end {
	e := &end{}
	config := Config{
		Self: id, Members: []spec.ID{1, 2, 3}, Algorithm: "ring", Logger: slog.New(slog.NewTextHandler(e, nil)),
		AckBatch: 1, AckTimeout: ackTimeout, Limit: limit, Retry: 2 * ackTimeout,
		Dial: func(ctx context.Context, peer spec.ID) (net.Conn, error) {
			c, err := r.Host(fmt.Sprint(id)).Dial(ctx, fmt.Sprint(peer))
			if err == nil {
				e.locked(func() { e.dialled = append(e.dialled, c) })
			}
			return c, err
		},
	}
	for _, change := range changes {
		change(&config)
	}
	e.Mesh = New(config)
	listener := r.listen(id)
	ctx, cancel := context.WithCancel(r.Context())
	var group sync.WaitGroup
	group.Go(func() { e.Run(ctx, listener) })
	group.Go(func() {
		for {
			select {
			case event := <-e.Events():
				e.locked(func() { e.events = append(e.events, event) })
			case <-ctx.Done():
				return
			}
		}
	})
	e.stop = func() { cancel(); group.Wait() }
	r.Cleanup(e.stop)
	time.Sleep(20 * latency)
	return e
}

func (e *end) locked(action func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	action()
}

func (e *end) Write(line []byte) (n int, err error) {
	e.locked(func() { n, err = e.log.Write(line) })
	return n, err
}

func (e *end) sendNumber(to spec.ID, n int) { e.Send(to, []byte(strconv.Itoa(n))) }

// seen returns the payloads of the events of one kind about one peer, as numbers.
func (e *end) seen(kind EventKind, peer spec.ID) (numbers []int) {
	synctest.Wait()
	e.locked(func() {
		for _, event := range e.events {
			if event.Kind == kind && event.Peer == peer {
				n, _ := strconv.Atoi(string(event.Payload))
				numbers = append(numbers, n)
			}
		}
	})
	return numbers
}

func (r rig) expect(what string, got []int, want ...int) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r rig) expectLogged(e *end, text string) {
	r.Helper()
	var log string
	e.locked(func() { log = e.log.String() })
	if !strings.Contains(log, text) {
		r.Errorf("the log of %d lacks %q:\n%s", e.config.Self, text, log)
	}
}

func TestALinkIsFIFOAcrossReconnects(t *testing.T) {
	const count = 1500
	for _, batch := range []int{1, 4} {
		withRig(t, func(r rig) {
			random := rand.New(rand.NewPCG(1, uint64(batch)))
			setBatch := func(c *Config) { c.AckBatch = batch }
			a, b := r.start(1, setBatch), r.start(2, setBatch)
			for n := range count {
				switch random.IntN(40) {
				case 0: // what the old connection holds could now be overtaken by the next
					r.SetDelay("1", "2", 0)
					a.locked(func() { a.dialled[len(a.dialled)-1].Close() })
				case 1:
					r.SetDelay("1", "2", time.Duration(random.IntN(80))*latency)
				}
				a.sendNumber(2, n)
				time.Sleep(time.Duration(random.IntN(5)) * latency)
			}
			r.SetDelay("1", "2", 0)
			time.Sleep(3 * limit)

			received, returned := b.seen(Received, 1), a.seen(Returned, 2)
			if !slices.IsSorted(received) || len(slices.Compact(slices.Clone(received))) != len(received) {
				r.Errorf("out of order or doubled: %v", received)
			}
			if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(received, returned)))); len(all) != count {
				r.Errorf("%d payloads neither arrived nor came back", count-len(all))
			}
			if opened := len(b.seen(Opened, 1)); opened < 10 || len(received) < count/2 || len(received) == count {
				r.Errorf("too tame a test: %d connections carried %d payloads", opened, len(received))
			}
		})
	}
}

func TestADeadPeerIsKnownAtOnceAndSoIsItsReturn(t *testing.T) {
	withRig(t, func(r rig) {
		b, a := r.start(2), r.start(1)
		b.stop()
		time.Sleep(5 * latency)
		a.sendNumber(2, 7)
		r.expect("closed", a.seen(Closed, 2), 0)
		r.expect("unreachable", a.seen(Unreachable, 2), 0)
		r.expect("returned", a.seen(Returned, 2), 7)

		b = r.start(2)
		a.sendNumber(2, 8)
		time.Sleep(latency)
		r.expect("received", b.seen(Received, 1), 8)
	})
}

func TestWhatASilentPeerDoesNotAcknowledgeComesBack(t *testing.T) {
	withRig(t, func(r rig) {
		a, b := r.start(1), r.start(2)
		r.SetCut("1", "2", true)
		a.sendNumber(2, 1)
		time.Sleep(ackTimeout - latency)
		r.expect("returned early", a.seen(Returned, 2))
		time.Sleep(latency)
		r.expect("returned", a.seen(Returned, 2), 1)
		a.sendNumber(2, 2)
		r.expect("returned at once", a.seen(Returned, 2), 1, 2)

		r.SetCut("1", "2", false)
		time.Sleep(5 * latency)
		a.sendNumber(2, 3)
		time.Sleep(latency)
		r.expect("received", b.seen(Received, 1), 1, 3)
	})
}

func TestAFrozenPeerDelaysNoOtherAndItsQueueIsBounded(t *testing.T) {
	withRig(t, func(r rig) {
		a, _, c := r.start(1), r.start(2), r.start(3)
		r.SetCut("1", "2", true)
		const flood = 1000
		for range flood {
			a.Send(2, make([]byte, MaxPayload))
			synctest.Wait()
		}
		if kept := flood - a.Dropped.Load(); kept != maxQueued+maxUnacked {
			r.Errorf("%d payloads are kept, want %d", kept, maxQueued+maxUnacked)
		}
		a.sendNumber(3, 1)
		time.Sleep(latency)
		r.expect("received", c.seen(Received, 1), 1)
	})
}

func TestALinkReturnsAfterALongPartition(t *testing.T) {
	withRig(t, func(r rig) {
		a, b := r.start(1), r.start(2)
		for n := range 200 {
			r.SetCut("1", "2", n < 180)
			a.sendNumber(2, n)
			time.Sleep(ackTimeout / 2)
		}
		if received := b.seen(Received, 1); !slices.Contains(received, 190) {
			r.Errorf("received only %v", received)
		}
	})
}
