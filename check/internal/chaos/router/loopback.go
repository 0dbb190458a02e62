package router

import (
	"net/netip"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/spec"
)

// dnsPort is left out of what is reported, since libraries try it unasked.
const dnsPort = 53

// loopback lets the hosts share 127.0.0.0/8 and their own addresses, as processes
// on one machine do. A packet goes to the host that has bound its port. A port stays a host's while
// its process is down, so that no refusal crosses a cut. The hosts must draw
// their ephemeral ports from ranges that do not meet.
type loopback struct {
	hosts []*Host

	flows    map[flow]*Host
	bound    map[*Host]map[host.Socket]bool // ever
	reserved map[uint16]bool
	listed   map[*Host]time.Time
	binds    map[*Host]int        // when it was listed
	unbound  map[host.Socket]bool // destinations that no host had
}

func newLoopback(hosts []*Host) *loopback {
	l := &loopback{hosts: hosts, flows: map[flow]*Host{}, bound: map[*Host]map[host.Socket]bool{},
		reserved: map[uint16]bool{}, listed: map[*Host]time.Time{}, binds: map[*Host]int{}, unbound: map[host.Socket]bool{}}
	for _, h := range hosts {
		l.bound[h] = map[host.Socket]bool{}
	}
	return l
}

// Reserve gives a loopback port to a host before it has bound it.
func (r *Router) Reserve(id spec.ID, port uint16) {
	l := r.loopback
	l.reserved[port] = true
	for _, h := range l.hosts {
		if address := netip.AddrPortFrom(netip.IPv4Unspecified(), port); h.ID == id {
			l.bound[h][host.Socket{Addr: address}], l.bound[h][host.Socket{UDP: true, Addr: address}] = true, true
		}
	}
}

// Unbound returns the loopback destinations that were tried, and that no host has been seen to bind.
func (r *Router) Unbound() (sockets []host.Socket) {
	l := r.loopback
	l.list(l.hosts...)
	for s := range l.unbound {
		if len(l.owners(s)) == 0 && s.Addr.Port() != dnsPort {
			sockets = append(sockets, s)
		}
	}
	return sockets
}

func (l *loopback) destination(from *Host, p packet) *Host {
	if p.protocol == icmp { // an error quotes the packet that it answers
		if quoted, ok := p.quoted(); ok && l.flows[quoted.reversed()] != nil {
			return l.flows[quoted.reversed()]
		}
		return from
	}
	to := l.flows[p.flow]
	if to == nil || p.opens() {
		to = l.owner(from, p.socket())
		l.flows[p.reversed()] = from
		if p.protocol == tcp {
			l.flows[p.flow] = to
		}
	}
	return to
}

// owner returns the sender itself unless one other host alone has the port. The
// sender's own kernel then takes the packet, or refuses it.
func (l *loopback) owner(from *Host, s host.Socket) *Host {
	if l.has(from, s) {
		return from
	} else if len(l.owners(s)) == 0 {
		l.list(l.hosts...)
	} else if !l.reserved[s.Addr.Port()] && (!s.UDP || from.Binds != nil || time.Since(l.listed[from]) > 100*time.Millisecond) {
		l.list(from) // it may have bound the same port since
	}
	owners := l.owners(s)
	if len(owners) == 1 {
		return owners[0]
	} else if len(owners) == 0 && len(l.unbound) < 1000 {
		l.unbound[s] = true
	}
	return from
}

func (l *loopback) has(h *Host, s host.Socket) bool { return l.bound[h][s] || l.bound[h][s.Wildcard()] }

func (l *loopback) owners(s host.Socket) (owners []*Host) {
	for _, h := range l.hosts {
		if l.has(h, s) {
			owners = append(owners, h)
		}
	}
	return owners
}

func (l *loopback) list(hosts ...*Host) {
	for _, h := range hosts {
		if h.Binds != nil && h.Binds() == l.binds[h] {
			continue
		} else if h.Binds != nil {
			l.binds[h] = h.Binds()
		}
		sockets, _ := h.Sockets() // a host that cannot say is being closed
		for _, s := range sockets {
			l.bound[h][host.Socket{UDP: s.UDP, Addr: h.anonymous(s.Addr)}] = true
		}
		l.listed[h] = time.Now()
	}
}
