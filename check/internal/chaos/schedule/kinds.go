package schedule

import (
	"slices"

	"github.com/elect/elect/internal/faults"
)

var kindsOfVerbs = map[string]faults.Kinds{
	"kill": {faults.Crash}, "restart": {faults.Crash, faults.Restart}, "pause": {faults.Pause},
	"cut": {faults.Cut}, "hold": {faults.Cut}, "refuse": {faults.Cut}, "delay": {faults.Cut},
	"lose": {faults.Loss}, "drop": {faults.Loss}, "duplicate": {faults.Duplicate}, "overtake": {faults.Reorder},
	"split": {faults.Framing}, "join": {faults.Framing}, "stall": {faults.Stall},
}

// KindsOf returns the kinds of fault in some steps.
func KindsOf(steps []Step) (kinds faults.Kinds) {
	for _, step := range steps {
		kinds = kinds.With(kindsOfVerbs[step.Verb]...)
		if (step.Verb == "start" || step.Verb == "recover") && kinds.Has(faults.Crash) {
			kinds = kinds.With(faults.Restart)
		}
	}
	return kinds
}

// IsAimed reports whether the step needs the virtual clock, since it is about one message.
func (s Step) IsAimed() bool { return slices.Index(verbs, s.Verb) >= slices.Index(verbs, "await") }
