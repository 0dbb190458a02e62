package search

import (
	"math"
	"slices"
)

// successorLists holds the part of the graph that one worker has expanded. Each
// list is a state's marks, a count, and that many states. Edges' labels are not
// kept: they matter only inside components, where expanding again finds them.
// With a Duration, the one that takes time comes first, and its time ends the list.
type successorLists struct {
	owner  uint64
	blocks [][]uint32
}

// add returns the place of the new list: its owner, block and offset.
func (l *successorLists) add(state uint32, marks Marks, edges []Edge, targets []uint32, duration func(Edge) int) uint64 {
	if marks&Urgent == 0 {
		marks |= stuck
	}
	for i, edge := range edges {
		if edge.Fair && targets[i] != state {
			marks &^= stuck
			break
		}
	}
	last := len(l.blocks) - 1
	if need := 3 + len(targets); last < 0 || cap(l.blocks[last])-len(l.blocks[last]) < need {
		last++
		l.blocks = append(l.blocks, make([]uint32, 0, max(need, 1<<min(10+last, 20))))
	}
	place := l.owner<<48 | uint64(last)<<24 | uint64(len(l.blocks[last]))
	block := append(l.blocks[last], uint32(marks), uint32(len(targets)))
	if duration == nil {
		l.blocks[last] = append(block, targets...)
		return place
	}
	first, takes := len(block), 0
	for i, edge := range edges {
		if d := duration(edge); d >= 0 {
			block = append(block, targets[i])
			if d > 0 {
				block[len(block)-1], block[first], takes = block[first], targets[i], d
			}
		}
	}
	block[first-1] = uint32(len(block) - first)
	l.blocks[last] = append(block, uint32(takes))
	return place
}

func (s *searcher) list(state uint32) []uint32 {
	place := s.store.places.items[state]
	return s.workers[place>>48].lists.blocks[place>>24&(1<<24-1)][place&(1<<24-1):]
}

func (s *searcher) successors(state uint32) (Marks, []uint32) {
	list := s.list(state)
	return Marks(list[0]), list[2 : 2+list[1]]
}

// cycleBytes is the memory set aside for each state in the search for cycles.
const cycleBytes = 16

// A splitter finds strongly connected components by Tarjan's algorithm, in
// Pearce's form, which keeps one number for each state.
type splitter struct {
	*searcher
	rank  []uint32 // unvisited, outside, or the least visit number that the state reaches
	steps int
}

const (
	unvisited = 0
	outside   = math.MaxUint32 // not in the part being split, or in a component already
)

// split returns the components of more than one state among those that are
// unvisited and that the roots can reach. It leaves all that it visits outside.
func (sp *splitter) split(roots func(yield func(uint32) bool)) (components [][]uint32, err error) {
	type frame struct{ state, visit, next uint32 }
	var (
		rank   = sp.rank
		calls  []frame
		open   []uint32
		visits uint32
	)
	enter := func(state uint32) {
		visits++
		rank[state] = visits
		calls = append(calls, frame{state, visits, 0})
	}
	for root := range roots {
		if rank[root] == unvisited {
			enter(root)
		}
	descend:
		for len(calls) > 0 {
			if err := sp.tick(); err != nil {
				return nil, err
			}
			f := &calls[len(calls)-1]
			_, targets := sp.successors(f.state)
			for ; int(f.next) < len(targets); f.next++ {
				target := targets[f.next]
				if rank[target] == unvisited {
					enter(target)
					continue descend
				}
				rank[f.state] = min(rank[f.state], rank[target])
			}
			state, visit := f.state, f.visit
			calls = calls[:len(calls)-1]
			if rank[state] < visit {
				open = append(open, state)
				continue
			}
			first := len(open)
			for rank[state] = outside; first > 0 && rank[open[first-1]] >= visit; first-- {
				rank[open[first-1]] = outside
			}
			if first < len(open) {
				components = append(components, slices.Concat(open[first:], []uint32{state}))
				open = open[:first]
			}
		}
	}
	return components, nil
}

// splitPart returns the components of the graph on the given states alone.
func (sp *splitter) splitPart(states []uint32) ([][]uint32, error) {
	sp.setRank(states, unvisited)
	return sp.split(slices.Values(states))
}

func (sp *splitter) setRank(states []uint32, rank uint32) {
	for _, state := range states {
		sp.rank[state] = rank
	}
}

func (sp *splitter) tick() error {
	sp.steps++
	if sp.steps%(1<<14) != 0 {
		return nil
	}
	// Its memory was set aside in advance, so only time can end this search.
	p := Progress{States: int64(len(sp.rank)), Depth: len(sp.levels) - 2, Memory: sp.store.bytes(), Cycles: true}
	if err := sp.watch.Check(p, 0); err != MemoryLimit {
		return err
	}
	return nil
}
