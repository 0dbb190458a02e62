package lease

import (
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/tlc"
	"github.com/elect/elect/internal/testenv"
	kernel "github.com/elect/elect/model"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// The configurations in tla/configs, with the budgets that each one sets.
var configurations = map[string]string{
	"lease-pair-restart":    "n=2 resignations=1 crashes=1 recoveries=1",
	"lease-pair-slow-lossy": "n=2 drops=1 stalls=1",
	"lease-pair-clock":      "n=2 crashes=1 recoveries=1 clock=3",
	"lease-contention":      "n=3",
	"lease-crash":           "crashes=1",
	"lease-drift":           "early=1",
}

func specOf(config string) tlc.Model {
	return tlc.Model{Dir: "../../../../tla", Module: "Lease", Config: config}
}

func TestSameGraphAsTLC(t *testing.T) {
	for config, budgets := range configurations {
		t.Run(config, func(t *testing.T) {
			if config == "lease-drift" && !testenv.Deep() && !tlc.Available() {
				t.Skip("set ELECT_DEEP=1")
			}
			t.Parallel()
			m, w := specOf(config), world(t, budgets)
			record := m.Verify(t, graph(t, w), outcomes(t, m, w))
			m.Listed(t, record, "SingleHolder", "NewestToken", "RisingTokens", "GetsLeader")
		})
	}
}

func TestChangedRuleIsCaught(t *testing.T) {
	const config = "lease-pair-slow-lossy"
	m, w := specOf(config), world(t, configurations[config])
	g, found := graph(t, w), outcomes(t, m, w)
	edited := m.Edited(t, "Lease.tla", `m.round = s.round /\`, "")
	edited.Refute(t, g, found, "Lease.tla has changed", "has the edge")

	w.Rules = func(id spec.ID, ids []spec.ID, from model.Local, in lease.Input) (lease.Output, string) {
		out, rule := model.Reference(id, ids, from, in)
		if rule == "Refuse" {
			out.Send = nil
		}
		return out, rule
	}
	m.Refute(t, graph(t, w), outcomes(t, m, w), "the graph is not the one in", "has the edge Refuse")
}

// outcomes returns what the Go explorer finds for the claims that m makes.
func outcomes(t *testing.T, m tlc.Model, w setting) tlc.Outcomes {
	found := run(t, w).Properties
	safety := func(p spec.Property) tlc.Outcome {
		return tlc.Outcome{Verdict: found[p].Verdict, Steps: found[p].Steps}
	}
	return m.Claimed(t, tlc.Outcomes{
		"SingleHolder": safety(model.SingleHolder), "NewestToken": safety(model.NewestToken),
		"RisingTokens": safety(model.RisingTokens), "GetsLeader": {Verdict: found[model.GetsLeader].Verdict},
	})
}

// graph returns the very graph that Run searches, in the terms of tla/Lease.tla.
func graph(t *testing.T, w setting) (g tlc.Graph) {
	nodes, err := explore.Graph(t.Context(), w.world(), search.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range nodes {
		g.States = append(g.States, stateValue(w.Config.IDs, n.State))
	}
	for i, n := range nodes {
		for _, edge := range n.Edges {
			g.Edges = append(g.Edges, tlc.Edge{From: g.States[i], Action: action(edge.Event, edge.Rule), To: g.States[edge.To]})
		}
	}
	g.Initial = g.States[:1]
	return g
}

func action(e spec.Event, rule string) string {
	p, q := tlc.Int(e.P), tlc.Int(e.Q)
	switch e.Kind {
	case spec.Deliver:
		return tlc.Action(rule, q, p)
	case spec.Crash:
		return tlc.Action("Crash", p)
	case spec.Drop:
		return tlc.Action("Drop", p, q)
	case spec.Lose:
		return tlc.Action("Lose", p, q)
	}
	return tlc.Action(rule, p)
}

func number[N ~uint64](n N) tlc.Value { return tlc.Int(int(n)) }

// eachIn returns the value of each place whose bit is set.
func eachIn(set uint64, value func(place int) tlc.Value) (values []tlc.Value) {
	for place := 0; set>>place != 0; place++ {
		if set>>place&1 != 0 {
			values = append(values, value(place))
		}
	}
	return values
}

func stateValue(ids []spec.ID, s kernel.State) tlc.Value {
	id := func(p int) tlc.Value { return tlc.Int(ids[p]) }
	timer := func(name string) func(int) tlc.Value {
		return func(p int) tlc.Value { return tlc.Seq(id(p), tlc.String(name)) }
	}
	those := func(is func(*kernel.Process) bool) tlc.Value {
		var set []tlc.Value
		for p, process := range s.Processes {
			if is(process) {
				set = append(set, id(p))
			}
		}
		return tlc.Set(set...)
	}
	memory, link, ahead, floor := tlc.Function{}, tlc.Function{}, tlc.Function{}, tlc.Function{}
	for p, process := range s.Processes {
		n := model.NodeOf(process)
		m, grantee := n.Memory(), tlc.Int(-1)
		if q, ok := m.Grantee.ID(); ok {
			grantee = tlc.Int(q)
		}
		running := eachIn(uint64(n.Running), func(i int) tlc.Value { return tlc.String(lease.Timers(1 << i).String()) })
		memory[id(p)] = tlc.Fields{
			"term": number(n.Term), "fence": number(m.Fence), "floor": number(m.Floor), "grantee": grantee, "granted": number(m.Granted),
			"round": number(m.Round), "votes": tlc.Set(eachIn(m.Votes, id)...), "running": tlc.Set(running...),
		}.Value()
		floor[id(p)] = number(n.Floor)
		ahead[timer("round")(p)], ahead[timer("lease")(p)] = tlc.Set(), tlc.Set()
		if n.Ahead.OwnRound {
			ahead[timer("lease")(p)] = tlc.Set(timer("round")(p))
		}
		ahead[timer("grant")(p)] = tlc.Set(append(eachIn(n.Ahead.Rounds, timer("round")), eachIn(n.Ahead.Leases, timer("lease"))...)...)
		for q := range ids {
			var messages []tlc.Value
			for _, f := range s.Flights {
				m := f.Own.(lease.Message)
				if f.P != p || f.Q != q {
					continue
				}
				messages = append(messages, tlc.Fields{"kind": tlc.String(string(m.Kind)), "term": number(m.Term), "round": number(m.Round)}.Value())
			}
			if q != p {
				link[tlc.Seq(id(p), id(q))] = tlc.Seq(messages...)
			}
		}
	}
	return tlc.Fields{
		"up":        those(func(p *kernel.Process) bool { return p.Up }),
		"nominated": those(func(p *kernel.Process) bool { return model.NodeOf(p).Nominated }),
		"memory":    memory.Value(), "link": link.Value(), "ahead": ahead.Value(),
		"left": tlc.Fields{
			"nominations": tlc.Int(s.Left.Of(kernel.Nominations)), "resignations": tlc.Int(s.Left.Of(kernel.Resignations)),
			"crashes": tlc.Int(s.Left.Of(kernel.Crashes)), "recoveries": tlc.Int(s.Left.Of(kernel.Recoveries)),
			"drops": tlc.Int(s.Left.Of(kernel.Drops)), "stalls": tlc.Int(s.Left.Of(kernel.Stalls)), "early": tlc.Int(s.Left.Of(kernel.Early)),
		}.Value(),
		"past": tlc.Fields{
			"held": tlc.Set(eachIn(model.PastOf(s.Shared).Held, tlc.Int[int])...), "holders": those(func(p *kernel.Process) bool { return model.NodeOf(p).HasLed }),
			"floor": floor.Value(), "rising": tlc.Bool(!model.PastOf(s.Shared).Sunken),
		}.Value(),
	}.Value()
}
