package tracefile

import (
	"fmt"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Replay tells a trace that Read has accepted, and compares it with the reference, which may be one of own.
// It Fails if an output differs, or if it is a counterexample. A run of the
// reference that falsely claims to be one is an error.
func Replay(trace spec.Trace, own ...model.Algorithm) (verdict spec.Verdict, text string, err error) {
	w, err := worlds.Of(trace.Config, own...)
	if err != nil {
		return spec.Unknown, "", err
	}
	text, err = narrate.Run(w, trace)
	if err != nil {
		return spec.Unknown, "", err
	}
	if w.Rules == nil {
		text += "This run is told as recorded. " + howToPlay(trace.Config) + "\n"
		if trace.Fails == "" {
			return spec.Holds, text, nil
		}
		return spec.Fails, text, nil
	}
	// Up to the first difference, the reference meets the recorded inputs.
	reference, _, err := w.Replay(trace)
	for i, step := range reference.Steps {
		if !step.Output.Matches(trace.Steps[i].Output) {
			return spec.Fails, text + departure(trace, i, step), nil
		}
	}
	if err != nil && trace.Config.Refusals {
		return spec.Fails, text + "This run is told as recorded: the reference has no use for a message that comes back.\n", nil
	} else if err != nil {
		return spec.Unknown, "", err
	} else if last := len(trace.Steps) - 1; trace.Got != nil {
		return spec.Fails, text + "In the last step, the program that was checked replied otherwise:\n" + narrate.Difference(trace.Steps[last].Output, *trace.Got), nil
	} else if trace.Fails == "" {
		return spec.Holds, text + "Every recorded output is the reference's.\n", nil
	} else if _, err := explore.Confirm(w, trace); err != nil {
		return spec.Unknown, "", falseClaim(trace, err)
	}
	return spec.Fails, text + fmt.Sprintf("The reference does just this, so it breaks %s.\n", trace.Fails), nil
}

func howToPlay(c spec.Config) string {
	if c.Own != nil {
		return "To play it on the rules that made it: check.For(algorithm).Run, in Go."
	}
	return "To play it on the program that made it: elect verify --timed --replay FILE -- COMMAND..."
}

// departure says where a trace first leaves the reference, which takes the given step there.
func departure(trace spec.Trace, i int, reference spec.Step) string {
	where := fmt.Sprint("step ", i+1-trace.Boot)
	if i < trace.Boot {
		where = fmt.Sprintf("step %d of the cold start", i+1)
	}
	p, _ := reference.Process.ID()
	advice := fmt.Sprintf("To play it on the program that made it: elect verify %s --replay FILE -- COMMAND...\n", trace.Config.Algorithm)
	if trace.Config.Own != nil { // that command does not know the algorithm
		advice = ""
	}
	cause := narrate.Input(p, reference.Input)
	if reference.Rule != "" {
		cause += " and the rule is " + reference.Rule
	}
	return fmt.Sprintf(`This run is told as recorded, and is not the reference's. It first differs at %s,
where %s:
%s%s`, where, cause, narrate.Difference(reference.Output, trace.Steps[i].Output), advice)
}
