package search

import (
	"context"
	"errors"
	"math"
	"slices"
)

// A badComponent is a set of states among which a fair run can stay for ever,
// against the property. It is strongly connected, and takes every fair event that
// is enabled in it. A run in it must visit a state with the mark, or always has it.
type badComponent struct {
	states []uint32
	mark   Marks
}

// findLasso returns a forbidden fair run with a shortest prefix, or nil.
func (s *searcher) findLasso() (*Lasso, error) {
	covered := s.levels[len(s.levels)-1]
	sp := &splitter{searcher: s, rank: make([]uint32, s.store.top.Load())}
	suspects, ends, inBad := newStateSet(covered), newStateSet(covered), newStateSet(covered)
	nearest := covered
	for state := range uint32(len(sp.rank)) {
		if state >= covered || s.store.isGap(state) {
			sp.rank[state] = outside
			continue
		}
		marks, _ := s.successors(state)
		if marks&(Unsettled|Restless) == 0 {
			continue
		}
		suspects.add(state)
		if marks&stuck != 0 {
			ends.add(state)
			nearest = min(nearest, state)
		}
	}
	bad, err := sp.findBad(covered, suspects)
	if err != nil {
		return nil, err
	}
	for _, t := range bad {
		for _, state := range t.states {
			inBad.add(state)
			nearest = min(nearest, state)
		}
	}
	if nearest == covered {
		return nil, nil
	}

	above, _ := slices.BinarySearch(s.levels, nearest+1)
	prefix, entry, err := s.firstPath(above-1, func(state uint32, _ Marks) bool { return ends.has(state) || inBad.has(state) })
	if err != nil || ends.has(entry) {
		return &Lasso{Prefix: prefix}, err
	}
	t := bad[slices.IndexFunc(bad, func(t badComponent) bool { return slices.Contains(t.states, entry) })]
	loop, err := sp.fairLoop(t, entry)
	if err != nil {
		return nil, err
	}
	return &Lasso{prefix, loop}, nil
}

