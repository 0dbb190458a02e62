//go:build unix

package chaos_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

func planted(t *testing.T, protocol, mistake string, n int) chaos.Options {
	return chaos.Options{
		Command: []string{python(t), "-S", "testdata/planted.py", protocol, mistake, "{id}", "{peers...}"}, Peer: "{id}", IDs: fixture.Ascending(n),
		Pattern: `leader (\w+)`, Scenarios: []string{"search"}, Runs: 200, Seed: 1, SaveDir: t.TempDir(),
	}
}

var mistakes = []struct {
	protocol, name string
	n              int
	faults         string // that suffice
	needs, symptom string
}{
	{"udp", "exits-after-failover", 3, "crash", "crash", "ended by itself (exit status 0)"},
	{"udp", "waits-for-ever", 3, "crash", "crash", "In 1, a thread (python3) waits for a lock, an event or another thread, with no timeout"},
	{"udp", "never-forgives", 3, "pause", "pause", "no lasting agreement"},
	{"udp", "never-forgives", 3, "cut", "cut", "no lasting agreement"},
	{"udp", "needs-halt-then-coordinator", 3, "loss", "loss", "names nobody"},
	{"udp", "needs-halt-then-coordinator", 3, "reorder", "reorder", "names nobody"},
	{"udp", "chokes-on-repeat", 3, "duplicate", "duplicate", "ended by itself (exit status 1)"},
	{"udp", "clears-after-send", 3, "crash,stall", "crash, stall", "1 and 2 led at once"},
	{"udp", "reaches-only-three", 5, "none", "", "no lasting agreement on 5"},
	{"tcp", "one-read-is-one-message", 3, "framing", "framing", "ended by itself (exit status 1)"},
	{"tcp", "spins-at-end-of-file", 3, "crash", "crash", "runs in a loop, and never waits"},
	{"tcp", "port-in-use-after-restart", 3, "restart", "crash, restart", "Address already in use"},
}

func TestTheSearchFindsShrinksAndReplaysEachMistake(t *testing.T) {
	virtual(t)
	for _, c := range mistakes {
		t.Run(c.name+" by "+c.faults, func(t *testing.T) {
			t.Parallel()
			o := planted(t, c.protocol, c.name, c.n)
			o.Faults = strings.Split(c.faults, ",")
			report, _ := chaos.Run(t.Context(), o, chaos.Hooks{})
			found := report.Scenarios[0]
			if report.Verdict != spec.Fails || found.Needs.String() != c.needs || len(found.Steps) > 9 || *found.Replays != (chaos.Replays{Played: 4, Failed: 4}) {
				t.Fatal(found)
			}
			again, _ := chaos.Run(t.Context(), own(o, read(t, found.Saved.Schedule)), chaos.Hooks{})
			symptom := strings.Replace(c.symptom, "python3", filepath.Base(o.Command[0]), 1)
			must(t, lacks(found.Reason, symptom), lacks(again.Scenarios[0].Reason, symptom))
		})
	}
}

func TestTheDefaultsFindEachMistakeFromNineSeedsOfTen(t *testing.T) {
	testenv.NeedsLong(t)
	for _, c := range mistakes {
		missed := 0
		for seed := range uint64(10) {
			o := planted(t, c.protocol, c.name, c.n)
			o.Seed, o.Runs = seed, 0
			if report, _ := chaos.Run(t.Context(), o, chaos.Hooks{}); report.Verdict != spec.Fails {
				missed++
			}
		}
		if missed > 1 {
			t.Errorf("%s is missed from %d seeds", c.name, missed)
		}
	}
}

func TestTheSearchPassesTheSameProgramWithNoMistake(t *testing.T) {
	virtual(t)
	for _, protocol := range []string{"udp", "tcp"} {
		o := planted(t, protocol, "none", 3)
		o.Runs = 15
		report := run(t, o)
		must(t, passes(report), lacks(report.Summary(), "No failure in 15 runs, ", " virtual hours", "no proof"))
		if report.Covered.Faults < 50 {
			t.Error(report.Summary())
		}
	}
}

func TestAStallIsNotBlamedForTwoLeadersThatACrashGivesAnyway(t *testing.T) {
	virtual(t)
	o := planted(t, "udp", "asks-nobody", 3)
	o.Faults, o.Runs = []string{"crash", "stall"}, 60
	must(t, passes(run(t, o)))
	o.FailOnOverlap = true
	must(t, lacks(run(t, o).Scenarios[0].String(), "two processes led at once"))
}

