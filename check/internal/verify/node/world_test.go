package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/explore"
	search "github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// timeout makes each latency below a whole number of milliseconds.
const timeout = 960 * time.Millisecond

// A setting is one search. Its latency is the timeout over ticks.
type setting struct {
	algorithm string
	fenced    bool
	n, ticks  int

	crashes, restarts, cuts int       // the checker's own faults, whose cuts may heal
	silent                  bool      // nothing comes back from a process that is down, as when it is frozen
	deaf, mute              []spec.ID // the peers that the highest process ceases for good to hear, and to reach
	late                    bool      // messages to it come back as those to a frozen process do
}

type step func(spec.Input) spec.Output

// A layer stands between a process and the world. It is made anew for each start.
type layer func(step) step

func (s setting) search(t *testing.T, layers ...layer) *explore.Report {
	t.Helper()
	if s.late {
		layers = append(layers, unacknowledged)
	}
	if s.deaf != nil || s.mute != nil {
		layers = append(layers, s.cutOff)
		s.restarts = 1 // none can happen, but with a budget the search begins after the cold start
	}
	var policy timed.Ticks
	if s.fenced {
		policy.Goal = s.ledByAFitNode
	}
	w, err := model.Algorithm{Name: "timed", Rules: s.rules(t, layers), Time: policy}.World(spec.Config{
		IDs: fixture.Ascending(s.n), Budget: spec.Budget{Crashes: s.crashes, Recoveries: s.restarts},
		Timing: spec.Timing{Latency: timeout / time.Duration(s.ticks), Cuts: s.cuts},
	})
	if err != nil {
		t.Fatal(err)
	}
	report, err := search.Of(w).Check(t.Context(), explore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// rules returns a process to a state by replaying the inputs that first reached it.
func (s setting) rules(t *testing.T, layers []layer) model.Rules {
	type state struct {
		id spec.ID
		model.Local
	}
	process, err := node.NewProcess(node.Config{Algorithm: s.algorithm, Timeout: timeout, Fenced: s.fenced})
	if err != nil {
		t.Fatal(err)
	}
	histories := map[state][]spec.Input{}
	return func(id spec.ID, _ []spec.ID, from model.Local, in spec.Input) (out spec.Output, _ string, err error) {
		history := append(slices.Clip(histories[state{id, from}]), in)
		step := step(func(in spec.Input) (out spec.Output) {
			if err == nil {
				out, err = process.Step(in)
			}
			return out
		})
		for _, wrap := range layers {
			step = wrap(step)
		}
		for _, in := range history {
			out = step(in)
		}
		if to := (state{id, model.After(out)}); histories[to] == nil {
			histories[to] = history
		}
		out.Timed.Refusals = out.Timed.Refusals && !s.silent
		return out, "", err
	}
}

// cutOff cuts links of the highest process a timeout after its start. By then the
// rounds have drifted enough for the cut to fall at any point of one.
func (s setting) cutOff(inner step) step {
	var last spec.Output
	var cut bool
	return func(in spec.Input) spec.Output {
		out := spec.Output{Leader: last.Leader, State: last.State}
		cut = cut || in.TimerName == "cut"
		if in.TimerName != "cut" && !(cut && in.Op == spec.OpReceive && slices.Contains(s.deaf, in.From)) {
			out = inner(in)
		}
		last = out
		if int(in.ID) == s.n {
			out.Timed.Set["cut"] = timeout
		} else if cut {
			out.Send = slices.DeleteFunc(out.Send, func(send spec.Send) bool { return slices.Contains(s.mute, send.To) })
			out.State += "cut"
		}
		return out
	}
}

// unacknowledged is the mesh of a ring before a frozen peer: messages come back
// only when the first has had no acknowledgement for half a timeout.
func unacknowledged(inner step) step {
	var last spec.Output
	var waiting []spec.Input
	var failed bool
	return func(in spec.Input) spec.Output {
		out, inputs := spec.Output{Leader: last.Leader, State: last.State}, []spec.Input{in}
		out.Timed.Set, out.Timed.Refusals = map[string]time.Duration{}, true
		if in.TimerName == "ack" {
			inputs, waiting, failed = waiting, nil, true
		} else if in.Op == spec.OpUndeliverable && !failed {
			inputs, waiting = nil, append(waiting, in)
			if len(waiting) == 1 {
				out.Timed.Set["ack"] = timeout / 2
			}
		}
		for _, in := range inputs {
			last = inner(in)
			for _, timer := range last.Timed.Cancel {
				delete(out.Timed.Set, timer)
			}
			maps.Copy(out.Timed.Set, last.Timed.Set)
			out.Send, out.Timed.Cancel = append(out.Send, last.Send...), append(out.Timed.Cancel, last.Timed.Cancel...)
		}
		out.Leader, out.State = last.Leader, fmt.Sprint(last.State, waiting, failed)
		return out
	}
}

// ledByAFitNode is the goal of a fenced cluster, whichever links stay cut. If no
// node reaches a majority, none leads. Otherwise just one leads, which does;
// each node within two links names it; and no higher node that is fit hears it.
func (s setting) ledByAFitNode(state model.State) bool {
	top := s.n - 1
	hears := func(p, q int) bool {
		cut := p == top && slices.Contains(s.deaf, spec.ID(q+1)) || q == top && slices.Contains(s.mute, spec.ID(p+1))
		return state.Processes[p].Up && !state.IsCut(p, q) && !(cut && strings.HasSuffix(state.Processes[top].State, "cut"))
	}
	linked := func(p, q int) bool { return hears(p, q) && hears(q, p) }
	all := func(is func(p int) bool) (places []int) {
		for p := range s.n {
			if is(p) {
				places = append(places, p)
			}
		}
		return places
	}
	names := func(p, q int) bool { return state.Processes[p].Leader.Is(spec.ID(q + 1)) }
	fit := func(p int) bool { return 2*len(all(func(q int) bool { return linked(p, q) })) > s.n }
	leaders := all(func(p int) bool { return names(p, p) })
	if all(fit) == nil || len(leaders) != 1 {
		return all(fit) == nil && leaders == nil
	}
	leader := leaders[0]
	return fit(leader) && nil == all(func(p int) bool {
		near := all(func(q int) bool { return linked(p, q) && linked(q, leader) }) != nil
		return near && !names(p, leader) || p > leader && fit(p) && linked(p, leader)
	})
}

// summary gives the properties that do not hold, and the worst time in timeouts.
func summary(r *explore.Report) string {
	var parts []string
	for _, property := range []spec.Property{spec.SingleCoordinator, spec.HighestWins, spec.Converges} {
		if verdict := r.Properties[property].Verdict; verdict != spec.Holds {
			parts = append(parts, fmt.Sprint(property, " ", verdict))
		}
	}
	if r.WorstMS != nil {
		parts = append(parts, fmt.Sprintf("%.2f T", *r.WorstMS/float64(timeout.Milliseconds())))
	}
	return strings.Join(parts, ", ")
}
