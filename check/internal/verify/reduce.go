package verify

import (
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// reduce finishes a row that was too large, if a reduction shows all that it requires.
//
// A reduction also asks what no run would, and a sound program may answer that
// in any way, or die. So it has a copy of the subject and a cache of its own,
// and whatever goes wrong there only leaves the row as it was.
func (v *verifier) reduce(row *Row, states int64, requests int) {
	if !v.mayReduce(row) {
		return
	}
	subject, err := v.cache.subject.Fork()
	if err != nil {
		return
	}
	c, _ := newCache(subject, v.cache.algorithm) // as for the first
	c.allow(requests)
	c.deadline, c.oneShot = v.cache.deadline, v.cache.oneShot
	defer func() {
		v.cache.requests += c.requests
		v.cache.allowance += c.requests
		v.cache.compared += c.compared
	}()
	w, _ := c.around(row.Config) // check has made it before
	o := v.limits()
	o.Workers, o.States, o.PlainStates, o.OnlyReduce = 1, states, 1, true
	found, err := w.Check(v.ctx, o)
	if err != nil || c.stateless || c.withholdsOK() && !row.Variants || c.refusals && !row.Refusals {
		return
	}
	reduced := *row
	reduced.Properties = maps.Clone(row.Properties)
	reduced.Properties.Learn(found.Properties, spec.Holds)
	if found.Method == explore.Plain || slices.ContainsFunc(row.Required, reduced.unproved) {
		return
	}
	// The pass rests on the states in this cache, so it is these that must be complete.
	if c.probe(v.random) != nil || c.probeAfresh() != nil {
		return
	}
	reduced.Method, reduced.Exact, reduced.States, reduced.Cut = found.Method, found.Cover.Exact, 0, ""
	if found.Cover.States != nil && found.Cover.States.IsInt64() {
		reduced.States = found.Cover.States.Int64()
	}
	if found.WorstMS != nil {
		_, boot, _ := w.Boot() // as it did for the search
		boot.Title = "The cold start. Diagrams gave the worst time, and only --tell worst finds a run that takes it"
		reduced.WorstMS, reduced.worst = found.WorstMS, &boot
	}
	*row = reduced
	v.cache.allow(runRequests) // the random runs that follow go beyond what the plain search has learnt
}

// mayReduce reports whether a reduction is worth trying. None has a run to tell. Around a kit it asks far more
// than a search does, and would take the time that the rest of the ladder needs to find failures.
func (v *verifier) mayReduce(row *Row) bool {
	kitsLadder := v.Config.IDs == nil && v.cache.kit != nil
	return row.Cut == search.StateLimit && row.failure() == nil && v.endless() == "" && v.Tell != "worst" && !kitsLadder
}
