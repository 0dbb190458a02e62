package chaos

import (
	"context"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/cluster"
)

// judge fills in an outcome from what its job saw, and saves a failure.
func (r *run) judge(ctx context.Context, o *Outcome, j job, seen observation) {
	o.Result, o.Phases, o.Effects = Passed, seen.Phases, seen.Effects
	o.Overlaps, o.Possible, o.exact = seen.Overlaps, seen.Possible, j.Clock == virtualClock
	o.command, o.entries = shellescape.QuoteCommand(j.Command), seen.Timeline
	switch {
	case seen.Failure != nil:
		o.problem = seen.Failure.Reason
	case seen.Doubt != "":
		o.skip(seen.Doubt)
	case seen.Interrupted:
		o.skip(interruption(ctx))
		o.Phases = slices.DeleteFunc(o.Phases, func(p cluster.Phase) bool { return !p.Converged })
	}
	if r.worked { // then the network fits the program
		seen.Misfit = ""
	}
	for _, reason := range j.failures(seen) {
		o.fail(reason)
	}
	// Some of many random cuts are bound to lie between processes that are down.
	if len(seen.Idle) > 0 && (j.Name != "random" || len(seen.Idle) == len(o.Effects)) {
		o.skip(cluster.NoEffect(seen.Idle[0]).Error())
	}
	o.skip(j.doubtOfOverlaps(seen))
	o.skip(seen.Late)
	if o.Result == Failed {
		o.overlapped = seen.Failure == nil && seen.BadToken == "" || seen.Failure != nil && (seen.Failure.Symptom == cluster.Race || seen.Failure.Symptom == cluster.TwoLeaders)
		o.Timeline, o.Lag = seen.Timeline, seen.Lag.Milliseconds()
		r.save(o, j, seen)
	}
}

// failures returns why a run fails, with any advice, or nil if it does not.
func (j job) failures(seen observation) (reasons []string) {
	if seen.Failure != nil {
		reasons = append(reasons, seen.Failure.Reason, seen.Failure.Advice, seen.Misfit)
	}
	if j.overlapFails() && len(seen.Overlaps) > 0 {
		reasons = append(reasons, cluster.TwoLed)
	}
	if seen.BadToken != "" {
		reasons = append(reasons, seen.BadToken)
	}
	return reasons
}

func (j job) doubtOfOverlaps(seen observation) string {
	if !j.overlapFails() || len(seen.Possible) == 0 {
		return ""
	} else if j.Status+j.Ask == "" {
		return "the output cannot show whether two led at once: ask by --status or --ask, or add --prints-changes if no line is ever out of date"
	}
	return "too few answers came to show whether two led at once"
}

func interruption(ctx context.Context) string {
	if cause := context.Cause(ctx); cause == errOutOfTime || cause == errTooSlow {
		return cause.Error()
	}
	return "interrupted"
}
