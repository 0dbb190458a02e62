package lease

import (
	"math/bits"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A Node is what the world knows about a process. It is the Own of a model.Process.
type Node struct {
	Local
	Nominated bool
	Ahead     Ahead
	Floor     lease.Term // the highest token held before its running round began
	HasLed    bool
}

var unstarted Node

// NodeOf returns the node of a process. Nobody may change it.
func NodeOf(p *model.Process) *Node {
	if n, started := p.Own.(*Node); started {
		return n
	}
	return &unstarted
}

// changeNode returns the change that edits a copy of a process's node.
func changeNode(edit func(n *Node, number uint64)) *model.Change[model.Process] {
	return model.NewChange(func(p model.Process, number uint64) model.Process {
		n := *NodeOf(&p)
		edit(&n, number)
		p.Own = &n
		return p
	})
}

// Past is what the properties need of a run so far. It is the Own of a model.Shared.
type Past struct {
	Held   uint64 // the tokens held so far, as bits
	Sunken bool   // some token has broken RisingTokens
}

// PastOf returns the past of a state.
func PastOf(s *model.Shared) Past {
	past, _ := s.Own.(Past) // there is none before the first token
	return past
}

// Newest returns the highest token held so far, or zero.
func (p Past) Newest() lease.Term { return lease.Term(bits.Len64(p.Held >> 1)) }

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

// A Census is all that the properties read of a state.
type Census struct {
	members, up, nominees, holders, led int

	outdated int // holders whose token is not the newest
	served   int // nominees that hold the newest
	sunken   bool
}

// Count takes the census of a state.
func Count(s *model.State) Census {
	past := PastOf(s.Shared)
	c := Census{members: len(s.Processes), sunken: past.Sunken}
	for _, p := range s.Processes {
		n := NodeOf(p)
		c.up += int(model.Bit(p.Up))
		c.nominees += int(model.Bit(n.Nominated))
		c.led += int(model.Bit(n.HasLed))
		if n.Token != 0 {
			c.holders++
			c.outdated += int(model.Bit(n.Token < past.Newest()))
			c.served += int(model.Bit(n.Token == past.Newest() && n.Nominated))
		}
	}
	return c
}

// Keeps reports whether the state keeps a safety property. For GetsLeader, it reports
// whether a run may end among such states.
func (c *Census) Keeps(property spec.Property) bool {
	switch property {
	case SingleHolder:
		return c.holders <= 1
	case NewestToken:
		return c.outdated == 0
	case RisingTokens:
		return !c.sunken
	}
	return !c.MustLead() || c.served == 1
}

// MustLead reports whether one process is nominated and a majority is up.
func (c *Census) MustLead() bool { return c.nominees == 1 && 2*c.up > c.members }

// Contended reports whether several processes are nominees.
func (c *Census) Contended() bool { return c.nominees > 1 }

// HandedOver reports whether one process leads and another has led before.
func (c *Census) HandedOver() bool { return c.holders > 0 && c.led > 1 }

// witness records what the properties need of a step of the process at place p.
func witness(d *model.Draft, p int, before *Node, out *Outcome) {
	floor := before.Floor
	if out.Started.Has(lease.RoundTimer) {
		floor = PastOf(d.Shared).Newest()
	}
	if out.Running.Has(lease.RoundTimer) && floor != before.Floor {
		d.ChangeProcess(p, setFloor, uint64(floor))
	}
	if out.Token == 0 || out.Token == before.Token {
		return
	}
	if out.Token <= floor || PastOf(d.Shared).Held&(1<<out.Token) != 0 {
		d.ChangeShared(sink, 0)
	}
	d.ChangeShared(hold, uint64(out.Token))
}

var (
	setFloor = changeNode(func(n *Node, floor uint64) { n.Floor = lease.Term(floor) })

	hold = model.NewChange(func(s model.Shared, token uint64) model.Shared {
		past := PastOf(&s)
		past.Held |= 1 << token
		s.Own = past
		return s
	})
	sink = model.NewChange(func(s model.Shared, _ uint64) model.Shared {
		past := PastOf(&s)
		past.Sunken = true
		s.Own = past
		return s
	})
)
