package verify

import (
	"cmp"
	"math/rand/v2"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/spec"
)

// sample stands in for a search that could not end. It can only find failures.
func (v *verifier) sample(r runner, row *Row) error {
	for _, schedule := range v.cache.policy.schedules(r) {
		if err := v.draw(r, schedule, row); err != nil || row.failure() != nil {
			return err
		}
	}
	return nil
}

// draw plays schedules of one kind, until one fails or they have cost enough.
func (v *verifier) draw(r runner, schedule func(*rand.Rand) (run, error), row *Row) error {
	enough, most := v.cache.requests+cmp.Or(v.effort.requests/2, scheduleRequests), row.Schedules+v.effort.schedules
	for row.Schedules < most && v.cache.requests < enough && v.ctx.Err() == nil && !v.cache.late() {
		if row.Schedules > 0 && v.turnIsOver() {
			break
		}
		v.cache.allow(runRequests) // the longest runs are the telling ones, so let each end
		result, err := schedule(v.random)
		if isCut(err) {
			return nil
		} else if err != nil {
			return err
		}
		row.Schedules++
		if result.restless {
			if err := v.overdue(r, result, row); err != nil || row.failure() != nil {
				return err
			}
		}
		if result.Fails == "" && (!result.restless || v.report.Trace != nil) {
			continue
		}
		v.cache.allow(runRequests)
		result, err = r.shrink(result)
		if err != nil {
			return err
		} else if result.Fails != "" {
			row.Properties[result.Fails] = explore.Failure(timed.Shorten(result.Trace))
			return nil
		}
		v.suspect(result.Trace)
	}
	return nil
}

// overdue plays a run that had not settled once more, with a generous bound on the time
// to agree. If the run misses that, it is the row's failure.
func (v *verifier) overdue(r runner, restless run, row *Row) error {
	config, bounded := v.cache.policy.deadline(v, row.Config)
	if !bounded {
		return nil
	}
	w, err := v.cache.policy.world(v.cache, config)
	if err != nil {
		return err
	}
	r.world, r.required, r.boot.Config = w, []spec.Property{spec.ConvergesInTime}, w.Config
	late, err := r.follow(restless.chosen)
	if err == nil && late.Fails == spec.ConvergesInTime {
		row.Timing.Within, row.Required = config.Timing.Within, append(row.Required, late.Fails)
		row.Properties[late.Fails], v.report.ownWithin = explore.Failure(timed.Shorten(late.Trace)), true
	} else if !isCut(err) {
		return err
	}
	return nil
}

// suspect keeps the first run that did not settle, in case nothing better is found.
func (v *verifier) suspect(trace spec.Trace) {
	if v.report.Trace == nil && len(trace.Steps) > 0 {
		v.report.Trace = new(timed.Shorten(trace))
	}
}

// bypass plays random schedules on the subject itself. Each is drawn from the
// cache, which is the same as long as every reply is, and needs no waiting.
func (v *verifier) bypass(r runner) error {
	r.required = nil // the search has judged these runs already
	v.cache.allow(runRequests)
	most := liveSteps / v.cache.trust()
	var histories []history
	for steps, i := 0, 0; i < liveSchedules && steps < most; i++ {
		result, err := r.random(v.random)
		if err != nil {
			return err
		}
		lives, err := v.cache.lives(r.boot.Config.IDs, result.Steps)
		if err != nil {
			return err
		}
		histories, steps = append(histories, lives...), steps+len(result.Steps)
	}
	return v.cache.compare(histories)
}
