// Package router carries packets between hosts, and applies faults to them.
// Nothing that it is given goes anywhere but to those hosts. It has no clock
// and no goroutine: its owner tells it the time, and fires its events.
package router

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

// On the virtual clock a packet takes from latency to twice that, as on a local network.
const latency = 200 * time.Microsecond

// A Host is one machine on the network.
type Host struct {
	ID      spec.ID
	IP      netip.Addr
	MAC     net.HardwareAddr
	Write   func(frame []byte)
	Sockets func() ([]host.Socket, error)

	// Only the virtual clock sets these.
	Binds    func() int         // changes whenever Sockets may have
	Timeouts func() TCPTimeouts // that the host's program has chosen
	Woken    func(news bool)    // it has been given a packet; news is more than an acknowledgement
}

func (h *Host) deliver(p packet) {
	copy(p.frame, h.MAC) // the hosts use no ARP
	h.Write(p.frame)
	if h.Woken != nil {
		h.Woken(p.protocol != tcp || p.tcp.RST || p.end() != p.tcp.Seq)
	}
}

func (h *Host) isBroadcast(ip netip.Addr) bool {
	subnet := h.IP.As4()
	subnet[3] = 255
	return ip.IsMulticast() || slices.Contains([][4]byte{subnet, {255, 255, 255, 255}, {127, 255, 255, 255}}, ip.As4())
}

// anonymous gives every host's own address one spelling. A program that is
// written for one machine may look for its peers at its own address.
func (h *Host) anonymous(address netip.AddrPort) netip.AddrPort {
	if address.Addr() != h.IP {
		return address
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{0, 0, 0, 1}), address.Port())
}

// A Router joins hosts in one subnet of 256 addresses.
type Router struct {
	Now func() time.Duration

	hosts    []*Host
	virtual  bool // packets take time, and TCP's timers are the router's
	seed     uint64
	loopback *loopback
	events   events
	links    map[[2]spec.ID]*link
	rules    []*rule
	streams  map[streamKey]*stream
	outside  netip.AddrPort // the last destination beyond the hosts
	log
}

// A link is the way from one host to another.
type link struct {
	random    *rand.Rand
	busyUntil time.Duration // so that packets keep their order
	overtaken *parcel       // it arrives after the next datagram
}

// A parcel is a packet on its way.
type parcel struct {
	packet
	from, to *Host
	unicast  bool
	message  *network.Message // nil if it is of no interest
	arrival  time.Duration
	instead  func() // if set, what happens at its arrival
}

// New returns a router. The seed fixes the packets' delays, and which are lost by chance.
func New(hosts []*Host, seed uint64, virtual bool) *Router {
	r := &Router{hosts: hosts, seed: seed, virtual: virtual, links: map[[2]spec.ID]*link{}, streams: map[streamKey]*stream{}}
	r.loopback = newLoopback(hosts)
	return r
}

// Receive takes a frame that a host has sent. The router keeps the slice.
func (r *Router) Receive(from *Host, frame []byte) {
	p, ok := parse(frame)
	if !ok {
		return
	}
	dst := p.dst.Addr()
	i := slices.IndexFunc(r.hosts, func(h *Host) bool { return h.IP == dst })
	switch {
	case dst == from.IP && p.src.Addr() == dst && p.dst.Port() != 0:
		p.src, p.dst = from.anonymous(p.src), from.anonymous(p.dst)
		to := r.loopback.destination(from, p)
		r.send(&parcel{packet: p.readdressed(to.IP), from: from, to: to, unicast: true})
	case i >= 0:
		r.send(&parcel{packet: p, from: from, to: r.hosts[i], unicast: true})
	case from.isBroadcast(dst): // the sender has kept its own copy
		for _, to := range r.hosts {
			if to != from {
				r.send(&parcel{packet: p, from: from, to: to})
			}
		}
	case dst.IsLoopback():
		r.send(&parcel{packet: p, from: from, to: r.loopback.destination(from, p), unicast: true})
	default:
		if p.dst.Port() != dnsPort {
			r.outside = p.dst
		}
		if answer, ok := p.refusal(); ok {
			from.deliver(answer)
		}
	}
}

func (r *Router) send(p *parcel) {
	if r.virtual && p.protocol == tcp && !r.track(p) {
		return
	}
	if r.virtual && p.from != p.to {
		r.record(p)
	}
	r.transmit(p)
}

func (r *Router) link(p *parcel) *link {
	key := [2]spec.ID{p.from.ID, p.to.ID}
	if r.links[key] == nil {
		r.links[key] = &link{random: rand.New(rand.NewPCG(r.seed, uint64(key[0])<<32|uint64(key[1])))}
	}
	return r.links[key]
}

func (r *Router) transmit(p *parcel) {
	l := r.link(p)
	if !r.virtual || p.from == p.to {
		r.arrive(p)
		return
	}
	p.arrival = max(l.busyUntil, r.Now()+latency+time.Duration(l.random.Int64N(int64(latency))))
	l.busyUntil = p.arrival
	r.at(p.arrival, func() {
		if p.instead != nil {
			p.instead()
		} else {
			r.arrive(p)
		}
	})
}

// deliver is for a packet that has passed the faults.
func (r *Router) deliver(p *parcel) {
	if p.message != nil && p.message.Arrived == 0 {
		p.message.Arrived = r.Now()
	}
	if r.virtual && p.protocol == tcp {
		r.acknowledge(p)
	}
	p.to.deliver(p.packet)
	if l := r.link(p); l.overtaken != nil && p.protocol == udp {
		late := l.overtaken
		l.overtaken = nil
		r.at(r.Now(), func() { r.arrive(late) })
	}
}

// Carries reports whether a has sent a packet to b.
func (r *Router) Carries(a, b spec.ID) bool { return r.links[[2]spec.ID{a, b}] != nil }

// Outside returns an address beyond the hosts to which one of them has sent, if any has.
func (r *Router) Outside() netip.AddrPort { return r.outside }
