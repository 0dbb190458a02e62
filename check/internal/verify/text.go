package verify

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Text tells the report in plain words.
func (r *Report) Text() (string, error) {
	story, err := r.story()
	text := r.table() + r.summary() + story
	if r.Kit != nil && r.Kit.Warning != "" {
		text = plain(r.Kit.Warning) + "\n\n" + text
	}
	if r.Verdict != spec.Fails {
		text += r.realProcesses()
	} else if r.Mode == "search" && r.options.climbs() && beyondTextbook(*r.Trace) != "" {
		text += fmt.Sprintf("\nThis run needs %s, which the textbook's world lacks. To check only that world, use --faults crash,restart.\n", beyondTextbook(*r.Trace))
	}
	if r.NeedsHeartbeats {
		text += "\nWith heartbeats it converges there. If it relies on them, check it with --heartbeats.\n"
	}
	text += r.waysOn()
	if r.TryWinner != "" {
		text += fmt.Sprintf("\nIf the highest id is not meant to win, check it with --winner %s.\n", r.TryWinner)
	}
	if r.Saved != "" {
		text += fmt.Sprintf("\nThe run is saved in %s. To replay it:\n  %s\n", r.Saved, r.Replay)
	}
	return text, err
}

// waysOn names the flag for a user who does not ask for what a failure breaks.
func (r *Report) waysOn() string {
	if r.Verdict != spec.Fails || r.Mode != "search" {
		return ""
	}
	unsafe := r.Trace.Fails == spec.SingleCoordinator || r.Trace.Fails == spec.HighestWins
	switch c := r.Trace.Config; {
	case r.ownWithin:
		return fmt.Sprintf("\nThe check allows %v for all to agree. If the program needs longer, say so with --within.\n", c.Timing.Within)
	case unsafe && r.options.climbs() && model.Faultless(c) && r.policy.searchesStart:
		return "\nThis is at the cold start. If the wrong process may lead for a while, check with --require converges.\n"
	}
	return ""
}

func (r *Report) table() string {
	if len(r.Rows) == 0 {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	first := r.Rows[0]
	columns := slices.DeleteFunc(slices.Clone(first.safety), func(p spec.Property) bool { return p == spec.NoError || p == spec.ConvergesInTime })
	columns = append(columns, spec.Converges)
	if slices.Contains(first.safety, spec.ConvergesInTime) || r.ownWithin {
		columns = append(columns, spec.ConvergesInTime)
	}
	if slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.Properties[spec.NoError].Verdict == spec.Fails }) {
		columns = append(columns, spec.NoError)
	}
	fmt.Fprintf(table, "%s\tcovered", r.policy.words(r).heading)
	for _, property := range columns {
		fmt.Fprint(table, "\t", property)
	}
	if slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.WorstMS != nil }) {
		fmt.Fprint(table, "\tworst")
	} else {
		fmt.Fprint(table, "\t")
	}
	fmt.Fprintln(table)
	for _, row := range r.Rows {
		fmt.Fprint(table, row.title(), "\t", row.covered())
		for _, property := range columns {
			f, checked := row.Properties[property]
			verdict := strings.Replace(string(f.Verdict), string(spec.Holds), r.pass(), 1)
			switch {
			case !checked:
				fmt.Fprint(table, "\tnot checked")
			case slices.Contains(row.Waived, property):
				fmt.Fprint(table, "\t(", verdict, ")")
			default:
				fmt.Fprint(table, "\t", verdict)
			}
		}
		fmt.Fprint(table, "\t")
		if row.WorstMS != nil {
			fmt.Fprint(table, ms(*row.WorstMS))
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	if slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.Waived != nil }) {
		text.WriteString("\nA property in brackets is not required there.")
	}
	return trailingSpace.ReplaceAllString(text.String(), "") + "\n"
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

func (row *Row) title() string {
	return strings.TrimPrefix(narrate.Config(row.Config), row.Algorithm+", ")
}

func (row *Row) covered() string {
	states := humanize.Comma(row.States) + " states"
	switch {
	case row.Method != "" && row.States == 0:
		return "all runs, by " + string(row.Method)
	case row.Method != "":
		return "all " + states + ", by " + string(row.Method)
	case row.Schedules > 0 && row.States > 0:
		return states + ", " + narrate.Count(row.Schedules, "schedule", "schedules")
	case row.Schedules > 0:
		return narrate.Count(row.Schedules, "schedule", "schedules")
	case row.Cut != "" && row.Cut != explore.EndlessStart && row.Cut != explore.FailedStart && row.States == 0:
		return "not tried"
	case row.Cut == "":
		return "all " + states
	case row.Cut == explore.EndlessStart || row.Cut == explore.FailedStart:
		return "the cold start"
	}
	return states
}

