package core

import (
	"slices"

	"github.com/elect/elect/spec"
)

// A circuit moves messages round the ring, for both ring algorithms.
type circuit struct {
	*member
	fits   func(spec.Message) bool // whether handle has a rule for the message
	handle func(spec.Message)
}

func (c *circuit) pass(m spec.Message) { c.passBeyond(c.self, m) }

func (c *circuit) passBeyond(id spec.ID, m spec.Message) {
	if next := c.after[id]; next == c.self {
		c.handle(m)
	} else {
		c.send(next, m)
	}
}

func (c *circuit) receive(_ spec.ID, m spec.Message) bool {
	if !c.fits(m) {
		return false
	}
	c.handle(m)
	return true
}

func (c *circuit) returned(to spec.ID, m spec.Message) bool {
	if !c.fits(m) {
		return false
	}
	c.passBeyond(to, m) // Bypass
	return true
}

func (c *circuit) namesMember(name spec.Name) bool {
	id, some := name.ID()
	return some && c.knows(id)
}

type ring struct{ circuit }

func newRing(p *member, _ []spec.ID) rules {
	r := &ring{}
	r.circuit = circuit{p, r.wellFormed, r.react}
	return r
}

// wellFormed keeps a stranger from being named, and a list from outgrowing the ring.
func (r *ring) wellFormed(m spec.Message) bool {
	for i, id := range m.List {
		if !r.knows(id) || slices.Contains(m.List[:i], id) {
			return false
		}
	}
	return len(m.List) > 0 && (m.Is(spec.Election) || m.Is(spec.Coordinator) && r.namesMember(m.Winner))
}

func (r *ring) elect() {
	r.await(spec.Result)
	r.pass(spec.Message{Kind: spec.Election, List: r.signed(nil)})
}

func (r *ring) announce(winner spec.ID, list []spec.ID) {
	r.adopt(winner)
	r.pass(spec.Message{Kind: spec.Coordinator, Winner: spec.Named(winner), List: r.signed(list)})
}

// signed returns a copy of list with this process at its end.
func (r *ring) signed(list []spec.ID) []spec.ID { return append(slices.Clip(list), r.self) }

func (r *ring) expire() bool {
	if r.timer == spec.Heartbeat { // Reassert
		r.announce(r.self, nil)
	} else { // Suspect, Retry
		r.elect()
	}
	return true
}

func (r *ring) react(m spec.Message) {
	place := slices.Index(m.List, r.self)
	winner, _ := m.Winner.ID()
	switch {
	case m.Is(spec.Election) && place < 0: // Join
		r.pass(spec.Message{Kind: spec.Election, List: r.signed(m.List)})
	case m.Is(spec.Election): // Decide
		r.announce(slices.Max(m.List[place:]), nil)
	case place >= 0: // Finish
	case winner < r.self: // Refuse
		if r.timer != spec.Result {
			r.elect()
		}
	default: // Follow
		r.announce(winner, m.List)
	}
}
