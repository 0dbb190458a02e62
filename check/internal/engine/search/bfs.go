package search

import (
	"cmp"
	"math/bits"
	"sync"
	"sync/atomic"
)

// chunkStates is how many states a worker expands before it looks up their
// successors: enough for the misses to overlap, few enough to stay in cache.
const chunkStates = 64

type searcher struct {
	Options
	system  System
	layout  *Layout
	store   store
	watch   *Watch
	workers []*worker
	levels  []uint32 // level d is the states from levels[d] up to levels[d+1]
	chunks  []chunk  // with one worker and Liveness, each that it has taken
	cyclic  Marks    // as in Result
	depthOf [16]int  // for each mark that was seen, the first level with it

	_      [64]byte
	cursor atomic.Uint32 // the first state of the level that no worker has taken
	halt   atomic.Bool   // a worker has met an error
	_      [64]byte
}

type worker struct {
	expander Expander
	batch    Batch
	finder   finder
	chunk    span // taken and not yet done
	expanded []expansion
	tally    tally // of this level
	lists    successorLists
	err      error
}

// A chunk is some states that were expanded together, and the number that the next new state got then.
type chunk struct {
	span
	next uint32
}

// An expansion is a state whose successors are in the batch, up to end.
type expansion struct {
	state uint32
	marks Marks
	end   int
}

// breadthFirst counts a level only once all of it is done, so that the result
// does not depend on how the workers shared it.
func (s *searcher) breadthFirst(result *Result) error {
	s.store.top.Store(1)
	if err := s.store.resize(minSlotBits, s.layout.words(), s.Liveness, 1); err != nil {
		return err
	}
	for i := range s.Workers {
		s.workers = append(s.workers, &worker{expander: s.system.Expander(s.layout), lists: successorLists{owner: uint64(i)}})
	}
	s.levels = []uint32{0, 1}
	for found := int64(1); found > result.States; {
		depth := result.Depth + 1
		if err := s.expandLevel(span{s.levels[depth], s.levels[depth+1]}); err != nil {
			return err
		}
		found = 1
		for _, w := range s.workers {
			found += w.finder.added
		}
		if s.States > 0 && found > s.States {
			return StateLimit
		}
		before := result.marked
		for _, w := range s.workers {
			s.store.release(&w.finder.free)
			result.add(&w.tally)
			w.tally = tally{}
		}
		result.Depth, s.levels = depth, append(s.levels, s.store.top.Load())
		var stop bool
		for i, n := range result.marked {
			if before[i] == 0 && n > 0 {
				s.depthOf[i] = depth
				stop = stop || s.StopAt&(1<<i) != 0
			}
		}
		if stop && found > result.States {
			return FirstFound
		} else if s.Width > 0 && found-result.States > s.Width {
			return StateLimit
		}
	}
	return nil
}

// expandLevel runs the workers, and makes room whenever they stop for lack of it.
func (s *searcher) expandLevel(level span) error {
	s.cursor.Store(level.from)
	workers := s.workers[:min(len(s.workers), 1+int(level.to-level.from)/(4*chunkStates))]
	for {
		s.halt.Store(false)
		var group sync.WaitGroup
		for _, w := range workers[1:] {
			group.Go(func() { s.work(w, level, false) })
		}
		s.work(workers[0], level, true)
		group.Wait()

		slotBits, narrow := s.store.slotBits, false
		for _, w := range workers {
			switch w.err {
			case nil:
			case errFull:
				slotBits = s.store.largerSlotBits()
			case errNarrow:
				narrow = true
			default:
				return w.err
			}
		}
		if !s.halt.Load() {
			return nil
		}
		if narrow {
			s.layout.widen()
		}
		if slotBits > maxSlotBits {
			return StateLimit
		}
		words := s.layout.words()
		if err := s.watch.afford(s.footprint() + s.store.bytesToResize(slotBits, words)); err != nil {
			return err
		}
		if err := s.store.resize(slotBits, words, s.Liveness, len(workers)); err != nil {
			return err
		}
	}
}

