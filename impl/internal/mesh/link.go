package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/elect/elect/spec"
)

var errSilent = errors.New("it does not answer")

// A link is the sending end of the way to one peer.
type link struct {
	mesh    *Mesh
	peer    spec.ID
	queue   chan []byte
	greeted chan struct{} // the peer has dialled this member, so it is worth dialling now

	failed bool   // payloads come back at once
	reason string // the last failure that was logged
}

func (l *link) greet() {
	select {
	case l.greeted <- struct{}{}:
	default:
	}
}

func (l *link) run(ctx context.Context) {
	patience := l.mesh.config.Patience
	for ctx.Err() == nil {
		select {
		case <-l.greeted:
			l.failed = false
		default:
		}
		began := time.Now()
		c, err := l.connect(ctx)
		switch {
		case err == nil:
			l.succeed(ctx)
			if err := l.carry(ctx, c); err == errSilent {
				l.fail(ctx, err)
			}
			sleep(ctx, patience/10-time.Since(began)) // never spin on a peer that hangs up at once
		case len(l.greeted) == 0: // or else the failure may be older than the greeting
			l.fail(ctx, err)
			pause, cancel := context.WithTimeout(ctx, 2*patience)
			l.await(ctx, pause.Done())
			cancel()
		}
	}
}

func (l *link) succeed(ctx context.Context) {
	if l.reason != "" {
		l.mesh.config.Logger.Info("reached a peer", "peer", l.peer)
	}
	l.failed, l.reason = false, ""
	l.mesh.emit(ctx, Event{Kind: Reachable, Peer: l.peer})
}

func (l *link) fail(ctx context.Context, err error) {
	if !l.failed {
		l.failed = true
		l.mesh.emit(ctx, Event{Kind: Unreachable, Peer: l.peer})
	}
	cause := err // without the port numbers, which differ at each attempt
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	if cause.Error() != l.reason && ctx.Err() == nil {
		l.reason = cause.Error()
		l.mesh.config.Logger.Warn("cannot reach a peer", "peer", l.peer, "reason", err)
	}
}

// connect makes one attempt. The link fails when its patience runs out, but the
// attempt goes on, so that a frozen peer is reached as soon as it wakes.
func (l *link) connect(ctx context.Context) (c *conn, err error) {
	attempt, cancel := context.WithTimeout(ctx, l.mesh.handshakeLimit())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if c, err = l.dial(attempt); err != nil && attempt.Err() != nil {
			err = errSilent
		}
	}()
	l.await(ctx, done)
	cancel()
	<-done
	return c, err
}

// await waits for done. Once the link has failed, it returns what is queued,
// and stops waiting if the peer greets this member.
func (l *link) await(ctx context.Context, done <-chan struct{}) {
	wait := countdown{total: l.mesh.config.Patience}
	wait.restart()
	for !l.failed {
		select {
		case <-done:
			return
		case <-wait.tick:
			if wait.over() {
				l.fail(ctx, errSilent)
			}
		}
	}
	for len(l.greeted) == 0 {
		select {
		case <-done:
			return
		case <-l.greeted:
			l.greet() // for run to find
		case payload := <-l.queue:
			l.mesh.emit(ctx, Event{Returned, l.peer, payload})
		}
	}
}

// dial is the dialler's half of the handshake.
func (l *link) dial(ctx context.Context) (*conn, error) {
	socket, err := l.mesh.config.Dial(ctx, l.peer)
	if err != nil {
		return nil, err
	}
	stream := socket
	if config := l.mesh.config.TLS.Clone(); config != nil {
		config.ServerName = certificateName(l.peer)
		stream = tls.Client(socket, config)
	}
	c := newConn(socket, stream)
	defer context.AfterFunc(ctx, c.close)()
	if err := l.introduce(c); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (l *link) introduce(c *conn) error {
	ours := l.mesh.hello()
	if err := c.writeHello(ours); err != nil {
		return err
	}
	theirs, err := readHello(c.in)
	if err != nil {
		return err
	}
	if err := ours.admits(theirs); err != nil {
		return err
	}
	if theirs.From != l.peer {
		return fmt.Errorf("node %d answers at the address given for node %d", theirs.From, l.peer)
	}
	if theirs.Refusal != "" {
		return fmt.Errorf("it refuses this node: %.400s", theirs.Refusal)
	}
	c.write(nil)
	return c.out.Flush()
}

// carry sends the queue over c until c breaks or the peer stops acknowledging.
// Nothing is sent twice: what is unacknowledged by then comes back.
func (l *link) carry(ctx context.Context, c *conn) error {
	open, end := context.WithCancelCause(ctx)
	writes, acks := make(chan []byte, maxUnacked), make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() { end(c.writeAll(open, writes)) })
	group.Go(func() { end(c.readAcks(open, acks)) })

	var unacked [][]byte
	wait := countdown{total: l.mesh.config.Patience}
	for open.Err() == nil {
		queue, tick := l.queue, wait.tick
		if len(unacked) == 0 {
			tick = nil
		}
		if len(unacked) == maxUnacked || len(writes) == maxUnacked {
			queue = nil
		}
		select {
		case payload := <-queue:
			writes <- payload
			if unacked = append(unacked, payload); len(unacked) == 1 {
				wait.restart()
			}
		case <-acks:
			if len(unacked) == 0 {
				end(errors.New("it acknowledged more than was sent"))
			} else if unacked = unacked[1:]; len(unacked) > 0 {
				wait.restart()
			}
		case <-tick:
			if wait.over() {
				end(errSilent)
			}
		case <-l.greeted: // no news while the link works
		case <-open.Done():
		}
	}
	c.close()
	group.Wait()
	for _, payload := range unacked {
		l.mesh.emit(ctx, Event{Returned, l.peer, payload})
	}
	return context.Cause(open)
}

func (c *conn) writeAll(ctx context.Context, payloads <-chan []byte) error {
	for {
		select {
		case payload := <-payloads:
			if c.write(payload); len(payloads) == 0 {
				if err := c.out.Flush(); err != nil {
					return err
				}
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *conn) readAcks(ctx context.Context, acks chan<- struct{}) error {
	for {
		if b, err := c.in.ReadByte(); err != nil {
			return err
		} else if b != ack {
			return fmt.Errorf("it sent the byte %#x for an acknowledgement", b)
		}
		select {
		case acks <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
	}
}

// A countdown waits in four ticks, each set when the last is seen. A pause of
// this process, however long, costs one tick, and so is not blamed on a peer.
type countdown struct {
	total time.Duration
	left  int
	tick  <-chan time.Time
}

const countdownTicks = 4

func (c *countdown) restart() { c.left, c.tick = countdownTicks, time.After(c.total/countdownTicks) }

// over counts a tick, and reports whether it was the last.
func (c *countdown) over() bool {
	c.left, c.tick = c.left-1, time.After(c.total/countdownTicks)
	return c.left <= 0
}
