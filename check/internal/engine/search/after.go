package search

import (
	"errors"
	"slices"
)

// After returns the system that begins where a path through another one ends. Each
// of the functions picks the path's next edge. An initial row is all zeros, so its
// rows are the other's, exclusive-or that of the path's end; Visit cannot read them.
func After(system System, path []func(Edge) bool) System {
	return &after{System: system, path: path}
}

type after struct {
	System
	path   []func(Edge) bool
	origin []uint64 // set when the initial state is expanded, which one worker does alone
}

type afterExpander struct {
	*after
	inner Expander
	row   []uint64
}

func (a *after) Expander(layout *Layout) Expander {
	return &afterExpander{after: a, inner: a.System.Expander(layout)}
}

func (x *afterExpander) Expand(row []uint64, batch *Batch) (marks Marks, err error) {
	if x.origin == nil {
		x.origin, err = x.walk(len(row))
		if err != nil {
			return 0, err
		}
	}
	x.row = append(x.row[:0], row...)
	x.shift(x.row)
	start := len(batch.rows)
	marks, err = x.inner.Expand(x.row, batch)
	for next := range slices.Chunk(batch.rows[start:], len(row)) {
		x.shift(next)
	}
	return marks, err
}

func (a *after) shift(row []uint64) {
	for i, word := range a.origin {
		row[i] ^= word
	}
}

// walk returns the row at the end of the path.
func (x *afterExpander) walk(words int) ([]uint64, error) {
	row := make([]uint64, words)
	for _, next := range x.path {
		var batch Batch
		if _, err := x.inner.Expand(row, &batch); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(batch.edges, next)
		if i < 0 {
			return nil, errors.New("search: the path takes an edge that the system does not have")
		}
		row = batch.rows[i*words : (i+1)*words]
	}
	return row, nil
}
