package check

import (
	"errors"
	"fmt"
	"io"

	"github.com/elect/elect/check/internal/narrate"
	"github.com/elect/elect/check/internal/script"
	"github.com/elect/elect/spec"
)

// Run plays a scenario script on the reference. It Fails if the script expects
// what does not happen. The name is for error messages. If an event is not
// enabled, the result has the run up to that error.
func Run(name string, r io.Reader) (Result, error) {
	s, err := script.Parse(name, r)
	if err != nil {
		return Result{}, err
	}
	trace, failure := s.Run(nil)
	story, err := narrate.Run(trace)
	if err != nil {
		return Result{}, errors.Join(failure, err)
	}
	result := Result{Verdict: spec.Holds, Text: story, Trace: &trace}
	if errors.Is(failure, script.ErrUnmet) {
		result.Verdict, result.Text = spec.Fails, fmt.Sprintf("%s\n%v\n", story, failure)
	} else if failure != nil {
		result.Verdict = spec.Unknown
		return result, failure
	}
	return result, nil
}
