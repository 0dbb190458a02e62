package timed

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A State is everything that decides what can happen next. States share memory,
// so nobody may change one.
type State struct {
	Processes []Process // in ring order
	Flights   []Flight  // oldest first
	Shared

	// The ticks since the cold start began, and since the last fault. They only
	// help to tell a run, and are no part of Key.
	Now, Since int
}

// Shared is the part of a state that belongs to no process or link.
type Shared struct {
	Left         spec.Budget // the faults that may still happen
	Cuts, Pauses int
	Offers       spec.Offers
	Severed      uint64 // the links that are cut: from place p to place q is bit p*N+q
	Clock        int    // Now, if a process may ask for it
}

// A Flight is a message on its way.
type Flight struct {
	*model.Flight
	Latest  int  // how many more ticks may pass before it arrives
	Refusal bool // it comes back if its receiver is down
	Stream  bool // it is never lost
}

// View returns what the state has in common with the untimed world's.
func (s State) View() model.State {
	view := model.State{Left: s.Left}
	for _, p := range s.Processes {
		view.Locals = append(view.Locals, p.Local)
	}
	for _, f := range s.Flights {
		view.Flights = append(view.Flights, f.Flight)
	}
	return view
}

// Key returns a text that two states share exactly when they are equal.
func (s State) Key() string {
	key := fmt.Append([]byte(s.View().Key()), s.Shared)
	for _, p := range s.Processes {
		key = fmt.Appendf(key, "\n%s", p.Key())
	}
	byLink := func(a, b Flight) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) }
	for _, f := range slices.SortedStableFunc(slices.Values(s.Flights), byLink) {
		key = fmt.Append(key, " ", f.Latest, f.Refusal, f.Stream)
	}
	return string(key)
}

// IsCut reports whether the link between the processes at two places is cut.
func (s State) IsCut(p, q int) bool { return s.Severed>>(p*len(s.Processes)+q)&1 != 0 }

// head returns the place in Flights of the oldest message from p to q, or -1.
func (s State) head(p, q spec.ID) int {
	return slices.IndexFunc(s.Flights, func(f Flight) bool { return f.From == p && f.To == q })
}

// Agreed reports whether s is a state that a run which converges ends among: all
// that are up name the winner. A fault that lasts, or an error, excuses a state.
func (w World) Agreed(s State) bool {
	switch {
	case slices.ContainsFunc(s.Processes, func(p Process) bool { return p.Paused > 0 || p.Error != "" }):
		return true
	case w.Goal != nil:
		return w.Goal(s)
	}
	return s.Severed != 0 || w.Base.Offenders(s.View(), spec.Converges) == nil
}

// Late reports whether s breaks spec.ConvergesInTime.
func (w World) Late(s State) bool {
	return w.timing().Within > 0 && time.Duration(s.Since)*w.Tick() > w.timing().Within && !w.Agreed(s)
}
