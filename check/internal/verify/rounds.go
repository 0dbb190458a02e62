package verify

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// An effort is what one round spends on one configuration. With zero, its own limits are the only ones.
type effort struct {
	states    int64
	requests  int // for the search, and half as many again for each kind of schedule
	schedules int // of each kind

	onlySchedules bool // for a subject that no search can cover, since they reach much further
}

// Every configuration has a cheap look before any has a long one, so that a mistake
// shows early. A search begins anew in each round, but the cache remembers the replies.
var (
	rounds = []effort{
		{states: 5_000, requests: 2_000, schedules: 6, onlySchedules: true},
		{states: 100_000, requests: 10_000, schedules: 24},
		{states: 1_000_000, requests: 40_000, schedules: 8},
		{schedules: schedules},
	}
	oneRound = rounds[len(rounds)-1:]
)

// plan returns the configurations to check and the rounds, and sets the time by which they end.
func (v *verifier) plan() ([]spec.Config, []effort, error) {
	v.allot(v.Time)
	base, rungs, err := v.cache.policy.ladder(v)
	if err != nil {
		return nil, nil, err
	}
	configs := []spec.Config{base}
	if v.climbs() {
		v.allot(cmp.Or(v.Time, v.cache.policy.ladderTime))
		configs, err = v.configs(base, rungs)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case v.Config.Timing.Pause != 0 && !slices.ContainsFunc(configs, pauses):
		return nil, nil, errors.New("a pause has a length, but none is allowed: add --pauses 1, or add pause to --faults")
	case !v.climbs() && v.Time == 0 && v.endless() == "": // a search that is left to end gives the shortest run
		return configs, oneRound, nil
	}
	return configs, v.cache.policy.rounds, nil
}

// allot gives the searches most of the time. The rest is to test the state of a pass, or to confirm a failure.
func (v *verifier) allot(limit time.Duration) {
	if limit > 0 {
		v.searchEnd, v.end = v.began.Add(limit-limit/10), v.began.Add(limit)
		v.cache.deadline, v.turnEnd = v.searchEnd, v.searchEnd
	}
}

// share gives the next of some configurations its part of the time that is left, and half as much again.
// That ends its search, but a schedule that has begun goes on, or its steps would be wasted.
func (v *verifier) share(among int) {
	if !v.searchEnd.IsZero() {
		left := time.Until(v.searchEnd)
		v.turnEnd = time.Now().Add(min(left, left*3/2/time.Duration(among)))
	}
}

// configs returns the rungs with the faults that were chosen, and with the ids if those were.
func (v *verifier) configs(base spec.Config, rungs []spec.Config) (configs []spec.Config, err error) {
	chosen, err := faults.Choose(v.Faults, v.OneShot)
	if err != nil {
		return nil, err
	}
	for _, rung := range rungs {
		whole := model.BudgetsOf(rung)
		rung = restrict(rung, chosen)
		if len(rung.IDs) < 3 && model.BudgetsOf(rung) != whole { // what is left of it is covered with three
			continue
		}
		c := base
		model.BudgetsOf(rung).Allow(&c)
		c.KeepHighest, c.Calm, c.RestartLower = rung.KeepHighest, rung.Calm, rung.RestartLower
		if c.IDs == nil {
			c.IDs = rung.IDs
		}
		if !pauses(c) {
			c.Timing.Pause = 0
		}
		untaken := func(f *model.Fault) bool { return f.In(c) > 0 && !v.cache.algorithm.Takes(f) }
		repeated := slices.ContainsFunc(configs, func(other spec.Config) bool { return reflect.DeepEqual(c, other) })
		if !repeated && !slices.ContainsFunc(model.Faults(), untaken) {
			configs = append(configs, c)
		}
	}
	if configs == nil {
		return nil, fmt.Errorf("%s takes none of the ladder's faults: choose a configuration", v.Algorithm.Name)
	}
	return configs, nil
}

// climb fills in the report's rows, and returns the first that it finds to fail.
func (v *verifier) climb(configs []spec.Config, efforts []effort) (failed *Row, err error) {
	rows := make([]*Row, len(configs))
	defer func() { v.report.Rows = slices.DeleteFunc(rows, func(row *Row) bool { return row == nil }) }()
	for round := 0; ; round++ {
		v.effort = efforts[min(round, len(efforts)-1)]
		for i, config := range configs {
			if !v.isOpen(rows[i], config, round >= len(efforts)) {
				continue
			}
			if len(efforts) > 1 {
				v.share(v.countOpen(rows[i:], configs[i:], false))
			}
			rows[i], err = v.again(rows[i], config)
			switch {
			case err != nil:
				return nil, err
			case rows[i].failure() != nil:
				return rows[i], nil
			case rows[i].Cut == explore.EndlessStart:
				return nil, nil // no fault has even been tried
			}
		}
		// A fault may have come to apply only after its last turn.
		if round+1 >= len(efforts) && v.countOpen(rows, configs, true) == 0 {
			return nil, nil
		}
	}
}

func (v *verifier) turnIsOver() bool { return !v.turnEnd.IsZero() && time.Now().After(v.turnEnd) }

func (v *verifier) countOpen(rows []*Row, configs []spec.Config, onlyUntried bool) (open int) {
	for i, row := range rows {
		if v.isOpen(row, configs[i], onlyUntried) {
			open++
		}
	}
	return open
}

// isOpen reports whether a round has work in a configuration.
func (v *verifier) isOpen(row *Row, config spec.Config, onlyUntried bool) bool {
	if row == nil {
		return !v.climbs() || v.cache.applies(config)
	}
	return !onlyUntried && row.Cut != "" && row.Cut != search.MemoryLimit
}

// again checks a configuration, and keeps what an earlier round found if that was more.
func (v *verifier) again(before *Row, config spec.Config) (*Row, error) {
	if before != nil && v.cache.late() {
		before.Cut, v.report.outOfTime = cmp.Or(v.endless(), search.TimeLimit), true
		return before, nil
	} else if before != nil {
		config = before.Config // its ticks may have been refined
	}
	row, err := v.check(config)
	if err == nil && row.Cut == explore.EndlessStart && v.cache.policy.searchesStart {
		err = v.checkStart(row)
	}
	if errors.Is(err, search.TimeLimit) {
		row.giveUp(search.TimeLimit)
	} else if err != nil {
		return before, cmp.Or(v.ctx.Err(), err)
	}
	if before != nil && row.Cut != "" && row.failure() == nil {
		row.States, row.Schedules = max(row.States, before.States), row.Schedules+before.Schedules
	}
	if v.ctx.Err() != nil {
		return before, v.ctx.Err()
	}
	return row, nil
}
