package timed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

const ms = time.Millisecond

func probe(t rapid.TB, n int, faults spec.Budget) explore.World {
	w, err := timed.BullyProbe().World(spec.Config{IDs: fixture.Ascending(n), Budget: faults})
	if err != nil {
		t.Fatal(err)
	}
	return Of(w)
}

func run(t rapid.TB, w explore.World) *explore.Report {
	r, err := w.Check(context.Background(), explore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func outcome(r *explore.Report) string {
	text := fmt.Sprint(r.Properties[spec.SingleCoordinator].Verdict, " ", r.Properties[spec.HighestWins].Verdict, " ", r.Properties[spec.Converges].Verdict)
	if r.WorstMS != nil {
		text += fmt.Sprint(" ", *r.WorstMS)
	}
	return text
}

// setting changes the length of some timers. With a negative length they are never set.
func setting(w explore.World, d time.Duration, names ...string) explore.World {
	rules := w.Rules
	w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := rules(self, ids, from, in)
		if len(out.Timed.Set) > 0 && slices.Contains(names, out.State) {
			out.Timed.Set[out.State] = d
			if d < 0 {
				out.Timed.Set = nil
			}
		}
		return out, rule, err
	}
	return w
}

// docs/reference/timed.md gives these results.
func TestResults(t *testing.T) {
	one, two, restart := spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}, spec.Budget{Crashes: 1, Recoveries: 1}
	anyPong := probe(t, 3, restart)
	anyPong.Rules = broken.Timed()[0].Rules
	for _, c := range []struct {
		explore.World
		states int64
		want   string
	}{
		{probe(t, 3, one), 576, "holds holds holds 1500"},
		{probe(t, 3, two), 744, "holds holds holds 1500"},
		{probe(t, 4, one), 14804, "holds holds holds 1500"},
		{probe(t, 4, two), 27855, "holds holds holds 1500"},
		{setting(probe(t, 3, one), 200*ms, "answer", "pong"), 0, "fails fails fails"},
		{setting(probe(t, 3, two), -1, "result"), 0, "holds holds fails"},
		{probe(t, 3, restart), 11413, "fails fails holds 1500"},
		{anyPong, 0, "fails fails fails"},
	} {
		if r := run(t, c.World); outcome(r) != c.want || !r.Complete || c.states != 0 && r.States != c.states {
			t.Errorf("%+v: %s in %d states, want %s in %d", c.Config, outcome(r), r.States, c.want, c.states)
		}
	}
}

func TestTheWorstRunTakesThatLong(t *testing.T) {
	w := probe(t, 3, spec.Budget{Crashes: 1})
	_, states, err := w.Replay(*run(t, w).Worst)
	if last := len(states) - 1; err != nil || !timed.Agreed(&w.World, states[last]) || timed.Agreed(&w.World, states[last-1]) || states[last-1].Since != 15 {
		t.Error(err, states[last-1].Since)
	}
	for within, want := range map[time.Duration]spec.Verdict{1500 * ms: spec.Holds, 1499 * ms: spec.Fails} {
		w.Config.Timing.Within = within
		if run(t, w).Properties[spec.ConvergesInTime].Verdict != want {
			t.Errorf("within %v, it is not so that it %s", within, want)
		}
	}
}

// A wait just over a round trip is safe, though rounded outward it is not.
func TestAFailureThatNeedsRoundingIsNone(t *testing.T) {
	for wait, want := range map[time.Duration]spec.Verdict{250 * ms: spec.Holds, 190 * ms: spec.Fails, 201 * ms: spec.Unknown} {
		r := run(t, setting(probe(t, 2, spec.Budget{Crashes: 1}), wait, "answer", "pong"))
		if got := r.Properties[spec.SingleCoordinator]; got.Verdict != want || got.Trace != nil && !got.Trace.Config.Timing.Exact {
			t.Errorf("with a wait of %v it %s, want %s", wait, got.Verdict, want)
		}
	}
}

func TestIdleTimeIsSkipped(t *testing.T) {
	r := run(t, setting(probe(t, 3, spec.Budget{Crashes: 1}), 30*time.Second, "period"))
	if outcome(r) != "holds holds holds 31100" || r.States > 30_000 {
		t.Error(outcome(r), r.States)
	}
}

// echoing returns a world in which two processes pass a message back and forth with no wait.
func echoing(t *testing.T) explore.World {
	w := probe(t, 3, spec.Budget{})
	reference := w.Rules
	w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := reference(self, ids, from, in)
		if in.Op == spec.OpStart && self == 1 || in.Message.Is("echo") {
			out.Send = append(out.Send, spec.Send{To: 3 - self, Message: spec.Message{Kind: "echo"}})
		}
		return out, rule, err
	}
	return w
}

func TestALoopInWhichTimeCannotPassFails(t *testing.T) {
	if f := run(t, echoing(t)).Properties[spec.Converges]; f.Verdict != spec.Fails || f.Loop != 2 {
		t.Errorf("%+v", f)
	}
}

// The process names nobody, and ends once two timers of 400 ms fall out of step, which takes a late message.
// Without one it never does: time passes only in long ticks, and a short one is not owed.
func TestTicksOfAnyLengthAreOneFairEvent(t *testing.T) {
	w := probe(t, 1, spec.Budget{})
	w.Config.Timing.Punctual = true
	w.Rules = func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input) (out spec.Output, _ string, _ error) {
		switch cmp.Or(in.TimerName, string(in.Op)) {
		case "start":
			out.Timed.Set = map[string]time.Duration{"a": 400 * ms, "b": 400 * ms}
		case "a":
			out.Timed.Set = map[string]time.Duration{"a": 400 * ms, "alone": 0}
		case "b":
			out.Timed.Cancel, out.Send = []string{"alone"}, []spec.Send{{To: self, Message: spec.Message{Kind: "note"}}}
		case "receive":
			out.Timed.Set = map[string]time.Duration{"b": 400 * ms}
		case "alone":
			out.Timed.Crash = true
		}
		return out, "", nil
	}
	if r := run(t, w); r.Properties[spec.Converges].Verdict != spec.Fails {
		t.Error(outcome(r))
	}
}

func TestOutputsWithNoMeaningAreErrors(t *testing.T) {
	for want, out := range map[string]spec.Output{
		"untimed world":       {Timers: spec.Armed(spec.Silence)},
		"must be from 0":      {Timed: spec.Timed{Set: map[string]time.Duration{"t": -1}}},
		"cannot name a timer": {Timed: spec.Timed{Set: map[string]time.Duration{"a\nb": 1}}},
		"among 0":             {Timed: spec.Timed{Ask: spec.OpChoice}},
		"needs a clock":       {Timed: spec.Timed{Ask: spec.OpTime}},
	} {
		w := probe(t, 2, spec.Budget{})
		w.Rules = explore.Constant(out, "")
		if _, err := w.Check(t.Context(), explore.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for name, w := range map[string]explore.World{
		"30 s period":          setting(setting(probe(b, 3, spec.Budget{Crashes: 1}), 30*time.Second, "period"), 500*ms, "answer", "pong"),
		"4 processes, restart": probe(b, 4, spec.Budget{Crashes: 1, Recoveries: 1}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(run(b, w).States), "states")
			}
		})
	}
}