// findBad looks only at what the suspects can reach, since a bad component has one of them.
func (sp *splitter) findBad(covered uint32, suspects stateSet) (bad []badComponent, err error) {
	// Deepest first: most successors are then done with, and near in memory.
	components, err := sp.split(func(yield func(uint32) bool) {
		for state := covered; state > 0; state-- {
			if suspects.has(state-1) && !yield(state-1) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for state := range sp.rank {
		sp.rank[state] = outside
	}
	for _, states := range components {
		for _, state := range states {
			if marks, _ := sp.successors(state); marks&Unsettled != 0 {
				sp.cyclic |= marks
			}
		}
	}
	fair, err := sp.fairParts(components)
	if err != nil {
		return nil, err
	}
	for _, states := range fair {
		if len(sp.with(Unsettled, states)) > 0 {
			bad = append(bad, badComponent{states, Unsettled})
			continue
		}
		restless, err := sp.splitPart(sp.with(Restless, states))
		if err == nil {
			restless, err = sp.fairParts(restless)
		}
		if err != nil {
			return nil, err
		}
		for _, states := range restless {
			bad = append(bad, badComponent{states, Restless})
		}
	}
	return bad, nil
}

// with returns those of the states that have any of the marks.
func (sp *splitter) with(marks Marks, states []uint32) (marked []uint32) {
	for _, state := range states {
		if m, _ := sp.successors(state); m&marks != 0 {
			marked = append(marked, state)
		}
	}
	return marked
}

// fairParts returns the largest strongly fair parts of the components that
// could be bad. If an event is enabled in a component and never taken inside
// it, no fair run stays in it while visiting the states that enable the event.
// So those go, and what remains is split again.
func (sp *splitter) fairParts(components [][]uint32) (fair [][]uint32, err error) {
	for len(components) > 0 {
		states := components[len(components)-1]
		components = components[:len(components)-1]
		if len(sp.with(Unsettled|Restless, states)) == 0 {
			continue
		}
		taken := map[uint32]bool{}
		sp.setRank(states, unvisited)
		for _, state := range states {
			if err := sp.fairMoves(state, func(event, target uint32) {
				taken[event] = taken[event] || sp.rank[target] == unvisited
			}); err != nil {
				return nil, err
			}
		}
		sp.setRank(states, outside)

		var kept []uint32
		for _, state := range states {
			keep := true
			if err := sp.fairMoves(state, func(event, _ uint32) { keep = keep && taken[event] }); err != nil {
				return nil, err
			}
			if keep {
				kept = append(kept, state)
			}
		}
		if len(kept) == len(states) {
			fair = append(fair, states)
			continue
		}
		parts, err := sp.splitPart(kept)
		if err != nil {
			return nil, err
		}
		components = append(components, parts...)
	}
	return fair, nil
}

// fairEvent returns what fairness takes an edge for. All that take time are one
// event: time must pass, but in steps of no particular length.
func (s *searcher) fairEvent(edge Edge) uint32 {
	if s.Duration != nil && s.Duration(edge) > 0 {
		return math.MaxUint32
	}
	return edge.Event
}

// fairMoves visits the fair transitions that change the state.
func (sp *splitter) fairMoves(state uint32, visit func(event, target uint32)) error {
	_, edges, targets, err := sp.expand(state)
	if err != nil {
		return err
	}
	for i, edge := range edges {
		if edge.Fair && targets[i] != state {
			visit(sp.fairEvent(edge), targets[i])
		}
	}
	return sp.tick()
}

// fairLoop returns a loop through the component from entry back to entry. It goes to
// the nearest thing that it still needs: a marked state, or an event that was
// enabled on the way. It ends at the entry with nothing pending.
func (sp *splitter) fairLoop(t badComponent, entry uint32) (loop []Edge, err error) {
	sp.setRank(t.states, unvisited)
	pending := map[uint32]bool{} // each fair event met: true until it is taken
	untaken, marked := 0, false
	arrive := func(state uint32) error {
		marks, _ := sp.successors(state)
		marked = marked || marks&t.mark != 0
		return sp.fairMoves(state, func(event, _ uint32) {
			if _, met := pending[event]; !met {
				pending[event] = true
				untaken++
			}
		})
	}
	at := entry
	for err = arrive(at); err == nil && (untaken > 0 || !marked || at != entry || loop == nil); {
		var hops []hop
		hops, err = sp.nearestHop(at, func(h hop) bool {
			marks, _ := sp.successors(h.to)
			return h.edge.Fair && pending[sp.fairEvent(h.edge)] || !marked && marks&t.mark != 0 || untaken == 0 && marked && h.to == entry
		})
		for _, h := range hops {
			if event := sp.fairEvent(h.edge); h.edge.Fair && pending[event] {
				pending[event] = false
				untaken--
			}
			loop, at = append(loop, h.edge), h.to
			if err := arrive(at); err != nil {
				return nil, err
			}
		}
	}
	return loop, err
}

// nearestHop returns a shortest path among the unvisited states that ends with
// a wanted hop.
func (sp *splitter) nearestHop(start uint32, wanted func(hop) bool) ([]hop, error) {
	path, err := sp.nearest(start, func(h hop) bool { return h.to != h.from && sp.rank[h.to] == unvisited }, wanted)
	if err == nil && path == nil {
		err = errors.New("search: a fair component has no fair loop; the system is not deterministic")
	}
	return path, err
}

// keepFirstLevels leaves as much of the graph as can be searched for cycles in
// a moment, and so without a limit on time.
func (s *searcher) keepFirstLevels() {
	within, _ := slices.BinarySearch(s.levels, 200_000)
	s.levels = s.levels[:within]
	s.watch = NewWatch(context.Background(), Limits{}, nil)
}