func TestFaultsLimitsTheScenariosToo(t *testing.T) {
	virtual(t)
	o := planted(t, "udp", "never-forgives", 3)
	o.Faults, o.Scenarios, o.Runs = []string{"Crash"}, nil, 3
	report := run(t, o)
	if report.Verdict != spec.Holds || len(report.Scenarios) != 4 || !slices.Contains(report.LeftOut, "pause-leader") {
		t.Error(report.Scenarios, report.Summary())
	}
	o.Scenarios = []string{"pause-leader"}
	must(t, lacks(run(t, o).Scenarios[0].String(), "skipped", "it needs the faults pause"))
}

func TestAFaultThatMissesItsMessageSkipsTheScenario(t *testing.T) {
	virtual(t)
	for steps, want := range map[string]string{"await 3 to 1 saying goodbye within 5s": "none came within 5s", "await 3 to 1; split": "none on its way to split"} {
		outcome := run(t, own(planted(t, "udp", "none", 3), "start all; settle; "+steps+"; settle")).Scenarios[0]
		must(t, lacks(outcome.String(), "own: skipped", want))
	}
	o := own(script(namesThree), "start all; await 3 to 1; settle")
	o.Clock = "real"
	must(t, lacks(run(t, o).Scenarios[0].String(), "own: skipped", "needs the virtual clock"))
}

func TestAKillJustAfterASendStopsTheRestOfABroadcast(t *testing.T) {
	virtual(t)
	o := own(planted(t, "udp", "none", 3), "start all; await 3 to 1 saying coordinator; kill sender; settle")
	o.Keep = t.TempDir()
	must(t, passes(run(t, o)))
	if first, second := read(t, o.Keep+"/own/1.out"), read(t, o.Keep+"/own/2.out"); !strings.Contains(first, "leader 3") || strings.Contains(second, "leader 3") {
		t.Errorf("1 printed %q, and 2 printed %q", first, second)
	}
}

func TestAnErrorSuggestsTheFlagThatThenMakesItPass(t *testing.T) {
	virtual(t)
	silent := planted(t, "udp", "none", 3)
	silent.Pattern, silent.Scenarios = `leader (2)`, []string{"kill-leader"}
	for flag, c := range map[string]struct {
		options chaos.Options
		add     func(*chaos.Options)
	}{
		"--one-shot":      {script(`sleep 1; echo leader 3`), func(o *chaos.Options) { o.OneShot, o.Scenarios = true, nil }},
		"--stdin":         {script(`read -r me; read -r top; [ $me = $(($1 + 4999)) ] && echo leader $top; read -r _`), func(o *chaos.Options) { o.Stdin = []string{"{id+4999}", "3"} }},
		"--starts-agreed": {silent, func(o *chaos.Options) { o.StartsAgreed = true }},
	} {
		report, err := chaos.Run(t.Context(), c.options, chaos.Hooks{})
		must(t, lacks(fmt.Sprint(report.Scenarios, err), flag, chaos.ErrNeverWorked.Error()))
		c.add(&c.options)
		if report := run(t, c.options); report.Verdict != spec.Holds {
			t.Error(flag, report.Scenarios)
		}
	}
}

func TestTheSearchFindsTheMistakesOfTheNodeExamples(t *testing.T) {
	virtual(t)
	testenv.NeedsProgram(t, "node")
	for _, c := range []struct{ file, right, wrong string }{
		{"udp_heartbeats.js", "    choose();\n  }, INTERVAL", "  }, INTERVAL"},
		{"tcp_ring.mjs", "continue;", "return;"},
	} {
		source := read(t, "../../../docs/examples/"+c.file)
		for want, text := range map[spec.Verdict]string{spec.Holds: source, spec.Fails: strings.Replace(source, c.right, c.wrong, 1)} {
			path := filepath.Join(t.TempDir(), c.file)
			must(t, os.WriteFile(path, []byte(text), 0o600))
			report := run(t, chaos.Options{Command: []string{"node", path, "{id}", "1", "2", "3"}, IDs: fixture.Ascending(3), Pattern: `leader is (\d+)`,
				Faults: []string{"restart"}, Scenarios: []string{"search"}, Runs: 3})
			if found := report.Scenarios[0]; report.Verdict != want || want == spec.Fails && !strings.Contains(found.Reason, "no lasting agreement") {
				t.Errorf("%s: want %s, got %v", c.file, want, found)
			}
		}
	}
}
