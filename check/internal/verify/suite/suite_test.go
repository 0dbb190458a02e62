package suite_test

import (
	"testing"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/verify/suite"
	"github.com/elect/elect/spec"
)

func TestASuiteCoversAConfigurationThatIsNotPublished(t *testing.T) {
	for _, config := range []spec.Config{
		{Algorithm: "bully", IDs: []spec.ID{0}},
		{Algorithm: "bully", IDs: []spec.ID{4, 0, 7}, Budget: spec.Budget{Crashes: 1, Drops: 1}, KeepHighest: true, Heartbeats: true},
		{Algorithm: "ring", IDs: []spec.ID{spec.MaxID, 0}, Budget: spec.Budget{Crashes: 1, Recoveries: 1, Early: 1}},
		{Algorithm: "ring-active", IDs: []spec.ID{2, 0, 1}, Budget: spec.Budget{Crashes: 1, Drops: 1}},
	} {
		checkCoverage(t, must(suite.Generate(t.Context(), must(worlds.Lookup(config.Algorithm)), config, nil, 0))[0])
	}
}
