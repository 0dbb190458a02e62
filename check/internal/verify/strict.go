package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// A Mismatch is the first step of a trace that a subject takes differently.
type Mismatch struct {
	Title    string      `json:"title"`
	Step     int         `json:"step"` // its index in the trace, from 0
	Process  spec.Name   `json:"process"`
	Input    spec.Input  `json:"input"`
	Expected spec.Output `json:"expected"`
	Got      spec.Output `json:"got"`
}

// Strict requires of a subject the very outputs that the traces hold, of which
// there must be at least one. A failure's trace ends with the expected step.
func Strict(ctx context.Context, subject Subject, traces []spec.Trace) (*Report, error) {
	report := &Report{Mode: "strict", Algorithm: traces[0].Config.Algorithm, Verdict: spec.Unknown}
	for _, trace := range traces {
		if _, _, err := explore.Playback(trace); err != nil {
			return nil, fmt.Errorf("the trace %.80q cannot happen: %w", trace.Title, err)
		}
		mismatch, err := report.conform(subject, trace)
		if err != nil {
			return report.unless(ctx, err)
		}
		if report.Traces++; mismatch != nil {
			trace.Steps, trace.Fails, trace.Loop = trace.Steps[:mismatch.Step+1], "", 0
			if trace.Boot > mismatch.Step {
				trace.Boot = 0
			}
			report.Verdict, report.Mismatch, report.Trace = spec.Fails, mismatch, &trace
			return report, nil
		}
	}
	report.Verdict = spec.Holds
	return report, nil
}

// conform plays one process after another, and returns the earliest mismatch.
func (r *Report) conform(subject Subject, trace spec.Trace) (first *Mismatch, err error) {
	places := map[spec.ID][]int{}
	for i, step := range trace.Steps {
		if p, acted := step.Process.ID(); acted {
			if places[p] == nil && step.Input.Op != spec.OpStart {
				return nil, fmt.Errorf("in the trace %.80q, process %d acts before it starts", trace.Title, p)
			}
			places[p] = append(places[p], i)
		}
	}
	for _, p := range slices.Sorted(maps.Keys(places)) {
		// A step at a time: a process that has strayed may die of the next input.
		for _, i := range places[p] {
			if first != nil && i > first.Step {
				break
			}
			step := trace.Steps[i]
			outputs, err := subject.Play([]spec.Input{step.Input})
			if r.Requests++; err != nil {
				return nil, err
			}
			if got := outputs[0]; !got.Matches(step.Output) {
				got.State, step.Output.State = "", ""
				first = &Mismatch{trace.Title, i, step.Process, step.Input, step.Output, got}
			}
		}
	}
	return first, nil
}
