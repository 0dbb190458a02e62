package election_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func TestEachMethodMarksAPassThatNeedsSilenceToSee(t *testing.T) {
	anything := []model.Property{{Name: "anything", Check: func(model.State) error { return nil }}}
	for name, c := range map[string]struct {
		method explore.Method
		own    []model.Property
	}{"plain": {method: explore.Plain}, "diagrams": {method: explore.Diagrams}, "the common packer": {own: anything}} {
		for recoveries, want := range []spec.Verdict{"", spec.Fails} {
			w := fixture.World(t, config("bully", 3, 1, recoveries, 0, 0))
			w.Properties = c.own
			options := explore.Options{Method: c.method, TryBlind: true}
			if f := check(t, w, options).Properties[spec.Converges]; f.Verdict != spec.Holds || f.Blind != want {
				t.Errorf("%s, %d recoveries: got %+v", name, recoveries, f)
			}
		}
	}
}

// With one plain state, it is a reduction that must notice.
func TestAPassWithNoMarkHoldsBlindToo(t *testing.T) {
	var marked, unmarked int
	testenv.Rapid(t, 150, func(t *rapid.T) {
		few := rapid.IntRange(0, 1)
		name := rapid.SampledFrom([]string{"bully", "bully-halt", "ring"}).Draw(t, "algorithm")
		c := config(name, 3, few.Draw(t, "crashes"), few.Draw(t, "recoveries"), rapid.IntRange(0, 2).Draw(t, "early"), 0)
		options := explore.Options{PlainStates: 1, TryBlind: true, Limits: search.Limits{States: 20_000}}
		f := check(t, fixture.World(t, c), options).Properties[spec.Converges]
		if f.Verdict != spec.Holds || f.Blind == spec.Unknown {
			return
		}
		c.Blind = true
		fails := run(t, fixture.World(t, c), explore.Options{}).Properties[spec.Converges].Verdict == spec.Fails
		if fails != (f.Blind == spec.Fails) {
			t.Fatalf("%+v: got %+v", c, f)
		} else if fails {
			marked++
		} else {
			unmarked++
		}
	})
	if marked == 0 || unmarked == 0 {
		t.Errorf("%d passes were marked, and %d were not", marked, unmarked)
	}
}
