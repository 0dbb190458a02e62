package search

import (
	"cmp"
	"errors"
	"slices"
)

// A Longest is the slowest way from any state to an Unsettled one: Prefix leads
// to that state, and Path takes Duration from there. With no Unsettled state it is zero.
type Longest struct {
	Duration     int
	Prefix, Path []Edge
}

func (s *searcher) findLongest() (*Longest, error) {
	times, _, err := s.longestWays(func(state uint32, arcs []weighted) (bool, []weighted, error) {
		list := s.list(state)
		takes := list[2+list[1]]
		for _, to := range list[2 : 2+list[1]] {
			arcs, takes = append(arcs, weighted{to, takes}), 0
		}
		return Marks(list[0])&Unsettled != 0, arcs, nil
	})
	if err != nil {
		return nil, err
	}
	most := slices.Max(times)
	if most == 0 {
		return &Longest{}, nil
	}
	above, _ := slices.BinarySearch(s.levels, uint32(slices.Index(times, most))+1)
	prefix, start, err := s.firstPath(above-1, func(state uint32, _ Marks) bool { return times[state] == most })
	if err != nil {
		return nil, err
	}
	longest := &Longest{Duration: int(most - 1), Prefix: prefix}
	arrived := func(h hop) bool {
		marks, _, _, _ := s.expand(h.to)
		return marks&Unsettled != 0 && times[h.to] == 1
	}
	if arrived(hop{to: start}) {
		return longest, nil
	}
	path, err := s.nearest(start, func(h hop) bool {
		takes := s.Duration(h.edge)
		return takes >= 0 && times[h.to] > 0 && times[h.to]+uint32(takes) == times[h.from]
	}, arrived)
	longest.Path = edgesOf(path)
	if path == nil {
		return nil, cmp.Or(err, errors.New("search: the longest time has no path; a cycle that takes time leads to an unsettled state"))
	}
	return longest, nil
}

type weighted struct{ to, takes uint32 }

// longestWays returns, for each state, one more than the longest time to a goal,
// or 0 if there is no way. It takes the strongly connected components in reverse
// topological order, and gives all of one the same time. That is right unless a
// goal can be reached from a looping state, where a cycle begins with a step that takes time.
// visit says whether a state is a goal, and appends its transitions.
func (s *searcher) longestWays(visit func(uint32, []weighted) (bool, []weighted, error)) (times, looping []uint32, err error) {
	type frame struct {
		state, visit uint32
		base         int // its arcs are those from here up
	}
	var (
		sp     = &splitter{searcher: s, rank: make([]uint32, s.store.top.Load())}
		rank   = sp.rank
		calls  []frame
		arcs   []weighted
		open   []uint32
		visits uint32
	)
	times = make([]uint32, len(rank))
	enter := func(state uint32) error {
		visits++
		rank[state], calls = visits, append(calls, frame{state, visits, len(arcs)})
		goal, more, err := visit(state, arcs)
		arcs = more
		if goal {
			times[state] = 1
		}
		return cmp.Or(err, sp.tick())
	}
	// Deepest first: most successors are then done with, and near in memory.
	for i := range rank {
		root := uint32(len(rank) - 1 - i)
		if rank[root] != unvisited || s.store.isGap(root) {
			continue
		}
		err := enter(root)
		for err == nil && len(calls) > 0 {
			f := calls[len(calls)-1]
			if len(arcs) > f.base {
				a := arcs[len(arcs)-1]
				if rank[a.to] == unvisited {
					err = enter(a.to)
					continue
				}
				arcs, rank[f.state] = arcs[:len(arcs)-1], min(rank[f.state], rank[a.to])
				if a.takes > 0 && rank[a.to] != outside {
					looping = append(looping, f.state)
				}
				if times[a.to] > 0 {
					times[f.state] = max(times[f.state], times[a.to]+a.takes)
				}
				continue
			}
			calls, open = calls[:len(calls)-1], append(open, f.state)
			// The first of a component to be visited has gathered the times of the others.
			for first := rank[f.state] == f.visit; first && len(open) > 0 && rank[open[len(open)-1]] >= f.visit; open = open[:len(open)-1] {
				rank[open[len(open)-1]], times[open[len(open)-1]] = outside, times[f.state]
			}
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return times, looping, nil
}
