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

	"github.com/elect/elect/check/internal/chaos/host"
)

// A Direction is one half of a link.
type Direction int

// The directions.
const (
	Forth  Direction = iota // from the dialler
	Back                    // to the dialler
	either                  // a handshake needs both
)

// A Link carries the TCP connections that one process makes to another. It
// refuses them while the target is down, and is silent while it is cut.
type Link struct {
	BeforeRelay func() // if set, it is called for each new connection

	address, target string
	open            context.Context
	end             context.CancelFunc
	workers         sync.WaitGroup
	connections     atomic.Int64

	mu       sync.Mutex
	up       bool
	cut      [either + 1]bool
	stopped  [either + 1]int // what each cut has held back
	healed   context.Context // done at the next Heal
	heal     context.CancelFunc
	listener *net.TCPListener // nil while the link refuses
}

// New returns a link from address to a target that is down.
func New(address, target string) *Link {
	l := &Link{address: address, target: target}
	l.open, l.end = context.WithCancel(context.Background())
	l.healed, l.heal = context.WithCancel(l.open)
	return l
}

// SetUp tells the link whether its target listens.
func (l *Link) SetUp(up bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up = up
	return l.adjust()
}

// Cut holds back bytes, closes and resets in one direction, and leaves new
// connections unanswered.
func (l *Link) Cut(d Direction) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut[d], l.cut[either] = true, true
	return l.adjust()
}

// Heal lets through all that was held back, as TCP would resend it.
func (l *Link) Heal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.cut[:])
	l.heal()
	l.healed, l.heal = context.WithCancel(l.open)
	return l.adjust()
}

// IsUp reports whether the link takes its target to listen.
func (l *Link) IsUp() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.up
}

// Connected reports whether a connection to the target is open.
func (l *Link) Connected() bool { return l.connections.Load() > 0 }

// Stopped counts the reads and the attempts to connect that cuts have stopped in one direction.
func (l *Link) Stopped(d Direction) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := l.stopped[d] + l.stopped[either]
	if l.listener != nil {
		n += host.Unanswered(l.listener)
	}
	return n
}

// Close ends all connections.
func (l *Link) Close() {
	l.end()
	l.SetUp(false)
	l.workers.Wait()
}

// adjust listens unless the dialler should be refused. No refusal crosses a cut.
func (l *Link) adjust() error {
	cut := l.cut[either] && l.open.Err() == nil
	switch wanted := l.up || cut; {
	case wanted && l.listener == nil:
		listener, err := listen(l.address)
		if err != nil {
			return err
		}
		l.listener = listener
		l.workers.Go(func() { l.accept(listener) })
	case !wanted && l.listener != nil:
		l.stopped[either] += host.Unanswered(l.listener)
		l.listener.Close()
		l.listener = nil
	}
	if cut && host.CanStall {
		l.listener.SetDeadline(time.Now()) // sends accept into stall
	} else if l.listener != nil {
		host.SetBacklog(l.listener, syscall.SOMAXCONN) // at once, for a dropped attempt costs a second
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

// outage returns a context that is done when a direction is not cut.
func (l *Link) outage(d Direction) context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut[d] {
		return l.healed
	}
	over, end := context.WithCancel(context.Background())
	end()
	return over
}

// pass waits until a direction is not cut.
func (l *Link) pass(d Direction) {
	outage := l.outage(d)
	if outage.Err() == nil {
		l.mu.Lock()
		l.stopped[d]++
		l.mu.Unlock()
	}
	<-outage.Done()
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
	outage := l.outage(either)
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
	l.pass(either)
	if l.BeforeRelay != nil {
		l.BeforeRelay()
	}
	conn, err := new(net.Dialer).DialContext(l.open, "tcp", l.target)
	if err != nil {
		reset(caller) // the target has just stopped listening, and it is too late to refuse
		l.SetUp(false)
		return
	}
	target := conn.(*net.TCPConn)
	defer target.Close()
	defer context.AfterFunc(l.open, func() { reset(caller); reset(target) })()
	l.connections.Add(1)
	defer l.connections.Add(-1)
	var pumps sync.WaitGroup
	pumps.Go(func() { l.pump(caller, target, Forth) })
	l.pump(target, caller, Back)
	pumps.Wait()
}

func (l *Link) pump(from, to *net.TCPConn, d Direction) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		l.pass(d)
		if err == io.EOF {
			to.CloseWrite()
			return
		} else if err != nil {
			reset(to)
			return
		} else if _, err := to.Write(buffer[:n]); err != nil {
			l.pass(Back - d)
			reset(from)
			return
		}
	}
}

func reset(conn *net.TCPConn) {
	conn.SetLinger(0)
	conn.Close()
}
