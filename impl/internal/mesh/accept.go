package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/elect/elect/spec"
)

// accept ends a handshake once maxHandshakes newer ones have begun. Refusing
// the newest instead would let stalled connections lock the real peers out.
func (m *Mesh) accept(ctx context.Context, listener net.Listener) {
	var evict [maxHandshakes]context.CancelFunc
	for serial := uint64(0); ctx.Err() == nil; serial++ {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			m.warn("cannot accept a connection", "reason", err)
			sleep(ctx, m.config.Retry)
			continue
		}
		handshake, cancel := m.limited(ctx)
		slot := &evict[serial%maxHandshakes]
		if *slot != nil {
			(*slot)()
		}
		*slot = cancel
		m.group.Go(func() {
			defer socket.Close()
			c, peer, err := m.welcome(handshake, socket)
			if err != nil && handshake.Err() != nil {
				err = errors.New("it did not finish the handshake in time")
			}
			cancel()
			if err == nil {
				m.receive(ctx, c, peer, serial)
			} else if !errors.Is(err, io.EOF) && ctx.Err() == nil { // a caller may simply hang up
				m.Refused.Add(1)
				m.warn("refused a connection", "from", socket.RemoteAddr().String(), "reason", err)
			}
		})
	}
}

// warn logs at most one line in ten seconds, since strangers can cause them.
func (m *Mesh) warn(message string, attributes ...any) {
	last, now := m.lastWarned.Load(), time.Now().Unix()
	if now-last < 10 {
		return
	}
	first := m.lastWarned.CompareAndSwap(last, now)
	if first {
		m.config.Logger.Warn(message, attributes...)
	}
}

// welcome is the listener's half of the handshake.
func (m *Mesh) welcome(ctx context.Context, socket net.Conn) (*conn, spec.ID, error) {
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	stream := socket
	if config := m.TLS(); config != nil {
		stream = tls.Server(socket, config)
	}
	c := newConn(socket, stream)
	theirs, err := readHello(c.in)
	if err != nil {
		return nil, 0, err
	}
	ours := m.hello()
	if secure, ok := stream.(*tls.Conn); ok {
		err = vouchesFor(secure.ConnectionState().PeerCertificates[0], theirs.From)
	}
	if err == nil {
		m.noteForeign(ctx, theirs)
		err = ours.admits(theirs)
	}
	if err == nil {
		m.hearReport(theirs)
	}
	if err == nil && theirs.Query {
		ours = m.hello() // with what it has just learnt
		ours.Vouches = theirs.Question != nil && m.vouches(ctx, *theirs.Question)
		c.writeHello(ours)
		return nil, 0, io.EOF // as if it had hung up
	}
	if err == nil {
		c.process, err = m.links[theirs.From].caller(ctx, theirs)
	}
	if err != nil {
		ours.Refusal = err.Error()
		c.writeHello(ours)
		return nil, 0, err
	}
	m.links[theirs.From].greet()
	if err := c.writeHello(ours); err != nil {
		return nil, 0, err
	}
	// A process that wakes from a pause finds hellos whose senders have given up.
	// Only a confirmed connection may replace another.
	_, err = readFrame(c.in)
	return c, theirs.From, err
}

// An inbound link is the receiving end of a link. It reads one connection at a time,
// and never an older after a newer, which keeps the link FIFO across reconnects.
type inbound struct {
	mu     sync.Mutex
	serial uint64
	conn   *conn
	done   chan struct{}
}

// replace makes c the inbound's connection, and waits for the last one's reader.
func (in *inbound) replace(c *conn, serial uint64, done chan struct{}) bool {
	in.mu.Lock()
	last, lastDone, newest := in.conn, in.done, serial >= in.serial
	if newest {
		in.serial, in.conn, in.done = serial, c, done
	}
	in.mu.Unlock()
	if newest && last != nil {
		last.close()
		<-lastDone
	}
	return newest
}

func (m *Mesh) receive(ctx context.Context, c *conn, peer spec.ID, serial uint64) {
	defer context.AfterFunc(ctx, c.close)()
	defer context.AfterFunc(c.process, c.close)()
	done := make(chan struct{})
	defer close(done)
	newest := m.inbound[peer].replace(c, serial, done)
	if !newest {
		return
	}
	m.emit(ctx, Event{Kind: Opened, Peer: peer})
	defer m.emit(ctx, Event{Kind: Closed, Peer: peer})
	for {
		payload, err := readFrame(c.in)
		if err == nil {
			m.links[peer].hear()
			err = c.process.Err() // only now, so that whoever retires it knows when it was last heard
		}
		if err != nil {
			m.config.Logger.Debug("a peer's connection ended", "peer", peer, "reason", err)
			return
		}
		m.emit(ctx, Event{Kind: Received, Peer: peer, Payload: payload})
		c.out.WriteByte(ack)
		if c.in.Buffered() == 0 && c.out.Buffered() >= m.config.AckBatch {
			c.out.Flush() // if the connection is broken, the next read says so
		}
	}
}