func (r *Report) summary() string {
	switch {
	case r.interrupted:
		return "Unknown: the check was interrupted.\n"
	case r.late:
		return "Unknown: the time limit ended the check. Give it more with --max-time.\n"
	case r.Mismatch != nil:
		return fmt.Sprintf("Fails: a reply differs from the trace %q.\n", r.Mismatch.Title)
	case r.Mode == "strict":
		return fmt.Sprintf("Holds: all %s replies in %s are as expected.\n", humanize.Comma(int64(r.Requests)), narrate.Count(r.Traces, "trace", "traces"))
	case r.Verdict == spec.Fails:
		return fmt.Sprintf("Fails: this run breaks %s.\n", r.Trace.Fails) + r.times()
	case r.Verdict == spec.Holds && r.Kit != nil:
		return "No run of the imitation failed in the configurations above; larger ones and other faults were not tried.\n" + r.times() + r.grounds()
	case r.Verdict == spec.Holds:
		return "Holds in every run of the configurations above; larger ones and other faults were not tried.\n" + r.times() + r.grounds()
	case r.Mode == "replay" && r.settled && r.noFailure:
		return "This run shows no failure. One run proves little: check again without --replay.\n"
	case r.Mode == "replay" && r.settled:
		return "The failure does not recur in this run. One run proves little: check again without --replay.\n"
	case r.Mode == "replay":
		return ""
	}
	return r.whyUnknown()
}

// whyUnknown says why a search gave no verdict, and what to try.
func (r *Report) whyUnknown() string {
	words := r.policy.words(r)
	i := slices.IndexFunc(r.Rows, func(row *Row) bool { return row.Cut != "" })
	if i < 0 && !slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.elects }) {
		return words.noElection
	} else if i < 0 {
		return "Unknown: nothing can be required here. Choose fewer faults.\n"
	}
	if j := slices.IndexFunc(r.Rows, func(row *Row) bool { return row.Cut == unnoticed }); j >= 0 {
		return fmt.Sprintf("Unknown: no process took over while the leader was paused for %s, so a frozen leader may never be replaced.\n"+
			"Does some wait lack a timeout? If the program only needs longer, raise --pause.\n", narrate.Duration(r.Rows[j].Timing.Pause)) + r.unfinished()
	}
	text := fmt.Sprintf("Unknown: the check was not exhaustive, because of the %s.\n", r.Rows[i].Cut)
	text += r.unfinished()
	if r.outOfTime && r.Rows[i].Cut != search.TimeLimit {
		text += "The time ran out too. --max-time gives it more.\n"
	}
	if r.Rows[i].Schedules > 0 {
		text += fmt.Sprintf("Random schedules (--seed %d) proved no failure, which does not show that there is none.\n", r.Seed)
	}
	if r.Growing != "" && r.Rows[i].Cut != noState && (r.Kit == nil || r.Rows[i].Cut != readsClock) {
		text += r.growing()
	}
	if r.Trace != nil {
		text += words.unsettled
	}
	if cut := r.Rows[i].Cut; (cut == noState || cut == readsClock) && r.Assumes != nil {
		return text + "\nThe program says:\n- " + strings.Join(r.assumptions(), "\n- ") + "\n" // a kit gives its reason there
	}
	return text + r.advice(r.Rows[i].Cut)
}

// advice says what may get a search past what ended it.
func (r *Report) advice(cut search.Cut) string {
	switch cut {
	case timed.Rounded:
		return "A --latency that divides every timer's duration needs no rounding.\n"
	case noState:
		return "For a verdict, put in each reply a \"state\" with all that the process remembers.\n"
	case explore.EndlessStart:
		text := "The processes never came to agree, even with no fault. Does every message end somewhere?\n"
		if r.Kit == nil {
			text += "Does each reply send only the messages of its own step?\n"
		}
		return text
	case search.StateLimit, search.TimeLimit, tooManyRequests, tooLongHistory, pack.TooManyMessages:
		return r.policy.words(r).tooLarge
	}
	return ""
}

// unfinished lists the configurations of a ladder in which some runs were not searched.
func (r *Report) unfinished() string {
	var titles []string
	for _, row := range r.Rows {
		if row.Cut != "" {
			titles = append(titles, row.title())
		}
	}
	if len(titles) == len(r.Rows) {
		return ""
	}
	return fmt.Sprintf("No run fails in %d of the %d configurations. Not finished:\n- %s\n", len(r.Rows)-len(titles), len(r.Rows), strings.Join(titles, "\n- "))
}

func (r *Report) growing() string {
	if r.Kit != nil {
		name := r.Growing[strings.LastIndex(r.Growing, ".")+1:]
		return fmt.Sprintf("The variable %q takes many values. If it decides nothing, say ignore=[%[1]q] in the wrapper.\n", name)
	}
	return fmt.Sprintf("The field %q keeps taking new values. If it decides nothing, leave it out.\n", r.Growing)
}

// plain makes a line of a program's own safe to print.
func plain(text string) string { return strings.TrimSpace(narrate.Indented(text)) }

func ms(n float64) string { return narrate.Duration(time.Duration(math.Round(n * 1e6))) }

