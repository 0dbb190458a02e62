package members

import (
	"testing"

	"github.com/elect/elect/check/internal/testkit/tlc"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease/members"
	"github.com/elect/elect/spec"
)

// The configurations in tla/configs, with the world that each one sets.
var configurations = map[string]model.World{
	"members-crash": world("12 23", 3, 1),
	"members-again": world("1 2 3", 4, 0),
}

func specOf(config string) tlc.Model {
	return tlc.Model{Dir: "../../../../../tla", Module: "LeaseMembers", Config: config}
}

func TestSameGraphAsTLC(t *testing.T) {
	for config, w := range configurations {
		t.Run(config, func(t *testing.T) {
			if config == "members-again" && !tlc.Available() {
				testenv.NeedsDeep(t)
			}
			m := specOf(config)
			g, outcomes := graph(t, m, w)
			m.Listed(t, m.Verify(t, g, outcomes), "OneList", "KnowsNewest", "Completes")
		})
	}
}

func TestChangedRuleIsCaught(t *testing.T) {
	m := specOf("members-crash")
	g, outcomes := graph(t, m, configurations[m.Config])
	edited := m.Edited(t, "LeaseMembers.tla", `r.unused \/ r.members = None THEN`, `r.members = None THEN`)
	edited.Refute(t, g, outcomes, "LeaseMembers.tla has changed", "has the edge Take")
}

// graph returns the very graph that search covers, in the terms of tla/LeaseMembers.tla.
func graph(t *testing.T, m tlc.Model, w model.World) (g tlc.Graph, _ tlc.Outcomes) {
	values := map[string]tlc.Value{}
	value := func(s model.State) tlc.Value {
		k := key(s)
		if values[k] == "" {
			values[k] = stateValue(w, s)
		}
		return values[k]
	}
	found := search(w, func(s model.State, steps []model.Step) {
		from := value(s)
		g.States = append(g.States, from)
		for _, step := range steps {
			g.Edges = append(g.Edges, tlc.Edge{From: from, Action: action(step), To: value(step.To)})
		}
	})
	if found.broken != "" {
		t.Fatal(found)
	}
	g.Initial = g.States[:1]
	holds := tlc.Outcome{Verdict: spec.Holds}
	return g, m.Claimed(t, tlc.Outcomes{"OneList": holds, "KnowsNewest": holds, "Completes": holds})
}

func action(step model.Step) string {
	var args []tlc.Value
	if step.Node >= 0 {
		args = append(args, tlc.Int(step.Node+1))
	}
	if step.List != 0 {
		args = append(args, setValue(step.List))
	}
	return tlc.Action(step.Rule, args...)
}

func setValue(set model.Set) tlc.Value {
	var items []tlc.Value
	for _, id := range ids(set) {
		items = append(items, tlc.Int(id))
	}
	return tlc.Set(items...)
}

func rosterValue(r model.Roster) tlc.Value {
	var former []tlc.Value
	for _, list := range r.Former.All() {
		former = append(former, setValue(list))
	}
	return tlc.Fields{
		"members": setValue(r.Members), "epoch": tlc.Int(int(r.Epoch)), "since": tlc.Int(int(r.Since)),
		"former": tlc.Set(former...), "joining": tlc.Bool(r.Joining), "unused": tlc.Bool(r.Unused),
	}.Value()
}

func stateValue(w model.World, s model.State) tlc.Value {
	var rosters, grants, reports []tlc.Value
	for p := range w.Nodes {
		rosters, grants = append(rosters, rosterValue(s.Rosters[p])), append(grants, setValue(s.Grants[p]))
	}
	for _, m := range s.Reports {
		reports = append(reports, tlc.Fields{"from": tlc.Int(int(m.From) + 1), "roster": rosterValue(m.Roster), "knows": tlc.Bool(m.Knows)}.Value())
	}
	return tlc.Fields{
		"roster": tlc.Seq(rosters...), "grants": tlc.Seq(grants...), "reports": tlc.Set(reports...),
		"waiting": setValue(s.Waiting), "knows": setValue(s.Knows),
		"left": tlc.Fields{"changes": tlc.Int(int(s.Changes)), "crashes": tlc.Int(int(s.Crashes))}.Value(),
	}.Value()
}
