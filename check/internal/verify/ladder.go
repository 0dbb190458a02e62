package verify

import (
	"context"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// ladder returns the default configurations, with the plainest first. The later
// ids trip programs that take 0 for nobody, go by text or by position, or compare
// boxed numbers by identity. The highest comes last, first and in the middle.
func ladder(a model.Algorithm, heartbeats bool) (rows []spec.Config) {
	if a.Leaderless { // it assumes no faults, and what varies is the order of the ids
		for _, ids := range [][]spec.ID{{1, 2, 3}, {1000, 0}, {10, 0, 1000, 9}} {
			for _, ring := range election.Rings(ids) {
				rows = append(rows, spec.Config{Algorithm: a.Name, IDs: ring, Heartbeats: heartbeats})
			}
		}
		return rows
	}
	var (
		three, descending   = []spec.ID{1, 2, 3}, []spec.ID{10, 9, 0}
		shuffled, ascending = []spec.ID{10, 0, 1000, 9}, []spec.ID{0, 9, 10, 1000}
		one, two            = spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}
		oneBack, twoOneBack = spec.Budget{Crashes: 1, Recoveries: 1}, spec.Budget{Crashes: 2, Recoveries: 1}
	)
	for _, row := range []struct {
		ids         []spec.ID
		faults      spec.Budget
		keepHighest bool
		small       bool // for this algorithm, the reference has under 200,000 states
	}{
		{three, one, false, true},
		{three, two, false, true},
		{three, twoOneBack, true, true},
		{three, oneBack, false, true},
		{three, twoOneBack, false, !a.Ring},
		{descending, two, false, true},
		{[]spec.ID{1000, 0}, spec.Budget{Crashes: 2, Recoveries: 2}, false, true}, // the next is also the previous
		{shuffled, one, false, true},
		{shuffled, oneBack, true, true},
		{shuffled, two, false, !heartbeats && fits(a, shuffled, two)},
		{ascending, two, false, !heartbeats && fits(a, ascending, two)},
		{ascending, oneBack, false, !heartbeats},
	} {
		if row.small {
			rows = append(rows, spec.Config{Algorithm: a.Name, IDs: row.ids, Budget: row.faults, KeepHighest: row.keepHighest, Heartbeats: heartbeats})
		}
	}
	// The reference is safe when a lower process restarts in a calm cluster, and so must the program be.
	calm := spec.Config{Algorithm: a.Name, IDs: three, Budget: twoOneBack, Calm: true, Heartbeats: heartbeats}
	lower := calm
	lower.RestartLower = true
	four := lower
	four.IDs = shuffled
	if heartbeats {
		return slices.Insert(rows, 2, lower, calm)
	}
	return append(slices.Insert(rows, 2, lower, calm), four)
}

// timedLadder is ladder for the timed world. A fault of the network or of a thread
// comes with a crash, so that there is an election for it to strike.
func timedLadder() []spec.Config {
	three, mixed, four := []spec.ID{1, 2, 3}, []spec.ID{10, 0, 9}, []spec.ID{10, 0, 1000, 9}
	one, two := spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}
	offering := func(offers spec.Offers) spec.Config {
		return spec.Config{IDs: three, Budget: one, Timing: spec.Timing{Offers: offers}}
	}
	return []spec.Config{
		{IDs: three},
		{IDs: three, Budget: one},
		{IDs: three, Budget: two},
		{IDs: mixed, Budget: two},
		{IDs: three, Budget: spec.Budget{Crashes: 2, Recoveries: 1}, Calm: true, RestartLower: true},
		{IDs: three, Budget: spec.Budget{Crashes: 1, Recoveries: 1}},
		{IDs: three, Timing: spec.Timing{Offers: spec.Offers{Stalls: 1}}}, // the cold start has races of its own
		offering(spec.Offers{Stalls: 1}),
		{IDs: three, Timing: spec.Timing{Offers: spec.Offers{Framings: 1}}},
		offering(spec.Offers{Framings: 1}),
		offering(spec.Offers{Duplicates: 1}),
		offering(spec.Offers{Reorders: 1}),
		{IDs: three, Budget: spec.Budget{Crashes: 1, Drops: 1}},
		{IDs: three[:2], Budget: spec.Budget{Crashes: 1, Recoveries: 1, Drops: 1}}, // for what is sent only at a start
		{IDs: three, Timing: spec.Timing{Cuts: 1}},
		{IDs: three, Timing: spec.Timing{Pauses: 1}},
		{IDs: four, Budget: one},
		{IDs: four, Budget: two},
		{IDs: []spec.ID{1, 2, 3, 4, 5}, Budget: one},
	}
}

// fits reports whether the reference has under 200,000 states.
func fits(a model.Algorithm, ids []spec.ID, faults spec.Budget) bool {
	w := model.World{Config: spec.Config{IDs: ids, Budget: faults}, Rules: a.Rules, Algorithm: a}
	found, err := explore.Run(context.Background(), election.Of(w), explore.Options{Limits: search.Limits{States: 200_000}, SafetyOnly: true})
	return err == nil && found.Complete
}
