package verify

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// What one configuration may cost. The reference needs under 1,000 requests for any configuration of the ladder.
const (
	searchRequests = 30_000    // and one more for every 10 of the reference's states
	searchStates   = 5_000_000 // a Bully that calls an election at each ELECTION has 3 million
	searchFactor   = 10        // times the reference's states or depth, if that is more

	schedules        = 200
	scheduleRequests = 20_000
	aimedSteps       = 400     // before a run that has not agreed is left to settle
	runRequests      = 100_000 // to play or to shrink one run
	liveSchedules    = 50      // after a complete search, to test the cache
	liveSteps        = 10_000
	hintStates       = 300_000 // to see whether heartbeats would repair a failure
	shrinkSteps      = 50_000
	othersStates     = 300_000 // after a failure, for the verdicts on the other properties
	confirmTurns     = 100     // of a counterexample's loop
)

const (
	noState    search.Cut = `lack of "state"`
	unnoticed  search.Cut = "pause that no process noticed" // a pass would hide that a frozen leader is never replaced
	readsClock search.Cut = "clock, which the program reads"
)

// checkAll judges the subject by the properties. It ends at the first configuration that fails.
func (v *verifier) checkAll() error {
	v.random = rand.New(rand.NewPCG(v.Seed, 0))
	v.begin("search", v.Config.Algorithm)
	v.report.Seed = v.Seed
	configs, efforts, err := v.plan()
	if err != nil {
		return err
	}
	failed, err := v.climb(configs, efforts)
	if err != nil {
		return err
	} else if failed != nil {
		return v.fail(failed)
	}
	if last := v.report.Rows[len(v.report.Rows)-1]; len(configs) == 1 && last.Cut == "" && !last.elects {
		last.giveUp("")
	}
	for _, row := range v.report.Rows {
		if v.climbs() && row.Timing.Pauses > 0 && row.Cut == "" && !row.elects && len(row.IDs) > 1 && !v.SafetyOnly {
			row.giveUp(unnoticed)
		}
	}
	if !v.report.proved(v.Require) {
		return nil
	}
	v.cache.deadline = v.end
	for _, row := range v.report.Rows {
		if err := v.bypass(row.runner); err != nil {
			return err
		}
	}
	if err := v.cache.probe(v.random); err != nil {
		return err
	}
	if err := v.cache.probeAfresh(); err != nil {
		return err
	}
	v.report.Verdict, v.report.Exhaustive = spec.Holds, true
	v.cache.policy.conclude(v, nil)
	return nil
}

// check returns a row even if the time runs out, which is an error.
func (v *verifier) check(config spec.Config) (*Row, error) {
	w, err := v.cache.policy.world(v.cache, config)
	if err != nil {
		return nil, err
	}
	config.Own = w.Config.Own
	row := &Row{Config: config, Required: []spec.Property{}, Properties: explore.Undecided(w.About(), v.Options.Options), safety: w.About().Safety}
	reference, err := v.require(row, w.About())
	if err != nil || row.Cut != "" {
		return row, err
	} else if v.cache.late() {
		return row, search.TimeLimit
	}

	v.cache.allow(v.allowance(reference))
	r := runner{world: w, stretch: v.cache.policy.stretch, required: row.Required, late: v.cache.late}
	r.initial, r.boot, err = w.Boot()
	switch {
	case errors.Is(err, search.TimeLimit):
		return row, err
	case errors.Is(err, model.ErrStepLimit), isCut(err):
		row.Cut, r.boot.Boot = explore.EndlessStart, 0
		v.suspect(r.boot)
		return row, nil
	case err != nil:
		return nil, err
	case r.boot.Fails != "":
		// Without a start there is nothing to judge, whatever else is required.
		row.Cut, row.Required, row.Waived = explore.FailedStart, []spec.Property{r.boot.Fails}, nil
		row.Properties[r.boot.Fails] = explore.Failure(timed.Shorten(r.boot))
		return row, nil
	}

	v.cache.allow(cmp.Or(v.effort.requests, v.allowance(reference)))
	v.cache.deadline = v.turnEnd
	err = v.search(row, reference)
	v.cache.deadline = v.searchEnd
	if err != nil || row.failure() != nil {
		return row, err
	} else if v.refine(row) {
		return v.check(row.Config)
	} else if row.Cut != "" {
		return row, v.sample(r, row)
	}
	row.runner = r
	return row, nil
}

