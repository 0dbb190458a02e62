package timed

import (
	"cmp"
	"errors"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// DefaultPause outlasts the longest timer, and is long enough for the others to elect another.
func DefaultPause(longest, failover, latency time.Duration) time.Duration {
	return cmp.Or(max(2*longest, (failover*3/2).Round(latency)), 4*latency)
}

// Failover plays one run of a world that allows a crash, in which the leader crashes.
// It returns how long the others take to agree, or zero if they do not.
func Failover(w model.World) (failover time.Duration, err error) {
	s, trace, err := w.Boot()
	if err == nil && trace.Fails == "" { // it may have stopped at a choice
		s, err = timed.Settle(w, s, &trace, 1000, func(s model.State) bool { return timed.Rests(w, s) })
	}
	leader, named := w.Winner(s).ID()
	if err != nil || trace.Fails != "" || !named {
		return 0, err
	}
	s, _, _ = w.Apply(s, spec.Event{Kind: spec.Crash, P: leader})
	_, err = timed.Settle(w, s, &trace, 500, func(s model.State) bool {
		if failover == 0 && timed.Agreed(&w, s) {
			failover = time.Duration(s.Since) * timed.Tick(w.Config.Timing)
		}
		return false
	})
	return failover, err
}

// PauseFor returns the DefaultPause of a world. It learns the timers from the run of Failover.
func PauseFor(w model.World) (time.Duration, error) {
	var longest time.Duration
	c, rules := w.Config, w.Rules
	w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := rules(self, ids, from, in)
		for _, d := range out.Timed.Set {
			longest = max(longest, d)
		}
		return out, rule, err
	}
	w.Config = spec.Config{IDs: c.IDs, Budget: spec.Budget{Crashes: 1}, Winner: c.Winner}
	w.Config.Timing = spec.Timing{Latency: max(time.Millisecond, c.Timing.Latency/10), Clock: c.Timing.Clock}
	failover, err := Failover(w)
	if err != nil && !errors.Is(err, model.ErrStepLimit) {
		return 0, err
	}
	return DefaultPause(longest, failover, c.Timing.Latency), nil
}
