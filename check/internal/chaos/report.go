package chaos

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/spec"
)

// A Report is what a run saw. Its JSON is what "elect chaos --json" prints.
type Report struct {
	Version   int          `json:"version"`
	Verdict   spec.Verdict `json:"verdict"` // Unknown if none failed but some were skipped
	IDs       []spec.ID    `json:"ids"`
	Seed      uint64       `json:"seed"`
	Fenced    bool         `json:"fenced"`
	Cuts      bool         `json:"cuts"` // links could be cut
	Scenarios []Outcome    `json:"scenarios"`

	Winner        spec.Winner `json:"winner"`
	Majority      bool        `json:"majority"`
	Network       string      `json:"network"`
	NetworkReason string      `json:"network_reason,omitempty"` // why namespaces were not used
	LeftOut       []string    `json:"left_out,omitempty"`       // the scenarios that do not apply

	Clock          string       `json:"clock"`
	ClockReason    string       `json:"clock_reason,omitempty"` // why it is not virtual
	Unserved       []string     `json:"not_virtual,omitempty"`  // what the program used that the virtual clock does not serve
	Spins          bool         `json:"-"`
	SharedFile     string       `json:"shared_file,omitempty"` // which the program writes outside {dir}
	Faults         faults.Kinds `json:"faults"`
	HoldMillis     int64        `json:"hold_ms"`
	DeadlineMillis int64        `json:"deadline_ms"`
	Derived        bool         `json:"-"` // those of the two that were not given come from the program's timers
	Covered        Coverage     `json:"covered"`
}

// Coverage counts what has been played.
type Coverage struct {
	Runs          int     `json:"runs"`
	Faults        int     `json:"faults"`
	Seconds       float64 `json:"seconds"`    // on the processes' clock
	SlowestMillis int64   `json:"slowest_ms"` // of the agreements
}

// add leaves out a run that was interrupted, whose last faults have not been judged.
func (c *Coverage) add(seen observation) {
	if !seen.Interrupted {
		c.Runs++
		c.Faults += seen.Faults
		c.SlowestMillis = max(c.SlowestMillis, seen.Slowest.Milliseconds())
		c.Seconds += seen.Elapsed.Seconds()
	}
}

func (c Coverage) describe(clock string) string {
	length := fmt.Sprintf("%.1f %s hours", c.Seconds/3600, clock)
	if c.Seconds < time.Hour.Seconds()/10 {
		length = fmt.Sprintf("%.0f %s seconds", c.Seconds, clock)
	}
	count := func(n int, noun string) string {
		return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
	}
	return fmt.Sprintf("%s, %s and %s", count(c.Runs, "run"), count(c.Faults, "fault"), length)
}

func (r *Report) count(seen observation) {
	r.Covered.add(seen)
	r.Spins = r.Spins || seen.Spins
	for _, what := range seen.Unserved {
		if !slices.Contains(r.Unserved, what) {
			r.Unserved = append(r.Unserved, what)
		}
	}
}

// Replays says how often the saved schedule of a failure was played again.
type Replays struct {
	Played int `json:"played"`
	Failed int `json:"failed"`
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

	Run      int               `json:"run,omitempty"` // from 1, if it is repeated
	Possible []cluster.Overlap `json:"possible_overlaps,omitempty"`
	Effects  []cluster.Effect  `json:"effects,omitempty"`
	Timeline []timeline.Entry  `json:"timeline,omitempty"` // if it failed
	Lag      int64             `json:"lag_ms,omitempty"`   // and then, for how long the harness was delayed
	Saved    *Saved            `json:"saved,omitempty"`

	// Only the search has these, and the last three only if it failed.
	Covered *Coverage    `json:"covered,omitempty"`
	Needs   faults.Kinds `json:"needs,omitempty"`
	Steps   []string     `json:"steps,omitempty"`
	Replays *Replays     `json:"replays,omitempty"`

	exact  bool   // it ran on the virtual clock
	brief  bool   // an earlier failure has shown its timeline
	replay string // how to play it again

	// For its picture.
	command, problem string
	entries          []timeline.Entry
	overlapped       bool // it failed by an overlap
}

// label names the outcome's folder and files.
func (o Outcome) label() string {
	if o.Run > 0 {
		return fmt.Sprint(o.Name, "-", o.Run)
	}
	return o.Name
}

func (o *Outcome) skip(reason string) {
	if o.Result == Passed && reason != "" {
		o.Result, o.Reason = Skipped, reason
	}
}

func (o *Outcome) fail(reason string) {
	if !strings.Contains(o.Reason, reason) {
		o.Result, o.Reason = Failed, strings.TrimPrefix(o.Reason+"\n"+reason, "\n")
	}
}

func (r Report) number(result Result) (n int) {
	for _, outcome := range r.Scenarios {
		if outcome.Result == result {
			n++
		}
	}
	return n
}

func (r Report) verdict() spec.Verdict {
	if r.number(Failed) > 0 {
		return spec.Fails
	} else if r.number(Skipped) > 0 || r.number(Passed) == 0 {
		return spec.Unknown
	}
	return spec.Holds
}

