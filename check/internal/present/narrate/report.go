package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Config describes a configuration in a line, as in "ring, ids 3,2,1, 1 crash".
func Config(c spec.Config) string {
	ids := strings.Trim(strings.ReplaceAll(fmt.Sprint(c.IDs), " ", ","), "[]")
	return fmt.Sprintf("%s, ids %s, %s", c.Algorithm, ids, Faults(c))
}

// Faults describes a configuration's budgets and switches.
func Faults(c spec.Config) string {
	var faults, harmless []string
	for _, f := range model.Faults() {
		switch n := f.In(c); {
		case n <= 0:
		case f.Harmless:
			harmless = append(harmless, Count(n, f.One, f.Many))
		case f == model.Recoveries && c.RestartLower:
			faults = append(faults, Count(n, "lower recovery", "lower recoveries"))
		case f == model.Early && c.Lease != spec.LeaseBudget{}:
			faults = append(faults, Count(n, "timer beyond the drift bound", "timers beyond the drift bound"))
		default:
			faults = append(faults, Count(n, f.One, f.Many))
		}
	}
	if faults == nil {
		faults = []string{"no faults"}
	}
	parts := append(faults, harmless...)
	note := func(on bool, text string) {
		if on {
			parts = append(parts, text)
		}
	}
	top := string(cmp.Or(c.Winner, spec.Highest))
	note(c.KeepHighest, "the "+strings.Replace(top, "any", "highest", 1)+" stays up")
	note(c.Calm, "when calm")
	note(c.Blind, "blind silence")
	note(c.Heartbeats, "heartbeats")
	return strings.Join(parts, ", ")
}

// Verdict returns "holds", "unknown", or "fails" with the counterexample's length.
func Verdict(f explore.Finding) string {
	switch {
	case f.Blind == spec.Fails || f.Blind == spec.Unknown:
		return string(f.Verdict) + "*"
	case f.Verdict != spec.Fails:
		return string(f.Verdict)
	case f.Loop > 0:
		return fmt.Sprintf("fails: %s, then a loop of %d", Count(f.Steps-f.Loop, "step", "steps"), f.Loop)
	}
	return "fails in " + Count(f.Steps, "step", "steps")
}

// Coverage says how much of the graph a search visited, in a sentence.
func Coverage(r *explore.Report) string {
	size := fmt.Sprintf("%s %s and %s %s", humanize.Comma(r.States), plural(int(r.States), "state", "states"),
		humanize.Comma(r.Transitions), plural(int(r.Transitions), "transition", "transitions"))
	switch {
	case r.Complete && r.Cut == "":
		return fmt.Sprintf("Searched all %s.", size)
	case r.Complete:
		return fmt.Sprintf("Searched all %s, but the %s ended the search for endless runs.", size, r.Cut)
	case r.Depth < 0:
		return fmt.Sprintf("The %s ended the search before it began.", r.Cut)
	}
	return fmt.Sprintf("The %s ended the search. It covered every run of up to %s: %s.", r.Cut, Count(r.Depth, "step", "steps"), size)
}

// Report returns the method, the verdicts, the rules that were taken and each counterexample.
func Report(r *explore.Report) (string, error) {
	var text, failures strings.Builder
	w, found := r.World, r.Properties
	about, width := w.About(), 0
	fmt.Fprintf(&text, "%s\n%s\n\n", about.Title, method(r))
	for _, property := range about.Properties() {
		width = max(width, len(property))
	}
	var previous explore.Finding
	for _, property := range about.Properties() {
		f, checked := found[property]
		if !checked {
			fmt.Fprintf(&text, "  %-*s  not checked\n", width, property)
			continue
		}
		fmt.Fprintf(&text, "  %-*s  %s\n", width, property, Verdict(f))
		if f.Trace == nil {
			continue
		}
		w.Config.Timing = f.Trace.Config.Timing // it may have finer ticks than the first search
		story, err := Trace(w, *f.Trace)
		if err != nil {
			return "", err
		}
		if f.Loop == 0 && previous.Trace != nil && previous.Trace.Config.Timing == w.Config.Timing && slices.Equal(f.Events, previous.Events) {
			ending := story[strings.LastIndex(strings.TrimSuffix(story, "\n"), "\n")+1:]
			fmt.Fprintf(&failures, "\nThe same run breaks %s:\n%s", property, ending)
		} else {
			fmt.Fprintf(&failures, "\nA run that breaks %s:\n%s", property, story)
		}
		previous = f
	}
	return text.String() + r.Remark + rules(r) + failures.String(), nil
}

// rules lists how many transitions took each rule, which shows that a pass is not vacuous.
func rules(r *explore.Report) string {
	names, taken := r.World.RuleNames, r.Rules
	if r.Method != explore.Plain {
		return reached(names, r.Cover)
	} else if len(taken) == 0 || len(names) == 0 {
		return ""
	}
	text, column := "\nTransitions by rule:", 100
	for _, rule := range names {
		item := fmt.Sprintf("  %s %s", rule, humanize.Comma(taken[rule]))
		column += len(item)
		if column > 80 {
			text, column = text+"\n", len(item)
		}
		text += item
	}
	return text + "\n"
}
