// Package proxy stands in for the network between two processes.
package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/elect/elect/check/chaos/internal/host"
)

// A Link carries the TCP connections that one process makes to another. It
// refuses them while the target is down, and is silent while it is cut.
type Link struct {
	address, target string
	open            context.Context
	end             context.CancelFunc
	workers         sync.WaitGroup
	used            atomic.Bool

	mu       sync.Mutex
	up       bool
	cut      context.Context // done unless the link is cut
	heal     context.CancelFunc
	listener *net.TCPListener // nil while the link refuses
}

// New returns a link from address to a target that is down.
func New(address, target string) *Link {
	l := &Link{address: address, target: target}
	l.open, l.end = context.WithCancel(context.Background())
	l.cut, l.heal = context.WithCancel(l.open)
	l.heal()
	return l
}

// SetUp tells the link whether its target is running.
func (l *Link) SetUp(up bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up = up
	return l.adjust()
}

// SetCut cuts or heals the link. A cut holds back bytes, closes and resets in
// both directions, and they arrive after it heals, as TCP would resend them.
func (l *Link) SetCut(cut bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !cut {
		l.heal()
	} else if l.cut.Err() != nil {
		l.cut, l.heal = context.WithCancel(l.open)
	}
	return l.adjust()
}

// Used reports whether a connection has ever reached the target.
func (l *Link) Used() bool { return l.used.Load() }

// Close ends all connections.
func (l *Link) Close() {
	l.end()
	l.SetUp(false)
	l.workers.Wait()
}

// adjust listens unless the dialler should be refused. No refusal crosses a cut.
func (l *Link) adjust() error {
	cut := l.cut.Err() == nil
	switch wanted := l.up || cut; {
	case wanted && l.listener == nil:
		listener, err := listen(l.address)
		if err != nil {
			return err
		}
		l.listener = listener
		l.workers.Go(func() { l.accept(listener) })
	case !wanted && l.listener != nil:
		l.listener.Close()
		l.listener = nil
	}
	if cut {
		l.listener.SetDeadline(time.Now()) // sends accept into stall
	}
	return nil
}

// listen waits out a child that, until its exec, has a copy of the last listener.
func listen(address string) (*net.TCPListener, error) {
	for limit := time.Now().Add(5 * time.Second); ; time.Sleep(time.Millisecond) {
		listener, err := net.Listen("tcp", address)
		if err == nil {
			return listener.(*net.TCPListener), nil
		} else if !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(limit) {
			return nil, err
		}
	}
}

// outage returns a context that is done when the link is not cut.
func (l *Link) outage() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

func (l *Link) accept(listener *net.TCPListener) {
	plugs := map[string]bool{}
	for {
		switch caller, err := listener.AcceptTCP(); {
		case errors.Is(err, net.ErrClosed):
			return
		case errors.Is(err, os.ErrDeadlineExceeded):
			plugs[l.stall(listener)] = true
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors: the caller waits
		case plugs[caller.RemoteAddr().String()]:
			delete(plugs, caller.RemoteAddr().String())
			caller.Close()
		default:
			l.workers.Go(func() { l.relay(caller) })
		}
	}
}

// stall makes attempts to connect go unanswered until the link heals. Merely
// not to accept would let them succeed, so it shrinks the kernel's queue and
// plugs that with a connection of its own, whose address it returns.
func (l *Link) stall(listener *net.TCPListener) (plug string) {
	listener.SetDeadline(time.Time{})
	outage := l.outage()
	host.SetBacklog(listener, 0)
	defer host.SetBacklog(listener, syscall.SOMAXCONN)
	if conn, err := new(net.Dialer).DialContext(outage, "tcp", l.address); err == nil {
		defer conn.Close()
		plug = conn.LocalAddr().String()
	}
	<-outage.Done()
	return plug
}

func (l *Link) relay(caller *net.TCPConn) {
	defer caller.Close()
	<-l.outage().Done()
	conn, err := new(net.Dialer).DialContext(l.open, "tcp", l.target)
	if err != nil {
		reset(caller) // the target runs but does not listen, and it is too late to refuse
		return
	}
	target := conn.(*net.TCPConn)
	defer target.Close()
	defer context.AfterFunc(l.open, func() { reset(caller); reset(target) })()
	l.used.Store(true)
	var pumps sync.WaitGroup
	pumps.Go(func() { l.pump(caller, target) })
	l.pump(target, caller)
	pumps.Wait()
}

func (l *Link) pump(from, to *net.TCPConn) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		<-l.outage().Done()
		if err == io.EOF {
			to.CloseWrite()
			return
		} else if err != nil {
			reset(to)
			return
		} else if _, err := to.Write(buffer[:n]); err != nil {
			reset(from)
			return
		}
	}
}

func reset(conn *net.TCPConn) {
	conn.SetLinger(0)
	conn.Close()
}
