package router

import (
	"github.com/elect/elect/check/internal/chaos/network"
)

// maxQueued bounds the bytes that wait in one hold or delay. More are lost.
const maxQueued = 16 << 20

// A rule is a fault in force.
type rule struct {
	network.Fault
	hits   int
	held   []*parcel
	queued int // bytes
}

// Apply keeps a fault in force until Heal. hits counts the packets that it has affected.
func (r *Router) Apply(f network.Fault) (hits func() int, err error) {
	added := &rule{Fault: f}
	r.rules = append(r.rules, added)
	return func() int { return added.hits }, nil
}

// Heal ends every fault, and delivers what was held.
func (r *Router) Heal() error {
	for _, rule := range r.rules {
		for _, p := range rule.held {
			r.at(r.Now(), func() { r.deliver(p) })
		}
	}
	r.rules = nil
	return nil
}

// arrive applies the faults to a packet at the end of its way.
func (r *Router) arrive(p *parcel) {
	rule := r.deciding(p)
	switch {
	case rule == nil:
		r.deliver(p)
	case rule.Kind == network.Hold && rule.queued < maxQueued:
		rule.queued += len(p.frame)
		rule.held = append(rule.held, p)
	case rule.Kind == network.Delay && rule.queued < maxQueued:
		rule.queued += len(p.frame)
		r.at(r.Now()+rule.Delay, func() {
			rule.queued -= len(p.frame)
			r.deliver(p)
		})
	case rule.Kind == network.Refuse && p.unicast:
		p.meet("refused")
		r.refuse(p)
	default:
		p.meet("lost")
	}
}

// deciding returns the last rule that stops a packet, or else the last that delays it.
func (r *Router) deciding(p *parcel) (decides *rule) {
	stopped := false
	for _, rule := range r.rules {
		if !rule.Covers(p.from.ID, p.to.ID) || rule.Kind == network.Lose && r.link(p).random.Float64()*100 >= rule.Percent {
			continue
		}
		rule.hits++
		if rule.Kind != network.Delay || !stopped {
			decides, stopped = rule, rule.Kind != network.Delay
		}
	}
	return decides
}

// refuse tells the sender of a packet that the port is closed.
func (r *Router) refuse(p *parcel) {
	sent := p.packet
	if p.ip.SrcIP.Equal(p.to.IP.AsSlice()) { // it has been readdressed
		sent = p.readdressed(p.from.IP)
	}
	if answer, ok := sent.refusal(); ok {
		delete(r.streams, streamKey{p.from, p.flow})
		p.from.deliver(answer)
	}
}
