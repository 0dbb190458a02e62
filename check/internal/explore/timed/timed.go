package timed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// Why a search that met no limit may leave a property unknown.
const (
	Rounded search.Cut = "rounding of durations to ticks"
	Chance  search.Cut = "random choices in a run that never converges"
)

// Check rounds durations outward, so a pass covers the exact ones. A failure that
// needs the rounding is looked for again without it, and then with finer ticks.
// It does so even if w is Exact, as that of a trace is: rounding inward leaves out real runs.
func (checker) Check(ctx context.Context, w explore.World, options explore.Options) (*explore.Report, error) {
	w.Config.Timing.Exact = false
	report, err := once(ctx, w, options)
	if err != nil {
		return nil, err
	}
	var doubtful []spec.Property
	for property, f := range report.Properties {
		if f.Trace == nil {
			continue
		}
		if trace, real := exact(w, *f.Trace); real {
			report.Properties[property] = explore.Failure(trace)
		} else {
			report.Properties[property], doubtful = explore.Finding{Verdict: spec.Unknown}, append(doubtful, property)
		}
	}
	if report.Properties.First(options.StopAt) == nil {
		report, err = refine(ctx, report, doubtful, options)
	}
	if err == nil && report.WorstMS != nil {
		report.Remark = fmt.Sprintf("\nAll agree at most %s after the last fault.\n", narrate.Duration(time.Duration(*report.WorstMS*1e6)))
	}
	return report, err
}

// refine decides the properties that failed only with rounding. It rounds inward and
// outward in turn: the first finds only real failures, and the second only real passes.
func refine(ctx context.Context, report *explore.Report, doubtful []spec.Property, options explore.Options) (*explore.Report, error) {
	cut := Rounded
	finer, tick := report.World, timed.Tick(report.World.Config.Timing)
	for try := 0; len(doubtful) > 0 && try < 7 && tick%(1<<((try+1)/2)) == 0; try++ {
		inward, real := try%2 == 0, spec.Holds
		if inward {
			real = spec.Fails
		}
		finer.Config.Timing.Exact, finer.Config.Timing.Tick = inward, tick>>((try+1)/2)
		again, err := once(ctx, finer, options)
		if err != nil {
			return nil, err
		}
		report.Properties.Learn(again.Properties, real)
		doubtful = slices.DeleteFunc(doubtful, func(p spec.Property) bool { return report.Properties[p].Verdict != spec.Unknown })
		if report.Properties.First(options.StopAt) != nil {
			return report, nil
		}
		if !inward && again.WorstMS != nil {
			report.WorstMS, report.Worst = again.WorstMS, again.Worst
		}
		if len(doubtful) == 0 && report.Cut == search.FirstFound && !inward {
			return finer.Check(ctx, options) // the first search ended at a failure that was none
		} else if again.Ended() != "" && again.Ended() != search.FirstFound {
			if ctx.Err() != nil { // more time might have decided it
				cut = again.Ended()
			}
			break
		}
	}
	if len(doubtful) > 0 {
		report.Cut, report.Cover.Cut = cut, cut
	}
	return report, nil
}

// Slowest returns the slowest way to agreement that is left when durations are rounded
// inward, and how long it takes. So it is a real run, and no bound.
func Slowest(ctx context.Context, w explore.World, options explore.Options) (run *spec.Trace, ms *float64, err error) {
	w.Config.Timing.Exact, options.Method = true, explore.Plain
	r, err := once(ctx, w, options)
	if err != nil {
		return nil, nil, err
	}
	return r.Worst, r.WorstMS, nil
}

// duration is for explore.Options.
func duration(e spec.Event) int {
	if timed.IsFault(e.Kind) {
		return -1
	} else if e.Kind == spec.Tick {
		return e.N
	}
	return 0
}

// plainStates is how far the plain search goes before diagrams are tried.
const plainStates = 200_000

