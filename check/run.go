package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Run plays a scenario script or a file of traces on the reference. The name is
// for messages.
//
// A script Fails if it expects what does not happen. If an event is not enabled,
// the result has the run up to that error. It is Unknown if the run reaches a
// limit on steps before it settles. A trace Fails if it is a counterexample, or
// if a recorded output is not the reference's.
func Run(name string, r io.Reader) (Result, error) { return runWhole(name, r) }

// Run is the function Run, for a script or traces that may name the checker's algorithm.
func (c Checker) Run(name string, r io.Reader) (Result, error) {
	result, err := runWhole(name, r, c.algorithm)
	result.checker = &c
	return result, err
}

func runWhole(name string, r io.Reader, own ...model.Algorithm) (Result, error) {
	var text strings.Builder
	result, err := run(context.Background(), &text, name, r, true, own)
	result.Text = text.String()
	return result, err
}

// RunTo is Run for a script of any length. It writes the text to w as it goes,
// and its memory does not grow with the run: the result has no Text, and no
// Trace of a script. The end of ctx is an error.
func RunTo(ctx context.Context, w io.Writer, name string, r io.Reader) (Result, error) {
	return run(ctx, w, name, r, false, nil)
}

func run(ctx context.Context, w io.Writer, name string, r io.Reader, keep bool, own []model.Algorithm) (Result, error) {
	format, r := tracefile.Sniff(r)
	if format == "" {
		return runScript(ctx, w, name, r, keep, own)
	}
	traces, err := tracefile.ReadAll(name, r)
	if err != nil {
		return Result{}, err
	}
	result := Result{Verdict: spec.Holds, Trace: &traces[0]}
	var stories []string
	for i, trace := range traces {
		verdict, story, err := tracefile.Replay(trace, own...)
		if len(traces) > 1 {
			story = fmt.Sprintf("Trace %d of %d: %s", i+1, len(traces), story)
		}
		if err != nil {
			return Result{}, fmt.Errorf("%s: trace %d: %w", name, i+1, err)
		} else if verdict == spec.Fails && result.Verdict == spec.Holds {
			result.Verdict, result.Trace, result.Got = verdict, &traces[i], trace.Got
		}
		stories = append(stories, story)
	}
	_, err = io.WriteString(w, strings.Join(stories, "\n"))
	return result, err
}

func runScript(ctx context.Context, w io.Writer, name string, r io.Reader, keep bool, own []model.Algorithm) (Result, error) {
	s, err := script.Parse(name, r, own...)
	if err != nil {
		return Result{}, err
	}
	trace, err := s.Narrate(ctx, w, keep)
	result := Result{Verdict: spec.Unknown}
	switch {
	case errors.Is(err, model.ErrStepLimit):
		_, err = fmt.Fprintf(w, "\n%v.\nThe verdict is unknown.\n", err)
		keep = keep && len(trace.Steps) > trace.Boot
	case errors.Is(err, script.ErrUnmet):
		result.Verdict, result.unmet = spec.Fails, err
		_, err = fmt.Fprintf(w, "\n%v\n", err)
	case err == nil:
		result.Verdict = spec.Holds
	}
	if keep {
		result.Trace = &trace
	}
	return result, err
}
