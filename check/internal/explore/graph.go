package explore

import (
	"context"
	"errors"
	"fmt"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Node is a state of a world's graph, with the transitions that leave it.
type Node struct {
	State model.State
	Edges []Edge
}

// An Edge leads to the node with index To, which may be the one it leaves.
type Edge struct {
	Event spec.Event
	Rule  string // empty if no process took a rule
	To    int
}

// Graph returns the whole graph that Run searches, in breadth-first order from the initial state.
// It is unpacked, so it suits small worlds. Reaching a limit is an error that wraps a search.Cut.
func Graph(ctx context.Context, w World, limits search.Limits) (nodes []Node, err error) {
	initial, boot, err := w.Boot()
	if err != nil {
		return nil, err
	} else if boot.Fails != "" {
		return nil, errors.New("the cold start does not converge")
	}
	packed := w.Checker.Pack(w, initial)
	visit := func(_ int, fields []uint32, edges []search.Edge, targets []uint32) {
		node := Node{State: packed.State(fields)}
		for i, e := range edges {
			node.Edges = append(node.Edges, Edge{packed.Event(e), packed.Rules()[e.Rule], int(targets[i])})
		}
		nodes = append(nodes, node)
	}
	result, err := search.Run(ctx, packed, search.Options{Limits: limits, Visit: visit})
	if err == nil && !result.Complete {
		return nil, fmt.Errorf("the search stopped after %d states: %w", result.States, result.Cut)
	}
	return nodes, err
}
