package election_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/broken"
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

func TestAPassWithNoMarkHoldsBlindToo(t *testing.T) {
	var marked, unmarked int
	testenv.Rapid(t, 150, func(t *rapid.T) {
		few := rapid.IntRange(0, 1)
		a := rapid.SampledFrom(model.Algorithms()).Draw(t, "algorithm")
		if rapid.Bool().Draw(t, "broken") {
			m := rapid.SampledFrom(broken.All()).Draw(t, "mistake")
			a, _ = model.Lookup(m.Config.Algorithm)
			a.Rules = m.Rules
		}
		c := config(a.Name, 3, rapid.IntRange(0, 2).Draw(t, "crashes"), few.Draw(t, "recoveries"), rapid.IntRange(0, 2).Draw(t, "early"), 0)
		c.Heartbeats = a.Heartbeats && rapid.Bool().Draw(t, "heartbeats")
		w := fixture.World(t, c)
		w.Rules = a.Rules
		limits := search.Limits{States: 3000}
		if !run(t, w, explore.Options{Limits: limits}).Complete {
			return
		}
		// With one plain state, it is a reduction that must notice.
		options := explore.Options{PlainStates: int64(few.Draw(t, "plain states")), TryBlind: true}
		f := check(t, w, options).Properties[spec.Converges]
		if f.Verdict != spec.Holds {
			return
		}
		w.Config.Blind = true
		fails := run(t, w, explore.Options{}).Properties[spec.Converges].Verdict == spec.Fails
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

// 2 steps down at an early timeout, and then its timers only take turns, until 1 notices.
func TestAStateThatSilenceSeesMayBeOnACycle(t *testing.T) {
	w := fixture.World(t, config("bully", 2, 0, 0, 1, 0))
	w.Rules = func(self spec.ID, _ []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out := spec.Output{Leader: spec.Named(2), Timers: spec.Armed(spec.Silence)}
		switch {
		case in.Op != spec.OpTimeout:
		case self == 1:
			out.Send = []spec.Send{{To: 2, Message: spec.Message{Kind: "lead"}}}
		case in.Timer == spec.Result:
			out.Leader = spec.Name{}
		default:
			out = spec.Output{Timers: spec.Armed(spec.Result)}
		}
		return out, "", nil
	}
	for _, plainStates := range []int64{0, 1} {
		f := check(t, w, explore.Options{PlainStates: plainStates, TryBlind: true}).Properties[spec.Converges]
		if f.Verdict != spec.Holds || f.Blind != spec.Fails {
			t.Errorf("%d plain states: got %+v", plainStates, f)
		}
	}
}
