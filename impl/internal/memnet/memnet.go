// Package memnet is a network within one process, whose links can be cut. All
// its waiting is on channels and timers, so it works under testing/synctest.
package memnet

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"
)

// A Network joins hosts, each of which has one address.
type Network struct {
	latency time.Duration

	mu        sync.Mutex
	listeners map[string]*listener
	cuts      map[route]chan struct{} // closed on healing
}

type route struct{ from, to string }

// New returns a network on which each write takes latency to arrive.
func New(latency time.Duration) *Network {
	return &Network{latency: latency, listeners: map[string]*listener{}, cuts: map[route]chan struct{}{}}
}

// Cut holds up all that travels from one host to another, even a hang-up.
func (n *Network) Cut(from, to string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if r := (route{from, to}); n.cuts[r] == nil {
		n.cuts[r] = make(chan struct{})
	}
}

// Heal undoes Cut, and lets through what it held up.
func (n *Network) Heal(from, to string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if r := (route{from, to}); n.cuts[r] != nil {
		close(n.cuts[r])
		delete(n.cuts, r)
	}
}

// travel waits for one trip along r, and reports false if ctx ends first.
func (n *Network) travel(ctx context.Context, r route) bool {
	if n.latency > 0 {
		select {
		case <-time.After(n.latency):
		case <-ctx.Done():
		}
	}
	n.mu.Lock()
	healed := n.cuts[r]
	n.mu.Unlock()
	if healed != nil {
		select {
		case <-healed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// A Host is one address's access to the network.
type Host struct {
	network *Network
	address string
}

// Host returns the host with the given address.
func (n *Network) Host(address string) Host { return Host{n, address} }

// Listen accepts connections at the host's own address.
func (h Host) Listen(address string) (net.Listener, error) {
	n := h.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if address != h.address {
		return nil, fmt.Errorf("listen %s: this is the transport of %s", address, h.address)
	}
	if last := n.listeners[address]; last != nil && last.open.Err() == nil {
		return nil, fmt.Errorf("listen %s: address already in use", address)
	}
	l := &listener{address: address, calls: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(context.Background())
	n.listeners[address] = l
	return l, nil
}

// Dial takes one round trip, whether it connects or is refused.
func (h Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	n, out, back := h.network, route{h.address, address}, route{address, h.address}
	if !n.travel(ctx, out) || !n.travel(ctx, back) {
		return nil, ctx.Err()
	}
	n.mu.Lock()
	l := n.listeners[address]
	n.mu.Unlock()
	if l != nil {
		near, far := net.Pipe()
		select {
		case l.calls <- n.newConn(far, out):
			return n.newConn(near, back), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.open.Done():
		}
	}
	return nil, fmt.Errorf("dial %s: connection refused", address)
}

type listener struct {
	address string
	calls   chan net.Conn
	open    context.Context
	close   context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.calls:
		return c, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error   { l.close(); return nil }
func (l *listener) Addr() net.Addr { return &net.UnixAddr{Net: "memory", Name: l.address} }

// A conn delays what it reads. So bytes that a cut has caught can still arrive
// after their sender has given up on them, as they can over TCP.
type conn struct {
	net.Conn
	network  *Network
	incoming route
	open     context.Context
	close    context.CancelFunc
}

func (n *Network) newConn(pipe net.Conn, incoming route) *conn {
	open, close := context.WithCancel(context.Background())
	return &conn{pipe, n, incoming, open, close}
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.network.travel(c.open, c.incoming) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *conn) Close() error {
	c.close()
	return c.Conn.Close()
}
