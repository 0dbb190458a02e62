package check_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A walk is one run at a size that no search could exhaust: up to 32 processes, with random
// ids in random order. It has faults first, and then calm. A pass is evidence, and no proof.
type walk struct {
	t     rapid.TB
	world model.World
	state model.State
	trace spec.Trace
}

func newWalk(t rapid.TB, w model.World) *walk {
	state, trace, err := w.Boot()
	if err != nil || trace.Fails != "" {
		t.Fatalf("the cold start fails %q: %v", trace.Fails, err)
	}
	return &walk{t, w, state, trace}
}

// try takes the event if it is enabled.
func (w *walk) try(e spec.Event) bool {
	next, step, err := w.world.Apply(w.state, e)
	if _, disabled := errors.AsType[*model.DisabledError](err); err != nil && !disabled {
		w.t.Fatal(err)
	}
	if err == nil {
		w.state, w.trace.Steps = next, append(w.trace.Steps, step)
	}
	return err == nil
}

// A move stands for an event in any state, so that a run still makes sense when
// rapid takes moves out of it.
type move struct {
	Kind  spec.EventKind
	Which int // counts from the highest process, or from the oldest message
	Times int
}

var moves = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
	kinds := []spec.EventKind{spec.Deliver, spec.Timeout, spec.Crash, spec.Deliver, spec.Timeout, spec.Lose, spec.Recover, spec.Early, spec.Skip, spec.Drop}
	m := move{rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.IntRange(0, 1000).Draw(t, "which"), 1}
	if m.Kind == spec.Deliver {
		m.Times = rapid.IntRange(1, 40).Draw(t, "times")
	}
	return m
}), 0, 12)

// wander takes random events, faults among them.
func (w *walk) wander(t *rapid.T) {
	byRank := slices.Sorted(slices.Values(w.world.Config.IDs))
	slices.Reverse(byRank)
	for _, m := range slices.Concat(rapid.SliceOfN(moves, 1, 12).Draw(t, "moves")...) {
		for i := range m.Times {
			e := spec.Event{Kind: m.Kind, P: byRank[m.Which%len(byRank)]}
			if flights := w.state.Flights; m.Kind.OnLink() && len(flights) > 0 {
				f := flights[m.Which*(i+1)%len(flights)]
				e.P, e.Q = f.From, f.To
			} else if m.Kind == spec.Timeout || m.Kind == spec.Early {
				e.Timer = spec.Timer(w.world.Local(w.state, e.P).Timers) // the reference arms just one
			}
			w.try(e)
		}
	}
}

// calm lets the world converge, and then requires that it stays converged.
func (w *walk) calm() {
	for range 3 {
		var err error
		w.state, err = w.world.Settle(w.state, &w.trace, 1_000_000)
		if err != nil || w.trace.Fails != "" {
			w.fail(err)
		}
		for _, e := range w.world.Enabled(w.state) {
			if e.Kind.Fair() && w.try(e) && !w.world.Settled(w.state) {
				w.fail(errors.New("it had converged, and left that"))
			}
		}
	}
}

func (w *walk) requireSafety(properties ...spec.Property) {
	_, states, err := w.world.Replay(w.trace)
	if err != nil {
		w.t.Fatal(err)
	}
	for i := w.trace.Boot; i < len(states); i++ {
		for _, property := range properties {
			if w.world.Offenders(states[i], property) != nil {
				w.trace.Steps, w.trace.Fails = w.trace.Steps[:i], property
				w.fail(nil)
			}
		}
	}
}

func (w *walk) fail(err error) {
	story, _ := narrate.Run(election.Of(w.world), w.trace)
	w.t.Fatalf("%v\n%s", err, story)
}

func drawWorld(t *rapid.T, algorithm string, faults spec.Budget, heartbeats bool) model.World {
	return fixture.World(t, spec.Config{Algorithm: algorithm, IDs: fixture.IDs(1, 32).Draw(t, "ids"), Budget: faults, Heartbeats: heartbeats})
}

var anyFaults = spec.Budget{Crashes: 100, Recoveries: 100, Early: 100, Drops: 100}

