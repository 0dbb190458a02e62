package timed

import (
	"math/rand/v2"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Boot starts each process in ring order, and settles. Where no fault is allowed it
// stops after the starts, so that a search tries every schedule from there. It also stops
// at a choice, which a process may keep for life, unless a clock rules out a pass anyway.
func (Ticks) Boot(w model.World) (model.State, spec.Trace, error) {
	n, faultless := len(w.Config.IDs), model.Faultless(w.Config)
	trace := spec.Trace{Config: w.Config}
	s, err := Settle(w, w.Cold(), &trace, 1000+40*n*n, func(s model.State) bool {
		if faultless {
			return !Urgent(s) || chooses(s) || offered[s.Processes[asking(s)].Ask] != nil
		}
		return chooses(s) && !w.Config.Timing.Clock || Rests(w, s)
	})
	if trace.Fails == "" {
		trace.Boot = len(trace.Steps)
	}
	return s, trace, err
}

// chooses reports whether a process waits for one of several answers.
func chooses(s model.State) bool {
	p := asking(s)
	return p >= 0 && s.Processes[p].Ask == spec.OpChoice && s.Processes[p].Among > 1
}

// Rests reports whether all agree, with no step begun and no message in flight.
func Rests(w model.World, s model.State) bool {
	return !Urgent(s) && len(s.Flights) == 0 && Agreed(&w, s)
}

// Settle runs a fixed schedule without faults until done: it delivers the oldest
// message, or with none fires the first timer that may fire, or else lets time pass.
// It appends at most limit steps to the trace, and marks it if it fails a property.
// If it repeats itself it ends, with model.ErrStepLimit unless time passes meanwhile.
func Settle(w model.World, s model.State, trace *spec.Trace, limit int, done func(model.State) bool) (model.State, error) {
	type visit struct{ step, now int }
	var (
		seen      = map[string]visit{}
		choices   = rand.New(rand.NewPCG(0, 0))
		disagreed int // the steps up to the last state without agreement
	)
	for step := 0; ; step++ {
		switch {
		case Thrown(s) >= 0:
			trace.Fails = spec.NoError
			return s, nil
		case done(s):
			return s, nil
		case step == limit:
			return s, model.ErrStepLimit
		case !Agreed(&w, s):
			disagreed = step + 1
		}
		if chooses(s) { // the next choice may differ, so a state seen before proves nothing
			clear(seen)
		}
		e, stalled := calmEvent(w, s, choices)
		key := s.Key()
		before, repeats := seen[key]
		switch {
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

// calmEvent picks Settle's next event. It is stalled if it is a tick after which nothing can happen.
func calmEvent(w model.World, s model.State, choices *rand.Rand) (e spec.Event, stalled bool) {
	events := slices.DeleteFunc(w.Enabled(s), func(e spec.Event) bool {
		return e.Kind == spec.Lose || IsFault(e.Kind) && e.Kind != spec.Resume
	})
	if chooses(s) {
		return events[choices.IntN(len(events))], false
	} else if len(events) == 0 { // a heal is due
		events = slices.DeleteFunc(w.Enabled(s), func(e spec.Event) bool { return e.Kind != spec.Heal })
	}
	e = events[0]
	must, may := slack(&s)
	if e.Kind == spec.Tick && may != Never {
		e.N = max(1, min(must, may))
	}
	return e, e.Kind == spec.Tick && must == Never
}
