package kit

import (
	"context"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Dial is net.Dial for TCP. It takes a round trip, and Program.Address must give the address for some member.
func (m *Member) Dial(network, address string) (net.Conn, error) {
	return m.DialContext(context.Background(), network, address)
}

// DialTimeout is Dial with a limit, like net.DialTimeout.
func (m *Member) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	if timeout == 0 {
		return m.Dial(network, address)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return m.DialContext(ctx, network, address)
}

// DialContext is Dial until ctx ends. http.DefaultTransport uses it already.
func (m *Member) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	peer, port := m.find(network, address)
	failure := func(err error) error { return &net.OpError{Op: "dial", Net: network, Addr: m.addr(peer), Err: err} }
	if ctx.Err() != nil {
		return nil, failure(ctx.Err())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	c := &conn{member: m, connKey: connKey{peer, m.number(peer), true}}
	m.conns = append(m.conns, c)
	m.outbox = append(m.outbox, c.packet(packet{kind: kindConnect, Port: port}))
	for !c.open && !c.reset && ctx.Err() == nil {
		m.wait(ctx.Done())
	}
	switch {
	case c.open:
		return c, nil
	case c.reset:
		return nil, failure(os.NewSyscallError("connect", syscall.ECONNREFUSED))
	}
	c.close()
	return nil, failure(ctx.Err())
}

// find returns the member that has an address.
func (m *Member) find(network, address string) (id int, port string) {
	host, port := splitAddress(network, address)
	i := slices.IndexFunc(m.ids, func(id int) bool {
		if m.address == nil {
			return false
		}
		h, p := splitAddress(network, m.address(id))
		return h == host && p == port
	})
	if i < 0 {
		misuse("Program.Address gives %q for none of the members %v", address, m.ids)
	}
	return m.ids[i], port
}

func splitAddress(network, address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6"}, network) {
		misuse("the kit has only TCP to a host and port, and not %s %q", network, address)
	} else if slices.Contains([]string{"", "127.0.0.1", "::1", "0.0.0.0"}, host) {
		host = "localhost"
	}
	return host, port
}

// addr is a member's address, as far as it can be told without looking up a name.
func (m *Member) addr(id int) *net.TCPAddr {
	if m.address == nil {
		return &net.TCPAddr{}
	}
	host, port := splitAddress("tcp", m.address(id))
	a := &net.TCPAddr{IP: net.ParseIP(host)}
	a.Port, _ = strconv.Atoi(port) // the name of a service has no number here
	if a.IP == nil {
		a.IP = net.IPv4(127, 0, 0, 1)
	}
	return a
}
