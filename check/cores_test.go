package check_test

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	timedworld "github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/scenarios"
)

func cores(t rapid.TB, algorithm string) func() spec.Process {
	return func() spec.Process {
		p, err := core.New(algorithm)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

// live returns rules that are one running process for each id. They serve one run.
func live(fresh func() spec.Process) model.Rules {
	processes := map[spec.ID]spec.Process{}
	return func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input) (spec.Output, string, error) {
		if processes[self] == nil {
			processes[self] = fresh()
		}
		out, err := processes[self].Step(in)
		return out, "", err
	}
}

func differ(self spec.ID, in spec.Input, got, want spec.Output) error {
	if got.Matches(want) {
		return nil
	}
	return fmt.Errorf("given %+v, %d answers %+v and the model %+v", in, self, got, want)
}

// lockStep returns the reference, failing at the first step that other takes differently.
func lockStep(reference, other model.Rules) model.Rules {
	return func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		want, rule, modelErr := reference(self, ids, from, in)
		got, _, err := other(self, ids, from, in)
		return want, rule, cmp.Or(modelErr, err, differ(self, in, got, want))
	}
}

// compareEverywhere searches the world with a process and the model side by side.
func compareEverywhere(w model.World, process spec.Process) (*explore.Report, error) {
	w.Rules = beside(w.Rules, process)
	return explore.Run(context.Background(), election.Of(w), explore.Options{})
}

// beside returns the reference, failing at the first step that process takes differently.
// Each local state pairs the model's with the process's own, so every local
// transition is compared from every state of the process that can meet it.
func beside(reference model.Rules, process spec.Process) model.Rules {
	type place struct {
		self spec.ID
		model.Local
	}
	type past struct {
		inputs []spec.Input
		local  model.Local
	}
	pasts := map[place]past{}
	return func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		before := pasts[place{self, from}]
		want, rule, err := reference(self, ids, before.local, in)
		after := past{append(slices.Clip(before.inputs), in), model.After(want)}
		var got spec.Output
		for _, in := range after.inputs {
			if err == nil {
				got, err = process.Step(in)
			}
		}
		want.State += " beside " + got.State
		if here := (place{self, model.After(want)}); pasts[here].inputs == nil {
			pasts[here] = after
		}
		return want, rule, cmp.Or(err, differ(self, in, got, want))
	}
}

func TestCoresAgreeOnEveryLocalTransitionAndReplayEveryCounterexample(t *testing.T) {
	awkward := []spec.ID{5, 0, 11}
	for _, a := range model.Algorithms() {
		rules, replayed := map[string]bool{}, 0
		for _, c := range []spec.Config{
			{IDs: []spec.ID{0}, Budget: spec.Budget{Crashes: 1, Recoveries: 1, Early: 1}, Heartbeats: a.Heartbeats},
			{IDs: []spec.ID{9, 100, 0, 10}, Budget: spec.Budget{Crashes: 1}},
			{IDs: awkward, Budget: spec.Budget{Crashes: 2}},
			{IDs: awkward, Budget: spec.Budget{Crashes: 1, Recoveries: 1, Drops: 1}},
			{IDs: []spec.ID{3, 2, 1}, Budget: spec.Budget{Crashes: 1, Recoveries: 1}},
			{IDs: awkward, Budget: spec.Budget{Early: 2, Drops: 1}},
			{IDs: awkward, Budget: spec.Budget{Early: 1, Drops: 1}, Heartbeats: a.Heartbeats},
		} {
			c.Algorithm = a.Name
			w := fixture.World(t, c)
			report, err := compareEverywhere(w, cores(t, a.Name)())
			if err != nil || !report.Complete {
				t.Fatalf("%+v: %v", c, err)
			}
			for rule := range report.Rules {
				rules[rule] = true
			}
			for _, f := range report.Properties {
				w.Rules = lockStep(a.Rules, live(cores(t, a.Name)))
				if f.Trace != nil {
					if _, err := explore.Confirm(election.Of(w), *f.Trace); err != nil {
						t.Errorf("%+v: %v", c, err)
					}
					replayed++
				}
			}
		}
		if len(rules) != len(a.RuleNames) || replayed == 0 {
			t.Errorf("%s: compared only the rules %v, and replayed %d traces", a.Name, rules, replayed)
		}
	}
}