// reductions has diagrams, unless the time is part of the state, or a property may read more than whom the processes name.
func reductions(w explore.World) []explore.Reduction {
	if w.Config.Timing.Clock || w.Properties != nil || w.Time.(timed.Ticks).Goal != nil {
		return nil
	}
	cover := func(ctx context.Context, options explore.Options) (explore.Cover, error) {
		return byDiagrams(ctx, w, options)
	}
	return []explore.Reduction{{Method: explore.Diagrams, Cover: cover}}
}

// once searches w with its own rounding.
func once(ctx context.Context, w explore.World, options explore.Options) (*explore.Report, error) {
	options.Duration = duration
	options.PlainStates = cmp.Or(options.PlainStates, plainStates)
	r, err := explore.Decide(ctx, w, options, reductions(w)...)
	if err != nil {
		return nil, err
	}
	for property, f := range r.Properties {
		if f.Trace == nil {
			continue
		}
		r.Properties[property] = explore.Failure(Shorten(*f.Trace))
		// It may be that such a run has no chance at all.
		if slices.ContainsFunc(f.Trace.Steps[len(f.Trace.Steps)-f.Loop:], func(s spec.Step) bool { return s.Event.Kind == spec.Choose }) {
			r.Properties[property] = explore.Finding{Verdict: spec.Unknown}
			r.Cut, r.Cover.Cut = cmp.Or(r.Cut, Chance), cmp.Or(r.Cover.Cut, Chance)
		}
	}
	if r.Properties[spec.Converges].Method == explore.Diagrams {
		r.WorstMS = new(float64(time.Duration(r.Cover.WorstTicks)*timed.Tick(w.Config.Timing)) / 1e6)
		return r, nil
	}
	within := w.Config.Timing.Within
	if within > 0 { // the search does not count time, so only the longest run can tell
		r.Properties[spec.ConvergesInTime] = explore.Finding{Verdict: spec.Unknown}
	}
	if r.Longest == nil {
		return r, nil
	}
	worst := time.Duration(r.Search.Longest.Duration) * timed.Tick(w.Config.Timing)
	r.WorstMS = new(float64(worst) / 1e6)
	if within > 0 && worst <= within {
		r.Properties[spec.ConvergesInTime] = explore.Finding{Verdict: spec.Holds}
	} else if within > 0 {
		late := Shorten(*r.Longest)
		late.Fails = spec.ConvergesInTime
		r.Properties[spec.ConvergesInTime] = explore.Failure(late)
	}
	trace, states, err := w.Replay(*r.Longest)
	if err == nil {
		_, err = timed.Settle(w.World, states[len(states)-1], &trace, 1000, func(s model.State) bool { return timed.Agreed(&w.World, s) })
	}
	trace.Title = "The slowest way to agreement, " + narrate.Duration(worst)
	if trace, real := exact(w, Shorten(trace)); err == nil && real && worst > 0 {
		r.Worst = &trace
	}
	return r, nil
}

// exact returns a run in the world whose durations are rounded inward, and
// whether it can happen there, and so in real time.
func exact(w explore.World, trace spec.Trace) (_ spec.Trace, real bool) {
	w.Config.Timing.Exact = true
	trace.Config = w.Config
	var err error
	if trace.Fails == "" {
		trace, _, err = w.Replay(trace)
	} else {
		trace, err = explore.Confirm(w, trace)
	}
	return trace, err == nil
}

// Shorten makes one step of each stretch of ticks, except across the end of the
// cold start or the beginning of the loop.
func Shorten(trace spec.Trace) spec.Trace {
	steps, boot, loop := trace.Steps, trace.Boot, len(trace.Steps)-trace.Loop
	trace.Steps = nil
	for i, step := range steps {
		last := len(trace.Steps) - 1
		if i == 0 || i == boot || i == loop || step.Event.Kind != spec.Tick || trace.Steps[last].Event.Kind != spec.Tick {
			trace.Steps = append(trace.Steps, step)
			continue
		}
		trace.Steps[last].Event.N += step.Event.N
		if i < boot {
			trace.Boot--
		} else if i > loop {
			trace.Loop--
		}
	}
	return trace
}
