package election

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// diagrams hold the same states as the plain search finds, in one decision
// diagram for each faultState.
type diagrams struct {
	*tables
	forest  *mdd.Forest
	fieldAt []int // by level
	levelOf []int // by field
	budget  [budgets]int
	holds   []spec.Property // in all the states so far
	err     error
}

// A ring's messages tie its links together, and its diagrams can cost far more
// than the plain search. Unless they were asked for, they get this many nodes.
const ringNodes = 1_000_000

const nodeLimit search.Cut = "node limit"

func byDiagrams(ctx context.Context, w model.World, initial model.State, options explore.Options) (explore.Cover, error) {
	t, ids := newTables(w, initial), w.Config.IDs
	d := &diagrams{tables: t, levelOf: make([]int, t.budgetField(0)), budget: budgetsOf(w.Config), holds: Safety(w.Config)}
	if !options.SafetyOnly {
		d.holds = append(d.holds, spec.Converges)
	}
	// The size of a diagram depends on the order of its levels. Here each
	// process, lowest first, is followed by its links with the higher ones, highest first.
	rising := slices.Sorted(slices.Values(ids))
	for i, id := range rising {
		low := slices.Index(ids, id)
		d.fieldAt = append(d.fieldAt, low, t.linkField(low*t.n+low))
		for _, other := range slices.Backward(rising[i+1:]) {
			high := slices.Index(ids, other)
			d.fieldAt = append(d.fieldAt, t.linkField(high*t.n+low), t.linkField(low*t.n+high))
		}
	}
	for level, field := range d.fieldAt {
		d.levelOf[field] = level
	}
	var nodes int64 // no limit
	if options.Method == explore.Auto {
		nodes = options.States
		if w.Ring {
			nodes = min(ringNodes, cmp.Or(nodes, ringNodes))
		}
	}
	watch := search.NewWatch(ctx, options.Limits, options.Progress)
	d.forest = mdd.New(len(d.fieldAt), func(f *mdd.Forest) error {
		if nodes > 0 && int64(f.Nodes()+f.Changes()) > nodes {
			return nodeLimit
		}
		// An array that grows is there twice for a moment.
		return cmp.Or(d.err, watch.Check(search.Progress{Nodes: int64(f.Nodes())}, 2*f.Bytes()))
	})

	cover := explore.Cover{States: new(big.Int), Reached: []string{}}
	err := watch.Check(search.Progress{}, 0)
	if err == nil {
		err = d.run(&cover)
	}
	if err != nil && !errors.As(err, &cover.Cut) {
		return cover, err
	}
	slices.Sort(cover.Reached)
	cover.Exact, cover.Complete, cover.Holds = cover.States.String(), cover.Cut == "", d.holds
	return cover, nil
}

func (d *diagrams) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *diagrams) onLocal(process int, m mdd.Map) mdd.Move {
	return mdd.Move{Level: d.levelOf[process], Map: m}
}

func (d *diagrams) onLink(link int, m mdd.Map) mdd.Move {
	return mdd.Move{Level: d.levelOf[d.linkField(link)], Map: m}
}

func (d *diagrams) onAllLinks(m mdd.Map) (moves []mdd.Move) {
	for link := range d.n * d.n {
		moves = append(moves, d.onLink(link, m))
	}
	return moves
}

// run takes the fault states in the order of how much they have spent, so that
// all the ways into each are known before it begins.
func (d *diagrams) run(cover *explore.Cover) error {
	first := faultState{up: 1<<d.n - 1}
	entries := map[faultState]mdd.Set{first: d.forest.Zero()}
	for queue := []faultState{first}; len(queue) > 0; queue = queue[1:] {
		x := d.subgraph(queue[0])
		reached := x.Of(entries[x.faultState])
		beforeFault := reached
		if d.world.Config.Calm {
			beforeFault = x.settled(x.quiet(reached))
		}
		for _, e := range x.events {
			taken := x.Taken(e.change)
			if e.next != x.faultState {
				image := x.Image(beforeFault, e.change)
				taken = image != mdd.Empty
				if taken && entries[e.next] == mdd.Empty {
					queue = append(queue, e.next)
				}
				entries[e.next] = x.Union(entries[e.next], image)
			}
			if rule := d.rules[e.rule]; taken && rule != "" && x.Err() == nil && !slices.Contains(cover.Reached, rule) {
				cover.Reached = append(cover.Reached, rule)
			}
		}
		d.holds = slices.DeleteFunc(d.holds, func(property spec.Property) bool { return !x.keeps(property, reached) })
		cover.Nodes = x.Nodes()
		if err := cmp.Or(d.err, x.Err()); err == mdd.ErrFull {
			return search.MemoryLimit
		} else if err != nil {
			return err
		}
		cover.States.Add(cover.States, x.Count(reached))
	}
	return nil
}
