package core

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

type activeRing struct {
	circuit
	active []spec.ID // sorted; empty outside an election
}

func newActiveRing(p *member, _ []spec.ID) rules {
	r := &activeRing{}
	r.circuit = circuit{p, r.wellFormed, r.react}
	return r
}

func (r *activeRing) wellFormed(m spec.Message) bool {
	return m.Is(spec.Election) && r.namesMember(m.Candidate)
}

func (r *activeRing) elect() {
	r.await(spec.Result)
	r.active = r.active[:0]
	r.record(r.self)
}

func (r *activeRing) record(candidate spec.ID) {
	if i, found := slices.BinarySearch(r.active, candidate); !found {
		r.active = slices.Insert(r.active, i, candidate)
	}
	r.pass(spec.Message{Kind: spec.Election, Candidate: spec.Named(candidate)})
}

func (r *activeRing) expire() bool {
	if r.timer == spec.Heartbeat {
		return false
	}
	r.elect() // Suspect, Retry
	return true
}

func (r *activeRing) react(m spec.Message) {
	candidate, _ := m.Candidate.ID()
	switch {
	case candidate != r.self: // Record
		if r.timer != spec.Result {
			r.elect()
		}
		r.record(candidate)
	case r.timer == spec.Result: // Decide, or else Discard
		r.adopt(slices.Max(r.active))
		r.active = r.active[:0]
	}
}

func (r *activeRing) returned(to spec.ID, m spec.Message) bool {
	if m.Candidate.Is(to) { // Withdraw
		return r.wellFormed(m)
	}
	return r.circuit.returned(to, m)
}

func (r *activeRing) state() string { return fmt.Sprint(r.member.state(), " ", r.active) }
