package check_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func TestASettingThatIsNotSearchedIsRefused(t *testing.T) {
	for _, c := range []struct {
		config spec.Config
		want   string
	}{
		{spec.Config{Algorithm: "greedy", Timing: spec.Timing{Cuts: 2}}, "cuts"},
		{spec.Config{Algorithm: "greedy", Timing: spec.Timing{Pauses: 1}}, "pauses"},
		{spec.Config{Algorithm: "greedy", Timing: spec.Timing{Within: time.Second}}, "within"},
		{spec.Config{Algorithm: "greedy", Lease: spec.LeaseBudget{Stalls: 3}}, "stalls"},
		{spec.Config{Algorithm: "bully", Lease: spec.LeaseBudget{Stalls: 3}}, "stalls"},
		{spec.Config{Algorithm: "bully-probe", Lease: spec.LeaseBudget{Nominations: 1}}, "nominations"},
		{spec.Config{Algorithm: "bully-probe", Variants: true}, "variants"},
		{spec.Config{Algorithm: "bully-probe", Timing: spec.Timing{Pause: time.Second}}, "add --pauses"},
	} {
		c.config.IDs = []spec.ID{1, 2, 3}
		_, err := check.Explore(t.Context(), c.config, check.Options{})
		if c.config.Algorithm == "greedy" {
			_, err = check.ExploreWorld(t.Context(), model.World{Config: c.config, Rules: greedy}, check.Options{})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want an error that names %s", c.config, err, c.want)
		}
	}
}

func TestRefusalsReachRulesOfOnesOwn(t *testing.T) {
	returned := false
	world := model.World{Config: spec.Config{IDs: []spec.ID{1, 2, 3}, Budget: spec.Budget{Crashes: 2}, Refusals: true}}
	world.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		returned = returned || in.Op == spec.OpUndeliverable
		return greedy(self, ids, from, in)
	}
	if _, err := check.ExploreWorld(t.Context(), world, check.Options{}); err != nil || !returned {
		t.Errorf("a message came back: %t; %v", returned, err)
	}
}

func TestAnAlgorithmInTheWrongWorldIsRefused(t *testing.T) {
	for want, change := range map[string]func(*model.Algorithm){
		"Output.Timed": func(a *model.Algorithm) { a.Time = nil },
		"Leaderless":   func(a *model.Algorithm) { a.Leaderless = true },
		"Halts":        func(a *model.Algorithm) { a.Halts = true },
	} {
		a := beacon(100, 400)
		change(&a)
		_, err := check.For(a).Explore(t.Context(), spec.Config{IDs: []spec.ID{1, 2}}, check.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestAPauseOutlastsTheLongestTimerByDefault(t *testing.T) {
	config := spec.Config{IDs: []spec.ID{1, 2}, Timing: spec.Timing{Pauses: 1}}
	r, err := check.For(beacon(100, 400)).Explore(t.Context(), config, check.Options{})
	if err != nil || r.Verdict != spec.Fails || r.Trace.Config.Timing.Pause != 800*time.Millisecond || !strings.Contains(r.Text, "at most 800 ms") {
		t.Errorf("got %q, %v\n%s", r.Verdict, err, r.Text)
	}
}

func TestADepartureLeavesOutARuleThatHasNoName(t *testing.T) {
	found, err := check.For(beacon(100, 200)).Explore(t.Context(), spec.Config{IDs: []spec.ID{1, 2}}, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "failure.jsonl")
	if err := check.SaveTrace(path, *found.Trace); err != nil {
		t.Fatal(err)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := check.For(beacon(100, 400)).Run(path, bytes.NewReader(saved))
	if err != nil || !strings.Contains(r.Text, "first differs") || strings.Contains(r.Text, "the rule is") {
		t.Errorf("got %v\n%s", err, r.Text)
	}
}
