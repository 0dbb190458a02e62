package verify

import (
	"math/rand/v2"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// aimed plays a schedule in which each fault strikes during the election that the
// last one caused. In real time an election is a small part of a run, so faults at
// random times seldom meet one. It ends as soon as all agree, which makes it cheap.
func (r runner) aimed(random *rand.Rand) (run, error) {
	s, result := r.initial, run{Trace: r.boot}
	result.Steps = slices.Clip(result.Steps)
	for {
		states, steps, err := r.untilAgreed(s, random)
		if err != nil {
			return result, err
		}
		var moments []int // at the beginning, and whenever something has just been sent
		for i, state := range states {
			if (i == 0 || len(steps[i-1].Output.Send) > 0) && len(r.faults(state)) > 0 {
				moments = append(moments, i)
			}
		}
		if moments == nil || len(result.Steps) > r.boot.Boot+aimedSteps {
			result.Steps = append(result.Steps, steps...)
			result.chosen = afterBoot(result.Trace)
			if r.agreed(states[len(steps)]) {
				return r.judge(result)
			}
			return r.follow(result.chosen)
		}
		at := moments[random.IntN(len(moments))]
		faults := r.faults(states[at])
		fault := faults[random.IntN(len(faults))]
		winner, _ := model.World{Config: r.boot.Config}.Winner(states[at]).ID()
		if crash := (spec.Event{Kind: spec.Crash, P: winner}); slices.Contains(faults, crash) && random.IntN(2) == 0 {
			fault = crash
		}
		var step spec.Step
		s, step, err = r.Apply(states[at], fault)
		if err != nil {
			return result, err
		}
		result.Steps = append(append(result.Steps, steps[:at]...), step)
	}
}

// lasting returns a schedule that plays each first fault in turn, the highest process's first,
// and lets it last as long as it may. A random schedule seldom waits so long.
func (r runner) lasting() func(*rand.Rand) (run, error) {
	faults := r.faults(r.initial)
	left := max(1, len(faults)) // with none, it plays the run that has none
	return func(*rand.Rand) (run, error) {
		if left == 0 {
			return run{}, noMoreSchedules
		}
		left--
		return r.follow(faults[left:min(left+1, len(faults))])
	}
}

const noMoreSchedules search.Cut = "end of the schedules"

// untilAgreed takes a few events at random, none of them a fault, and goes on until all agree.
// It returns the steps, and the states from s on.
func (r runner) untilAgreed(s model.State, random *rand.Rand) (states []model.State, steps []spec.Step, err error) {
	n := len(r.boot.Config.IDs)
	states = append(states, s)
	for least := random.IntN(4 * n * n); len(steps) < least || len(steps) < aimedSteps && !r.agreed(s); {
		events := slices.DeleteFunc(r.Enabled(s), func(e spec.Event) bool { return isFault(e.Kind) })
		if len(events) == 0 {
			break
		}
		var step spec.Step
		s, step, err = r.Apply(s, events[random.IntN(len(events))])
		if err != nil {
			return nil, nil, err
		}
		states, steps = append(states, s), append(steps, step)
	}
	return states, steps, nil
}

func (r runner) agreed(s model.State) bool {
	offenders, _ := r.Breach(s, spec.Converges)
	return offenders == nil
}

func (r runner) faults(s model.State) []spec.Event {
	return slices.DeleteFunc(r.Enabled(s), func(e spec.Event) bool { return !isFault(e.Kind) })
}
