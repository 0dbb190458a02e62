package lease

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	kernel "github.com/elect/elect/model"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// anyWorld draws a small world, with the reference or a mistake.
func anyWorld(t *rapid.T) setting {
	ids := fixture.IDs(1, 4).Draw(t, "ids")
	c := spec.Config{IDs: ids, Lease: spec.LeaseBudget{Nominations: rapid.IntRange(1, 2).Draw(t, "nominations")}}
	for range 6 - len(ids) - c.Lease.Nominations {
		fault := rapid.SampledFrom(model.Order{}.Faults()).Draw(t, "fault")
		fault.Allow(&c, fault.In(c)+1)
	}
	w := setting{Config: c, Rules: model.Reference}
	if i := rapid.IntRange(-2, len(mistakes)-1).Draw(t, "mistake"); i >= 0 {
		w.Rules = mistakes[i].mistake.rules
	}
	return w
}

func TestPackedEventsAreTheModels(t *testing.T) {
	compared := 0
	testenv.Rapid(t, 60, func(t *rapid.T) {
		w := anyWorld(t).world()
		nodes, err := explore.Graph(t.Context(), w, search.Limits{States: 600})
		if err != nil {
			return // it is too large
		}
		compared++
		for _, n := range nodes {
			events := w.Enabled(n.State)
			if len(events) != len(n.Edges) {
				t.Fatalf("%s has the events %v, and the edges %v", n.State.Key(), events, n.Edges)
			}
			for i, edge := range n.Edges {
				want, step, _ := w.Apply(n.State, events[i])
				if got := nodes[edge.To].State.Key(); edge.Event != events[i] || edge.Rule != step.Rule || got != want.Key() {
					t.Fatalf("from %s\n%v leads to %s\nbut %v to %s", n.State.Key(), edge.Event, got, events[i], want.Key())
				}
			}
		}
	})
	if compared < 20 {
		t.Errorf("only %d worlds were small enough", compared)
	}
}

func TestSymmetryGivesThePlainVerdicts(t *testing.T) {
	testenv.NeedsDeep(t)
	verdicts := map[string]int{}
	testenv.Rapid(t, 150, func(t *rapid.T) {
		w, small := anyWorld(t), explore.Options{Limits: search.Limits{States: 4000}}
		want, err := w.plain(t.Context(), small)
		if err != nil || !want.Complete {
			return // a mistake's tokens can pass the limit
		}
		got, err := bySymmetry(t.Context(), w.world().World, explore.Options{})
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

// renamed returns s with the member order[i] at place i.
func renamed(ids members, order []spec.ID, s kernel.State) kernel.State {
	var from []int
	for _, id := range order {
		from = append(from, slices.Index(ids, id))
	}
	moved := kernel.State{Shared: s.Shared}
	for place, p := range from {
		moved.Processes = append(moved.Processes, ids.rename(s.Processes[p], place, from))
	}
	for _, f := range s.Flights {
		moved.Flights = append(moved.Flights, &kernel.Flight{From: ids[slices.Index(from, f.P)], To: ids[slices.Index(from, f.Q)], Own: f.Own})
	}
	return moved
}

// If the rules favoured a member, or two renamings of a state had different
// canonical forms, the counts would differ.
func TestSymmetryHasOneStateForAllItsRenamings(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, budgets := range []string{"crashes=1", "n=4 nominations=1 crashes=1 recoveries=1", "n=5 nominations=1"} {
		w := world(t, budgets)
		anonymous := w.world()
		anonymous.Time = model.Order{Rules: w.Rules, Anonymous: true}
		all, err := explore.Graph(t.Context(), anonymous, search.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		seen, forms := map[string]bool{}, int64(0)
		for _, n := range all {
			if !seen[n.State.Key()] {
				forms++
				for _, order := range election.Orders(w.Config.IDs) {
					seen[renamed(w.Config.IDs, order, n.State).Key()] = true
				}
			}
		}
		got, err := bySymmetry(t.Context(), w.world().World, explore.Options{})
		if err != nil || got.Reduced != forms || 5*got.Reduced > int64(len(all)) || len(seen) != len(all) {
			t.Errorf("%s: %d states have %d forms, and the reduction %d, %v", budgets, len(all), forms, got.Reduced, err)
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
	if got, err := bySymmetry(t.Context(), w.world().World, explore.Options{}); err != nil || !got.Complete || slices.Contains(got.Holds, model.GetsLeader) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFourMembersWithARestart(t *testing.T) {
	budgets := "n=4 crashes=1 recoveries=1"
	if testenv.Deep() {
		budgets += " resignations=1"
	}
	o, err := world(t, budgets).world().Check(t.Context(), explore.Options{PlainStates: 1000})
	if err != nil || o.Method != explore.Symmetry || o.Properties.Verdict() != spec.Holds {
		t.Errorf("got %+v, %v", o, err)
	}
}
