package verify

import (
	"errors"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// confirm plays a counterexample on the subject itself, with its end many times
// over: a hidden count of retries would end a run that seems endless.
func (c *cache) confirm(trace spec.Trace) error {
	var forever []spec.Step
	if trace.Fails == spec.Converges {
		var err error
		forever, err = c.fairTurn(trace)
		if err != nil {
			return err
		}
	}
	lives, err := c.lives(trace.Config.IDs, slices.Concat(trace.Steps, slices.Repeat(forever, confirmTurns)))
	if err != nil {
		return err
	}
	return c.compare(lives)
}

// fairTurn returns one turn of a trace's loop, which may be empty, with the fair
// steps that it leaves out because the cache says that they change nothing.
func (c *cache) fairTurn(trace spec.Trace) (turn []spec.Step, err error) {
	w, _ := c.policy.world(c, trace.Config) // the trace was found in it
	fair := w.Policy().Fair
	_, states, err := w.Replay(trace)
	if err != nil {
		return nil, err
	}
	for i := len(trace.Steps) - trace.Loop; i < len(states); i++ {
		for _, e := range w.Enabled(states[i]) {
			if !fair(e.Kind) {
				continue
			}
			if after, step, err := w.Apply(states[i], e); err != nil {
				return nil, err
			} else if after.Key() == states[i].Key() {
				turn = append(turn, step)
			}
		}
		if i < len(trace.Steps) {
			turn = append(turn, trace.Steps[i])
		}
	}
	return turn, nil
}

// replay plays the events of a saved run on the subject. If they no longer make
// the same counterexample, it takes those that can happen and lets the world
// settle. One run cannot show that anything holds, so it Fails or is Unknown.
func (v *verifier) replay(saved spec.Trace) error {
	v.begin("replay", saved.Config.Algorithm)
	c, report := v.cache, v.report
	c.allow(runRequests)
	result, err := c.replay(saved)
	if err != nil && c.policy.provide(c, &saved.Config, err) {
		result, err = c.replay(saved)
	}
	if err == nil && result.Fails != "" {
		err = c.confirm(result.Trace)
		if err == nil {
			report.Verdict = spec.Fails
		}
	}
	report.Trace, report.settled = &result.Trace, err == nil && !result.restless
	report.noFailure = c.policy.savesPasses && saved.Fails == ""
	if isCut(err) {
		result.Fails, result.Loop, err = "", 0, nil
	}
	return err
}

func (c *cache) replay(saved spec.Trace) (run, error) {
	w, err := c.policy.world(c, saved.Config)
	if err != nil {
		return run{}, err
	}
	r := runner{world: w, required: []spec.Property{spec.Converges}}
	if saved.Fails == "" && c.policy.savesPasses { // the slowest run, or one that had not settled
		if trace, _, err := w.Replay(saved); err == nil {
			return r.judge(run{Trace: trace})
		}
	} else if saved.Fails != "" {
		r.required[0] = saved.Fails
		if confirmed, err := confirms(w.World, saved); err != nil {
			return run{}, err
		} else if confirmed {
			trace, _, err := w.Replay(saved)
			return run{Trace: trace}, err
		}
	}
	r.initial, r.boot, err = w.Boot()
	if errors.Is(err, model.ErrStepLimit) || isCut(err) {
		r.boot.Boot = 0
		return run{Trace: r.boot, restless: true}, nil
	} else if err != nil || r.boot.Fails != "" {
		return run{Trace: r.boot}, err
	}
	if slices.Contains(w.About().Safety, spec.NoError) {
		r.required = append(r.required, spec.NoError)
	}
	r.world, _ = c.policy.world(c, saved.Config) // only now are the timers known, by which the run is watched
	if saved.Boot == 0 {                         // it never got past the cold start
		return r.follow(nil)
	}
	return r.follow(afterBoot(saved))
}
