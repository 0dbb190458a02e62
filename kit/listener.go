package kit

import (
	"net"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Listen is net.Listen for TCP. Only the port counts.
func (m *Member) Listen(network, address string) (net.Listener, error) {
	_, port := splitAddress(network, address)
	m.mu.Lock()
	defer m.mu.Unlock()
	if port == "0" {
		free := 32768
		for m.listeners[strconv.Itoa(free)] != nil {
			free++
		}
		port = strconv.Itoa(free)
	}
	l := &listener{member: m, port: port}
	if m.listeners[port] != nil {
		return nil, l.failure("listen", os.NewSyscallError("bind", syscall.EADDRINUSE))
	}
	m.listeners[port] = l
	return l, nil
}

type listener struct {
	member   *Member
	port     string
	backlog  []*conn
	closed   bool
	deadline time.Time
}

func (l *listener) Addr() net.Addr {
	a := l.member.addr(l.member.ID)
	a.Port, _ = strconv.Atoi(l.port) // the name of a service has no number here
	return a
}

func (l *listener) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Addr: l.Addr(), Err: err}
}

func (l *listener) Accept() (net.Conn, error) {
	m := l.member
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		if err := unusable(l.closed, l.deadline); err != nil {
			return nil, l.failure("accept", err)
		}
		if len(l.backlog) > 0 {
			c := l.backlog[0]
			l.backlog = l.backlog[1:]
			c.waiting = false
			return c, nil
		}
		m.waitUntil(l.deadline)
	}
}

func (l *listener) Close() error {
	return l.change("close", func() {
		l.closed = true
		delete(l.member.listeners, l.port)
		for _, c := range l.backlog {
			c.close()
		}
	})
}

// SetDeadline is that of a net.TCPListener.
func (l *listener) SetDeadline(t time.Time) error {
	return l.change("set", func() { l.deadline = t })
}

// change is Member.change for a listener that must be open.
func (l *listener) change(op string, f func()) (err error) {
	l.member.change(func() {
		if l.closed {
			err = l.failure(op, net.ErrClosed)
		} else {
			f()
		}
	})
	return err
}
