package broken_test

import (
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/spec"
)

func TestEachMistakeFailsWhatTheReferenceHolds(t *testing.T) {
	for _, m := range broken.All() {
		t.Run(m.Name, func(t *testing.T) {
			w := fixture.World(t, m.Config)
			for _, want := range []spec.Verdict{spec.Holds, spec.Fails} {
				report, err := explore.Run(t.Context(), election.Of(w), explore.Options{Limits: search.Limits{States: 100_000}})
				if err != nil {
					t.Fatal(err)
				}
				if text, _ := narrate.Report(report); report.Properties[m.Property].Verdict != want {
					t.Fatalf("%s should be %q:\n%s", m.Property, want, text)
				} else if want == spec.Fails {
					t.Log(text)
				}
				w.Rules = m.Rules
			}
		})
	}
}
