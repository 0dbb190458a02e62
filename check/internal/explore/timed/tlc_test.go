package timed

import (
	"cmp"
	"slices"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/tlc"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func specOf(config string) tlc.Model {
	return tlc.Model{Dir: "../../../../tla", Module: "BullyProbe", Config: config}
}

func TestSameGraphAsTLC(t *testing.T) {
	for config, w := range map[string]explore.World{
		"probe-two-crashes":     probe(t, 3, spec.Budget{Crashes: 2}),
		"probe-pair-restart":    probe(t, 2, spec.Budget{Crashes: 1, Recoveries: 1, Drops: 1}),
		"probe-pair-short-wait": setting(probe(t, 2, spec.Budget{Crashes: 1}), 200*ms, "answer", "pong"),
	} {
		t.Run(config, func(t *testing.T) {
			m := specOf(config)
			m.Listed(t, m.Verify(t, inTLA(t, w), outcomes(t, m, w)), "SingleCoordinator", "HighestWins", "Converges")
		})
	}
}

func TestChangedRuleIsCaught(t *testing.T) {
	m, w := specOf("probe-pair-short-wait"), probe(t, 2, spec.Budget{Crashes: 1})
	m.Refute(t, inTLA(t, w), outcomes(t, m, w), "the graph is not the one in", "has the edge")
}

func outcomes(t *testing.T, m tlc.Model, w explore.World) tlc.Outcomes {
	report, err := explore.Run(t.Context(), w, explore.Options{Limits: search.Limits{Workers: 1}})
	if err != nil {
		t.Fatal(err)
	}
	safety := func(p spec.Property) tlc.Outcome {
		return tlc.Outcome{Verdict: report.Properties[p].Verdict, Steps: report.Properties[p].Steps}
	}
	return m.Claimed(t, tlc.Outcomes{
		"SingleCoordinator": safety(spec.SingleCoordinator), "HighestWins": safety(spec.HighestWins),
		"Converges": {Verdict: report.Properties[spec.Converges].Verdict},
	})
}

// inTLA returns the plain model's graph in the terms of tla/BullyProbe.tla.
func inTLA(t *testing.T, w explore.World) (g tlc.Graph) {
	nodes, err := explore.Graph(t.Context(), w, search.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range nodes {
		g.States = append(g.States, stateValue(w.Config.IDs, n.State))
	}
	for i, n := range nodes {
		for _, edge := range n.Edges {
			p, q := tlc.Int(edge.Event.P), tlc.Int(edge.Event.Q)
			action := cmp.Or(map[spec.EventKind]string{
				spec.Deliver: tlc.Action(edge.Rule, q, p), spec.Tick: "Tick",
				spec.Crash: tlc.Action("Crash", p), spec.Drop: tlc.Action("Drop", p, q), spec.Lose: tlc.Action("Lose", p, q),
			}[edge.Event.Kind], tlc.Action(edge.Rule, p))
			g.Edges = append(g.Edges, tlc.Edge{From: g.States[i], Action: action, To: g.States[edge.To]})
		}
	}
	g.Initial = g.States[:1]
	return g
}

func stateValue(ids []spec.ID, s model.State) tlc.Value {
	var up []tlc.Value
	leader, timer, link := tlc.Function{}, tlc.Function{}, tlc.Function{}
	for i, p := range s.Processes {
		id, running := tlc.Int(ids[i]), append(slices.Clip(p.Running), model.Timer{Name: "none"})[0]
		leader[id] = tlc.Int(-1)
		if p.Up {
			up = append(up, id)
		}
		if q, named := p.Leader.ID(); named {
			leader[id] = tlc.Int(q)
		}
		timer[id] = tlc.Fields{"name": tlc.String(running.Name), "latest": tlc.Int(running.Latest)}.Value()
		for _, q := range slices.Delete(slices.Clone(ids), i, i+1) {
			var messages []tlc.Value
			for _, f := range s.Flights {
				if f.From == ids[i] && f.To == q {
					messages = append(messages, tlc.Fields{"kind": tlc.String(f.Message.Kind), "latest": tlc.Int(f.Latest)}.Value())
				}
			}
			link[tlc.Seq(id, tlc.Int(q))] = tlc.Seq(messages...)
		}
	}
	return tlc.Fields{
		"up": tlc.Set(up...), "leader": leader.Value(), "timer": timer.Value(), "link": link.Value(),
		"left": tlc.Fields{"crashes": tlc.Int(s.Left.Of(model.Crashes)), "recoveries": tlc.Int(s.Left.Of(model.Recoveries)), "drops": tlc.Int(s.Left.Of(model.Drops))}.Value(),
	}.Value()
}
