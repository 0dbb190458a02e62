package search

import (
	"errors"
	"math/bits"
	"slices"
	"sync"
)

// A Layout packs fields into a row of words. A field starts with no bits, and
// takes the row's next free bit whenever a value needs one more. So a field's
// bits are scattered, but widening it leaves every stored row as it is.
type Layout struct {
	mu     sync.Mutex
	places [][]int // for each field, where its bits are, lowest first
	owners []owner // for each bit of the row, whose it is
	used   int
}

type owner struct{ field, weight uint32 }

// A Code is a value's bits in their places. Codes combine by exclusive or, so
// the code of old^new turns old into new. The zero Code changes nothing.
type Code struct {
	near [nearWords]uint64 // most rows end here, which spares a loop and a cache miss
	far  *[]uint64
}

const nearWords = 3

// errNarrow makes the search widen its rows and expand the state again.
var errNarrow = errors.New("search: the row has no free bit")

func newLayout(fields int) *Layout {
	return &Layout{places: make([][]int, fields), owners: make([]owner, 64)}
}

func (l *Layout) words() int { return len(l.owners) / 64 }

// widen must not run beside a worker.
func (l *Layout) widen() {
	l.owners = append(l.owners, make([]owner, 64*(1+l.words()/4))...)
}

// Encode returns the code of a value. An expander must return its error, and
// be ready to be asked for the same state again.
func (l *Layout) Encode(field int, value uint32) (Code, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.places[field]) < bits.Len32(value) {
		if l.used == len(l.owners) {
			return Code{}, errNarrow
		}
		l.owners[l.used] = owner{uint32(field), 1 << len(l.places[field])}
		l.places[field] = append(l.places[field], l.used)
		l.used++
	}
	words := make([]uint64, max(l.words(), nearWords))
	for ; value != 0; value &= value - 1 {
		place := l.places[field][bits.TrailingZeros32(value)]
		words[place/64] |= 1 << (place % 64)
	}
	// A limit can leave the layout wider than the stored rows, which are then
	// expanded again for a counterexample. So a code ends with its last bit.
	for len(words) > nearWords && words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	code := Code{near: [nearWords]uint64(words)}
	if len(words) > nearWords {
		code.far = new(words[nearWords:])
	}
	return code, nil
}

// Decode unpacks a row. It needs no lock, since the bits of a stored row were
// given out before the level that expands it began.
func (l *Layout) Decode(row []uint64, fields []uint32) {
	clear(fields)
	for i, word := range row {
		owners := (*[64]owner)(l.owners[i*64:])
		for ; word != 0; word &= word - 1 {
			o := owners[bits.TrailingZeros64(word)&63]
			fields[o.field] |= o.weight
		}
	}
}

// DecodeChange is Decode for fields that have the values of the row before, which
// it then overwrites. It returns the fields that may have changed, as bits modulo 64.
func (l *Layout) DecodeChange(before, row []uint64, fields []uint32) (changed uint64) {
	for i, word := range row {
		owners := (*[64]owner)(l.owners[i*64:])
		for flipped := word ^ before[i]; flipped != 0; flipped &= flipped - 1 {
			o := owners[bits.TrailingZeros64(flipped)&63]
			fields[o.field] ^= o.weight
			changed |= 1 << (o.field & 63)
		}
		before[i] = word
	}
	return changed
}

// Toggle applies the code to a row that Batch.Add has returned. Past the end of
// a short row it flips no bits, in room that Add has left.
func (c *Code) Toggle(row []uint64) {
	near := (*[nearWords]uint64)(row[:nearWords])
	near[0] ^= c.near[0]
	near[1] ^= c.near[1]
	near[2] ^= c.near[2]
	if c.far != nil {
		for i, word := range *c.far {
			row[nearWords+i] ^= word
		}
	}
}

// A Batch collects the successors of several states.
type Batch struct {
	rows  []uint64
	edges []Edge
}

// Add adds a successor that starts as a copy of row, and returns it for the
// caller to change before the next Add.
func (b *Batch) Add(edge Edge, row []uint64) []uint64 {
	b.edges = append(b.edges, edge)
	n := len(b.rows)
	b.rows = slices.Grow(b.rows, len(row)+nearWords)[:n+len(row)]
	next := b.rows[n:]
	//lint:ignore S1001 for a few words, a loop is faster than copy
	for i, word := range row {
		next[i] = word
	}
	return next
}

func (b *Batch) reset() { b.rows, b.edges = b.rows[:0], b.edges[:0] }
