package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Part is a process, at place P, or a link.
type Part struct {
	model.Link
	IsProcess bool
}

// ProcessAt returns the part of the process at a place.
func ProcessAt(p int) Part { return Part{model.Link{P: p}, true} }

// A Forest holds decision diagrams that have a level for each part of a state.
type Forest struct {
	*mdd.Forest
	Parts   []Part // by level
	levelOf map[Part]int
	err     error
}

const nodeLimit search.Cut = "node limit"

// NewForest returns an empty forest. Unless diagrams were asked for, it gives up at the given number
// of nodes, if that is not zero, where each change counts as weight nodes.
func NewForest(ctx context.Context, ids []spec.ID, options Options, nodes int64, weight int) *Forest {
	f := &Forest{Parts: levels(ids), levelOf: map[Part]int{}}
	for level, p := range f.Parts {
		f.levelOf[p] = level
	}
	nodes = min(cmp.Or(nodes, options.States), cmp.Or(options.States, nodes))
	watch := search.NewWatch(ctx, options.Limits, options.Progress)
	f.Fail(watch.Check(search.Progress{}, 0))
	f.Forest = mdd.New(len(f.Parts), func(grown *mdd.Forest) error {
		if options.Method == Auto && nodes > 0 && int64(grown.Nodes()+weight*grown.Changes()) > nodes {
			return nodeLimit
		}
		// An array that grows is there twice for a moment.
		return cmp.Or(f.err, watch.Check(search.Progress{Nodes: int64(grown.Nodes())}, 2*grown.Bytes()))
	})
	return f
}

// levels returns the parts in an order that keeps a diagram small: each process,
// lowest first, is followed by its links with the higher ones, highest first.
func levels(ids []spec.ID) (parts []Part) {
	rising := slices.Sorted(slices.Values(ids))
	for i, id := range rising {
		low := slices.Index(ids, id)
		parts = append(parts, ProcessAt(low), Part{Link: model.Link{P: low, Q: low}})
		for _, other := range slices.Backward(rising[i+1:]) {
			high := slices.Index(ids, other)
			parts = append(parts, Part{Link: model.Link{P: high, Q: low}}, Part{Link: model.Link{P: low, Q: high}})
		}
	}
	return parts
}

// Level returns that of a part.
func (f *Forest) Level(p Part) int { return f.levelOf[p] }

// On returns the move that applies a map to a part.
func (f *Forest) On(p Part, m mdd.Map) mdd.Move { return mdd.Move{Level: f.levelOf[p], Map: m} }

// Fail ends the work with an error, unless that is nil.
func (f *Forest) Fail(err error) { f.err = cmp.Or(f.err, err) }

// Failure returns what has ended the work, if anything has. No diagram is then of any use.
func (f *Forest) Failure() error {
	if f.err == nil && f.Err() == mdd.ErrFull {
		return search.MemoryLimit
	}
	return cmp.Or(f.err, f.Err())
}

// Become is the map that takes just one value, and gives another.
type Become struct{ From, To uint32 }

func (m Become) Apply(v uint32) (uint32, bool) { return m.To, v == m.From }
