package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/elect/elect/spec"
)

// minRedial keeps a link from spinning on a peer that hangs up at once. It does
// not grow with the timeout, since the next dial is what finds a peer down.
const minRedial = 10 * time.Millisecond

var errSilent = errors.New("it does not answer")

// A link is the sending end of the way to one peer.
type link struct {
	contact
	mesh    *Mesh
	peer    spec.ID
	queue   chan []byte
	greeted chan struct{} // the peer has dialled this member, so it is worth dialling now

	failed bool   // payloads come back at once
	wanted bool   // one has come back since the last attempt began
	reason string // the last failure that was logged

	led bool // the peer was the leader when the link failed
}

func (l *link) greet() {
	select {
	case l.greeted <- struct{}{}:
	default:
	}
}

func (l *link) run(ctx context.Context) {
	for ctx.Err() == nil {
		// A greeting restarts an attempt, unless a greeting began it. Or else two
		// members on a slow network could restart each other's for ever.
		restart := l.greeted
		select {
		case <-l.greeted:
			l.failed, restart = false, nil
		default:
		}
		l.wanted = false
		began := time.Now()
		c, err := l.connect(ctx, restart)
		switch {
		case err == nil:
			l.succeed(ctx, c)
			l.connected.Store(true)
			l.carry(ctx, c)
			l.connected.Store(false)
			sleep(ctx, minRedial-time.Since(began))
		case len(l.greeted) == 0: // or else the failure may be older than the greeting
			l.fail(ctx, err)
			l.rest(ctx)
		}
	}
}

// rest waits between attempts, and longer while there is nothing to send. A
// peer that restarts dials this member, so only a healed network needs retries.
func (l *link) rest(ctx context.Context) {
	for range 10 {
		pause, cancel := context.WithTimeout(ctx, l.mesh.config.Retry)
		l.await(ctx, pause.Done(), l.greeted)
		cancel()
		if l.wanted {
			return
		}
	}
}

func (l *link) succeed(ctx context.Context, c *conn) {
	if l.failed && l.reason == errSilent.Error() {
		l.answered()
	}
	if l.reason != "" {
		l.mesh.config.Logger.Info("reached a peer", "peer", l.peer)
	}
	l.failed, l.reason = false, ""
	l.mesh.emit(ctx, Event{Kind: Reachable, Peer: l.peer})
}

func (l *link) fail(ctx context.Context, err error) {
	if !l.failed {
		leader := l.mesh.leader.Load()
		l.failed, l.led = true, leader != nil && *leader == l.peer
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

func (l *link) giveBack(ctx context.Context, payloads ...[]byte) {
	for _, payload := range payloads {
		l.wanted = true
		l.mesh.emit(ctx, Event{Kind: Returned, Peer: l.peer, Payload: payload})
	}
}

// connect makes one attempt. The link fails when AckTimeout has passed, but the
// attempt goes on, so that a frozen peer is reached as soon as it wakes.
func (l *link) connect(ctx context.Context, restart <-chan struct{}) (c *conn, err error) {
	attempt, cancel := l.mesh.limited(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		c, err = l.dial(attempt)
		if err != nil && attempt.Err() != nil {
			err = errSilent
		}
	}()
	l.await(ctx, done, restart)
	cancel()
	<-done
	return c, err
}

// await waits for done. Once the link has failed, it returns what is queued,
// and stops waiting at a greeting, unless greeted is nil.
func (l *link) await(ctx context.Context, done, greeted <-chan struct{}) {
	wait := l.mesh.ackTimeout()
	for !l.failed {
		select {
		case <-done:
			return
		case <-wait.tick:
			wait.count()
			if len(greeted) > 0 && l.mesh.config.AckTimeout > l.mesh.config.Retry {
				return // the peer is there, and this attempt, which began before it was, has long to run
			} else if wait.over() {
				l.fail(ctx, errSilent)
			}
		}
	}
	for len(greeted) == 0 {
		select {
		case <-done:
			return
		case <-greeted:
			l.greet() // for run to find
		case payload := <-l.queue:
			l.giveBack(ctx, payload)
		}
	}
}

// dial is the dialler's half of the handshake.
func (l *link) dial(ctx context.Context) (*conn, error) {
	c, theirs, err := l.open(ctx, l.mesh.hello())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, c.close)()
	c.process, err = l.accept(ctx, theirs)
	if err == nil {
		c.write(nil)
		err = c.out.Flush()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// open connects to the peer's address, and exchanges hellos.
func (l *link) open(ctx context.Context, ours hello) (c *conn, theirs hello, err error) {
	socket, err := l.mesh.config.Dial(ctx, l.peer)
	if err != nil {
		return nil, theirs, err
	}
	stream := socket
	if config := l.mesh.TLS().Clone(); config != nil {
		config.ServerName = certificateName(l.peer)
		stream = tls.Client(socket, config)
	}
	c = newConn(socket, stream)
	defer context.AfterFunc(ctx, c.close)()
	theirs, err = l.introduce(ctx, c, ours)
	if err != nil {
		c.close()
		if errors.Is(err, io.EOF) {
			err = errors.New("it hung up, and its log may say why")
		}
		return nil, theirs, fmt.Errorf("the handshake failed: %w", err)
	}
	return c, theirs, nil
}

func (l *link) introduce(ctx context.Context, c *conn, ours hello) (theirs hello, err error) {
	err = c.writeHello(ours)
	if err == nil {
		theirs, err = readHello(c.in)
	}
	if err == nil {
		l.mesh.noteForeign(ctx, theirs)
		err = ours.admits(theirs)
	}
	if err == nil && theirs.From != l.peer {
		err = fmt.Errorf("node %d answers at the address given for node %d", theirs.From, l.peer)
	} else if err == nil && theirs.Refusal != "" {
		err = fmt.Errorf("it refuses this node: %.400s", theirs.Refusal)
	} else if err == nil {
		l.mesh.hearReport(theirs)
	}
	return theirs, err
}
