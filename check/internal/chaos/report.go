package chaos

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/spec"
)

// A Report is what a run saw. Its JSON is what "elect chaos --json" prints.
type Report struct {
	Version   int          `json:"version"`
	Verdict   spec.Verdict `json:"verdict"` // Unknown if none failed but some were skipped
	IDs       []spec.ID    `json:"ids"`
	Seed      uint64       `json:"seed"`
	Fenced    bool         `json:"fenced"`
	Cuts      bool         `json:"cuts"` // proxies stood between the processes
	Scenarios []Outcome    `json:"scenarios"`
}

// A Result is how a scenario ended.
type Result string

// The results.
const (
	Passed  Result = "passed"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

// An Outcome is what one scenario saw.
type Outcome struct {
	Name     string            `json:"name"`
	Result   Result            `json:"result"`
	Reason   string            `json:"reason,omitempty"` // unless it passed
	Phases   []cluster.Phase   `json:"phases,omitempty"`
	Overlaps []cluster.Overlap `json:"overlaps,omitempty"`
}

func (o *Outcome) fail(reason string) {
	o.Result, o.Reason = Failed, strings.TrimPrefix(o.Reason+"\n"+reason, "\n")
}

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
	} else if r.count(Skipped) > 0 {
		return spec.Unknown
	}
	return spec.Holds
}

// Summary is the text that follows the outcomes. Its wording may change.
func (r Report) Summary() string {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped. The seed was %d.\n", r.count(Passed), r.count(Failed), r.count(Skipped), r.Seed)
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
		lines = append(lines, fmt.Sprintf("%-22s %s", abridge(phase.Faults)+":", ending(phase)))
	}
	if len(o.Overlaps) > 0 {
		longest := slices.MaxFunc(o.Overlaps, func(a, b cluster.Overlap) int { return cmp.Compare(a.Millis, b.Millis) })
		line := fmt.Sprintf("overlap: %d and %d both led for at least %v ms after %s", longest.Leaders[0], longest.Leaders[1], math.Floor(longest.Millis*10)/10, longest.After)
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

func ending(phase cluster.Phase) string {
	text := fmt.Sprintf("all name %v after %.0f ms", phase.Leader, phase.Millis)
	switch _, wanted := phase.Leader.ID(); {
	case !phase.Converged:
		text = fmt.Sprintf("no agreement on %v", phase.Leader)
	case !wanted:
		text = fmt.Sprintf("the minority has no leader after %.0f ms", phase.Millis)
	case phase.Token != 0:
		text += fmt.Sprint(", token ", phase.Token)
	}
	if phase.Relapses > 0 {
		text += fmt.Sprintf(" (relapses: %d)", phase.Relapses)
	}
	return text
}

// abridge turns "kill 1", "kill 2" and "start 1" into "kill 1 2, start 1".
func abridge(faults []string) (text string) {
	last := ""
	for _, fault := range faults {
		verb, rest, _ := strings.Cut(fault, " ")
		if verb == last && !strings.Contains(rest, " ") {
			text += " " + rest
		} else {
			text += ", " + fault
		}
		last = verb
	}
	return strings.TrimPrefix(text, ", ")
}
