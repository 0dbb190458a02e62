//go:build unix

package chaos_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

func node(algorithm string, fenced bool, scenarios ...string) chaos.Options {
	o := chaos.Options{
		Command: []string{elect(), "node", "--algorithm", algorithm, "--id", "{id}", "--peers", "{peers}", "--http", "{status-addr}", "--log", "{dir}/log"},
		IDs:     fixture.Ascending(3), Status: "http://{status-addr}/status", Fenced: fenced,
		Scenarios: scenarios, Runs: 3, Seed: 1, Deadline: time.Minute, Hold: 400 * time.Millisecond,
	}
	if fenced {
		o.Command = append(o.Command, "--fenced", "--data", "{dir}/data")
	}
	return o
}

// prove requires that the node passes, and that the audit accepts its logs.
func prove(t *testing.T, algorithm string, o chaos.Options) {
	o.Keep = t.TempDir()
	report := run(t, o)
	if err := passes(report); err != nil || report.Verdict != spec.Holds {
		t.Fatalf("the verdict is %s\n%v", report.Verdict, err)
	}
	for _, outcome := range report.Scenarios {
		if outcome.Name == "search" { // whose folders are not kept
			continue
		}
		var logs []check.Log
		for _, id := range o.IDs {
			file, err := os.Open(filepath.Join(o.Keep, outcome.Name, fmt.Sprint(id), "log"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			logs = append(logs, check.Log{Name: file.Name(), Reader: file})
		}
		if result, err := check.Audit(t.Context(), algorithm, logs...); err != nil || result.Verdict != spec.Holds {
			t.Errorf("%v\nThe audit: %v\n%s", outcome, err, result.Text)
		}
		if o.Fenced {
			requireRisingTokens(t, outcome)
		}
	}
}

func requireRisingTokens(t *testing.T, outcome chaos.Outcome) {
	last := outcome.Phases[0]
	for _, phase := range outcome.Phases[1:] {
		if phase.Leader == (spec.Name{}) {
			continue
		}
		if last.Token == 0 || phase.Token < last.Token || phase.Token == last.Token && phase.Leader != last.Leader {
			t.Errorf("the tokens do not rise in %v", outcome)
		}
		last = phase
	}
}

func TestTheNodePasses(t *testing.T) {
	virtual(t)
	prove(t, "bully", node("bully", true))
	for name, scenarios := range map[string][]string{"some": {"kill-leader-twice", "restart-all", "pause-leader", "split-and-heal"}, "all": nil} {
		t.Run(name+" scenarios of the other nodes", func(t *testing.T) {
			if scenarios == nil {
				testenv.NeedsLong(t)
			}
			prove(t, "bully", node("bully", false, scenarios...))
			prove(t, "ring", node("ring", true, scenarios...))
			prove(t, "ring", node("ring", false, scenarios...))
		})
	}
}

func TestTheNodePassesOnTheRealClockToo(t *testing.T) {
	deep(t)
	o := node("bully", true, "kill-leader-twice", "pause-leader", "split-and-heal")
	o.Clock = "real"
	prove(t, "bully", o)
}

func TestFiveNodesWithUnsortedIDsPassARandomSchedule(t *testing.T) {
	virtual(t)
	for seed, algorithm := range []string{"bully", "ring"} {
		o := node(algorithm, seed == 1, "random")
		o.IDs, o.Seed, o.Rounds = []spec.ID{9, 100, 0, 31, 10}, uint64(seed), 3
		prove(t, algorithm, o)
	}
}

func TestTheUnfencedNodeShowsAnOverlap(t *testing.T) {
	virtual(t)
	// A ring routes round one cut link, so that gives it no second leader.
	for _, c := range [][2]string{{"bully", "cut-top-link"}, {"bully", "hold-renewals"}, {"ring", "hold-renewals"}, {"ring", "split-and-heal"}} {
		o := node(c[0], false, c[1])
		o.FailOnOverlap = true
		outcome := run(t, o).Scenarios[0]
		if outcome.Result != chaos.Failed || outcome.Reason != "two processes led at once" {
			t.Errorf("%s: %v", c[0], outcome)
		}
		must(t, lacks(outcome.String(), "overlap: ", " and 3 both said that they led for "))
	}
}

func TestAFencedNodeThatLosesItsDataStillRaisesItsTokens(t *testing.T) {
	virtual(t)
	o := node("bully", true, "restart-all")
	o.Command = slices.Concat([]string{"sh", "-c", `rm -rf "$0"/data; exec "$@"`, "{dir}"}, o.Command)
	report := run(t, o)
	must(t, passes(report))
	requireRisingTokens(t, report.Scenarios[0])
}

func TestClientsRunBesideAScenarioAndGetALastRead(t *testing.T) {
	deep(t)
	o := node("bully", false, "quick-restart")
	o.Hold = 50 * time.Millisecond
	calls := 0
	report, err := chaos.Run(t.Context(), o, chaos.Hooks{Clients: func(ctx context.Context, scenario string, members map[spec.ID]chaos.Addresses) {
		calls++
		if scenario != "quick-restart" || len(members) != 3 {
			t.Errorf("the clients get %s and %v", scenario, members)
		}
		<-ctx.Done()
		response, err := http.Get("http://" + members[3].Status + "/status")
		if err != nil {
			t.Error(err)
			return
		}
		response.Body.Close()
	}})
	if err := cmp.Or(err, passes(report)); err != nil || calls != 1 {
		t.Errorf("after %d calls: %v", calls, err)
	}
}
