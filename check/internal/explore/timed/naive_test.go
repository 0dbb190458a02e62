package timed

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// A graph has each state's transitions, by the states' keys.
type graph map[string]map[spec.Event]string

// exploreNaively uses the plain model alone. With everyTick it skips no idle time.
func exploreNaively(t rapid.TB, w explore.World, initial model.State, everyTick bool) (graph, map[string]model.State) {
	g, states := graph{}, map[string]model.State{initial.Key(): initial}
	for queue := []model.State{initial}; len(queue) > 0; queue = queue[1:] {
		edges := map[spec.Event]string{}
		for _, e := range w.Enabled(queue[0]) {
			if e.Kind == spec.Tick && everyTick {
				e.N = 1
			}
			next, _, err := w.Apply(queue[0], e)
			if err != nil {
				t.Fatal(err)
			}
			edges[e] = next.Key()
			if _, seen := states[edges[e]]; !seen {
				states[edges[e]], queue = next, append(queue, next)
			}
		}
		g[queue[0].Key()] = edges
	}
	return g, states
}

// worstNaively relaxes every transition until nothing changes. It is false if the time has no bound.
func worstNaively(w explore.World, g graph, states map[string]model.State) (worst int, bounded bool) {
	times := map[string]int{}
	for key, s := range states {
		if !timed.Agreed(&w.World, s) {
			times[key] = 0
		}
	}
	for changed := true; changed && worst < 300; {
		changed = false
		for from, edges := range g {
			for e, to := range edges {
				later, leads := times[to]
				if e.Kind == spec.Tick {
					later += e.N
				}
				if known, some := times[from]; leads && !timed.IsFault(e.Kind) && (!some || later > known) {
					times[from], worst, changed = later, max(worst, later), true
				}
			}
		}
	}
	return worst, worst < 300
}

func packedGraph(t rapid.TB, w explore.World) (g graph, complete bool) {
	nodes, err := explore.Graph(context.Background(), w, search.Limits{States: 1000})
	if errors.Is(err, search.StateLimit) {
		return nil, false
	} else if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, n := range nodes {
		keys = append(keys, n.State.Key())
	}
	g = graph{}
	for i, n := range nodes {
		g[keys[i]] = map[spec.Event]string{}
		for _, e := range n.Edges {
			g[keys[i]][e.Event] = keys[e.To]
		}
	}
	return g, true
}

// odd makes a process do what bully-probe never does, at one of its rules.
func odd(t *rapid.T, rules model.Rules) model.Rules {
	at := rapid.SampledFrom([]string{"Start", "Suspect", "Claim", "Confirm", "Probe"}).Draw(t, "rule")
	how := rapid.IntRange(0, 7).Draw(t, "oddity")
	tcp := rapid.Bool().Draw(t, "tcp")
	return func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		if in.Op == spec.OpChoice {
			return spec.Output{Leader: from.Leader, State: from.State, Timed: spec.Timed{Set: map[string]time.Duration{"extra": time.Duration(in.Choice) * 150 * ms}}}, "", nil
		} else if in.TimerName == "extra" {
			return spec.Output{Leader: from.Leader, State: from.State}, "", nil
		}
		out, rule, err := rules(self, ids, from, in)
		switch {
		case rule != at:
		case how == 0:
			out.Timed.Refusals = true
		case how == 1 && self == 1:
			out.Timed.Crash = true
		case how == 2 && at != "Start":
			out.Timed.Error = "thrown"
		case how == 3:
			out.Send = append(out.Send, spec.Send{To: self, Message: spec.Message{Kind: "note"}})
		case how == 4 && self == 1:
			out.Timed.Ask, out.Timed.Among = spec.OpChoice, 2
		case how == 5 && self == 1:
			out.Timed.Ask = spec.Op(spec.Stall)
		}
		if tcp && self == 2 {
			out.Send = slices.Clone(out.Send)
			for i := range out.Send {
				out.Send[i].Stream = true
			}
			out.Timed.OnCrash = []spec.Send{{To: 1, Message: spec.Message{Kind: spec.Election}, Stream: true}}
			out.Timed.Survives = "port"
		}
		return out, rule, err
	}
}

// anyWorld draws a small world around bully-probe, with any faults, and maybe with an oddity or a wait that is too short.
func anyWorld(t *rapid.T) explore.World {
	rare := func(name string) int { return rapid.IntRange(0, 4).Draw(t, name) / 4 }
	w := probe(t, 2+rare("third"), spec.Budget{Crashes: rapid.IntRange(0, 2).Draw(t, "crashes"), Recoveries: rare("recoveries"), Drops: rare("drops")})
	c := &w.Config
	c.Timing.Cuts, c.Timing.Pauses, c.Timing.Pause = rare("cuts"), rare("pauses"), 200*ms
	c.Timing.Offers.Stalls = rapid.IntRange(0, 1).Draw(t, "stalls")
	c.Calm, c.RestartLower, c.Refusals = rare("calm") == 1, rare("restart lower") == 1, rare("refusals") == 1
	w.Ring = c.Refusals
	w = setting(w, rapid.SampledFrom([]time.Duration{300 * ms, 200 * ms, 350 * ms}).Draw(t, "wait"), "pong")
	w.Rules = odd(t, w.Rules)
	return w
}

func TestAgreesWithANaiveExplorer(t *testing.T) {
	compared := 0
	testenv.Rapid(t, 80, func(t *rapid.T) {
		w := anyWorld(t)
		initial, boot, err := w.Boot()
		if err != nil || boot.Fails != "" {
			return
		}
		got, complete := packedGraph(t, w)
		if !complete {
			return
		}
		if want, _ := exploreNaively(t, w, initial, false); !maps.EqualFunc(got, want, maps.Equal) {
			t.Fatalf("the graphs differ, with %d states packed and %d plain", len(got), len(want))
		}

		// Skipping idle time changes no verdict and no time.
		g, states := exploreNaively(t, w, initial, true)
		found, err := once(context.Background(), w, explore.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, property := range found.World.About().Safety {
			breaks := slices.ContainsFunc(slices.Collect(maps.Values(states)), func(s model.State) bool {
				_, clause := found.World.Breach(s, property)
				return clause != ""
			})
			if f := found.Properties[property]; breaks != (f.Verdict == spec.Fails) {
				t.Fatalf("%s %s", property, f.Verdict)
			}
		}
		worst, bounded := worstNaively(w, g, states)
		if bounded != (found.WorstMS != nil) || bounded && *found.WorstMS != float64(100*worst) {
			t.Fatalf("%s, and naively %d ticks", outcome(found), worst)
		}
		compared++
	})
	if compared < 30 {
		t.Errorf("only %d worlds were small enough", compared)
	}
}
