package check_test

import (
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
