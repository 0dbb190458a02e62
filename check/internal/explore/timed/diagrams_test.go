package timed

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// compare requires of diagrams just the passes of the plain search, and its worst time. It returns
// the verdicts that it compared, which are none if the world is too large or diagrams give it up.
func compare(t rapid.TB, w explore.World, states int64) (verdicts []string) {
	want, err := once(context.Background(), w, explore.Options{Method: explore.Plain, Limits: search.Limits{States: states}})
	if err != nil || want.Cut != "" {
		return nil
	}
	got, err := byDiagrams(context.Background(), w, explore.Options{})
	if err != nil || !got.Complete {
		return nil
	}
	late := want.Properties[spec.ConvergesInTime].Verdict == spec.Fails // which takes a run to show
	for property, f := range want.Properties {
		holds := f.Verdict == spec.Holds && !(late && property == spec.Converges)
		if slices.Contains(got.Holds, property) != holds {
			t.Fatalf("%s %s, but diagrams show %v", property, f.Verdict, got.Holds)
		}
		verdicts = append(verdicts, fmt.Sprint(property, " ", f.Verdict))
	}
	if slices.Contains(got.Holds, spec.Converges) && float64(100*got.WorstTicks) != *want.WorstMS {
		t.Fatalf("the worst time is %v ms, but by diagrams %d ticks", *want.WorstMS, got.WorstTicks)
	}
	return verdicts
}

func TestDiagramsGiveThePlainVerdictsAndTimes(t *testing.T) {
	seen := map[string]int{}
	testenv.Rapid(t, 100, func(t *rapid.T) {
		w := anyWorld(t)
		w.Config.Winner = rapid.SampledFrom([]spec.Winner{"", "", "", spec.Any}).Draw(t, "winner")
		w.Config.Timing.Punctual = rapid.IntRange(0, 3).Draw(t, "punctual") == 3
		w.Config.Timing.Within = rapid.SampledFrom([]time.Duration{0, 0, 1100 * ms, 1500 * ms}).Draw(t, "within")
		for _, verdict := range compare(t, w, 5000) {
			seen[verdict]++
		}
	})
	for _, property := range []spec.Property{spec.SingleCoordinator, spec.HighestWins, spec.Converges, spec.ConvergesInTime} {
		if seen[string(property)+" holds"] == 0 || seen[string(property)+" fails"] == 0 {
			t.Errorf("%s did not both hold and fail: %v", property, seen)
		}
	}
}

func TestDiagramsPassNoMistake(t *testing.T) {
	for _, m := range broken.Timed() {
		w := probe(t, len(m.Config.IDs), m.Config.Budget).With(m.Rules)
		got, err := byDiagrams(t.Context(), w, explore.Options{Limits: search.Limits{States: 300_000}})
		if err == nil && got.Complete && slices.Contains(got.Holds, m.Property) {
			t.Errorf("%s: %s holds", m.Name, m.Property)
		}
	}
}

func TestDiagramsSeeALoopInWhichTimeCannotPass(t *testing.T) {
	if !slices.Contains(compare(t, echoing(t), 0), "converges fails") {
		t.Error("they gave it up")
	}
}

// The plain search gives the same, from 6,742,324 and from 34,412,174 states.
func TestLargeWorldsGoToDiagrams(t *testing.T) {
	testenv.NeedsDeep(t)
	for want, w := range map[string]explore.World{
		"holds holds holds 1500": probe(t, 5, spec.Budget{Crashes: 1}),
		"fails fails holds 1500": probe(t, 4, spec.Budget{Crashes: 1, Recoveries: 1}),
	} {
		if r := run(t, w); outcome(r) != want || r.Method != explore.Diagrams {
			t.Errorf("%s by %s, want %s", outcome(r), r.Method, want)
		}
	}
}