// work expands chunks until the level is done or some worker cannot go on. A
// chunk that failed stays with its worker, and doing it again is harmless.
func (s *searcher) work(w *worker, level span, watches bool) {
	for w.err = nil; !s.halt.Load(); {
		if w.chunk == (span{}) {
			from := s.cursor.Add(chunkStates) - chunkStates
			if from >= level.to {
				return
			}
			w.chunk = span{from, min(from+chunkStates, level.to)}
			if len(s.workers) == 1 && s.Liveness {
				s.chunks = append(s.chunks, chunk{w.chunk, uint32(w.finder.added + 1)})
			}
		}
		if watches {
			w.err = s.checkLimits(w.chunk.from)
		}
		if w.err == nil {
			w.err = s.expandChunk(w)
		}
		if w.err != nil {
			s.halt.Store(true)
			return
		}
		w.chunk = span{}
	}
}

func (s *searcher) expandChunk(w *worker) error {
	w.batch.reset()
	w.finder.reset()
	w.expanded = w.expanded[:0]
	for state := w.chunk.from; state < w.chunk.to; state++ {
		if s.store.isGap(state) {
			continue
		}
		marks, err := w.expander.Expand(s.store.row(state), &w.batch)
		if err != nil {
			return err
		}
		w.expanded = append(w.expanded, expansion{state, marks, len(w.batch.edges)})
		s.store.announce(&w.finder, w.batch.rows)
	}
	if err := s.store.find(&w.finder, w.batch.rows); err != nil {
		return err
	}

	w.tally.States += int64(len(w.expanded))
	w.tally.Transitions += int64(len(w.batch.edges))
	for _, edge := range w.batch.edges {
		w.tally.Taken[edge.Rule]++
	}
	start := 0
	for _, x := range w.expanded {
		for m := x.marks; m != 0; m &= m - 1 {
			w.tally.marked[bits.TrailingZeros16(uint16(m))&15]++
		}
		if s.Liveness {
			s.store.places.items[x.state] = w.lists.add(x.state, x.marks, w.batch.edges[start:x.end], w.finder.states[start:x.end], s.Duration)
		}
		start = x.end
	}
	return nil
}

func (s *searcher) checkLimits(expanded uint32) error {
	// Gaps and open spans make top an overestimate, but by no more than this.
	top := int64(s.store.top.Load())
	slack := int64(spanRows * len(s.workers) * len(s.levels))
	if s.States > 0 && top-slack > s.States {
		return StateLimit
	}
	return s.watch.Check(Progress{States: top, Waiting: top - int64(expanded), Depth: len(s.levels) - 2, Memory: s.footprint()}, 0)
}

// footprint returns the memory in use outside the Go heap, and that set aside
// for the search for cycles.
func (s *searcher) footprint() int64 {
	bytes := s.store.bytes()
	if s.Liveness {
		bytes += cycleBytes * int64(s.store.top.Load())
	}
	return bytes
}

// expand expands one state that the search has covered, outside the search.
// The slices last until the next call.
func (s *searcher) expand(state uint32) (Marks, []Edge, []uint32, error) {
	w := s.workers[0]
	w.batch.reset()
	w.finder.reset()
	marks, err := w.expander.Expand(s.store.row(state), &w.batch)
	err = cmp.Or(err, s.store.find(&w.finder, w.batch.rows))
	return marks, w.batch.edges, w.finder.states, err
}

func (s *searcher) visitAll() error {
	fields := make([]uint32, s.system.Fields())
	for state := range s.levels[len(s.levels)-1] {
		_, edges, targets, err := s.expand(state)
		if err != nil {
			return err
		}
		s.layout.Decode(s.store.row(state), fields)
		s.Visit(int(state), fields, edges, targets)
	}
	return nil
}
