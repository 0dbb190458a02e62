package election

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// Unless it was asked for, partial-order reduction gives up at this many states in any one search.
const orderStates = 1_000_000

// byPartialOrder searches plainly up to the last fault. From there on, bounds
// judge safety, and a reduced search judges converges. Why that is sound is in
// doc.go.
func byPartialOrder(ctx context.Context, t *tables, options explore.Options) (cover explore.Cover, err error) {
	limits := options.Limits
	limits.Workers = 1
	if options.Method == explore.Auto {
		limits.States = min(orderStates, cmp.Or(limits.States, orderStates))
	} else {
		limits.States = 0
	}
	o := search.Options{Limits: limits, Liveness: !options.SafetyOnly, Progress: options.Progress}
	err = coverInOrder(ctx, t, o, &cover)
	if errors.As(err, &cover.Cut) {
		return cover, nil
	}
	cover.Complete = err == nil
	return cover, err
}

func coverInOrder(ctx context.Context, t *tables, o search.Options, cover *explore.Cover) error {
	parts, first := map[uint64]*reduced{}, o
	first.Visit = func(_ int, fields []uint32, _ []search.Edge, _ []uint32) {
		if up := t.upIn(fields); t.faultsAreOver(fields, up) {
			if parts[up] == nil {
				parts[up] = &reduced{bounds: newBounds(t, up), sets: map[question]setKind{}}
			}
			parts[up].addEntry(fields)
		}
	}
	result, err := search.Run(ctx, untilLastFault{t}, first)
	if err != nil {
		return err
	}
	cover.Reduced = result.States
	if result.Cut != "" {
		return result.Cut
	}
	if result.Cyclic&sees != 0 {
		t.sawStepDown.Store(true)
	}
	t.layout = nil
	watch, converges := search.NewWatch(ctx, o.Limits, nil), o.Liveness && result.Lasso == nil
	for i, property := range Safety(t.world.Config) {
		if result.Marked(search.FirstMark<<i) == 0 {
			cover.Holds = append(cover.Holds, property)
		}
	}
	for _, up := range slices.Sorted(maps.Keys(parts)) {
		r := parts[up]
		r.watch = watch
		if len(cover.Holds) == 0 && !converges {
			break
		} else if err := r.close(watch); err != nil {
			return err
		}
		cover.Holds = slices.DeleteFunc(cover.Holds, func(property spec.Property) bool { return !r.keep(property) })
		// An Answer timer reads the links, so deliveries elsewhere do not commute with it.
		converges = converges && !r.any(func(l *local) bool { return l.Timers.Has(spec.Answer) })
	}
	for _, up := range slices.Sorted(maps.Keys(parts)) {
		o.StopAt = selfLoop
		if converges {
			result, err = search.Run(ctx, parts[up].system(), o)
			if err != nil {
				return err
			}
			cover.Reduced += max(result.States-1, 0)
			converges = result.Cut == "" && result.Lasso == nil && result.Marked(selfLoop) == 0
		}
	}
	if converges {
		cover.Holds = append(cover.Holds, spec.Converges)
	}
	return nil
}

func (t *tables) upIn(fields []uint32) (up uint64) {
	for p, locals := range t.locals {
		if locals[fields[p]].Up {
			up |= 1 << p
		}
	}
	return up
}

// faultsAreOver reports whether no fault but lose can ever happen again.
func (t *tables) faultsAreOver(fields []uint32, up uint64) bool {
	for budget, all := range budgetsOf(t.world.Config) {
		if int(fields[t.budgetField(budget)]) < all && (budget != recoveries || up != 1<<t.n-1) {
			return false
		}
	}
	return true
}

// untilLastFault is the plain graph, without what follows a state in which the faults are over.
type untilLastFault struct{ *tables }

type expanderUntilLastFault struct{ *expander }

func (u untilLastFault) Expander(layout *search.Layout) search.Expander {
	return expanderUntilLastFault{u.tables.Expander(layout).(*expander)}
}

func (x expanderUntilLastFault) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	x.row = row
	x.load()
	if x.faultsAreOver(x.fields, x.up) {
		return 0, nil
	}
	return x.expander.Expand(row, batch)
}
