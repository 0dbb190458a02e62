package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A transition is a local one: a process in some state meets an input.
type transition struct {
	process spec.ID
	from    model.Local
	op      spec.Op
	peer    spec.ID
	timer   spec.Timer
	message string // or a timer's name, or a start's life
}

// A tour walks a world's graph until it has taken every local transition.
type tour struct {
	ids       []spec.ID
	nodes     []explore.Node
	numbers   map[transition]int32
	takes     [][]int32 // by node and edge: the number of its transition
	wanted    []bool    // by number; 0 stands for no transition, as in a crash
	exhausted []bool    // by node: nothing that is wanted can be reached from it
}

// cover returns traces that between them take every local transition of the
// world, and the number of those. Each goes on to the nearest transition not yet
// taken for as long as there is one. Few long traces are smaller than many short
// ones, and expose more of what a program wrongly remembers.
func cover(ctx context.Context, w explore.World, maxStates int64) (traces []spec.Trace, transitions int, err error) {
	t := tour{ids: w.Config.IDs, numbers: map[transition]int32{}, wanted: []bool{false}}
	t.nodes, err = graph(ctx, w, maxStates)
	if err != nil {
		return nil, 0, err
	}
	t.takes, t.exhausted = make([][]int32, len(t.nodes)), make([]bool, len(t.nodes))
	for i, node := range t.nodes {
		for _, edge := range node.Edges {
			n, err := t.number(w, node.State, edge.Event)
			if err != nil || ctx.Err() != nil {
				return nil, 0, cmp.Or(err, ctx.Err())
			}
			t.takes[i] = append(t.takes[i], n)
		}
	}

	_, boot, _ := w.Boot() // as it did for the graph
	_, states, _ := w.Replay(boot)
	for i, step := range boot.Steps {
		n, _ := t.number(w, states[i], step.Event)
		t.wanted[n] = false
	}
	for traces == nil || slices.Contains(t.wanted, true) {
		trace := boot
		trace.Steps = slices.Clip(trace.Steps)
		for path, at := t.advance(0); path != nil; path, at = t.advance(at) {
			trace.Steps = append(trace.Steps, path...)
		}
		trace, _, err = w.Replay(trace)
		if err != nil || ctx.Err() != nil {
			return nil, 0, cmp.Or(err, ctx.Err())
		}
		traces = append(traces, timed.Shorten(trace))
	}
	return traces, len(t.numbers), nil
}

// graph is explore.Graph, whose order of edges decides which traces come out. A world that no
// script can hold has its published ones in the order of the plain model, oldest message first.
func graph(ctx context.Context, w explore.World, maxStates int64) ([]explore.Node, error) {
	packed, err := explore.Graph(ctx, w, search.Limits{States: maxStates})
	if err != nil || w.About().Scripted {
		return packed, err
	}
	nodes := make([]explore.Node, len(packed))
	nodes[0].State, _, _ = w.Boot() // as it did for the graph
	for queue := []int{0}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		n, edges := &nodes[queue[0]], packed[queue[0]].Edges
		for _, e := range w.Enabled(n.State) {
			edge := edges[slices.IndexFunc(edges, func(edge explore.Edge) bool { return edge.Event == e })]
			n.Edges = append(n.Edges, edge)
			if to := &nodes[edge.To]; to.State.Processes == nil {
				to.State, _, _ = w.Apply(n.State, e)
				queue = append(queue, edge.To)
			}
		}
	}
	return nodes, ctx.Err()
}

// number returns the number of the transition that an event takes in s.
func (t *tour) number(w explore.World, s model.State, e spec.Event) (int32, error) {
	_, step, err := w.Apply(s, e)
	p, acted := step.Process.ID()
	if !acted {
		return 0, err
	}
	in := step.Input
	key := transition{process: p, op: in.Op, message: fmt.Sprint(in.Life)}
	if in.Op != spec.OpStart {
		key = transition{p, s.Processes[slices.Index(t.ids, p)].Local, in.Op, max(in.From, in.To), in.Timer, in.Message.String() + in.TimerName}
	}
	if t.numbers[key] == 0 {
		t.numbers[key], t.wanted = int32(len(t.wanted)), append(t.wanted, true)
	}
	return t.numbers[key], nil
}

// advance takes a shortest path from a node through a wanted transition. It
// returns the path's events, or none if there is no such path, and where it ends.
func (t *tour) advance(from int) (path []spec.Step, to int) {
	type visit struct{ node, parent, edge int } // the parent is a place in the queue
	queue := []visit{{node: from}}
	t.exhausted[from] = true // until the search succeeds, exhausted also means queued
	for i := 0; i < len(queue); i++ {
		node := queue[i].node
		for j, edge := range t.nodes[node].Edges {
			if n := t.takes[node][j]; t.wanted[n] {
				t.wanted[n], path = false, []spec.Step{{Event: edge.Event}}
				for ; i > 0; i = queue[i].parent {
					path = append(path, spec.Step{Event: t.nodes[queue[queue[i].parent].node].Edges[queue[i].edge].Event})
				}
				for _, v := range queue {
					t.exhausted[v.node] = false
				}
				slices.Reverse(path)
				return path, edge.To
			}
			if !t.exhausted[edge.To] {
				t.exhausted[edge.To], queue = true, append(queue, visit{edge.To, i, j})
			}
		}
	}
	return nil, from
}
