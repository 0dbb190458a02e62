package election_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func TestConfirmRefusesFalseCounterexamples(t *testing.T) {
	w := fixture.World(t, config("bully", 3, 1, 0, 0, 0))
	_, boot, _ := w.Boot()
	crash := spec.Step{Event: spec.Event{Kind: spec.Crash, P: 3}}
	for want, c := range map[string]struct {
		fails spec.Property
		steps []spec.Step
		loop  int
	}{
		"keeps the property": {spec.SingleCoordinator, []spec.Step{crash}, 0},
		"is not enabled":     {spec.HighestWins, []spec.Step{crash, crash}, 0},
		"it converges":       {spec.Converges, nil, 0},
		"is not fair":        {spec.Converges, []spec.Step{crash}, 0},
		"does not return":    {spec.Converges, []spec.Step{crash}, 1},
		"longer than":        {spec.Converges, nil, 1000},
	} {
		trace := spec.Trace{Config: w.Config, Steps: slices.Concat(boot.Steps, c.steps), Fails: c.fails, Loop: c.loop}
		if _, err := explore.Confirm(election.Of(w), trace); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACounterexampleThatDoesNotRecurIsAnError(t *testing.T) {
	w := fixture.World(t, config("bully", 2, 1, 0, 0, 0))
	reference, slipped := w.Rules, false
	w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := reference(self, ids, from, in)
		if rule == "Claim" && !slipped {
			out, slipped = spec.Output{}, true
		}
		return out, rule, err
	}
	if report, err := explore.Run(t.Context(), election.Of(w), explore.Options{}); err == nil || !strings.Contains(err.Error(), "does not confirm") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestAColdStartThatDoesNotConverge(t *testing.T) {
	echo := func(state func(string) string) model.Rules {
		return func(self spec.ID, _ []spec.ID, from model.Local, _ spec.Input) (spec.Output, string, error) {
			return spec.Output{Send: []spec.Send{{To: 3 - self, Message: spec.Message{Kind: "ping"}}}, State: state(from.State)}, "", nil
		}
	}
	idle := func(spec.ID, []spec.ID, model.Local, spec.Input) (spec.Output, string, error) {
		return spec.Output{}, "", nil
	}
	for name, c := range map[string]struct {
		rules   model.Rules
		verdict spec.Verdict
		loop    int
	}{
		"stalls":        {idle, spec.Fails, 0},
		"loops":         {echo(func(s string) string { return s }), spec.Fails, 4},
		"never repeats": {echo(func(s string) string { return s + "." }), spec.Unknown, 0},
	} {
		w := fixture.World(t, config("bully", 2, 1, 0, 0, 0))
		w.Rules = c.rules
		r := run(t, w, explore.Options{})
		if f := r.Properties[spec.Converges]; f.Verdict != c.verdict || f.Loop != c.loop || r.Properties[spec.HighestWins].Verdict != spec.Unknown {
			t.Errorf("%s: got %+v", name, r.Properties)
		}
	}
}
