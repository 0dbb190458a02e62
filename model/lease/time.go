package lease

import (
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec/lease"
)

// Ahead is the running timers that must run out before a process's own, because
// they are shorter and started no later. That is all that the world knows of
// time, and all that the drift bound guarantees. It follows from the outputs'
// Running, Started and Extend alone, whatever the rules mean by them.
type Ahead struct {
	OwnRound       bool   // of its LeaseTimer: its own RoundTimer
	Rounds, Leases uint64 // of its GrantTimer: anybody's, as bits by place
}

// ripe reports whether a running timer can run out within the drift bound.
func (a Ahead) ripe(t lease.Timers) bool {
	return t == lease.RoundTimer || t == lease.LeaseTimer && !a.OwnRound || t == lease.GrantTimer && a.Rounds|a.Leases == 0
}

// gone returns the timers that no longer count from where they did.
func gone(out *Outcome) lease.Timers { return out.Started | ^out.Running }

// afterOwn returns a process's Ahead after a step of its own, as far as that depends on no other process.
func (a Ahead) afterOwn(out *Outcome) Ahead {
	both := out.Running.Has(lease.RoundTimer) && out.Running.Has(lease.LeaseTimer)
	a.OwnRound = both && (out.Extend || out.Started.Has(lease.LeaseTimer) || a.OwnRound && !gone(out).Has(lease.RoundTimer))
	if gone(out).Has(lease.GrantTimer) {
		a.Rounds, a.Leases = 0, 0
	}
	return a
}

// order brings every Ahead up to date with a step of the process at place p.
func order(d *model.Draft, p int, out *Outcome) {
	bit := uint64(1) << p
	for q, process := range d.Processes {
		if a := &NodeOf(process).Ahead; (a.Rounds|a.Leases)&bit != 0 {
			setAhead(d, q, a.afterOther(bit, out))
		}
	}
	if out.Started.Has(lease.GrantTimer) {
		setAhead(d, p, Ahead{Rounds: running(d, lease.RoundTimer), Leases: running(d, lease.LeaseTimer)})
	}
}

// afterOther returns an Ahead after a step of the process with the given bit.
func (a Ahead) afterOther(bit uint64, out *Outcome) Ahead {
	if gone(out).Has(lease.LeaseTimer) || out.Extend {
		a.Leases &^= bit
	}
	if out.Extend && out.Running.Has(lease.LeaseTimer) && !out.Started.Has(lease.RoundTimer) {
		a.Leases |= a.Rounds & bit
	}
	if gone(out).Has(lease.RoundTimer) {
		a.Rounds &^= bit
	}
	return a
}

// setAhead gives the process at place p the Rounds and Leases of a.
func setAhead(d *model.Draft, p int, a Ahead) {
	was := &NodeOf(d.Processes[p]).Ahead
	if a.Rounds != was.Rounds {
		d.ChangeProcess(p, setRounds, a.Rounds)
	}
	if a.Leases != was.Leases {
		d.ChangeProcess(p, setLeases, a.Leases)
	}
}

var (
	setRounds = changeNode(func(n *Node, places uint64) { n.Ahead.Rounds = places })
	setLeases = changeNode(func(n *Node, places uint64) { n.Ahead.Leases = places })
)

func running(d *model.Draft, t lease.Timers) (places uint64) {
	for p, process := range d.Processes {
		if NodeOf(process).Running.Has(t) {
			places |= 1 << p
		}
	}
	return places
}

// A process only asks whether a round is its latest, so two numbers stand for
// all, and renewals can go on for ever among finitely many states.
const (
	OldRound    = 1
	LatestRound = 2
)

// outdate renumbers the messages of the round that the process at place p has
// left. A crash does not: a restarted driver counts from 1 again, so an old
// reply can bear the very number of a new round.
func outdate(d *model.Draft, p int) {
	for _, head := range d.Heads() {
		if head.P == p || head.Q == p {
			d.ChangeLink(head.Link, outdateRound, uint64(p))
		}
	}
}

var outdateRound = model.EachFlight(func(f *model.Flight, p uint64) {
	m, owner := f.Own.(lease.Message), f.P
	if m.Kind == lease.Grant {
		owner = f.Q
	}
	if owner == int(p) && m.Round == LatestRound {
		m.Round = OldRound
		f.Own = m
	}
})
