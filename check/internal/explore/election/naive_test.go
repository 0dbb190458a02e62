package election_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// naive is an explorer made of the plain model and a Go map.
type naive struct {
	world  model.World
	nodes  []explore.Node
	depths []int
}

func exploreNaively(t rapid.TB, w model.World) naive {
	initial, _, err := w.Boot()
	if err != nil {
		t.Fatal(err)
	}
	g, numbers := naive{w, []explore.Node{{State: initial}}, []int{0}}, map[string]int{initial.Key(): 0}
	for i := 0; i < len(g.nodes); i++ {
		for _, e := range w.Enabled(g.nodes[i].State) {
			next, step, err := w.Apply(g.nodes[i].State, e)
			if err != nil {
				t.Fatal(err)
			}
			key := next.Key()
			if _, known := numbers[key]; !known {
				numbers[key], g.nodes, g.depths = len(g.nodes), append(g.nodes, explore.Node{State: next}), append(g.depths, g.depths[i]+1)
			}
			g.nodes[i].Edges = append(g.nodes[i].Edges, explore.Edge{Event: e, Rule: step.Rule, To: numbers[key]})
		}
	}
	return g
}

func (g naive) outcome() string {
	text := fmt.Sprint(len(g.nodes))
	for _, property := range election.Properties()[:2] {
		if i := slices.IndexFunc(g.nodes, func(n explore.Node) bool { return g.world.Offenders(n.State, property) != nil }); i >= 0 {
			text += fmt.Sprint(" fails:", g.depths[i])
		} else {
			text += " holds"
		}
	}
	all, restless := map[int]bool{}, map[int]bool{}
	for i, n := range g.nodes {
		all[i] = true
		if g.world.Config.Heartbeats && !n.State.Quiet() {
			restless[i] = true
		}
	}
	unsettled := func(i int) bool { return !g.world.Settled(g.nodes[i].State) }
	if g.canStay(all, unsettled) || g.canStay(restless, func(int) bool { return true }) {
		return text + " fails"
	}
	return text + " holds"
}

// canStay reports whether a fair run can stay in the set and visit a wanted
// state again and again. A state's component is what it reaches and is reached by.
func (g naive) canStay(set map[int]bool, wanted func(int) bool) bool {
	forward, backward := map[int][]int{}, map[int][]int{}
	for i := range set {
		for _, e := range g.nodes[i].Edges {
			forward[i], backward[e.To] = append(forward[i], e.To), append(backward[e.To], i)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(set)) {
		if !set[i] {
			continue
		}
		component := reach(i, forward, reach(i, backward, set))
		taken := map[spec.Event]bool{}
		for j := range component {
			delete(set, j)
			for _, e := range g.nodes[j].Edges {
				taken[e.Event] = taken[e.Event] || e.To != j && component[e.To]
			}
		}
		size := len(component)
		maps.DeleteFunc(component, func(j int, _ bool) bool {
			return slices.ContainsFunc(g.nodes[j].Edges, func(e explore.Edge) bool { return e.Event.Kind.Fair() && e.To != j && !taken[e.Event] })
		})
		if len(component) == size && slices.ContainsFunc(slices.Collect(maps.Keys(component)), wanted) ||
			len(component) < size && g.canStay(component, wanted) {
			return true
		}
	}
	return false
}

func reach(from int, next map[int][]int, within map[int]bool) map[int]bool {
	reached := map[int]bool{from: true}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, i := range next[queue[0]] {
			if within[i] && !reached[i] {
				reached[i], queue = true, append(queue, i)
			}
		}
	}
	return reached
}

// labelled spells a graph out, whatever its numbering.
func labelled(nodes []explore.Node) map[[3]string]string {
	keys, edges := make([]string, len(nodes)), map[[3]string]string{}
	for i, n := range nodes {
		keys[i] = n.State.Key()
	}
	for i, n := range nodes {
		for _, e := range n.Edges {
			edges[[3]string{keys[i], e.Event.String(), e.Rule}] += keys[e.To]
		}
	}
	return edges
}

// agrees compares the search and the diagrams with the naive explorer, unless the world is too large for it.
func agrees(t rapid.TB, w model.World, limit int64) (compared bool) {
	nodes, err := explore.Graph(context.Background(), election.Of(w), search.Limits{States: limit})
	if errors.Is(err, search.StateLimit) {
		return false
	} else if err != nil {
		t.Fatal(err)
	}
	want := exploreNaively(t, w)
	if !maps.Equal(labelled(nodes), labelled(want.nodes)) {
		t.Fatalf("%+v: the graphs differ, with %d states packed and %d plain", w.Config, len(nodes), len(want.nodes))
	}
	report := run(t, w, explore.Options{})
	if got := outcome(report); got != want.outcome() {
		t.Fatalf("%+v: got %s, and naively %s", w.Config, got, want.outcome())
	}
	slow, err := explore.Run(context.Background(), election.WithoutFastPath(w), explore.Options{})
	if err != nil || outcome(slow) != want.outcome() || slow.Transitions != report.Transitions {
		t.Fatalf("%+v: the common packer gives %+v, %v, and the fast path %+v", w.Config, slow, err, report)
	}
	diagramsAgree(t, w, report)
	orderAgrees(t, w, report)
	return true
}

