package kit

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"time"
)

type connKey struct {
	peer    int
	name    string
	dialled bool
}

// A conn is one end of a TCP connection, and behaves as testdata/sockets.txt says.
// Its buffers have no bound, so a write never waits.
type conn struct {
	connKey
	member *Member

	open    bool  // the peer's system has accepted it
	waiting bool  // in a listener's backlog
	shut    bool  // this end writes no more
	closed  bool  // nor does it read
	ended   bool  // the peer writes no more
	reset   bool  // the peer's system has forgotten it
	pending error // why, which only one call is told

	unread  []byte
	split   int  // if positive, a read stops after so many bytes
	joining bool // no read returns until more has come

	readBy, writeBy time.Time
}

// packet returns p with the address of c's other end.
func (c *conn) packet(p packet) packet {
	p.peer = c.peer
	if c.dialled {
		p.Dialer = c.name
	} else {
		p.Acceptor = c.name
	}
	return p
}

// closing returns what the system sends if c is closed now.
func (c *conn) closing() []packet {
	switch {
	case c.reset:
		return nil
	case c.waiting || len(c.unread) > 0:
		return []packet{c.packet(packet{kind: kindReset})}
	case c.shut:
		return nil
	}
	return []packet{c.packet(packet{kind: kindClose})}
}

func (c *conn) close() {
	c.member.outbox = append(c.member.outbox, c.closing()...)
	c.closed = true
	c.forget()
}

func (c *conn) forget() {
	c.joining = false
	c.member.conns = slices.DeleteFunc(c.member.conns, func(other *conn) bool { return other == c })
}

func (m *Member) receiveSegment(p packet) {
	key := connKey{p.peer, p.Dialer + p.Acceptor, p.Acceptor != ""}
	i := slices.IndexFunc(m.conns, func(c *conn) bool { return c.connKey == key })
	switch l := m.listeners[p.Port]; {
	case i >= 0:
		m.conns[i].receive(p)
	case p.kind == kindConnect && l != nil:
		c := &conn{connKey: key, member: m, open: true, waiting: true}
		m.conns = append(m.conns, c)
		l.backlog = append(l.backlog, c)
		m.outbox = append(m.outbox, c.packet(packet{kind: kindAccept}))
	default:
		m.outbox = append(m.outbox, p.rejection()...)
	}
}

func (c *conn) receive(p packet) {
	c.joining = p.Join
	switch p.kind {
	case kindAccept:
		c.open = true
	case kindClose:
		c.ended = true
	case kindReset:
		c.reset = true
		if !c.ended {
			c.pending = syscall.ECONNRESET
		}
		c.forget()
	case kindData:
		if p.Split > 0 {
			c.split = len(c.unread) + p.Split
		}
		c.unread = append(c.unread, p.Bytes...)
	}
}

// unusable returns why package net would not even try a call, or nil.
func unusable(closed bool, deadline time.Time) error {
	switch {
	case closed:
		return net.ErrClosed
	case !deadline.IsZero() && !time.Now().Before(deadline):
		return os.ErrDeadlineExceeded
	}
	return nil
}

// waitUntil is wait with a deadline, unless that is zero.
func (m *Member) waitUntil(deadline time.Time) {
	if deadline.IsZero() {
		m.wait(nil)
		return
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	m.wait(ctx.Done())
}

func (c *conn) failure(op string, err error) error {
	if errno, fromSystem := err.(syscall.Errno); fromSystem {
		err = os.NewSyscallError(op, errno)
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

func (c *conn) reportPending(op string) error {
	err := c.failure(op, c.pending)
	c.pending = nil
	return err
}

func (c *conn) Read(data []byte) (int, error) {
	m := c.member
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		switch err := unusable(c.closed, c.readBy); {
		case len(data) == 0 && !c.closed:
			return 0, nil
		case err != nil:
			return 0, c.failure("read", err)
		case c.joining:
		case len(c.unread) > 0:
			return c.take(data), nil
		case c.pending != nil:
			return 0, c.reportPending("read")
		case c.ended || c.reset:
			return 0, io.EOF
		}
		m.waitUntil(c.readBy)
	}
}

func (c *conn) take(data []byte) int {
	if c.split > 0 {
		data = data[:min(len(data), c.split)]
	}
	n := copy(data, c.unread)
	c.unread = c.unread[n:]
	c.split = max(0, c.split-n)
	return n
}

func (c *conn) Write(data []byte) (int, error) {
	var err error
	c.member.change(func() { err = c.write(data) })
	if err != nil {
		return 0, err
	}
	c.member.afterSend()
	return len(data), nil
}

func (c *conn) write(data []byte) error {
	switch err := unusable(c.closed, c.writeBy); {
	case err != nil:
		return c.failure("write", err)
	case c.pending != nil:
		return c.reportPending("write")
	case c.shut || c.reset:
		return c.failure("write", syscall.EPIPE)
	case len(data) == 0:
		return nil
	}
	m, p := c.member, c.packet(packet{kind: kindData, Bytes: slices.Clone(data)})
	// The writes of one step travel together, which keeps runs short.
	for i, last := range slices.Backward(m.outbox) {
		if last.peer != p.peer {
			continue
		}
		if last.kind != kindData || last.Dialer != p.Dialer || last.Acceptor != p.Acceptor {
			break
		}
		m.outbox[i].Bytes = append(last.Bytes, data...)
		return nil
	}
	m.outbox = append(m.outbox, p)
	return nil
}

func (c *conn) Close() error {
	return c.change("close", func() error {
		c.close()
		return nil
	})
}

// CloseWrite is that of a net.TCPConn.
func (c *conn) CloseWrite() error {
	return c.change("close", func() error {
		if c.reset {
			return syscall.ENOTCONN
		}
		if !c.shut {
			c.member.outbox = append(c.member.outbox, c.packet(packet{kind: kindClose}))
		}
		c.shut = true
		return nil
	})
}

// change is Member.change for a connection that must be open.
func (c *conn) change(op string, f func() error) error {
	err := net.ErrClosed
	c.member.change(func() {
		if !c.closed {
			err = f()
		}
	})
	if err != nil {
		return c.failure(op, err)
	}
	return nil
}

func (c *conn) setDeadlines(t time.Time, deadlines ...*time.Time) error {
	return c.change("set", func() error {
		for _, deadline := range deadlines {
			*deadline = t
		}
		return nil
	})
}

// addr returns the address of one end. That which dialled has a port that the system picks.
func (c *conn) addr(id int, dialled bool) net.Addr {
	a := c.member.addr(id)
	if dialled {
		a.Port = 49152 + int(crc32.ChecksumIEEE(fmt.Append(nil, id, " ", c.member.ID+c.peer, " ", c.name))%16384)
	}
	return a
}

func (c *conn) SetDeadline(t time.Time) error      { return c.setDeadlines(t, &c.readBy, &c.writeBy) }
func (c *conn) SetReadDeadline(t time.Time) error  { return c.setDeadlines(t, &c.readBy) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.setDeadlines(t, &c.writeBy) }
func (c *conn) LocalAddr() net.Addr                { return c.addr(c.member.ID, c.dialled) }
func (c *conn) RemoteAddr() net.Addr               { return c.addr(c.peer, !c.dialled) }
