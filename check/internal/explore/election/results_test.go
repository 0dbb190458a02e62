package election_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func config(algorithm string, n, crashes, recoveries, early, drops int) spec.Config {
	return spec.Config{Algorithm: algorithm, IDs: fixture.Ascending(n), Budget: spec.Budget{Crashes: crashes, Recoveries: recoveries, Early: early, Drops: drops}}
}

func beating(c spec.Config) spec.Config {
	c.Heartbeats = true
	return c
}

func among(c spec.Config, ids ...spec.ID) spec.Config {
	c.IDs = ids
	return c
}

// outcome is the count of states, then the three verdicts, with the length of
// each counterexample to safety.
func outcome(r *explore.Report) string {
	text := fmt.Sprint(r.States)
	for _, property := range election.Properties() {
		f := r.Properties[property]
		text += " " + string(f.Verdict)
		if f.Verdict == spec.Fails && property != spec.Converges {
			text += fmt.Sprint(":", f.Steps)
		}
	}
	return text
}

func run(t rapid.TB, w model.World, options explore.Options) *explore.Report {
	t.Helper()
	report, err := explore.Run(context.Background(), election.Of(w), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

var pinned = []struct {
	config spec.Config
	want   string
}{
	{config("bully", 3, 1, 0, 0, 0), "18 holds holds holds"},
	{config("bully", 4, 2, 0, 0, 0), "1908 holds holds holds"},
	{config("bully", 5, 1, 0, 0, 0), "70085 holds holds holds"},
	{config("bully", 3, 1, 1, 0, 0), "148 fails:4 fails:4 holds"},
	{config("bully", 3, 0, 0, 1, 1), "162 fails:3 fails:3 fails"},
	{beating(config("bully", 3, 0, 0, 1, 1)), "592 fails:3 fails:3 holds"},
	{config("bully-halt", 4, 2, 0, 0, 0), "1312 holds holds holds"},
	{config("bully-halt", 3, 3, 3, 0, 0), "78816 holds fails:5 holds"},
	{beating(config("bully-halt", 3, 0, 0, 2, 2)), "4726 fails:2 fails:2 holds"},
	{config("ring", 3, 1, 0, 0, 0), "67 holds holds holds"},
	{config("ring", 3, 2, 0, 0, 0), "534 holds holds holds"},
	{config("ring", 5, 1, 0, 0, 0), "24782 holds holds holds"},
	{config("ring", 3, 1, 1, 0, 0), "1051 fails:9 fails:6 holds"},
	{among(config("ring", 3, 1, 1, 0, 0), 3, 2, 1), "1051 fails:9 fails:6 fails"},
	{config("ring", 3, 0, 0, 2, 0), "282 fails:4 fails:4 holds"},
	{beating(config("ring", 3, 1, 0, 0, 0)), "2081 holds holds holds"},
	{config("ring-active", 4, 1, 0, 0, 0), "70 holds holds holds"},
	{config("ring-active", 4, 2, 0, 0, 0), "909 holds fails:8 holds"},
	{config("ring-active", 3, 1, 1, 0, 0), "150 holds fails:7 fails"},
	{config("ring-active", 3, 0, 0, 2, 0), "583 fails:5 fails:5 fails"},
	{among(config("chang-roberts", 5, 0, 0, 0, 0), 5, 4, 3, 2, 1), "489 holds holds holds"},
	{config("chang-roberts", 4, 1, 0, 0, 0), "1548 holds holds fails"},
	{config("chang-roberts", 3, 1, 1, 0, 0), "3759 fails:10 fails:6 fails"},
}

func TestPinnedResultsWhichReachEveryRule(t *testing.T) {
	taken := map[[2]string]int64{}
	for _, row := range pinned {
		report := run(t, fixture.World(t, row.config), explore.Options{})
		if got := outcome(report); got != row.want || !report.Complete {
			t.Errorf("%+v: got %s, want %s", row.config, got, row.want)
		}
		for rule, n := range report.Rules {
			taken[[2]string{report.World.Name, rule}] += n
		}
	}
	for _, a := range model.Algorithms() {
		for _, rule := range a.RuleNames {
			if taken[[2]string{a.Name, rule}] == 0 {
				t.Errorf("no configuration reaches %s's %s", a.Name, rule)
			}
			delete(taken, [2]string{a.Name, rule})
		}
	}
	if len(taken) > 0 {
		t.Errorf("rules that RuleNames lacks: %v", taken)
	}
}

func TestLargerResults(t *testing.T) {
	testenv.NeedsDeep(t)
	for want, c := range map[string]spec.Config{
		"4821460 holds holds holds":    config("bully", 5, 2, 0, 0, 0),
		"134137 holds holds holds":     config("bully-halt", 5, 2, 0, 0, 0),
		"2200648 holds fails:7 holds":  config("bully-halt", 4, 2, 2, 0, 0),
		"963043 fails:4 fails:4 holds": config("bully", 4, 2, 1, 0, 0),
		"301632 fails:9 fails:6 fails": config("ring", 3, 2, 1, 0, 0),
		"1774770 holds holds holds":    config("ring", 4, 2, 0, 0, 0),
	} {
		if got := outcome(run(t, fixture.World(t, c), explore.Options{})); got != want {
			t.Errorf("%+v: got %s, want %s", c, got, want)
		}
	}
}

// Converges holds in each of these larger worlds, and in some only because silence sees a leader step down.
func TestWhichLargerResultsRestOnWhatSilenceSees(t *testing.T) {
	testenv.NeedsDeep(t)
	for want, configs := range map[spec.Verdict][]spec.Config{
		spec.Fails: {config("bully", 4, 2, 1, 0, 0), config("bully-halt", 4, 2, 2, 0, 0)},
		spec.Holds: {
			config("bully", 5, 1, 0, 0, 0), config("bully", 5, 2, 0, 0, 0),
			config("bully", 6, 1, 0, 0, 0), config("bully", 7, 1, 0, 0, 0), config("bully", 8, 1, 0, 0, 0),
			config("bully-halt", 5, 2, 0, 0, 0), config("bully-halt", 3, 3, 3, 0, 0),
			config("ring", 5, 1, 0, 0, 0), config("ring", 4, 2, 0, 0, 0),
		},
	} {
		for _, c := range configs {
			c.Blind = true
			if got := check(t, fixture.World(t, c), explore.Options{}).Properties[spec.Converges].Verdict; got != want {
				t.Errorf("%+v: converges %s", c, got)
			}
		}
	}
}

func TestACutOffSearchNeverHolds(t *testing.T) {
	limited := explore.Options{Limits: search.Limits{States: 100}}
	if got := run(t, fixture.World(t, config("bully", 4, 2, 0, 0, 0)), limited); got.Complete || got.Verdict() != spec.Unknown || !strings.HasSuffix(outcome(got), " unknown unknown unknown") {
		t.Errorf("got %s", outcome(got))
	}
	if got := run(t, fixture.World(t, config("bully", 3, 1, 1, 0, 0)), limited); got.Verdict() != spec.Fails || !strings.HasSuffix(outcome(got), " fails:4 fails:4 unknown") {
		t.Errorf("got %s", outcome(got))
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, c := range []spec.Config{config("bully", 5, 2, 0, 0, 0), config("ring", 4, 2, 0, 0, 0)} {
		for _, liveness := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/liveness=%t", c.Algorithm, liveness), func(b *testing.B) {
				var transitions int64
				for b.Loop() {
					transitions += run(b, fixture.World(b, c), explore.Options{SafetyOnly: !liveness}).Transitions
				}
				b.ReportMetric(float64(transitions)/b.Elapsed().Seconds(), "transitions/s")
			})
		}
	}
}
