package search

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/spec"
)

// plan returns the runs for a program that sends an ELECTION and an OK after every step.
func plan(c Config, runs int) (planned []Run) {
	c.Hold = time.Second
	p := NewPlanner(c)
	for range runs {
		run, ok := p.Next()
		if !ok {
			break
		}
		points := map[int][]Point{}
		for i := range run.lines() {
			points[i+1] = []Point{{From: 1, To: 2, Kind: network.Datagram, Label: "election"}, {From: 2, To: 1, Kind: network.Segment, Label: "ok", Followed: true}}
		}
		p.Learn(run, points)
		planned = append(planned, run)
	}
	return planned
}

func TestRunsAreValidAndHaveEachKindThatIsAllowedAndNoOther(t *testing.T) {
	for _, kinds := range []faults.Kinds{faults.All, {faults.Crash}, {faults.Crash, faults.Restart}, {faults.Crash, faults.Pause}, faults.Harmless, nil} {
		var used faults.Kinds
		for _, run := range plan(Config{Kinds: kinds}, 25) {
			steps, _, err := schedule.Parse("run", run.Schedule(), []spec.ID{1, 2, 3}, time.Second)
			if err != nil {
				t.Fatalf("%v\n%s", err, run.Schedule())
			}
			used = append(used, schedule.KindsOf(steps)...)
		}
		if !kinds.Has(used...) || !used.Has(kinds...) {
			t.Errorf("with %v it uses %v", kinds, slices.Compact(slices.Sorted(slices.Values(used))))
		}
	}
}

func TestEachFaultIsAimedAtEachMessageSoon(t *testing.T) {
	var all strings.Builder
	for _, run := range plan(Config{Kinds: faults.All}, 30) {
		all.WriteString(run.Schedule())
	}
	for _, want := range []string{"ok within 2s\nkill sender", "election within 2s\ndrop", "ok within 2s\njoin", "ok within 2s\nsplit", "stall 20ms without overlap"} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no run has %q", want)
		}
	}
}

func TestTheSeedFixesTheRuns(t *testing.T) {
	last := func(seed uint64) string { return plan(Config{Kinds: faults.All, Seed: seed}, 20)[19].Schedule() }
	if a, b, c := last(1), last(1), last(2); a != b || a == c {
		t.Errorf("seeds 1, 1 and 2 give\n%s\n%s\n%s", a, b, c)
	}
}

func TestShrinkingKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	fails := func(r Run) bool { return strings.Contains(r.Schedule(), "election within 2s\ndrop") }
	runs := plan(Config{Kinds: faults.All}, 40)
	slices.Reverse(runs)
	long := runs[slices.IndexFunc(runs, fails)]
	short := Shrink(long, len(long.lines()), func(simpler []Run) int { return slices.IndexFunc(simpler, fails) })
	want := "start all\nsettle\nawait 1 to 2 saying election within 2s\ndrop\nsettle\n"
	if got := short.Schedule(); len(long.episodes) < 5 || got != want && got != strings.Replace(want, "settle\n", "", 1) {
		t.Errorf("%s\nshrinks to\n%s", long.Schedule(), got)
	}
}
