package model

import (
	"errors"
	"slices"

	"github.com/elect/elect/spec"
)

// ErrStepLimit says that a run neither settled nor repeated itself in time.
var ErrStepLimit = errors.New("the run reached its step limit before it settled")

// StartAll starts each process in ring order, from the cold state.
func (w World) StartAll() (State, spec.Trace, error) {
	trace := spec.Trace{Config: w.Config}
	for _, p := range w.Config.IDs {
		trace.Steps = append(trace.Steps, spec.Step{Event: spec.Event{Kind: spec.Start, P: p}})
	}
	trace, states, err := w.Replay(trace)
	return states[len(states)-1], trace, err
}

// Boot starts each process and settles; a Leaderless world only empties its links.
// If that stalls or loops, the trace fails Converges.
func (Oracle) Boot(w World) (State, spec.Trace, error) {
	s, trace, err := w.StartAll()
	if err != nil {
		return s, trace, err
	}
	n := len(w.Config.IDs)
	s, err = w.runUntil(func(s State) bool { return w.Leaderless || w.Settled(s) }, s, &trace, 1000+20*n*n)
	if trace.Fails == "" {
		trace.Boot = len(trace.Steps)
	}
	return s, trace, err
}

// Settle runs a fixed schedule of the untimed world without faults: it delivers the oldest message
// in flight, or with none fires the due timers in turn, until all name the
// highest and no message is in flight. It appends at most limit steps to the
// trace, and marks it as failing Converges if the run stalls or loops.
func (w World) Settle(s State, trace *spec.Trace, limit int) (State, error) {
	return w.runUntil(w.Settled, s, trace, limit)
}

func (w World) runUntil(done func(State) bool, s State, trace *spec.Trace, limit int) (State, error) {
	// Brent's cycle detection: compare with a mark that moves up as the run doubles.
	var mark State
	var turn, markTurn, markStep int
	for steps := 0; len(s.Flights) > 0 || !done(s); steps++ {
		if steps > 0 && turn == markTurn && s.identical(mark) {
			trace.Fails, trace.Loop = spec.Converges, steps-markStep
			return s, nil
		}
		if steps >= 2*markStep {
			mark, markTurn, markStep = s, turn, steps
		}
		if steps == limit {
			return s, ErrStepLimit
		}
		e, ok := w.calmEvent(s, &turn)
		if !ok {
			trace.Fails = spec.Converges
			return s, nil
		}
		next, step, err := w.Apply(s, e)
		if err != nil {
			return s, err
		}
		s, trace.Steps = next, append(trace.Steps, step)
	}
	return s, nil
}

// calmEvent picks Settle's next event. Turn goes round every timer of every process.
func (w World) calmEvent(s State, turn *int) (spec.Event, bool) {
	if len(s.Flights) > 0 {
		return spec.Event{Kind: spec.Deliver, P: s.Flights[0].From, Q: s.Flights[0].To}, true
	}
	const timers = 4
	enabled := w.Enabled(s)
	for range timers * len(s.Processes) {
		e := spec.Event{Kind: spec.Timeout, P: w.Config.IDs[*turn/timers], Timer: spec.Silence << (*turn % timers)}
		*turn = (*turn + 1) % (timers * len(s.Processes))
		if slices.Contains(enabled, e) {
			return e, true
		}
	}
	return spec.Event{}, false
}
