package lease

import (
	"slices"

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

// order brings every Ahead up to date with a step of the process at place p.
func (s *State) order(p int, out lease.Output) {
	bit := uint64(1) << p
	gone := out.Started | ^out.Running // these no longer count from where they did
	for q := range s.Nodes {
		a := &s.Nodes[q].Ahead
		if gone.Has(lease.LeaseTimer) || out.Extend {
			a.Leases &^= bit
		}
		if out.Extend && out.Running.Has(lease.LeaseTimer) && !out.Started.Has(lease.RoundTimer) {
			a.Leases |= a.Rounds & bit
		}
		if gone.Has(lease.RoundTimer) {
			a.Rounds &^= bit
		}
	}

	a := &s.Nodes[p].Ahead
	a.OwnRound = out.Running.Has(lease.RoundTimer) && out.Running.Has(lease.LeaseTimer) &&
		(out.Extend || out.Started.Has(lease.LeaseTimer) || a.OwnRound && !gone.Has(lease.RoundTimer))
	if gone.Has(lease.GrantTimer) {
		a.Rounds, a.Leases = 0, 0
	}
	if out.Started.Has(lease.GrantTimer) {
		a.Rounds, a.Leases = s.running(lease.RoundTimer), s.running(lease.LeaseTimer)
	}
}

func (s State) running(t lease.Timers) (places uint64) {
	for p, n := range s.Nodes {
		if n.Running.Has(t) {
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
func (s *State) outdate(p int) {
	n := len(s.Nodes)
	for i, link := range s.Links {
		for j, m := range link {
			owner := i / n
			if m.Kind == lease.Grant {
				owner = i % n
			}
			if owner == p && m.Round == LatestRound {
				s.Links[i] = slices.Clone(s.Links[i])
				s.Links[i][j].Round = OldRound
			}
		}
	}
}
