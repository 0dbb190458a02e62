package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/chaos/internal/cluster"
	"github.com/elect/elect/spec"
)

// A Report is what a run saw. Its JSON is what "elect chaos --json" prints.
type Report struct {
	Version   int          `json:"version"`
	Verdict   spec.Verdict `json:"verdict"` // Unknown if none failed but some were not run
	IDs       []spec.ID    `json:"ids"`
	Seed      uint64       `json:"seed"`
	Cuts      bool         `json:"cuts"` // proxies stood between the processes
	Scenarios []Outcome    `json:"scenarios"`
}

// A Result is how a scenario ended.
type Result string

// The results.
const (
	Passed Result = "passed"
	Failed Result = "failed"
	NotRun Result = "not run"
)

// An Outcome is what one scenario saw.
type Outcome struct {
	Name     string    `json:"name"`
	Result   Result    `json:"result"`
	Reason   string    `json:"reason,omitempty"` // unless it passed
	Phases   []Phase   `json:"phases,omitempty"`
	Overlaps []Overlap `json:"overlaps,omitempty"`
}

// A Phase is some Faults and the calm after them: whether the processes
// Converged on Leader, how many Millis after the last fault, and after how many
// Relapses, which are agreements that did not last.
type Phase = cluster.Phase

// An Overlap says that two Leaders each named itself for at least Millis, and
// After which fault that began.
type Overlap = cluster.Overlap

func (r Report) count(result Result) (n int) {
	for _, outcome := range r.Scenarios {
		if outcome.Result == result {
			n++
		}
	}
	return n
}

func (r Report) verdict() spec.Verdict {
	if r.count(Failed) > 0 {
		return spec.Fails
	} else if r.count(NotRun) > 0 {
		return spec.Unknown
	}
	return spec.Holds
}

// Summary is the text that follows the outcomes. Its wording may change.
func (r Report) Summary() string {
	text := fmt.Sprintf("%d passed, %d failed, %d not run. The seed was %d.\n", r.count(Passed), r.count(Failed), r.count(NotRun), r.Seed)
	if !r.Cuts {
		text += "No link was cut: that needs the peers' addresses in the command, and no --direct.\n"
	}
	if slices.ContainsFunc(r.Scenarios, func(o Outcome) bool { return o.Result == Passed && len(o.Overlaps) > 0 }) {
		text += "Textbook elections can have two leaders after a fault. To fail on that, add --fail-on-overlap.\n"
	}
	return text
}

// String tells the outcome in a few lines. Its wording may change.
func (o Outcome) String() string {
	lines := []string{fmt.Sprintf("%s: %s", o.Name, o.Result)}
	for _, phase := range o.Phases {
		line := fmt.Sprintf("%-26s no agreement on %d", strings.Join(phase.Faults, ", "), phase.Leader)
		if phase.Converged {
			line = fmt.Sprintf("%-26s all name %d after %.0f ms", strings.Join(phase.Faults, ", "), phase.Leader, phase.Millis)
		}
		if phase.Relapses > 0 {
			line += fmt.Sprintf(" (relapses: %d)", phase.Relapses)
		}
		lines = append(lines, line)
	}
	if len(o.Overlaps) > 0 {
		longest := slices.MaxFunc(o.Overlaps, func(a, b Overlap) int { return cmp.Compare(a.Millis, b.Millis) })
		line := fmt.Sprintf("overlap: %d and %d both led for at least %.1f ms after %s", longest.Leaders[0], longest.Leaders[1], longest.Millis, longest.After)
		if len(o.Overlaps) > 1 {
			line += fmt.Sprintf(" (the longest of %d)", len(o.Overlaps))
		}
		lines = append(lines, line)
	}
	if o.Reason != "" {
		lines = append(lines, strings.Split(o.Reason, "\n")...)
	}
	return strings.Join(lines, "\n  ")
}
