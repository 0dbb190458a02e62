package model

import (
	"slices"

	"github.com/elect/elect/spec"
)

// Highest returns the highest process that is up, or nobody.
func (w World) Highest(s State) (highest spec.Name) {
	for i, p := range w.Config.IDs {
		if best, any := highest.ID(); s.Locals[i].Up && (!any || p > best) {
			highest = spec.Named(p)
		}
	}
	return highest
}

// Offenders returns the processes that break a property in s, and none if s
// keeps it. For Converges they are those that do not yet name the highest.
func (w World) Offenders(s State, property spec.Property) (offenders []spec.ID) {
	highest := w.Highest(s)
	for i, p := range w.Config.IDs {
		l := s.Locals[i]
		q, named := l.Leader.ID()
		if l.Up && (property == spec.SingleCoordinator && l.Leader.Is(p) ||
			property == spec.HighestWins && named && w.Local(s, q).Up && l.Leader != highest ||
			property == spec.Converges && l.Leader != highest) {
			offenders = append(offenders, p)
		}
	}
	if property == spec.SingleCoordinator && len(offenders) == 1 {
		return nil
	}
	return offenders
}

// Settled reports whether s is a state that a run which converges ends among:
// all name the highest, and no message is in flight (with heartbeats, no ELECTION).
func (w World) Settled(s State) bool {
	return w.Offenders(s, spec.Converges) == nil && !slices.ContainsFunc(s.Flights, func(f *Flight) bool {
		return !w.Config.Heartbeats || f.Message.Is(spec.Election)
	})
}
