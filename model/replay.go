package model

import "github.com/elect/elect/spec"

// Replay runs a trace's events from a cold start. It returns the trace with each step as
// the world's rules took it, and the state before each step and after the last. After an
// error both end where it arose.
func (w World) Replay(trace spec.Trace) (spec.Trace, []State, error) {
	states, recorded := []State{w.Cold()}, trace.Steps
	trace.Steps = nil
	for i, old := range recorded {
		next, step, err := w.Apply(states[i], old.Event)
		if err != nil {
			return trace, states, err
		}
		states, trace.Steps = append(states, next), append(trace.Steps, step)
	}
	return trace, states, nil
}
