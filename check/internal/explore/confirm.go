package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Replay runs a trace's events through the plain model from a cold start. It
// returns the trace with each step as the world's rules took it, and the state
// before each step and after the last. After an error both end where it arose.
func Replay(w model.World, trace spec.Trace) (spec.Trace, []model.State, error) {
	states, events := []model.State{w.Cold()}, trace.Steps
	trace.Steps = nil
	for i, old := range events {
		next, step, err := w.Apply(states[i], old.Event)
		if err != nil {
			return trace, states, err
		}
		states, trace.Steps = append(states, next), append(trace.Steps, step)
	}
	return trace, states, nil
}

// Playback returns the world of a trace and the states that it passes through,
// taking each process's output from the trace, whoever's rules produced it.
func Playback(trace spec.Trace) (model.World, []model.State, error) {
	w, err := model.NewWorld(trace.Config)
	if err != nil {
		return w, nil, err
	}
	states, player := []model.State{w.Cold()}, w
	for i, step := range trace.Steps {
		player.Rules = func(spec.ID, []spec.ID, model.Local, spec.Input) (spec.Output, string, error) {
			return step.Output, step.Rule, nil
		}
		next, _, err := player.Apply(states[i], step.Event)
		if err != nil {
			return w, states, err
		}
		states = append(states, next)
	}
	return w, states, nil
}

// Confirm replays a counterexample, and checks that it breaks the property that
// it claims to. It shares no code with the search.
func Confirm(w model.World, trace spec.Trace) (spec.Trace, error) {
	trace, states, err := Replay(w, trace)
	if err != nil {
		return trace, err
	}
	last := states[len(states)-1]
	if trace.Fails != spec.Converges {
		if w.Offenders(last, trace.Fails) == nil {
			return trace, errors.New("its last state keeps the property")
		}
		return trace, nil
	}

	if trace.Loop < 0 || trace.Loop > len(trace.Steps) {
		return trace, errors.New("its loop is longer than the trace")
	}
	forever, loop := states[len(states)-1-trace.Loop:], trace.Steps[len(trace.Steps)-trace.Loop:]
	if forever[0].Key() != last.Key() {
		return trace, errors.New("its loop does not return to where it began")
	}
	unsettled := slices.ContainsFunc(forever, func(s model.State) bool { return !w.Settled(s) })
	restless := w.Config.Heartbeats && !slices.ContainsFunc(forever, model.State.Quiet)
	if !unsettled && !restless {
		return trace, errors.New("it converges")
	}
	taken := map[spec.Event]bool{}
	for i, step := range loop {
		taken[step.Event] = taken[step.Event] || forever[i].Key() != forever[i+1].Key()
	}
	for _, s := range forever {
		for _, e := range w.Enabled(s) {
			if !e.Kind.Fair() || taken[e] {
				continue
			}
			next, _, err := w.Apply(s, e)
			if err != nil {
				return trace, err
			}
			if next.Key() != s.Key() {
				return trace, fmt.Errorf("it is not fair: %v is enabled again and again, and never taken", e)
			}
		}
	}
	return trace, nil
}