// allowance returns how many requests the search of one configuration may take.
func (v *verifier) allowance(reference *explore.Report) int {
	if least := v.cache.policy.requests; least > 0 && v.endless() == "" {
		return max(least, int(v.States/10))
	}
	return searchRequests + int(reference.States/10)
}

// endless returns why no search of the subject can cover every run, or "".
func (v *verifier) endless() search.Cut {
	if v.cache.stateless {
		return noState
	} else if v.Config.Timing.Clock {
		return readsClock
	}
	return ""
}

// limits returns the options for a search, with the time that is left.
func (v *verifier) limits() explore.Options {
	o := v.Options.Options
	if !v.cache.deadline.IsZero() {
		o.Time = max(time.Nanosecond, time.Until(v.cache.deadline))
	}
	return o
}

// explore searches the subject in one configuration.
func (v *verifier) explore(config spec.Config, states int64, stopAt []spec.Property) (*explore.Report, error) {
	o := v.limits()
	o.Workers, o.States, o.StopAt = 1, states, stopAt // one worker learns the same histories each time
	o.Method = explore.Plain
	w, err := v.cache.around(config)
	if err != nil {
		return nil, err
	}
	return w.Check(v.ctx, o)
}

func (v *verifier) search(row *Row, reference *explore.Report) error {
	if v.cache.stateless && v.cache.policy.needsState || v.endless() != "" && v.effort.onlySchedules {
		row.Cut = v.endless()
		return nil
	}
	limit := cmp.Or(v.States, max(searchStates, searchFactor*reference.States))
	limit = min(limit, cmp.Or(v.effort.states, limit))
	// Small searches come first. They find an endless run before the states
	// explode, and notice a link that grows for ever, which slows each step.
	for _, states := range []int64{5_000, 100_000, limit} {
		found, err := v.explore(row.Config, min(states, limit), row.Required)
		if err != nil {
			return err
		}
		row.take(found)
		if row.Cut != search.StateLimit || states >= limit || row.failure() != nil || v.endless() != "" && states > 5_000 {
			break
		} else if found.Depth > max(v.cache.policy.maxDepth, searchFactor*reference.Depth) {
			row.Cut = tooLongHistory
			break
		} else if states > 5_000 && !reference.Complete { // then the subject's graph is too large as well
			v.reduce(row, searchStates, v.allowance(reference))
			if row.Cut == "" {
				break
			}
		}
	}
	if reference.Complete && (v.States == 0 || v.States > searchStates) {
		v.reduce(row, searchStates, v.allowance(reference))
	}
	v.doubt(row)
	return nil
}

// doubt takes back each pass of a subject whose runs cannot all be covered.
func (v *verifier) doubt(row *Row) {
	if v.endless() != "" {
		row.giveUp(v.endless())
	}
}

// fail reports a counterexample, once the subject itself has repeated it.
func (v *verifier) fail(row *Row) error {
	trace := row.failure()
	v.cache.allow(runRequests)
	v.cache.deadline = time.Time{}
	if err := v.cache.confirm(*trace); err != nil {
		return err
	}
	v.report.Verdict, v.report.Trace, v.report.Found = spec.Fails, trace, &row.Properties

	// The rest only adds to the report, so a subject that cannot take it is no error.
	v.cache.deadline = v.end
	if row.Cut == search.FirstFound || row.Cut == search.StateLimit && row.States < othersStates && v.endless() == "" {
		v.cache.allow(searchRequests)
		if found, err := v.explore(row.Config, min(othersStates, cmp.Or(v.States, othersStates)), nil); err == nil {
			for property, f := range row.Properties {
				if f.Trace != nil {
					found.Properties[property] = f
				}
			}
			row.take(found)
			v.doubt(row)
		}
	}
	v.cache.policy.conclude(v, row)
	return nil
}