// times gives the worst time to agreement, and the limit of the latency.
func (r *Report) times() (text string) {
	switch {
	case r.WorstMS == nil || r.Verdict != spec.Holds:
	case r.ReachedMS != nil && *r.ReachedMS < *r.WorstMS:
		text = fmt.Sprintf("All agree at most %s after the last fault, and a run takes %s (--tell worst).\n", ms(*r.WorstMS), ms(*r.ReachedMS))
	default:
		text = fmt.Sprintf("All agree at most %s after the last fault (--tell worst).\n", ms(*r.WorstMS))
	}
	switch {
	case r.HoldsUpToMS == 0:
	case r.BreaksAtMS == 0:
		text += fmt.Sprintf("With %s, it passes up to a latency of at least %s.\n", r.measured.title(), ms(r.HoldsUpToMS))
	case r.Verdict == spec.Holds:
		text += fmt.Sprintf("With %s, it passes up to a latency of %s, and breaks %s at %s (--tell limit).\n", r.measured.title(), ms(r.HoldsUpToMS), r.breaking.Fails, ms(r.BreaksAtMS))
	default:
		text += fmt.Sprintf("It passes there up to a latency of %s, and fails at %s.\n", ms(r.HoldsUpToMS), ms(r.BreaksAtMS))
	}
	return text
}

// grounds says what a pass rests on.
func (r *Report) grounds() string {
	words := r.policy.words(r)
	grounds := []string{words.assumption}
	grounds = append(grounds, fmt.Sprintf("\"state\" is complete, which %s other histories did not contradict.", humanize.Comma(int64(r.Histories))))
	if len(r.NeverFired) > 0 {
		grounds = append(grounds, fmt.Sprintf("Timers that were armed and never fired: %.200s.", strings.Join(r.NeverFired, ", "))+words.neverFired)
	}
	searchedStart := func(row *Row) bool { return r.policy.searchesStart && model.Faultless(row.Config) }
	if !slices.ContainsFunc(r.Rows, searchedStart) {
		grounds = append(grounds, "The processes start in one order, and one schedule of that cold start was tried.")
	}
	if r.options.OneShot {
		grounds = append(grounds, "A process that has ended counts as naming its last leader.")
	}
	var waived []string
	for _, property := range r.judgedBy() {
		if n := len(slices.DeleteFunc(slices.Clone(r.Rows), func(row *Row) bool { return slices.Contains(row.Required, property) })); n > 0 {
			waived = append(waived, fmt.Sprintf("%s in %d", property, n))
		}
	}
	if waived != nil {
		grounds = append(grounds, fmt.Sprintf("Not required: %s of %s.", strings.Join(waived, ", "), narrate.Count(len(r.Rows), "configuration", "configurations")))
	}
	return "\nThis rests on:\n- " + strings.Join(append(grounds, r.assumptions()...), "\n- ") + "\n"
}

// judgedBy returns the properties that a pass may have left out.
func (r *Report) judgedBy() []spec.Property {
	if own := r.Rows[0].Own; own != nil && own.Properties != nil {
		return append(slices.Clip(own.Properties), spec.Converges)
	}
	return election.Properties()
}

func (r *Report) assumptions() (lines []string) {
	const most = 20
	for _, line := range r.Assumes[:min(len(r.Assumes), most)] {
		lines = append(lines, plain(line))
	}
	if len(r.Assumes) > most {
		lines = append(lines, fmt.Sprintf("And %d more, which --json gives.", len(r.Assumes)-most))
	}
	return lines
}

func (m *Mismatch) text() string {
	request, _ := m.Input.MarshalJSON() // it was sent
	expected, got := reply(m.Expected), reply(m.Got)
	text := "      request " + adapter.Quote(string(request)) + "      expected" + expected + "      got     " + got
	if strings.EqualFold(expected, got) {
		text += "  They differ only in letter case, which counts in a message.\n"
	}
	return text
}

// story tells the report's trace.
func (r *Report) story() (string, error) {
	if !r.Telling() {
		return "", nil
	}
	trace, before, after := *r.Trace, "", ""
	if m := r.Mismatch; m != nil {
		trace.Steps = trace.Steps[:m.Step]
		after = fmt.Sprintf("%4d. %s.\n%s", m.Step-trace.Boot+1, narrate.Input(m.Process, m.Input), m.text())
	} else if r.Verdict == spec.Unknown && !r.settled {
		const shown = 20
		trace.Steps = trace.Steps[:min(len(trace.Steps), trace.Boot+shown)]
		before = fmt.Sprintf("This run had not settled after %d steps. It may never, but that is not proved. It begins:\n", len(r.Trace.Steps)-trace.Boot)
	}
	if r.told == "worst" {
		before = trace.Title + ":\n"
	}
	w, _ := worlds.Of(trace.Config, r.options.Algorithm) // the trace was played in it
	steps, err := narrate.Trace(w, trace)
	return "\n" + before + w.About().Title + "\n" + steps + after, err
}