func TestAgreesWithANaiveExplorer(t *testing.T) {
	var compared int
	testenv.Rapid(t, 100, func(t *rapid.T) {
		a := rapid.SampledFrom(model.Algorithms()).Draw(t, "algorithm")
		rules := a.Rules
		if rapid.Bool().Draw(t, "broken") {
			m := rapid.SampledFrom(broken.All()).Draw(t, "mistake")
			a, _ = model.Lookup(m.Config.Algorithm)
			rules = m.Rules
		}
		few := rapid.IntRange(0, 2)
		w := fixture.World(t, spec.Config{
			Algorithm: a.Name, IDs: fixture.IDs(1, 4).Draw(t, "ids"),
			Budget: spec.Budget{
				Crashes: few.Draw(t, "crashes"), Recoveries: few.Draw(t, "recoveries"),
				Early: few.Draw(t, "early"), Drops: few.Draw(t, "drops"),
			},
			Heartbeats:  a.Heartbeats && rapid.Bool().Draw(t, "heartbeats"),
			KeepHighest: few.Draw(t, "keep highest") == 2, Variants: rapid.Bool().Draw(t, "variants"),
			Blind: few.Draw(t, "blind") == 2, Calm: few.Draw(t, "calm") == 2, RestartLower: few.Draw(t, "restart lower") == 2,
		})
		w.Rules = rules
		if _, boot, err := w.Boot(); err == nil && boot.Fails == "" && agrees(t, w, 1500) {
			compared++
		}
	})
	if compared < 40 {
		t.Errorf("only %d worlds were small enough", compared)
	}
}

func TestAgreesWithANaiveExplorerOnEachMistake(t *testing.T) {
	for _, m := range broken.All() {
		w := fixture.World(t, m.Config)
		w.Rules = m.Rules
		if _, boot, _ := w.Boot(); boot.Fails == "" && !agrees(t, w, 5000) {
			t.Errorf("%s: the world is too large", m.Name)
		}
	}
}

// A foreign program may arm several timers or none, send to itself, and invent messages.
func TestAgreesWithANaiveExplorerOnOddProcesses(t *testing.T) {
	var compared int
	testenv.Rapid(t, 60, func(t *rapid.T) {
		c := config(rapid.SampledFrom([]string{"bully", "ring"}).Draw(t, "world"), 2, 1, 1, rapid.IntRange(0, 1).Draw(t, "early"), 0)
		c.Heartbeats = rapid.Bool().Draw(t, "heartbeats")
		w := fixture.World(t, c)
		reference, odd := w.Rules, rapid.SampledFrom([]string{"Suspect", "Claim", "Retry", "Bypass"}).Draw(t, "rule")
		timers := spec.Timers(rapid.IntRange(0, 15).Draw(t, "timers"))
		note := spec.Send{To: spec.ID(rapid.IntRange(1, 2).Draw(t, "to")), Message: spec.Message{Kind: "note", Extra: `{"x":1}`}}
		w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
			out, rule, err := reference(self, ids, from, in)
			if err != nil || in.Message.Is("note") {
				return spec.Output{Leader: from.Leader, Timers: from.Timers}, "Ignore", nil
			}
			if rule == odd {
				out.Timers, out.Send = timers, append(out.Send, note)
			}
			return out, rule, nil
		}
		if _, boot, _ := w.Boot(); boot.Fails == "" && agrees(t, w, 1500) {
			compared++
		}
	})
	if compared < 20 {
		t.Errorf("only %d worlds were small enough", compared)
	}
}

func TestAnyNumberOfWorkersReportsTheSame(t *testing.T) {
	for _, limit := range []int64{0, 20_000} {
		w := fixture.World(t, among(beating(config("ring", 3, 1, 1, 0, 0)), 3, 2, 1))
		w.Config.Drops = int(min(limit, 1))
		var reports []*explore.Report
		for _, workers := range []int{1, 2, 7} {
			r := run(t, w, explore.Options{Limits: search.Limits{Workers: workers, States: limit}})
			r.World, r.Search = explore.World{}, nil
			reports = append(reports, r)
			if !reflect.DeepEqual(r, reports[0]) || r.Complete != (limit == 0) {
				t.Errorf("%d workers: %+v\none: %+v", workers, r, reports[0])
			}
		}
	}
}
