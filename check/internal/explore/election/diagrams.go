package election

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// diagrams hold the same states as the plain search finds, in one decision
// diagram for each faultState.
type diagrams struct {
	*tables
	forest *explore.Forest
	budget [budgets]int
	holds  []spec.Property // in all the states so far
}

// A ring's messages tie its links together, and its diagrams can cost far more
// than the plain search. Unless they were asked for, they get this many nodes.
const ringNodes = 1_000_000

func byDiagrams(ctx context.Context, t *tables, options explore.Options) (explore.Cover, error) {
	c := t.world.Config
	d := &diagrams{tables: t, budget: budgetsOf(c), holds: Safety(c)}
	if !options.SafetyOnly {
		d.holds = append(d.holds, spec.Converges)
	}
	var nodes int64 // no limit
	if t.world.Ring {
		nodes = ringNodes
	}
	d.forest = explore.NewForest(ctx, c.IDs, options, nodes, 1)

	cover := explore.Cover{States: new(big.Int), Reached: []string{}}
	err := d.forest.Failure()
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

// fieldAt returns the field of a row that a level stands for.
func (d *diagrams) fieldAt(level int) int {
	p := d.forest.Parts[level]
	if p.IsProcess {
		return p.P
	}
	return d.linkField(p.P*d.n + p.Q)
}

func (d *diagrams) onLocal(process int, m mdd.Map) mdd.Move {
	return d.forest.On(explore.ProcessAt(process), m)
}

func (d *diagrams) onLink(link int, m mdd.Map) mdd.Move {
	return d.forest.On(explore.Part{Link: model.Link{P: link / d.n, Q: link % d.n}}, m)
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
		if err := d.forest.Failure(); err != nil {
			return err
		}
		cover.States.Add(cover.States, x.Count(reached))
	}
	return nil
}
