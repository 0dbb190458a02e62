package search

import (
	"errors"
	"slices"
	"sort"
)

// A stateSet is a bit for each state.
type stateSet []uint64

func newStateSet(states uint32) stateSet { return make(stateSet, states/64+1) }
func (set stateSet) add(s uint32)        { set[s/64] |= 1 << (s % 64) }
func (set stateSet) has(s uint32) bool   { return set[s/64]&(1<<(s%64)) != 0 }

func (s *searcher) findWitnesses(result *Result) error {
	for i, depth := range s.depthOf {
		if mark := Marks(1) << i; s.Witness&mark != 0 && result.marked[i] > 0 {
			path, _, err := s.firstPath(depth, func(_ uint32, marks Marks) bool { return marks&mark != 0 })
			if err != nil {
				return err
			}
			result.Paths[mark] = path
		}
	}
	return nil
}

// firstPath returns a shortest path to a goal in the given level, and its end.
// Of all such paths it is the first in the order of successors, so it does not
// depend on how the states were numbered. A depth-first walk that only ever
// steps down a level finds it, and the search need not store parents.
func (s *searcher) firstPath(depth int, goal func(uint32, Marks) bool) ([]Edge, uint32, error) {
	if s.chunks != nil {
		return s.firstPathBack(depth, goal)
	}
	type move struct {
		edge  Edge
		state uint32
		depth int
	}
	seen := newStateSet(s.levels[depth+1])
	path := make([]Edge, depth+1) // path[d] leads into level d
	for stack := []move{{}}; len(stack) > 0; {
		m := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen.has(m.state) {
			continue
		}
		seen.add(m.state)
		path[m.depth] = m.edge
		marks, edges, targets, err := s.expand(m.state)
		if err != nil {
			return nil, 0, err
		}
		if m.depth == depth && goal(m.state, marks) {
			return path[1:], m.state, nil
		}
		for i, target := range slices.Backward(targets) {
			if m.depth < depth && target >= s.levels[m.depth+1] {
				stack = append(stack, move{edges[i], target, m.depth + 1})
			}
		}
	}
	return nil, 0, errNoPath
}

var errNoPath = errors.New("search: a state that was found has no path to it; the system is not deterministic")

// firstPathBack is firstPath with far fewer expansions. One worker numbers the states in the
// order of their first paths, so each step comes from the chunk that was being expanded then.
func (s *searcher) firstPathBack(depth int, goal func(uint32, Marks) bool) ([]Edge, uint32, error) {
	for end := s.levels[depth]; end < s.levels[depth+1]; end++ {
		if marks, _ := s.successors(end); !goal(end, marks) {
			continue
		}
		path, at := make([]Edge, depth), end
		for i := depth - 1; i >= 0; i-- {
			h, err := s.firstHopTo(at)
			if err != nil {
				return nil, 0, err
			}
			path[i], at = h.edge, h.from
		}
		return path, end, nil
	}
	return nil, 0, errNoPath
}

func (s *searcher) firstHopTo(state uint32) (hop, error) {
	after := sort.Search(len(s.chunks), func(i int) bool { return s.chunks[i].next > state })
	for from := s.chunks[after-1].from; from < s.chunks[after-1].to; from++ {
		_, edges, targets, err := s.expand(from)
		if err != nil {
			return hop{}, err
		}
		if i := slices.Index(targets, state); i >= 0 {
			return hop{from, state, edges[i]}, nil
		}
	}
	return hop{}, errNoPath
}

// firstOf is firstPath to the nearest of some states.
func (s *searcher) firstOf(states []uint32) ([]Edge, uint32, error) {
	slices.Sort(states)
	above, _ := slices.BinarySearch(s.levels, states[0]+1)
	return s.firstPath(above-1, func(state uint32, _ Marks) bool {
		_, found := slices.BinarySearch(states, state)
		return found
	})
}

type hop struct {
	from, to uint32
	edge     Edge
}

func edgesOf(path []hop) (edges []Edge) {
	for _, h := range path {
		edges = append(edges, h.edge)
	}
	return edges
}

// nearest returns a shortest path of allowed hops that ends with a wanted one, or nil.
func (s *searcher) nearest(start uint32, allowed, wanted func(hop) bool) ([]hop, error) {
	reached := map[uint32]hop{start: {}}
	for queue := []uint32{start}; len(queue) > 0; queue = queue[1:] {
		_, edges, targets, err := s.expand(queue[0])
		if err != nil {
			return nil, err
		}
		edges = slices.Clone(edges) // wanted may expand another state
		for i, target := range slices.Clone(targets) {
			h := hop{queue[0], target, edges[i]}
			if !allowed(h) {
				continue
			}
			if wanted(h) {
				path := []hop{h}
				for ; h.from != start; path = append(path, h) {
					h = reached[h.from]
				}
				slices.Reverse(path)
				return path, nil
			}
			if _, ok := reached[h.to]; !ok {
				reached[h.to], queue = h, append(queue, h.to)
			}
		}
	}
	return nil, nil
}
