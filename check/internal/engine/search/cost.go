package search

import (
	"cmp"
	"math"
	"slices"
)

// A Cost is about stretches. A stretch begins when a run enters the Unsettled
// states, or at an initial state that is one, and ends when it leaves them.
type Cost struct {
	Stretches bool // there are some; if not, the rest is zero
	Least     int  // of those that end, or -1 if none does
	Most      int  // of any, whether it ends or not; -1 if there is no bound

	// Prefix leads to the start of Path, a stretch that costs Most. With no bound,
	// Path is a loop of Unsettled states that costs something.
	Prefix, Path []Edge
}

func (s *searcher) findCost() (*Cost, error) {
	settled, starts := newStateSet(s.store.top.Load()), []uint32{}
	most, looping, err := s.longestWays(func(state uint32, arcs []weighted) (bool, []weighted, error) {
		marks, edges, targets, err := s.expand(state)
		if marks&Unsettled == 0 {
			settled.add(state)
			starts, edges = append(starts, state), nil
		}
		for i, edge := range edges {
			if cost := s.Cost(edge); cost >= 0 {
				arcs = append(arcs, weighted{targets[i], uint32(cost)})
			}
		}
		return true, arcs, err
	})
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(starts, settled)
	if err != nil {
		return nil, err
	}
	if entries == nil {
		return &Cost{}, nil
	}

	cheapest, err := s.cheapest(entries, settled)
	if err != nil {
		return nil, err
	}
	cost := &Cost{Stretches: true, Least: -1, Most: -1}
	for _, state := range starts {
		if least := cheapest[state]; least != unreached && (cost.Least < 0 || int(least) < cost.Least) {
			cost.Least = int(least)
		}
	}
	looping = slices.DeleteFunc(looping, func(state uint32) bool { return cheapest[state] == unreached })
	if len(looping) > 0 {
		cost.Prefix, cost.Path, err = s.costlyLoop(looping, settled)
		return cost, err
	}
	return cost, s.findCostliest(cost, entries, most, settled)
}

// entries returns the hops with which stretches begin.
func (s *searcher) entries(starts []uint32, settled stateSet) (entries []hop, err error) {
	if !settled.has(0) {
		entries = []hop{{}}
	}
	for _, state := range starts {
		_, edges, targets, err := s.expand(state)
		if err != nil {
			return nil, err
		}
		for i, to := range targets {
			if !settled.has(to) && s.Cost(edges[i]) >= 0 {
				entries = append(entries, hop{state, to, edges[i]})
			}
		}
	}
	return entries, nil
}

// findCostliest fills in Most and its stretch, given the longest way from each state.
func (s *searcher) findCostliest(cost *Cost, entries []hop, most []uint32, settled stateSet) error {
	var top uint32
	for _, h := range entries {
		most[h.from] = max(most[h.from], most[h.to]+s.entryCost(h))
		top = max(top, most[h.from])
	}
	cost.Most = int(top - 1)
	var starts []uint32
	for _, h := range entries {
		if most[h.to]+s.entryCost(h) == top {
			starts = append(starts, h.from)
		}
	}
	prefix, start, err := s.firstOf(starts)
	if err != nil {
		return err
	}
	left := func(state uint32) uint32 {
		if settled.has(state) {
			return 1
		}
		return most[state]
	}
	tight := func(h hop) bool {
		return s.Cost(h.edge) >= 0 && left(h.to)+uint32(s.Cost(h.edge)) == most[h.from] && !(settled.has(h.to) && settled.has(h.from))
	}
	path, err := s.nearest(start, tight, func(h hop) bool { return settled.has(h.to) })
	if err == nil && path == nil { // the costliest never end
		path, err = s.nearest(start, tight, func(h hop) bool { return left(h.to) == 1 })
	}
	cost.Prefix, cost.Path = prefix, edgesOf(path)
	return err
}

// entryCost is nothing for the hop that stands for an Unsettled initial state.
func (s *searcher) entryCost(h hop) uint32 {
	if h.from == h.to {
		return 0
	}
	return uint32(s.Cost(h.edge))
}

const unreached = math.MaxUint32

// cheapest returns the least that a stretch has cost at each state. It is
// Dijkstra's algorithm, with a bucket of states for each cost.
func (s *searcher) cheapest(entries []hop, settled stateSet) ([]uint32, error) {
	var buckets [][]uint32
	best := slices.Repeat([]uint32{unreached}, int(s.store.top.Load()))
	reach := func(state, cost uint32) {
		for int(cost) >= len(buckets) {
			buckets = append(buckets, nil)
		}
		if cost < best[state] {
			best[state], buckets[cost] = cost, append(buckets[cost], state)
		}
	}
	for _, h := range entries {
		reach(h.to, s.entryCost(h))
	}
	sp := &splitter{searcher: s}
	for cost := 0; cost < len(buckets); cost++ {
		for i := 0; i < len(buckets[cost]); i++ {
			state := buckets[cost][i]
			if settled.has(state) || int(best[state]) < cost {
				continue
			}
			_, edges, targets, err := s.expand(state)
			err = cmp.Or(err, sp.tick())
			if err != nil {
				return nil, err
			}
			for j, edge := range edges {
				if more := s.Cost(edge); more >= 0 {
					reach(targets[j], uint32(cost+more))
				}
			}
		}
	}
	return best, nil
}

// costlyLoop returns the way to the first looping state, and a loop from it whose first step costs something.
func (s *searcher) costlyLoop(looping []uint32, settled stateSet) (prefix, loop []Edge, err error) {
	prefix, start, err := s.firstOf(looping)
	if err != nil {
		return nil, nil, err
	}
	path, err := s.nearest(start, func(h hop) bool {
		return !settled.has(h.to) && (s.Cost(h.edge) > 0 || s.Cost(h.edge) == 0 && h.from != start)
	}, func(h hop) bool { return h.to == start })
	return prefix, edgesOf(path), err
}
