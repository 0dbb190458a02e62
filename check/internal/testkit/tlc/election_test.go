package tlc

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// This file maps the election model to the terms of tla/World.tla.

// election returns a configuration, whose name begins with its algorithm's,
// and the Go world that has the same constants.
func electionModel(t *testing.T, config string) (Model, model.World) {
	t.Helper()
	m, c := Model{"../../../../tla", "", config}, spec.Config{}
	for _, a := range model.Algorithms() {
		if strings.HasPrefix(config, a.Name+"-") && len(a.Name) > len(c.Algorithm) {
			c.Algorithm = a.Name
		}
	}
	for word := range strings.SplitSeq(c.Algorithm, "-") {
		m.Module += strings.ToUpper(word[:1]) + word[1:]
	}
	text, err := m.read(m.configFile())
	must(t, err)
	constant := func(name string) string {
		match := regexp.MustCompile(`\b` + name + `\s*(?:=|<-)\s*(\w+)`).FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("%s does not set %s", m.configFile(), name)
		}
		return match[1]
	}
	number := func(digits string) int {
		n, err := strconv.Atoi(digits)
		must(t, err)
		return n
	}
	for _, id := range strings.Split(constant("Ids"), "_")[1:] {
		c.IDs = append(c.IDs, spec.ID(number(id)))
	}
	c.Crashes, c.Recoveries = number(constant("Crashes")), number(constant("Recoveries"))
	c.Early, c.Drops = number(constant("Early")), number(constant("Drops"))
	c.Heartbeats = constant("Heartbeats") == "TRUE"
	return m, fixture.World(t, c)
}

// explored returns what the Go explorer finds for the claims that m makes.
func explored(t *testing.T, m Model, w model.World) (g Graph, outcomes Outcomes) {
	t.Helper()
	nodes, err := explore.Graph(t.Context(), election.Of(w), search.Limits{})
	must(t, err)
	for _, node := range nodes {
		g.States = append(g.States, stateValue(t, w, node.State))
	}
	g.Initial = g.States[:1]
	for i, node := range nodes {
		for _, e := range node.Edges {
			g.Edges = append(g.Edges, Edge{g.States[i], label(w, node.State, e, nodes[e.To].State), g.States[e.To]})
		}
	}

	report, err := explore.Run(t.Context(), election.Of(w), explore.Options{})
	must(t, err)
	single, highest := report.Properties[spec.SingleCoordinator], report.Properties[spec.HighestWins]
	return g, m.Claimed(t, Outcomes{
		"SingleCoordinator": {single.Verdict, single.Steps},
		"HighestWins":       {highest.Verdict, highest.Steps},
		"Converges":         {Verdict: report.Properties[spec.Converges].Verdict},
		// Go has no counterpart of this one. Election implies all three
		// properties, so it must fail if one does; otherwise we require it.
		"Refines": {Verdict: report.Verdict()},
	})
}

func stateValue(t *testing.T, w model.World, s model.State) Value {
	var up []Value
	leader, timer, memory, link := Function{}, Function{}, Function{}, Function{}
	for i, id := range w.Config.IDs {
		p, local := Int(id), s.Processes[i].Local
		if local.Up {
			up = append(up, p)
		}
		leader[p], timer[p] = nameValue(local.Leader), String("none")
		if local.Timers != 0 {
			timer[p] = String(spec.Timer(local.Timers).String()) // several at once have no name, and so differ
		}
		var active []spec.ID
		if local.State != "" {
			must(t, json.Unmarshal([]byte(local.State), &active))
		}
		memory[p] = Set(idValues(active)...)
		for _, peer := range w.Config.IDs {
			var messages []Value
			for _, f := range s.Flights {
				if f.From == id && f.To == peer {
					messages = append(messages, messageValue(f.Message))
				}
			}
			if peer != id || messages != nil {
				link[Seq(p, Int(peer))] = Seq(messages...)
			}
		}
	}
	left := Fields{"crashes": Int(s.Left.Of(model.Crashes)), "recoveries": Int(s.Left.Of(model.Recoveries)), "early": Int(s.Left.Of(model.Early)), "drops": Int(s.Left.Of(model.Drops))}
	return Fields{
		"up": Set(up...), "leader": leader.Value(), "timer": timer.Value(),
		"memory": memory.Value(), "link": link.Value(), "left": left.Value(),
	}.Value()
}

func messageValue(m spec.Message) Value {
	fields := Fields{"kind": String(m.Kind)}
	if w, ok := m.Winner.ID(); ok {
		fields["winner"] = Int(w)
	}
	if j, ok := m.Candidate.ID(); ok {
		fields["candidate"] = Int(j)
	}
	if m.List != nil {
		fields["list"] = Seq(idValues(m.List)...)
	}
	if m.Extra != "" {
		fields["extra"] = String(m.Extra)
	}
	return fields.Value()
}

func nameValue(n spec.Name) Value {
	if id, ok := n.ID(); ok {
		return Int(id)
	}
	return Int(-1)
}

func idValues(ids []spec.ID) (values []Value) {
	for _, id := range ids {
		values = append(values, Int(id))
	}
	return values
}

// label names an edge as the specs name the action. In TLA+ the rule, its
// arguments and the two states fix the kind of event: Suspect(2) is `early` if
// it spends from that budget and `timeout` if not, and so for `skip` and
// `deliver`. An event that does not fit its step gets a label that no spec has.
func label(w model.World, from model.State, edge explore.Edge, to model.State) string {
	e, p, q := edge.Event, Int(edge.Event.P), Int(edge.Event.Q)
	spent := to.Left.Of(model.Early) < from.Left.Of(model.Early)
	fired := w.Local(from, e.P).Timers == spec.Armed(e.Timer)
	ruleless := map[spec.EventKind]string{spec.Lose: "Lose", spec.Drop: "Drop", spec.Deliver: "Vanish"}
	switch {
	case e.Kind == spec.Crash && edge.Rule == "":
		return Action("Crash", p)
	case ruleless[e.Kind] != "" && edge.Rule == "":
		return Action(ruleless[e.Kind], p, q)
	case e.Kind == spec.Recover && edge.Rule == "Start",
		e.Kind == spec.Timeout && fired && !spent,
		e.Kind == spec.Early && fired && spent:
		return Action(edge.Rule, p)
	case e.Kind == spec.Deliver && !spent && w.Local(from, e.Q).Up:
		return Action(edge.Rule, q, p) // the process that acts comes first
	case e.Kind == spec.Deliver && !spent, e.Kind == spec.Skip && spent:
		return Action(edge.Rule, p, q)
	}
	return fmt.Sprintf("%v as %s", e, edge.Rule)
}