func compareInTime(a model.Algorithm, c spec.Config, process spec.Process) (*explore.Report, error) {
	w, err := a.World(c)
	if err != nil {
		return nil, err
	}
	return timedworld.Of(w).With(beside(a.Rules, process)).Check(context.Background(), explore.Options{})
}

func TestTimedCoresAgreeOnEveryLocalTransition(t *testing.T) {
	awkward := []spec.ID{5, 0, 11}
	for _, a := range []model.Algorithm{timed.BullyProbe()} {
		rules := map[string]bool{}
		for _, c := range []spec.Config{
			{IDs: []spec.ID{0}, Budget: spec.Budget{Crashes: 1, Recoveries: 1}},
			{IDs: awkward},
			{IDs: awkward, Budget: spec.Budget{Crashes: 2, Recoveries: 1}},
			{IDs: awkward, Budget: spec.Budget{Crashes: 1, Drops: 1}},
			{IDs: awkward[:2], Budget: spec.Budget{Crashes: 1}, Timing: spec.Timing{Latency: 3 * broken.Latency}}, // every wait can end early
			{IDs: []spec.ID{9, 100, 0, 10}, Budget: spec.Budget{Crashes: 1}},
		} {
			report, err := compareInTime(a, c, cores(t, a.Name)())
			if err != nil || !report.Complete {
				t.Fatalf("%+v: %v", c, err)
			}
			for rule := range report.Rules {
				rules[rule] = true
			}
		}
		if len(rules) != len(a.RuleNames) {
			t.Errorf("%s: compared only the rules %v", a.Name, rules)
		}
	}
}

func TestTheComparisonCatchesEachMistake(t *testing.T) {
	for _, m := range broken.Timed() {
		if _, err := compareInTime(timed.BullyProbe(), m.Config, m.Rules.Process()); err == nil || !strings.Contains(err.Error(), "and the model") {
			t.Errorf("%s passes for the model: %v", m.Name, err)
		}
	}
	for _, m := range broken.All() {
		if _, err := compareEverywhere(fixture.World(t, m.Config), m.Rules.Process()); err == nil {
			t.Errorf("%s passes for the model", m.Name)
		}
	}
}

func TestCoresKeepInLockStepAtAnySize(t *testing.T) {
	for _, a := range model.Algorithms() {
		t.Run(a.Name, func(t *testing.T) {
			testenv.Rapid(t, 40, func(t *rapid.T) {
				w := drawWorld(t, a.Name, anyFaults, a.Heartbeats)
				w.Rules = lockStep(a.Rules, live(cores(t, a.Name)))
				run := newWalk(t, w)
				run.wander(t)
				if _, err := w.Settle(run.state, &run.trace, 3000); err != nil && err != model.ErrStepLimit {
					run.fail(err)
				}
			})
		})
	}
}

func TestClassicExamplesOnModelAndCores(t *testing.T) {
	names, _ := fs.Glob(scenarios.Files, "*.txt")
	if len(names) < 6 {
		t.Fatalf("found only %v", names)
	}
	for _, name := range names {
		file, _ := scenarios.Files.Open(name)
		s, err := script.Parse(name, file)
		if err != nil {
			t.Fatal(err)
		}
		for side, rules := range map[string]model.Rules{"model": nil, "core": live(cores(t, s.Config.Algorithm))} {
			if _, err := s.Run(rules); err != nil {
				t.Errorf("on the %s: %v", side, err)
			}
		}
	}
}
