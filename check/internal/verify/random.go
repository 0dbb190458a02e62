package verify

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// A runner plays single schedules in a world whose cold start converges.
type runner struct {
	world
	stretch  int // as in traits
	required []spec.Property
	late     func() bool // the time is up
	initial  model.State
	boot     spec.Trace
}

// A run is a schedule with its outcome. If the trace fails nothing, the run may
// still be restless: it had not settled when its steps ran out, which proves nothing.
type run struct {
	spec.Trace
	chosen   []spec.Event // the events before it was left to settle
	restless bool
}

// random plays a schedule that it draws. Each has its own rate of faults, so
// that some strike in one election and some in the next.
func (r runner) random(random *rand.Rand) (run, error) {
	n := len(r.boot.Config.IDs)
	left, calm := 10+random.IntN(4*n*n), 1<<random.IntN(6)
	if r.stretch > 0 {
		longer := 1 << random.IntN(r.stretch+1)
		left, calm = left*longer, calm*longer
	}
	return r.play(func(s model.State) (spec.Event, bool) {
		events := r.Enabled(s)
		fair := slices.DeleteFunc(slices.Clone(events), func(e spec.Event) bool { return isFault(e.Kind) })
		if len(fair) > 0 && random.IntN(calm) > 0 {
			events = fair
		}
		left--
		if left < 0 || len(events) == 0 {
			return spec.Event{}, false
		}
		return events[random.IntN(len(events))], true
	})
}

func isFault(k spec.EventKind) bool {
	return timedmodel.IsFault(k) || k == spec.Lose
}

// follow plays those of the events that are enabled when their turn comes.
func (r runner) follow(events []spec.Event) (run, error) {
	return r.play(func(s model.State) (spec.Event, bool) {
		enabled := r.Enabled(s)
		i := slices.IndexFunc(events, func(e spec.Event) bool {
			if e.Kind == spec.Tick {
				_, _, err := r.Apply(s, e)
				return err == nil
			}
			return slices.Contains(enabled, e)
		})
		if i < 0 {
			return spec.Event{}, false
		}
		e := events[i]
		events = events[i+1:]
		return e, true
	})
}

// play takes the events that next chooses, lets the world settle, and judges the run.
func (r runner) play(next func(model.State) (spec.Event, bool)) (run, error) {
	s, result := r.initial, run{Trace: r.boot}
	result.Steps = slices.Clip(result.Steps)
	for e, more := next(s); more; e, more = next(s) {
		after, step, err := r.Apply(s, e)
		if err != nil {
			return result, err
		}
		s, result.Steps, result.chosen = after, append(result.Steps, step), append(result.chosen, e)
	}
	err := r.settle(s, &result.Trace)
	result.restless = errors.Is(err, model.ErrStepLimit) || errors.Is(err, tooLongHistory)
	if err != nil && !result.restless {
		return result, err
	}
	return r.judge(result)
}

func (r runner) judge(result run) (run, error) {
	states, err := r.Playback(result.Trace)
	if err != nil {
		return result, err
	}
	for i := result.Boot; i < len(states); i++ {
		for _, property := range r.required {
			if property == spec.Converges {
				continue
			} else if _, clause := r.Breach(states[i], property); clause != "" {
				result.Steps, result.Fails, result.Loop, result.restless = result.Steps[:i], property, 0, false
				result.chosen = afterBoot(result.Trace) // so that shrinking can leave out any of them
				return result, nil
			}
		}
	}
	if !slices.Contains(r.required, spec.Converges) {
		result.Fails, result.Loop, result.restless = "", 0, false
	} else if result.Fails != "" {
		// Settle puts messages before timers, so its loop need not be fair.
		if confirmed, err := confirms(r.World, result.Trace); !confirmed {
			result.Fails, result.Loop, result.restless = "", 0, true
			return result, err
		}
	}
	return result, nil
}

// afterBoot returns the events after the cold start.
func afterBoot(trace spec.Trace) (events []spec.Event) {
	for _, step := range trace.Steps[trace.Boot:] {
		events = append(events, step.Event)
	}
	return events
}

// confirms reports whether a trace is a counterexample in w. An error is one from w's rules.
func confirms(w explore.World, trace spec.Trace) (confirmed bool, err error) {
	_, err = explore.Confirm(w, trace)
	if errors.Is(err, explore.ErrRefuted) || errors.As(err, new(*model.DisabledError)) {
		return false, nil
	}
	return err == nil, err
}

// shrink leaves out neighbouring events, for as long as the run ends in the same
// way and is no longer, or fails sooner in any way. Of a long run it first leaves out many at a time.
func (r runner) shrink(best run) (run, error) {
	steps := 0
	for before := -1; before != len(best.chosen); {
		before = len(best.chosen)
		stride := max(1, before/64)
		for i := before - stride; i >= 0; i -= stride {
			for _, end := range []int{len(best.chosen), i + 2*stride, i + stride} {
				if i >= end || end > len(best.chosen) {
					continue
				}
				tried, err := r.follow(slices.Concat(best.chosen[:i], best.chosen[end:]))
				steps += len(tried.Steps)
				if isCut(err) || steps > shrinkSteps || r.late() {
					return best, nil
				} else if err != nil {
					return best, err
				}
				alike := tried.Fails == best.Fails && tried.restless == best.restless
				if alike && len(tried.Steps) <= len(best.Steps) || tried.Fails != "" && len(tried.Steps) < len(best.Steps) {
					best = tried
				}
			}
		}
	}
	return best, nil
}

func isCut(err error) bool {
	_, cut := errors.AsType[search.Cut](err)
	return cut
}
