package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Mismatch is the first step of a trace that a subject takes differently.
type Mismatch struct {
	Title    string      `json:"title"`
	Step     int         `json:"step"` // its index in the trace, from 0
	Process  spec.ID     `json:"process"`
	Input    spec.Input  `json:"input"`
	Expected spec.Output `json:"expected"`
	Got      spec.Output `json:"got"`
}

// strict requires of the subject the very outputs of the traces. A failure's trace ends with the expected step.
func (v *verifier) strict() error {
	v.begin("strict", v.Traces[0].Config.Algorithm)
	for _, trace := range v.Traces {
		if err := byTheReference(v.Algorithm, trace); err != nil {
			return fmt.Errorf("the trace %.80q is not a run of the reference, as a strict check needs: %w", trace.Title, err)
		}
		mismatch, err := v.cache.conform(trace)
		if err != nil {
			return err
		}
		v.report.Traces++
		if mismatch != nil {
			trace.Steps, trace.Fails, trace.Loop, trace.Got = trace.Steps[:mismatch.Step+1], "", 0, &mismatch.Got
			if trace.Boot > mismatch.Step {
				trace.Boot = 0
			}
			v.report.Verdict, v.report.Mismatch, v.report.Trace = spec.Fails, mismatch, &trace
			return nil
		}
	}
	v.report.Verdict = spec.Holds
	return nil
}

// byTheReference keeps a wrong program from passing by repeating its own saved failure.
func byTheReference(a model.Algorithm, trace spec.Trace) error {
	w, err := worlds.Of(trace.Config, a)
	if err != nil {
		return err
	} else if w.Rules == nil {
		return errors.New("it names no algorithm")
	}
	expected, _, err := w.Replay(trace)
	for i, step := range expected.Steps {
		if step.Process != trace.Steps[i].Process || !step.Output.Matches(trace.Steps[i].Output) {
			return fmt.Errorf("the reference takes step %d of the file, %q, in another way", i+1, step.Event)
		}
	}
	if err == nil && !slices.ContainsFunc(trace.Steps, func(s spec.Step) bool { return s.Event.Kind == spec.Start }) {
		return errors.New("no process starts in it")
	}
	return err
}

// conform plays one process after another, and returns the earliest mismatch.
func (c *cache) conform(trace spec.Trace) (first *Mismatch, err error) {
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
			request, err := adapter.NewRequest(step.Input)
			if err != nil {
				return nil, err
			}
			outputs, err := c.play([]*adapter.Request{request})
			if err != nil {
				return nil, err
			}
			if got := outputs[0]; !got.Matches(step.Output) {
				got.State, step.Output.State = "", ""
				first = &Mismatch{trace.Title, i, p, step.Input, step.Output, got}
			}
		}
	}
	return first, nil
}