// Summary is the text that follows the outcomes. Its wording may change.
func (r Report) Summary() string {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped. The seed was %d.\n", r.number(Passed), r.number(Failed), r.number(Skipped), r.Seed)
	if r.Verdict == spec.Holds {
		text += fmt.Sprintf("No failure in %s. That is evidence, and no proof.\n", r.Covered.describe(r.Clock))
		text += fmt.Sprintf("The slowest agreement took %v.\n", time.Duration(r.Covered.SlowestMillis)*time.Millisecond)
	}
	text += r.describeClock()
	if !r.Faults.Has(faults.All...) {
		text += fmt.Sprintf("The faults were limited to: %v. The scenarios that need others were left out.\n", cmp.Or(r.Faults.String(), "none"))
	}
	switch {
	case r.Network == namespaces:
		text += "Each process had a network namespace of its own.\n"
	case r.Cuts:
		text += "The processes shared loopback, with TCP proxies between them.\n"
	default:
		text += "No link was cut: without namespaces that needs the peers' addresses in the command, and no --direct.\n"
	}
	if r.NetworkReason != "" {
		text += "There were no namespaces: " + r.NetworkReason + ".\n"
	}
	if r.LeftOut != nil && r.Faults.Has(faults.All...) {
		text += "Left out, since they need --majority, namespaces or the virtual clock: " + strings.Join(r.LeftOut, ", ") + ".\n"
	}
	if slices.ContainsFunc(r.Scenarios, func(o Outcome) bool { return o.Result == Passed && len(o.Overlaps) > 0 }) {
		text += "An election without a lease can have two leaders after a fault. To fail on that, add --fail-on-overlap.\n"
	}
	return text
}

func (r Report) describeClock() string {
	times := fmt.Sprintf("The hold time was %v and the deadline %v", time.Duration(r.HoldMillis)*time.Millisecond, time.Duration(r.DeadlineMillis)*time.Millisecond)
	if r.Derived {
		times += ", going by the program's timers"
	}
	text := fmt.Sprintf("The clock was %s. %s.\n", r.Clock, times)
	if r.ClockReason != "" {
		text += "There was no virtual clock: " + r.ClockReason + ".\n"
	}
	if r.SharedFile != "" {
		text += fmt.Sprintf("The program writes %.200q, outside {dir}. So one cluster ran at a time, and each found what the last had left there.\n", r.SharedFile)
	}
	if r.Spins {
		text += "A thread of the program runs in a loop and never waits, which makes the virtual clock slow. A short sleep in that loop would help.\n"
	}
	if r.Unserved != nil {
		text += "The virtual clock does not serve this, which the program used: " + strings.Join(r.Unserved, "; ") + ". If it depends on that, add --clock real.\n"
	}
	return text
}

// String tells the outcome in a few lines. Its wording may change.
func (o Outcome) String() string {
	lines := append([]string{fmt.Sprintf("%s: %s", o.label(), o.Result)}, o.findings()...)
	if excerpt := timeline.Excerpt(timeline.Fold(o.Timeline), 30); len(excerpt) > 0 && !o.brief {
		lines = append(lines, "The end of the timeline, in seconds:")
		for _, entry := range excerpt {
			lines = append(lines, entry.String())
		}
	}
	if o.Saved != nil {
		lines = append(lines, fmt.Sprintf("All of it is in %s and %s.", o.Saved.Text, o.Saved.Page))
	}
	if o.Saved != nil && !o.brief {
		lines = append(lines, "To play it again: "+o.replay)
	}
	return strings.Join(lines, "\n  ")
}

func (o Outcome) needs() string {
	if len(o.Needs) == 0 {
		return "It needs no fault."
	}
	return fmt.Sprintf("It needs these kinds of fault: %v.", o.Needs)
}

func (o Outcome) findings() (lines []string) {
	if o.Replays != nil {
		lines = append(lines, "The shortest schedule that was found to fail: "+strings.Join(o.Steps, "; "),
			fmt.Sprintf("%s It failed again in %d of %d replays.", o.needs(), o.Replays.Failed, o.Replays.Played))
		if o.Replays.Failed == 0 {
			lines = append(lines, "So it may need more than these steps: an order of threads, or something that an earlier run left behind.")
		}
	} else if o.Covered != nil && o.Result == Passed {
		lines = append(lines, "No failure in "+o.Covered.describe(virtualClock)+".")
	}
	for _, phase := range o.Phases {
		lines = append(lines, fmt.Sprintf("%-22s %s", cmp.Or(abridge(phase.Faults), "and then")+":", phase.Ending()))
	}
	overlap := "overlap: %d and %d both said that they led for at least %v ms after %s"
	if o.exact {
		overlap = strings.Replace(overlap, "at least ", "", 1)
	}
	lines = append(lines, longest(overlap, o.Overlaps)...)
	lines = append(lines, longest("possible overlap: the last word of both %d and %d was that they led, for %v ms after %s", o.Possible)...)
	if reason := strings.Split(o.Reason, "\n"); o.brief && o.Reason != "" {
		lines = append(lines, reason[0])
	} else if o.Reason != "" {
		lines = append(lines, reason...)
	}
	if o.Lag >= cluster.BusyLag.Milliseconds() {
		lines = append(lines, fmt.Sprintf("The machine was busy: elect itself was delayed by %d ms, so the processes and their packets may have been too.", o.Lag))
	}
	return lines
}

func longest(format string, overlaps []cluster.Overlap) (lines []string) {
	if len(overlaps) == 0 {
		return nil
	}
	o := slices.MaxFunc(overlaps, func(a, b cluster.Overlap) int { return cmp.Compare(a.Millis, b.Millis) })
	line := fmt.Sprintf(format, o.Leaders[0], o.Leaders[1], math.Floor(o.Millis*10)/10, o.After)
	if len(overlaps) > 1 {
		line += fmt.Sprintf(" (the longest of %d)", len(overlaps))
	}
	return []string{line}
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
