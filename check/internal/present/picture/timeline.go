package picture

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// A Timeline is what real processes were seen to do.
type Timeline struct {
	Title, Subtitle string
	Problem         string // a line that says what is wrong, and any lines to quote under it
	Overlap         bool   // the problem is that two led at once, and not how the run ends
	IDs             []spec.ID
	Entries         []timeline.Entry
	From            int // as in a Run
}

// A step is the moments that share a row of the diagram. In it each process may
// receive, and then act; what it sends arrives in a later step.
type step []timeline.Moment

// sameTime is how far apart, in milliseconds, the moments of a step may be.
const sameTime = 1

func (t Timeline) tell(size int) (*story, error) {
	if len(t.IDs) == 0 {
		return nil, errors.New("there is no process to draw")
	}
	entries := t.known()
	coldStart, rest := splitAtFirstFault(entries, t.IDs)
	steps := stepsOf(withoutLastWords(timeline.Fold(rest)))
	s := &story{
		Title: plain(t.Title, 200), Total: len(steps) + 1, Dense: true, ids: t.IDs,
		leads: "leads", waits: "names nobody",
	}
	first, end, err := window(s.Total, t.From, size)
	if err != nil {
		return nil, err
	}
	s.Subtitle = strings.TrimPrefix(plain(t.Subtitle, 200)+s.extent(first, end), "; ")

	n := newNarrator(s)
	for i := range coldStart {
		n.take(timeline.Moment{Entry: &coldStart[i], At: coldStart[i].Millis})
	}
	for _, before := range steps[:first] {
		n.takeAll(before)
	}
	n.begin(first)
	for _, step := range steps[first:min(end, len(steps))] {
		n.step(step)
	}
	if end < s.Total {
		s.Ending = "The run goes on."
		entries = slices.DeleteFunc(entries, func(e timeline.Entry) bool { return e.Millis > n.now })
	} else {
		n.finish(t.Problem, t.Entries)
	}
	if t.Overlap {
		s.blameOverlaps()
	}
	n.close()
	n.quoteOutput(entries)
	return s, nil
}

// blameOverlaps moves the verdict from the last frame to those in which several lead, if any is drawn.
func (s *story) blameOverlaps() {
	leaders := func(f frame) (ids []spec.ID) {
		for place, l := range f.looks {
			if role(l.style) == "leads" && !l.paused {
				ids = append(ids, s.ids[place])
			}
		}
		return ids
	}
	if !slices.ContainsFunc(s.Frames, func(f frame) bool { return len(leaders(f)) > 1 }) {
		return
	}
	for i := range s.Frames {
		f := &s.Frames[i]
		f.Fault = len(leaders(*f)) > 1
		if f.Fault {
			f.Quote = s.Frames[s.Last()].Quote
		}
	}
}

// known returns, in order, the entries that can be drawn.
func (t Timeline) known() []timeline.Entry {
	member := func(name spec.Name) bool { return slices.ContainsFunc(t.IDs, name.Is) }
	return timeline.Sort(slices.DeleteFunc(slices.Clone(t.Entries), func(e timeline.Entry) bool {
		switch e.Kind {
		case timeline.Message:
			return !member(e.Process) || !member(e.To)
		case timeline.Note, timeline.Fault:
			return false
		}
		return !member(e.Process)
	}))
}

// splitAtFirstFault sets the cold start apart, if it ended with one leader whom all named.
func splitAtFirstFault(entries []timeline.Entry, ids []spec.ID) (coldStart, rest []timeline.Entry) {
	named := map[spec.Name]spec.Name{}
	for _, burst := range timeline.Bursts(entries) {
		if slices.ContainsFunc(burst, disturbs) {
			leader := named[spec.Named(ids[0])]
			if leader == (spec.Name{}) || slices.ContainsFunc(ids, func(id spec.ID) bool { return named[spec.Named(id)] != leader }) {
				break
			}
			i := slices.IndexFunc(entries, func(e timeline.Entry) bool { return e.Millis >= burst[0].At && e.Kind != timeline.Note })
			return entries[:i], entries[i:]
		}
		for _, m := range burst {
			if m.Look == timeline.Leads {
				named[m.Process] = m.Process
			} else if m.Look != "" {
				named[m.Process] = m.Named
			}
		}
	}
	return nil, entries
}

// withoutLastWords drops the harness's notes on how the run ended, since the last step and the verdict say that.
func withoutLastWords(entries []timeline.Entry) []timeline.Entry {
	for i, e := range slices.Backward(entries) {
		if e.Kind != timeline.Output && (e.Kind != timeline.Note || e.Folds()) {
			return entries[:i+1]
		}
	}
	return nil
}

func disturbs(m timeline.Moment) bool {
	return m.Kind == timeline.Fault && verb(m.Text) != "start" && verb(m.Text) != "nudge"
}

func verb(fault string) string {
	first, _, _ := strings.Cut(fault, " ")
	return first
}

func stepsOf(entries []timeline.Entry) (steps []step) {
	for _, m := range slices.Concat(timeline.Bursts(entries)...) {
		last := len(steps) - 1
		switch {
		case m.Kind == timeline.Output:
		case last >= 0 && steps[last].takes(m):
			steps[last] = append(steps[last], m)
		default:
			steps = append(steps, step{m})
		}
	}
	return steps
}

// takes reports whether a moment can be drawn in the step's row.
func (s step) takes(m timeline.Moment) bool {
	switch {
	case m.At-s[0].At > sameTime:
		return false
	case m.Kind == timeline.Note || s[0].Kind == timeline.Note:
		return m.Kind != timeline.Message && m.Kind != timeline.Fault && s[0].Kind == timeline.Note
	}
	return !slices.ContainsFunc(s, func(earlier timeline.Moment) bool { return mustPrecede(earlier, m) })
}

// mustPrecede reports whether the diagram would hide the order of two moments if they shared a row.
func mustPrecede(a, b timeline.Moment) bool {
	switch {
	case b.Kind == timeline.Fault && aboutAMessage(*b.Entry):
		return false
	case b.Kind == timeline.Fault:
		return a.Kind != timeline.Fault || where(a) == where(b)
	case b.Arrival:
		return a.Entry == b.Entry || where(a) == where(b)
	case b.Kind == timeline.Leader:
		return a.Kind == timeline.Leader && where(a) == where(b)
	}
	// Messages on one link would be drawn on top of each other, unless their arrivals part them.
	sameLink := a.Kind == timeline.Message && !a.Arrival && a.Process == b.Process && a.To == b.To
	return sameLink && !(a.Arrives() && b.Arrives())
}

// where returns the process at which a moment happens: nobody for the network.
func where(m timeline.Moment) spec.Name {
	if m.Arrival {
		return m.To
	}
	return m.Process
}

// aboutAMessage reports whether a fault touches one message, whose arrow then shows it.
func aboutAMessage(fault timeline.Entry) bool { return strings.Contains(fault.Text, " message") }

func seconds(millis float64) string { return fmt.Sprintf("%.3f s", millis/1000) }
