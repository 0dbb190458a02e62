// Package mdd keeps sets of states as decision diagrams, and closes them
// under changes by saturation. It knows nothing of elections: a state is a small
// integer for each level. Sets are exact, and equal sets are the same Set.
package mdd

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"math/big"
	"slices"
)

// A Set is a set of values for the levels from some level down to the last. The
// sets that callers see begin at level 0.
type Set uint32

const (
	Empty Set = 0
	unit  Set = 1 // below the last level, the set of the one empty state
)

// An arc says which values of the lower levels go with a value of this one.
type arc struct {
	value uint32
	rest  Set
}

// ErrFull says that a forest has run out of numbers.
var ErrFull = errors.New("mdd: the forest is full")

// A Forest holds sets, and remembers recent operations on them. It never frees one.
type Forest struct {
	levels  int
	arcs    []arc    // those of all sets, each one's in the order of value
	starts  []uint32 // a set's arcs run from its start to the next one's
	table   []Set    // by hash of the arcs, with linear probing
	work    []arc    // a stack of the arcs being gathered
	recent  []result // forgetting one costs only time
	changes map[changeKey]*Change

	check func(*Forest) error
	steps int
	err   error
}

// A result is what came of an operation on two sets, or of a change to one.
type result struct {
	key uint64
	Set
}

// New returns a forest for states with this many levels. It calls check now
// and then, and gives up at the first error.
func New(levels int, check func(*Forest) error) *Forest {
	return &Forest{
		levels: levels, starts: []uint32{0, 0, 0}, table: make([]Set, 1<<10), recent: make([]result, 1<<10),
		changes: map[changeKey]*Change{}, check: check,
	}
}

// Err returns the reason that the forest gave up. Unless it is nil, the results
// of its operations mean nothing.
func (f *Forest) Err() error { return f.err }

// Nodes returns how many sets have been made, at all levels.
func (f *Forest) Nodes() int { return len(f.starts) - 1 }

// Changes returns how many changes have been made, with their ends.
func (f *Forest) Changes() int { return len(f.changes) }

// Bytes returns the size of the forest's arrays.
func (f *Forest) Bytes() int64 {
	return 8*int64(cap(f.arcs)) + 4*int64(cap(f.starts)+len(f.table)) + 16*int64(len(f.recent))
}

func (f *Forest) tick() {
	f.steps++
	if f.steps%(1<<12) == 0 && f.err == nil {
		f.err = f.check(f)
	}
}

func (f *Forest) of(s Set) []arc { return f.arcs[f.starts[s]:f.starts[s+1]] }

const golden = 0x9e3779b97f4a7c15

// slot returns where the set with these arcs is, or belongs.
func (f *Forest) slot(arcs []arc) *Set {
	var h uint64
	for _, a := range arcs {
		h = (h ^ h>>29 + uint64(a.value)<<32 + uint64(a.rest)) * golden
	}
	for i := h >> 32; ; i++ {
		if s := &f.table[i&uint64(len(f.table)-1)]; *s == Empty || slices.Equal(f.of(*s), arcs) {
			return s
		}
	}
}

func (f *Forest) recall(key uint64) *result {
	return &f.recent[key*golden>>32&uint64(len(f.recent)-1)]
}

// finish pops the arcs above base off the stack, and returns their set.
func (f *Forest) finish(base int) Set {
	arcs := f.work[base:]
	f.work = f.work[:base]
	if len(f.arcs) > math.MaxInt32-len(arcs) { // which also leaves a Set's top bit free
		f.err = ErrFull
	}
	f.tick()
	if len(arcs) == 0 || f.err != nil {
		return Empty
	}
	if 2*len(f.starts) > len(f.table) {
		f.grow()
	}
	slot := f.slot(arcs)
	if *slot == Empty {
		*slot = Set(f.Nodes())
		f.arcs = append(f.arcs, arcs...)
		f.starts = append(f.starts, uint32(len(f.arcs)))
	}
	return *slot
}

func (f *Forest) grow() {
	old := f.recent
	f.table, f.recent = make([]Set, 2*len(f.table)), make([]result, 2*len(old))
	for s := unit + 1; int(s) < f.Nodes(); s++ {
		*f.slot(f.of(s)) = s
	}
	for _, r := range old {
		*f.recall(r.key) = r
	}
}

// Zero returns the set of the one state that is 0 at every level.
func (f *Forest) Zero() Set {
	s := unit
	for range f.levels {
		f.work = append(f.work, arc{0, s})
		s = f.finish(0)
	}
	return s
}

// Union returns the states that are in either set.
func (f *Forest) Union(a, b Set) Set {
	a, b = min(a, b), max(a, b)
	if a == Empty || a == b || f.err != nil {
		return b
	}
	key := uint64(a)<<32 | uint64(b)
	if r := f.recall(key); r.key == key {
		return r.Set
	}
	base, left, right := len(f.work), f.of(a), f.of(b)
	for len(left) > 0 && len(right) > 0 {
		next := left[0]
		switch cmp.Compare(next.value, right[0].value) {
		case -1:
			left = left[1:]
		case 1:
			next, right = right[0], right[1:]
		default:
			next.rest = f.Union(next.rest, right[0].rest)
			left, right = left[1:], right[1:]
		}
		f.work = append(f.work, next)
	}
	f.work = append(append(f.work, left...), right...)
	union := f.finish(base)
	*f.recall(key) = result{key, union}
	return union
}

// Intersect returns the states that are in both sets.
func (f *Forest) Intersect(a, b Set) Set { return f.filter(min(a, b), max(a, b), true) }

// Minus returns the states of a that are not in b.
func (f *Forest) Minus(a, b Set) Set { return f.filter(a, b, false) }

// filter returns the states of a that are in b, or those that are not.
func (f *Forest) filter(a, b Set, in bool) Set {
	if a == Empty || f.err != nil || a == b && !in || b == Empty && in {
		return Empty
	} else if a == b || b == Empty {
		return a
	}
	key := uint64(a)<<32 | 1<<31 | uint64(b) // the two top bits tell the operations apart
	if in {
		key |= 1 << 63
	}
	if r := f.recall(key); r.key == key {
		return r.Set
	}
	base, right := len(f.work), f.of(b)
	for _, next := range f.of(a) {
		for len(right) > 0 && right[0].value < next.value {
			right = right[1:]
		}
		other := Empty
		if len(right) > 0 && right[0].value == next.value {
			other = right[0].rest
		}
		next.rest = f.filter(next.rest, other, in)
		if next.rest != Empty {
			f.work = append(f.work, next)
		}
	}
	kept := f.finish(base)
	*f.recall(key) = result{key, kept}
	return kept
}

// Count returns the number of states in a set.
func (f *Forest) Count(s Set) *big.Int {
	return f.count(s, map[Set]*big.Int{unit: big.NewInt(1)})
}

func (f *Forest) count(s Set, known map[Set]*big.Int) *big.Int {
	if known[s] == nil {
		sum := new(big.Int)
		for _, a := range f.of(s) {
			sum.Add(sum, f.count(a.rest, known))
		}
		known[s] = sum
	}
	return known[s]
}

// States yields each state of a set, in a slice that it then reuses.
func (f *Forest) States(s Set) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) { f.walk(s, make([]uint32, 0, f.levels), yield) }
}

func (f *Forest) walk(s Set, above []uint32, yield func([]uint32) bool) bool {
	f.tick()
	if s == unit {
		return f.err == nil && yield(above)
	}
	for _, a := range f.of(s) {
		if !f.walk(a.rest, append(above, a.value), yield) {
			return false
		}
	}
	return true
}
