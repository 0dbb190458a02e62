package lease

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// anyWorld draws a small world, with the reference or a mistake.
func anyWorld(t *rapid.T) model.World {
	ids := fixture.IDs(1, 4).Draw(t, "ids")
	var b model.Budget
	b.Nominations = rapid.IntRange(1, 2).Draw(t, "nominations")
	for range 6 - len(ids) - b.Nominations {
		*rapid.SampledFrom(budgets(&b)).Draw(t, "budget")++
	}
	w := model.World{Config: model.Config{IDs: ids, Budget: b}, Rules: model.Reference}
	if i := rapid.IntRange(-2, len(mistakes)-1).Draw(t, "mistake"); i >= 0 {
		w.Rules = mistakes[i].mistake.rules
	}
	return w
}

// checked is a system that compares each state's marks and successors with the plain model's.
type checked struct {
	*system
	t *rapid.T
}

type checkedExpander struct {
	*expander
	t *rapid.T
}

func (c checked) Expander(layout *search.Layout) search.Expander {
	return checkedExpander{c.expander(layout), c.t}
}

func (x checkedExpander) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	state := func(v vector) model.State {
		fields := slices.Clone(v)
		for i := range fields {
			fields[i] ^= x.initial[i]
		}
		return x.State(fields)
	}
	x.load(row, batch)
	now := state(x.now)
	events := x.world.Enabled(now)
	x.emit = func(e search.Edge) {
		want, step, _ := x.world.Apply(now, events[0])
		if got := event(x.world.Config.IDs, e); got != events[0] || e.Fair != got.Kind.Fair() || ruleNames[e.Rule] != step.Rule || !state(x.next).Equal(want) {
			x.t.Fatalf("from %v\n%v leads to %v\nbut %v to %v", now, got, state(x.next), events[0], want)
		}
		events = events[1:]
		x.add(e, x.next)
	}
	marks, err := x.expander.Expand(row, batch)
	for mark, want := range map[search.Marks]bool{
		twoHolders: !now.Keeps(safety[0]), oldToken: !now.Keeps(safety[1]), tokenFell: !now.Keeps(safety[2]),
		search.Unsettled: !now.Keeps(model.GetsLeader), contended: now.Contended(), handedOver: now.HandedOver(),
	} {
		if marks&mark != 0 != want || len(events) > 0 {
			x.t.Fatalf("%v has the marks %b, and lacks the events %v", now, marks, events)
		}
	}
	return marks, err
}

func TestPackedEventsAreTheModels(t *testing.T) {
	testenv.Rapid(t, 40, func(t *rapid.T) {
		w := anyWorld(t)
		system := checked{newSystemFrom(w, w.Initial(), false), t}
		if _, err := search.Run(t.Context(), system, search.Options{Limits: search.Limits{States: 600, Workers: 1}}); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSymmetryGivesThePlainVerdicts(t *testing.T) {
	verdicts := map[string]int{}
	testenv.Rapid(t, 150, func(t *rapid.T) {
		w, small := anyWorld(t), explore.Options{Limits: search.Limits{States: 4000}}
		want, err := Run(t.Context(), w, small)
		if err != nil || !want.Complete {
			return // a mistake's tokens can pass the limit
		}
		got, err := bySymmetry(t.Context(), w, explore.Options{})
		for property, f := range want.Properties {
			if err != nil || slices.Contains(got.Holds, property) != (f.Verdict == spec.Holds) {
				t.Fatalf("%s %s, but by symmetry %+v, %v", property, f.Verdict, got, err)
			}
			verdicts[fmt.Sprint(property, f.Verdict)]++
		}
	})
	if len(verdicts) < 8 {
		t.Errorf("some verdict never came up: %v", verdicts)
	}
}

// If the rules favoured a member, or two renamings of a state had different
// canonical forms, the counts would differ.
func TestSymmetryHasOneStateForAllItsRenamings(t *testing.T) {
	for _, budgets := range []string{"crashes=1", "n=4 nominations=1 crashes=1 recoveries=1", "n=5 nominations=1"} {
		w := world(t, budgets)
		plain, anonymous := newSystem(w), newSystemFrom(w, w.Initial(), true)
		r, forms := newRenamer(anonymous), map[string]bool{}
		visit := func(_ int, fields []uint32, _ []search.Edge, _ []uint32) {
			forms[fmt.Sprint(r.canonical(anonymous.vector(plain.State(fields))))] = true
		}
		all, err := search.Run(t.Context(), plain, search.Options{Visit: visit})
		if err != nil {
			t.Fatal(err)
		}
		got, err := bySymmetry(t.Context(), w, explore.Options{})
		if err != nil || got.Reduced != int64(len(forms)) || 5*got.Reduced > all.States {
			t.Errorf("%s: %d states have %d forms, and the reduction %d, %v", budgets, all.States, len(forms), got.Reduced, err)
		}
	}
}

// Such a run is never quiet, so no copy of a quiet state leads to it.
func TestSymmetrySeesMessagesThatNeverEnd(t *testing.T) {
	w := world(t, "nominations=1")
	w.Rules = mistake(func(p *subject, in lease.Input) lease.Output {
		if in.Op != lease.OpReceive {
			return p.Step(in)
		}
		out := p.Step(lease.Input{Op: lease.OpReceive, From: in.From})
		out.Send = []lease.Send{{To: in.From, Message: in.Message}}
		return out
	}).rules
	if got, err := bySymmetry(t.Context(), w, explore.Options{}); err != nil || !got.Complete || slices.Contains(got.Holds, model.GetsLeader) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFourMembersWithARestart(t *testing.T) {
	budgets := "n=4 crashes=1 recoveries=1"
	if testenv.Deep() {
		budgets += " resignations=1"
	}
	o, _, err := Check(t.Context(), world(t, budgets), explore.Options{PlainStates: 1000})
	if err != nil || o.Method != explore.Symmetry || o.Properties.Verdict() != spec.Holds {
		t.Errorf("got %+v, %v", o, err)
	}
}
