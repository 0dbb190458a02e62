package memnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"time"
)

// window is how many unread bytes make a writer wait.
const window = 64 << 10

// A stream is one direction of a connection. As over TCP, what is written can
// still arrive after its writer has given up and closed.
type stream struct {
	*route
	chunks []chunk
	unread int

	writerClosed, readerClosed bool
}

type chunk struct {
	data []byte // nil for the hang-up
	at   time.Time
}

type conn struct {
	in, out       *stream
	local, remote addr
}

func (c *conn) Read(p []byte) (int, error) {
	s := c.in
	s.Lock()
	defer s.Unlock()
	for !s.readerClosed && (len(s.chunks) == 0 || !s.arrived(s.chunks[0].at)) {
		s.changed.Wait()
	}
	if s.readerClosed {
		return 0, net.ErrClosed
	}
	head := &s.chunks[0]
	if head.data == nil {
		return 0, io.EOF
	}
	n := copy(p, head.data)
	head.data = head.data[n:]
	if len(head.data) == 0 {
		s.chunks = s.chunks[1:]
	}
	s.unread -= n
	s.changed.Broadcast()
	return n, nil
}

// Write discards what nobody will read. The writer finds out by reading.
func (c *conn) Write(p []byte) (int, error) {
	s := c.out
	s.Lock()
	defer s.Unlock()
	for s.unread >= window && !s.writerClosed && !s.readerClosed {
		s.changed.Wait()
	}
	if s.writerClosed {
		return 0, net.ErrClosed
	}
	if len(p) > 0 && !s.readerClosed {
		s.chunks, s.unread = append(s.chunks, chunk{bytes.Clone(p), s.arrival()}), s.unread+len(p)
		s.changed.Broadcast()
	}
	return len(p), nil
}

func (c *conn) Close() error {
	c.in.update(func() { c.in.readerClosed, c.in.chunks = true, nil })
	c.out.update(func() {
		if !c.out.writerClosed {
			c.out.writerClosed, c.out.chunks = true, append(c.out.chunks, chunk{at: c.out.arrival()})
		}
	})
	return nil
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return c.remote }

func (*conn) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (*conn) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (*conn) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }
