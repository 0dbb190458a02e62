package verify

import (
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// ladder returns the default configurations, with the plainest first. The later
// ids trip programs that take 0 for nobody, or go by text or by position.
func ladder(a model.Algorithm, heartbeats bool) (rungs []spec.Config) {
	var (
		three, descending   = []spec.ID{1, 2, 3}, []spec.ID{0, 10, 9}
		shuffled, ascending = []spec.ID{10, 0, 100, 9}, []spec.ID{0, 9, 10, 100}
		one, two, recovery  = spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}, spec.Budget{Crashes: 1, Recoveries: 1}
	)
	for _, rung := range []struct {
		ids         []spec.ID
		faults      spec.Budget
		keepHighest bool
		small       bool // for this algorithm, the reference has under 200,000 states
	}{
		{three, one, false, true},
		{three, two, false, true},
		{three, recovery, true, true},
		{three, recovery, false, true},
		{three, spec.Budget{Crashes: 2, Recoveries: 1}, false, !a.Ring},
		{descending, two, false, true},
		{shuffled, one, false, true},
		{shuffled, recovery, true, !heartbeats},
		{shuffled, two, false, !heartbeats && a.Name != "ring"},
		{ascending, recovery, false, !heartbeats},
	} {
		if rung.small {
			rungs = append(rungs, spec.Config{Algorithm: a.Name, IDs: rung.ids, Budget: rung.faults, KeepHighest: rung.keepHighest, Heartbeats: heartbeats})
		}
	}
	return rungs
}