func safeAndLive(t *rapid.T, w model.World) {
	run := newWalk(t, w)
	run.wander(t)
	run.calm()
	run.requireSafety(election.Safety(w.Config)...)
}

func TestCrashesAloneAtAnySize(t *testing.T) {
	for algorithm, crashes := range map[string]int{"bully": 32, "bully-halt": 32, "ring": 32, "ring-active": 1, "chang-roberts": 0} {
		t.Run(algorithm, func(t *testing.T) {
			testenv.Rapid(t, 50, func(t *rapid.T) {
				safeAndLive(t, drawWorld(t, algorithm, spec.Budget{Crashes: crashes}, false))
			})
		})
	}
}

func TestRestartsGiveBullyHaltNoSecondCoordinator(t *testing.T) {
	testenv.Rapid(t, 50, func(t *rapid.T) {
		run := newWalk(t, drawWorld(t, "bully-halt", spec.Budget{Crashes: 100, Recoveries: 100}, false))
		run.wander(t)
		run.calm()
		run.requireSafety(spec.SingleCoordinator)
	})
}

func TestHeartbeatsConvergeAfterAnyFaults(t *testing.T) {
	for _, algorithm := range []string{"bully", "bully-halt", "ring"} {
		t.Run(algorithm, func(t *testing.T) {
			testenv.Rapid(t, 50, func(t *rapid.T) {
				run := newWalk(t, drawWorld(t, algorithm, anyFaults, true))
				run.wander(t)
				run.calm()
			})
		})
	}
}

// verdict catches what rapid reports of a property that is meant to fail.
type verdict struct {
	*testing.T
	report string
}

func (v *verdict) Errorf(format string, args ...any) { v.report += fmt.Sprintf(format, args...) }
func (v *verdict) Logf(string, ...any)               {}
func (v *verdict) FailNow()                          {}

func TestARandomFailureShrinksToAShortTrace(t *testing.T) {
	mistake := broken.All()[1]
	v := &verdict{T: t}
	testenv.Rapid(v, 1000, func(t *rapid.T) {
		w := fixture.World(t, spec.Config{Algorithm: "bully", IDs: fixture.Ascending(rapid.IntRange(1, 8).Draw(t, "n")), Budget: spec.Budget{Crashes: 8}})
		w.Rules = mistake.Rules
		safeAndLive(t, w)
	})
	if !strings.Contains(v.report, "is up and higher") || strings.Contains(v.report, " 9. ") {
		t.Errorf("want a failure of at most 8 steps, got:\n%s", v.report)
	}
}

func TestMessageCountsAreTheTextbooks(t *testing.T) {
	testenv.Rapid(t, 20, func(t *rapid.T) {
		ids := fixture.IDs(3, 32).Draw(t, "ids")
		n, sorted := len(ids), slices.Sorted(slices.Values(ids))
		election := func(algorithm string, initiator spec.ID) []spec.Step {
			run := newWalk(t, fixture.World(t, spec.Config{Algorithm: algorithm, IDs: ids, Budget: spec.Budget{Crashes: 1}}))
			run.try(spec.Event{Kind: spec.Crash, P: sorted[n-1]})
			run.try(spec.Event{Kind: spec.Timeout, P: initiator, Timer: spec.Silence})
			run.try(spec.Event{Kind: spec.Timeout, P: initiator, Timer: spec.Answer})
			run.calm()
			return run.trace.Steps[run.trace.Boot:]
		}

		var delivered, sent int
		for _, step := range election("ring", rapid.SampledFrom(sorted[:n-1]).Draw(t, "initiator")) {
			if step.Input.Op == spec.OpReceive {
				delivered++
			}
		}
		for _, step := range election("bully", sorted[n-2]) {
			sent += len(step.Output.Send)
		}
		if toTheDead := 1; delivered != 2*(n-1) || sent-toTheDead != n-2 {
			t.Fatalf("with %d processes, Ring delivered %d messages and Bully sent %d", n, delivered, sent)
		}
	})
}
