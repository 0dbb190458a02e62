package lease

import (
	"math/bits"
	"slices"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A State is everything that decides what can happen next, and what the
// properties need of the past. States share memory, so nobody may change one.
type State struct {
	Nodes []Node            // in the order of the membership
	Links [][]lease.Message // oldest first; from place p to place q at p*N+q
	Shared
}

// Equal reports whether two states are the same.
func (s State) Equal(other State) bool {
	return s.Shared == other.Shared && slices.Equal(s.Nodes, other.Nodes) && slices.EqualFunc(s.Links, other.Links, slices.Equal)
}

// Shared is the part of a state that belongs to no process or link.
type Shared struct {
	Left   Budget // what may still happen
	Held   uint64 // the tokens held so far, as bits
	Sunken bool   // some token has broken RisingTokens
}

// A Node is a process with what the world knows about it.
type Node struct {
	Local
	Up, Nominated bool
	Ahead         Ahead
	Floor         lease.Term // the highest token held before its running round began
	HasLed        bool
}

// The properties of fenced leadership.
const (
	// SingleHolder says that at most one process leads. It rests on the drift bound.
	SingleHolder spec.Property = "single-holder"

	// NewestToken says that a process that leads has the highest token ever
	// held. It rests on the drift bound.
	NewestToken spec.Property = "newest-token"

	// RisingTokens says that a process begins to lead only with a token that was
	// never held, and that is above all held before it began the round that it
	// won. It rests on no clock.
	RisingTokens spec.Property = "rising-tokens"

	// GetsLeader says that if the nominator settles on one process, and a
	// majority stays up, then that process eventually leads for ever, with the
	// highest token ever held.
	GetsLeader spec.Property = "gets-leader"
)

// Keeps reports whether s keeps a safety property. For GetsLeader, it reports
// whether a run may end among such states.
func (s State) Keeps(property spec.Property) bool {
	switch property {
	case SingleHolder:
		return s.count(Node.leads) <= 1
	case NewestToken:
		return s.count(func(n Node) bool { return n.leads() && n.Token < s.Newest() }) == 0
	case RisingTokens:
		return !s.Sunken
	}
	settled := s.count(Node.nominated) == 1 && 2*s.count(func(n Node) bool { return n.Up }) > len(s.Nodes)
	return !settled || s.count(func(n Node) bool { return n.Nominated && n.leads() && n.Token == s.Newest() }) == 1
}

// Contended reports whether several processes are nominees.
func (s State) Contended() bool { return s.count(Node.nominated) > 1 }

// HandedOver reports whether one process leads and another has led before.
func (s State) HandedOver() bool {
	return s.count(Node.leads) > 0 && s.count(func(n Node) bool { return n.HasLed }) > 1
}

// Quiet reports whether all links are empty.
func (s State) Quiet() bool {
	return !slices.ContainsFunc(s.Links, func(link []lease.Message) bool { return len(link) > 0 })
}

func (n Node) leads() bool     { return n.Token != 0 }
func (n Node) nominated() bool { return n.Nominated }

// Newest returns the highest token held so far, or zero.
func (s State) Newest() lease.Term { return lease.Term(bits.Len64(s.Held >> 1)) }

func (s State) count(is func(Node) bool) (n int) {
	for _, node := range s.Nodes {
		if is(node) {
			n++
		}
	}
	return n
}

// witness records what the properties need of the step that the process at
// place p is about to finish with out.
func (s *State) witness(p int, out lease.Output) {
	n := &s.Nodes[p]
	if out.Started.Has(lease.RoundTimer) {
		n.Floor = s.Newest()
	}
	if out.Token != 0 && out.Token != n.Token {
		s.Sunken = s.Sunken || out.Token <= n.Floor || s.Held&(1<<out.Token) != 0
		s.Held |= 1 << out.Token
		n.HasLed = true
	}
	if !out.Running.Has(lease.RoundTimer) {
		n.Floor = 0
	}
}
