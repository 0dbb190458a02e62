package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Options say how far a search goes. The rules are never called concurrently,
// but only with one worker is the order of the calls the same each time.
type Options struct {
	search.Limits
	SafetyOnly bool
	StopAt     []spec.Property // safety properties whose failure ends the search
	Progress   func(search.Progress)
	Duration   func(spec.Event) int // as in search.Options, for the report's Longest; the search then has one worker
	After      []spec.Step          // if set, the search begins after these steps, which follow the cold start

	// For World.Check alone.
	Method      Method
	PlainStates int64 // if set, how far the plain search goes before a reduction is tried
	TryBlind    bool  // in the untimed world, also find out whether converges holds if silence is blind
	OnlyReduce  bool  // what no reduction decides stays unknown
	width       int64
}

// What can end a search before it begins.
const (
	EndlessStart search.Cut = "step limit of the cold start"
	FailedStart  search.Cut = "failure of the cold start"
)

// Run is the plain search of every state. An error is one from the world's
// rules, or a counterexample that the plain model does not confirm.
func Run(ctx context.Context, w World, options Options) (*Report, error) {
	about := w.About()
	report := &Report{World: w, Method: Plain, Properties: Undecided(about, options), Searched: Searched{Depth: -1, Rules: map[string]int64{}}}
	initial, boot, err := w.Boot()
	switch {
	case errors.Is(err, model.ErrStepLimit):
		report.Cut = EndlessStart
		return report, nil
	case err != nil:
		return nil, err
	case boot.Fails != "":
		report.Cut, report.Properties[boot.Fails] = FailedStart, Failure(boot)
		return report, nil
	}
	report.coldStart = boot
	boot.Steps = append(boot.Steps, options.After...)
	boot.Boot = len(boot.Steps)

	packed := w.Checker.Pack(w, initial)
	result, err := search.Run(ctx, options.system(packed), options.forSearch(about, packed))
	if err != nil {
		return nil, err
	}
	report.States, report.Transitions, report.Depth = result.States, result.Transitions, result.Depth
	report.Complete, report.Cut, report.Search = result.Complete, result.Cut, result
	for i, rule := range packed.Rules() {
		if rule != "" && result.Taken[i] > 0 {
			report.Rules[rule] = result.Taken[i]
		}
	}
	return report, report.judge(func(paths ...[]search.Edge) spec.Trace {
		trace := boot
		trace.Steps = slices.Clip(trace.Steps)
		for _, e := range slices.Concat(paths...) {
			trace.Steps = append(trace.Steps, spec.Step{Event: packed.Event(e)})
		}
		return trace
	})
}

func (o Options) system(packed Packed) search.System {
	if o.After == nil {
		return packed
	}
	var path []func(search.Edge) bool
	for _, step := range o.After {
		path = append(path, func(e search.Edge) bool { return packed.Event(e) == step.Event })
	}
	return search.After(packed, path)
}

func (o Options) forSearch(about About, packed Packed) search.Options {
	options := search.Options{Limits: o.Limits, Width: o.width, Liveness: !o.SafetyOnly, Progress: o.Progress}
	for i, property := range about.Safety {
		options.Witness |= search.FirstMark << i
		if slices.Contains(o.StopAt, property) {
			options.StopAt |= search.FirstMark << i
		}
	}
	if o.Duration != nil {
		var known []int // by Edge.Event, which the common packer counts from 0
		options.Workers = 1
		options.Duration = func(e search.Edge) int {
			for len(known) <= int(e.Event) {
				next := search.Edge{Event: uint32(len(known))}
				known = append(known, o.Duration(packed.Event(next)))
			}
			return known[e.Event]
		}
	}
	return options
}

// judge gives the verdicts of the report's search. run makes a trace of its paths.
func (r *Report) judge(run func(paths ...[]search.Edge) spec.Trace) error {
	about, result := r.World.About(), r.Search
	if longest := result.Longest; longest != nil {
		r.Longest = new(run(longest.Prefix, longest.Path))
	}
	for property := range r.Properties {
		var prefix, loop []search.Edge
		var fails bool
		if i := slices.Index(about.Safety, property); i >= 0 {
			prefix, fails = result.Paths[search.FirstMark<<i]
		} else if result.Lasso != nil {
			prefix, loop, fails = result.Lasso.Prefix, result.Lasso.Loop, true
		}
		if !fails {
			if result.Complete && (property != about.Liveness || result.Cut == "") {
				r.Properties[property] = Finding{Verdict: spec.Holds}
			}
			continue
		}
		trace := run(prefix, loop)
		trace.Fails, trace.Loop = property, len(loop)
		trace, err := Confirm(r.World, trace)
		if err != nil {
			return fmt.Errorf("the plain model does not confirm the counterexample to %s: %w", property, err)
		}
		r.Properties[property] = Failure(trace)
	}
	return nil
}
