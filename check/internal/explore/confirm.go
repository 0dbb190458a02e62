package explore

import (
	"errors"
	"fmt"

	"github.com/elect/elect/spec"
)

// ErrRefuted says that a run can happen, but is not the counterexample that it claims to be.
var ErrRefuted = errors.New("it is no counterexample")

func refuted(reason string) error { return fmt.Errorf("%w: %s", ErrRefuted, reason) }

// Confirm replays a counterexample, and checks that it breaks the property that
// it claims to. It uses nothing that the search has remembered.
func Confirm(w World, trace spec.Trace) (spec.Trace, error) {
	trace, states, err := w.Replay(trace)
	if err != nil {
		return trace, err
	}
	about, last := w.About(), states[len(states)-1]
	if trace.Fails != about.Liveness {
		if _, clause := w.Breach(last, trace.Fails); clause == "" {
			return trace, refuted("its last state keeps the property")
		}
		return trace, nil
	}

	if trace.Loop < 0 || trace.Loop > len(trace.Steps) {
		return trace, refuted("its loop is longer than the trace")
	}
	forever, loop := states[len(states)-1-trace.Loop:], trace.Steps[len(trace.Steps)-trace.Loop:]
	if forever[0].Key() != last.Key() {
		return trace, refuted("its loop does not return to where it began")
	}
	if w.Endless(forever) == "" {
		return trace, refuted("it converges")
	}
	taken := map[spec.Event]bool{}
	for i, step := range loop {
		step.Event.N = 0 // ticks of any length are one event
		taken[step.Event] = taken[step.Event] || step.Event.Kind == spec.Tick || forever[i].Key() != forever[i+1].Key()
	}
	for _, s := range forever {
		for _, e := range w.Enabled(s) {
			if !w.Policy().Fair(e.Kind) || taken[spec.Event{Kind: e.Kind, P: e.P, Q: e.Q, Timer: e.Timer, TimerName: e.TimerName}] {
				continue
			}
			next, _, err := w.Apply(s, e)
			if err != nil {
				return trace, err
			}
			if next.Key() != s.Key() {
				return trace, refuted(fmt.Sprintf("it is not fair: %v is enabled again and again, and never taken", e))
			}
		}
	}
	return trace, nil
}
