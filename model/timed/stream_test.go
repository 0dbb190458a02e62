package timed_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// talking returns a world, and its state once 1 has written to 2 on a stream.
func talking(t *testing.T) (model.World, model.State) {
	rules := func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input) (out spec.Output, _ string, _ error) {
		out.State = "after " + in.Survived
		if self == 1 {
			out.Send = []spec.Send{{To: 2, Message: spec.Message{Kind: "data"}, Stream: true}}
			out.Timed.OnCrash = []spec.Send{{To: 2, Message: spec.Message{Kind: "close"}, Stream: true}}
			out.Timed.Survives = "a port"
		}
		return out, "", nil
	}
	timing := spec.Timing{Latency: time.Second, Cuts: 1, Pause: 3 * time.Second}
	w, err := model.Algorithm{Rules: rules, Time: timed.Ticks{}, Faults: timed.Ticks{}.Faults()}.World(spec.Config{IDs: []spec.ID{1, 2}, Budget: spec.Budget{Crashes: 1, Recoveries: 1, Drops: 1}, Timing: timing})
	if err != nil {
		t.Fatal(err)
	}
	return w, after(t, w, w.Cold(), spec.Event{Kind: spec.Start, P: 1}, spec.Event{Kind: spec.Start, P: 2})
}

func after(t *testing.T, w model.World, s model.State, events ...spec.Event) model.State {
	for _, e := range events {
		var err error
		s, _, err = w.Apply(s, e)
		if err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func allows(w model.World, s model.State, kinds ...spec.EventKind) bool {
	return slices.ContainsFunc(w.Enabled(s), func(e spec.Event) bool { return slices.Contains(kinds, e.Kind) })
}

func TestACrashClosesAStreamAndLosesNothingOfIt(t *testing.T) {
	w, s := talking(t)
	s = after(t, w, s, spec.Event{Kind: spec.Crash, P: 1})
	if len(s.Flights) != 2 || fmt.Sprint(s.Flights[0].Message, s.Flights[1].Message) != "DATA CLOSE" || allows(w, s, spec.Lose, spec.Drop) {
		t.Errorf("%d messages are in flight, and the events are %v", len(s.Flights), w.Enabled(s))
	}
	s = after(t, w, s, spec.Event{Kind: spec.Recover, P: 1})
	if s.Processes[0].State != "after a port" {
		t.Errorf("it restarts in the state %q", s.Processes[0].State)
	}
}

func TestAStreamWaitsInACutUntilTheHeal(t *testing.T) {
	w, s := talking(t)
	s = after(t, w, s, spec.Event{Kind: spec.Cut, P: 1, Q: 2}, spec.Event{Kind: spec.Tick, N: 3})
	if allows(w, s, spec.Deliver, spec.Tick) {
		t.Errorf("after the longest cut, the events are %v", w.Enabled(s))
	}
	after(t, w, s, spec.Event{Kind: spec.Heal, P: 1, Q: 2}, spec.Event{Kind: spec.Deliver, P: 1, Q: 2})
}
