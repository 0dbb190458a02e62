package verify

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// reducedRow gives the reductions a row that the plain search has not finished.
func reducedRow(t *testing.T, c spec.Config, rules model.Rules) *Row {
	cache, _ := newCache(InProcess(t.Context(), rules.Process), fixture.World(t, c).Algorithm)
	v := &verifier{ctx: t.Context(), cache: cache, random: rand.New(rand.NewPCG(1, 0))}
	row := &Row{
		Config: c, Required: election.Properties(), Cut: search.StateLimit, States: 1,
		Properties: explore.Undecided(election.Of(fixture.World(t, c)).About(), explore.Options{}),
	}
	v.reduce(row, 100_000, searchRequests)
	return row
}

func TestReductionsFinishALargeRow(t *testing.T) {
	for algorithm, want := range map[string]string{"bully": "all 70,085 states, by diagrams", "ring": "all runs, by partial-order"} {
		c := spec.Config{Algorithm: algorithm, IDs: fixture.Ascending(5), Budget: spec.Budget{Crashes: 1}}
		row := reducedRow(t, c, fixture.World(t, c).Rules)
		if table := (&Report{policy: policy{ways: untimed{}}, Rows: []*Row{row}}).table(); !row.holds() || !strings.Contains(table, want) {
			t.Errorf("got %+v\n%s", row, table)
		}
	}
}

func TestReductionsPassNoMistake(t *testing.T) {
	for _, m := range broken.All() {
		if row := reducedRow(t, m.Config, m.Rules); row.Cut == "" {
			t.Errorf("%s: got %+v", m.Name, row)
		}
	}
}

func TestAQuestionThatNoRunAsksMayGoUnanswered(t *testing.T) {
	c := spec.Config{Algorithm: "ring", IDs: fixture.Ascending(3), Budget: spec.Budget{Crashes: 1}}
	rules := fixture.World(t, c).Rules
	row := reducedRow(t, c, func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		if in.Timer == spec.Result {
			return spec.Output{}, "", errors.New("cannot happen")
		}
		return rules(self, ids, from, in)
	})
	if row.Cut != search.StateLimit || row.States != 1 || row.Properties.Verdict() != spec.Unknown {
		t.Errorf("got %+v", row)
	}
}

func TestDiagramsFinishALargeTimedRow(t *testing.T) {
	probe := timedmodel.BullyProbe()
	c := spec.Config{Algorithm: timed.Name, IDs: fixture.Ascending(3), Budget: spec.Budget{Crashes: 2}, Timing: spec.Timing{Latency: broken.Latency}}
	for rules, holds := range map[*model.Rules]bool{&probe.Rules: true, new(broken.Named("the detector stops after its first alarm").Rules): false} {
		cache, _ := newCache(InProcess(t.Context(), rules.Process), timed.Program())
		v := &verifier{ctx: t.Context(), cache: cache, random: rand.New(rand.NewPCG(1, 0))}
		row := &Row{Config: c, Required: []spec.Property{spec.Converges}, Cut: search.StateLimit}
		row.Properties = explore.Findings{spec.Converges: {Verdict: spec.Unknown}}
		v.reduce(row, 100_000, searchRequests)
		if row.holds() != holds || holds && (*row.WorstMS != 1500 || row.Method != explore.Diagrams) {
			t.Errorf("got %+v", row)
		}
	}
}
