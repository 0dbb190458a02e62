package verify

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// How hard each machine is probed. The reference's have up to 100 edges, and
// up to 2,200 pairs of edges that meet.
const (
	maxMeeting = 20_000 // pairs of edges that meet
	maxApart   = 2_000  // pairs of edges that do not
	maxPumps   = 200
	pumpTurns  = 16
	shortWalks = 100
	shortWalk  = 24
	longWalk   = 500
)

const maxRestarts = 10 // the reference takes up to 7 kinds of request

const kitKinds = 64 // of request

// trust is how many times less a subject's state is tested. A kit's is gathered
// by code that has tests of its own, and each of its steps is slow.
func (c *cache) trust() int {
	if c.kit != nil {
		return 32
	}
	return 1
}

// probe tests that the subject's state is complete. If it is not, some history
// leads to a known state and then parts from the cache. So it tries many.
func (c *cache) probe(random *rand.Rand) error {
	for _, m := range c.machines {
		if err := c.compare(m.probes(random, c.policy.probeShare*c.trust())); err != nil {
			return err
		}
	}
	return nil
}

// probeAfresh tests that start forgets everything. A global variable that it
// misses may have been set before anything read it, and then every reply so far
// agrees. So each kind of request is tried on a subject that has seen nothing else.
func (c *cache) probeAfresh() error {
	type kind struct {
		op      spec.Op
		timer   spec.Timer
		message string
	}
	var kinds []kind
	byKind := map[kind][]history{}
	for _, m := range c.machines {
		for _, e := range m.edges {
			k := kind{e.in.Op, e.in.Timer, strings.ToLower(e.in.Message.Kind) + e.in.TimerName}
			if byKind[k] == nil {
				kinds = append(kinds, k)
			}
			byKind[k] = append(byKind[k], e.from.first().then(e))
		}
	}
	if c.kit != nil { // it runs the user's modules afresh, so one restart is enough to see what a library keeps
		var some []history
		for _, k := range slices.Backward(kinds[:min(len(kinds), kitKinds)]) {
			some = append(some, shortestFirst(byKind[k])[0])
		}
		return c.compareAfresh(some)
	}
	for _, k := range kinds[:min(len(kinds), maxRestarts)] {
		if err := c.compareAfresh(shortestFirst(byKind[k])); err != nil {
			return err
		}
	}
	return nil
}

func (c *cache) compareAfresh(histories []history) error {
	if err := c.subject.Restart(); err != nil {
		return err
	}
	return c.compare(histories)
}

func shortestFirst(histories []history) []history {
	slices.SortStableFunc(histories, func(a, b history) int { return len(a) - len(b) })
	return histories
}

func (m *machine) probes(random *rand.Rand, share int) (histories []history) {
	routes := map[*node]map[*node]history{}
	route := func(from, to *node) (history, bool) {
		if routes[from] == nil {
			routes[from] = from.routes(random)
		}
		way, ok := routes[from][to]
		return way, ok
	}

	// A flag is set by one step and read by another, at once or much later.
	var meeting, apart int
	n := len(m.edges)
	for _, i := range sample(random, n*n, 50*maxMeeting/share) {
		set, read := m.edges[i/n], m.edges[i%n]
		switch way, ok := route(set.to, read.from); {
		case ok && len(way) == 0 && meeting < maxMeeting/share:
			meeting, histories = meeting+1, append(histories, set.from.first().then(set, read))
		case ok && len(way) > 0 && apart < maxApart/share:
			apart, histories = apart+1, append(histories, set.from.first().then(set).then(way...).then(read))
		}
	}
	// A counter shows when one step is taken again and again.
	for _, i := range sample(random, n, maxPumps/share) {
		e := m.edges[i]
		if back, ok := route(e.to, e.from); ok {
			histories = append(histories, e.from.first().then(slices.Repeat(history{e}.then(back...), pumpTurns)...).wander(random, 8))
		}
	}
	histories = shortestFirst(histories)
	// Anything else takes a mixture of steps.
	if n > 0 {
		start := history{m.edges[0]}
		for range shortWalks / share {
			histories = append(histories, start.wander(random, shortWalk))
		}
		histories = append(histories, start.wander(random, longWalk))
	}
	return histories
}

// sample returns all the numbers below n in a random order, or draws a limited number of them.
func sample(random *rand.Rand, n, limit int) (numbers []int) {
	if n <= limit {
		return random.Perm(n)
	}
	for range limit {
		numbers = append(numbers, random.IntN(n))
	}
	return numbers
}

// routes returns a shortest way to each node that can be reached from n.
func (n *node) routes(random *rand.Rand) map[*node]history {
	ways := map[*node]history{n: nil}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, i := range random.Perm(len(queue[0].edges)) {
			e := queue[0].edges[i]
			if _, seen := ways[e.to]; !seen {
				ways[e.to], queue = ways[e.from].then(e), append(queue, e.to)
			}
		}
	}
	return ways
}

// wander extends h by random edges. Most of a ring's edges only pass a message
// on, so it prefers those that lead elsewhere.
func (h history) wander(random *rand.Rand, steps int) history {
	h = slices.Clone(h)
	for range steps {
		edges := h[len(h)-1].to.edges
		if len(edges) == 0 {
			break
		}
		e := edges[random.IntN(len(edges))]
		for tries := random.IntN(4); tries > 0 && e.to == e.from; tries-- {
			e = edges[random.IntN(len(edges))]
		}
		h = append(h, e)
	}
	return h
}
