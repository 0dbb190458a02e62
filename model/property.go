package model

import (
	"slices"

	"github.com/elect/elect/spec"
)

// Highest returns the highest process that is up, or nobody.
func (w World) Highest(s State) spec.Name {
	w.Config.Winner = spec.Highest
	return w.Winner(s)
}

// Winner returns the process that all should name in s, or nobody. If any may
// win, that is the one that the first process names, provided that it is up.
func (w World) Winner(s State) (winner spec.Name) {
	for i, p := range w.Config.IDs {
		best, some := winner.ID()
		if l := s.Processes[i]; l.Up && w.Config.Winner == spec.Any {
			if q, named := l.Leader.ID(); named && w.Local(s, q).Up {
				return l.Leader
			}
		} else if l.Up && (!some || w.Config.Winner.Outranks(p, best)) {
			winner = spec.Named(p)
		}
	}
	return winner
}

// MayCrash reports whether the configuration lets p crash.
func (w *World) MayCrash(p spec.ID) bool {
	return !w.Config.KeepHighest || slices.ContainsFunc(w.Config.IDs, func(q spec.ID) bool { return w.Config.Winner.Outranks(q, p) })
}

// MayRestart reports whether the configuration lets p restart while those are up that up says.
func (w *World) MayRestart(p spec.ID, up func(place int) bool) bool {
	for i, q := range w.Config.IDs {
		if !w.Config.RestartLower || up(i) && w.Config.Winner.Outranks(q, p) {
			return true
		}
	}
	return false
}

// Offenders returns the processes that break a property in s, and none if s
// keeps it. For Converges they are those that do not yet name the Winner.
func (w World) Offenders(s State, property spec.Property) (offenders []spec.ID) {
	winner := w.Winner(s)
	for i, p := range w.Config.IDs {
		l := s.Processes[i]
		q, named := l.Leader.ID()
		var offends bool
		switch property {
		case spec.SingleCoordinator:
			offends = l.Leader.Is(p)
		case spec.HighestWins:
			offends = named && w.Local(s, q).Up && l.Leader != winner && w.Config.Winner != spec.Any
		case spec.Converges:
			offends = l.Leader != winner || !named
		}
		if l.Up && offends {
			offenders = append(offenders, p)
		}
	}
	if property == spec.SingleCoordinator && len(offenders) == 1 {
		return nil
	}
	return offenders
}

// Settled reports whether s is a state that a run which converges ends among:
// all name the Winner, and no message is in flight. With heartbeats there may be
// messages, but no process is in an election, as its timers show.
func (w World) Settled(s State) bool {
	electing := func(l *Process) bool { return l.Timers.Has(spec.Answer) || l.Timers.Has(spec.Result) }
	if w.Config.Heartbeats && slices.ContainsFunc(s.Processes, electing) || !w.Config.Heartbeats && len(s.Flights) > 0 {
		return false
	}
	return w.Offenders(s, spec.Converges) == nil
}
