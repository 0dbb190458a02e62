package fenced

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

var five = fixture.Ascending(5)

// A graph says, with a bit for each of the ten pairs of five nodes, which links are cut.
type graph int

func (g graph) linked(p, q spec.ID) bool {
	p, q = min(p, q)-1, max(p, q)-1
	return p == q || g>>(q*(q-1)/2+p)&1 == 0
}

func (g graph) fit(p spec.ID) bool {
	return len(slices.DeleteFunc(slices.Clone(five), func(q spec.ID) bool { return !g.linked(p, q) })) >= 3
}

func (c *cluster) cut(g graph) {
	for _, p := range five {
		for _, q := range five {
			if !g.linked(p, q) {
				c.network.Cut(fmt.Sprint(p), fmt.Sprint(q))
			}
		}
	}
}

// settle returns the one holder, which must have come within 15 timeouts. For
// some time after that it keeps its token, and no node changes its status.
func (c *cluster) settle(t *testing.T) (holder spec.ID) {
	t.Helper()
	time.Sleep(15 * timeout)
	holders, settled := c.holders(), time.Now()
	time.Sleep(7 * timeout)
	if len(holders) != 1 || !maps.Equal(holders, c.holders()) {
		t.Fatalf("the holders are %v, and then %v", holders, c.holders())
	}
	for id, m := range c.members {
		if status := m.Status(); status.Since.After(settled) {
			t.Errorf("%d has changed its status to %+v", id, status)
		}
	}
	return slices.Collect(maps.Keys(holders))[0]
}

// checkGraph also requires that a higher node that is fit cannot hear the holder,
// and that the holder is named by each node within two links of it.
func (c *cluster) checkGraph(t *testing.T, g graph) {
	t.Helper()
	holder := c.settle(t)
	for _, p := range five {
		if p > holder && g.fit(p) && g.linked(p, holder) {
			t.Errorf("%d holds the lease, and %d is fit and hears it", holder, p)
		}
		near := slices.ContainsFunc(five, func(q spec.ID) bool { return g.linked(p, q) && g.linked(q, holder) })
		if leader := c.members[p].Status().Leader; near && !leader.Is(holder) {
			t.Errorf("%d holds the lease, and %d names %v", holder, p, leader)
		}
	}
}

// Package election takes every graph through the step function and the lease.
// Whole nodes take a sample, or all with ELECT_LONG=1.
func TestEveryCutThatLeavesAFitNodeHasASteadyLeader(t *testing.T) {
	var graphs []graph
	for g := range graph(1024) {
		if slices.ContainsFunc(five, g.fit) {
			graphs = append(graphs, g)
		}
	}
	if len(graphs) != 998 {
		t.Fatalf("%d graphs leave a fit node", len(graphs))
	}
	stride := 499
	if testenv.Long() {
		stride = 1
	} else if testenv.Deep() {
		stride = 37
	}
	for _, algorithm := range node.Algorithms() {
		for i := len(graphs) - 1; i >= 0; i -= stride {
			t.Run(fmt.Sprintf("%s/%010b", algorithm, graphs[i]), func(t *testing.T) {
				t.Parallel()
				if err := judge(simulate(t, algorithm, five, func(t *testing.T, c *cluster) {
					c.start(five...)
					c.await(t, 5, 2*timeout)
					time.Sleep(time.Duration(i%16) * timeout / 64)
					c.cut(graphs[i])
					c.checkGraph(t, graphs[i])
				})); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
