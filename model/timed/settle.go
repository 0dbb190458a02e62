package timed

import (
	"math/rand/v2"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Boot reaches the initial state from a cold start. It starts each process in ring
// order, and settles. Where no fault is allowed it stops after the starts, so that a
// search tries every schedule from there. It also stops at a choice, which a process
// may keep for life, unless a clock rules out a pass anyway. The trace fails a
// property if the cold start does, and holds the steps so far even after an error.
func (w World) Boot() (State, spec.Trace, error) {
	c, n := w.Base.Config, len(w.Base.Config.IDs)
	faultless := c.Budget == spec.Budget{} && c.Timing.Cuts+c.Timing.Pauses == 0
	trace := spec.Trace{Config: c}
	s, err := w.Settle(w.Cold(), &trace, 1000+40*n*n, func(s State) bool {
		events, urgent := w.Urgent(s.Processes)
		if faultless {
			return !urgent || len(events) > 1 || events[0].Kind == spec.Decline
		}
		return len(events) > 1 && !c.Timing.Clock || w.Rests(s)
	})
	if trace.Fails == "" {
		trace.Boot = len(trace.Steps)
	}
	return s, trace, err
}

// Rests reports whether all agree, with no step begun and no message in flight.
func (w World) Rests(s State) bool {
	_, urgent := w.Urgent(s.Processes)
	return !urgent && len(s.Flights) == 0 && w.Agreed(s)
}

// Settle runs a fixed schedule without faults until done: it delivers the oldest
// message, or with none fires the first timer that may fire, or else lets time pass.
// It appends at most limit steps to the trace, and marks it if it fails a property.
// If it repeats itself it ends, with model.ErrStepLimit unless time passes meanwhile.
func (w World) Settle(s State, trace *spec.Trace, limit int, done func(State) bool) (State, error) {
	type visit struct{ step, now int }
	var (
		seen      = map[string]visit{}
		choices   = rand.New(rand.NewPCG(0, 0))
		disagreed int // the steps up to the last state without agreement
	)
	for step := 0; ; step++ {
		events, _ := w.Urgent(s.Processes)
		if slices.ContainsFunc(s.Processes, func(p Process) bool { return p.Error != "" }) {
			trace.Fails = spec.NoError
			return s, nil
		} else if done(s) {
			return s, nil
		} else if step == limit {
			return s, model.ErrStepLimit
		} else if !w.Agreed(s) {
			disagreed = step + 1
		}
		if len(events) > 1 { // the next choice may differ, so a state seen before proves nothing
			clear(seen)
			events = events[choices.IntN(len(events)):]
		} else {
			events = w.faultless(s)
		}
		e, key := events[0], s.Key()
		must, may := w.slack(s)
		if e.Kind == spec.Tick && may != Never {
			e.N = max(1, min(must, may))
		}
		before, repeats := seen[key]
		switch stalled := e.Kind == spec.Tick && must == Never; {
		case repeats && before.now == s.Now:
			return s, model.ErrStepLimit
		case stalled && disagreed > step:
			trace.Fails = spec.Converges
			return s, nil
		case repeats && disagreed > before.step:
			trace.Fails, trace.Loop = spec.Converges, step-before.step
			return s, nil
		case stalled || repeats:
			return s, nil
		}
		seen[key] = visit{step, s.Now}
		next, taken, err := w.Apply(s, e)
		if err != nil {
			return s, err
		}
		s, trace.Steps = next, append(trace.Steps, taken)
	}
}

// faultless returns the events that begin no fault. A heal is among them only if it is due.
func (w World) faultless(s State) []spec.Event {
	events := slices.DeleteFunc(w.Enabled(s), func(e spec.Event) bool {
		return e.Kind == spec.Lose || IsFault(e.Kind) && e.Kind != spec.Resume
	})
	if len(events) > 0 {
		return events
	}
	return slices.DeleteFunc(w.Enabled(s), func(e spec.Event) bool { return e.Kind != spec.Heal })
}
