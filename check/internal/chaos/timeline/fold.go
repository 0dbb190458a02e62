package timeline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// Entries that follow each other within burstGap milliseconds are taken for cause and
// effect, and are kept or left out together. A flood is cut into bursts of longestBurst.
const (
	burstGap     = 2
	longestBurst = 20
)

// A Moment is an entry, or the arrival of a message.
type Moment struct {
	*Entry
	At      float64
	Arrival bool
}

// Bursts returns the moments of a timeline in order, in groups that belong together.
func Bursts(entries []Entry) (bursts [][]Moment) {
	var moments []Moment
	for i := range entries {
		e := &entries[i]
		moments = append(moments, Moment{e, e.Millis, false})
		if e.Arrives() {
			moments = append(moments, Moment{e, max(e.Arrived, e.Millis), true})
		}
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return cmp.Compare(a.At, b.At) })
	begin := 0
	for i, m := range moments {
		last := i == len(moments)-1
		if last || moments[i+1].At-m.At > burstGap || moments[i+1].At-moments[begin].At > longestBurst {
			bursts = append(bursts, moments[begin:i+1])
			begin = i + 1
		}
	}
	return bursts
}

// Arrives reports whether the entry is a message that reached its receiver.
func (e Entry) Arrives() bool { return e.Kind == Message && e.Arrived != 0 && e.Fate != "refused" }

// Fold leaves out what only repeats what has happened since the last fault, such as
// heartbeats or an election that begins again and again. A note counts each such stretch.
// Before that it tidies the messages, which are then as a program sees them.
func Fold(entries []Entry) (folded []Entry) {
	entries = tidy(entries)
	bursts := Bursts(entries)
	kept := news(bursts, counters(entries))
	var gap stretch
	for _, burst := range bursts {
		for _, m := range burst {
			switch {
			case m.Arrival:
			case m.Kind == Output:
				folded = append(folded, *m.Entry)
			case !kept[m.Entry]:
				gap.add(*m.Entry)
			default:
				if m.At-gap.end > burstGap || m.Kind == Note {
					folded = append(folded, gap.flush(folded)...)
				}
				folded = append(folded, *m.Entry)
			}
		}
	}
	return Sort(append(folded, gap.flush(folded)...))
}

// A likeness is what moments have in common if one only repeats the other.
type likeness struct {
	kind       Kind
	from, to   spec.Name
	text, fate string
	arrival    bool
}

// number also matches a UUID or a hash.
var number = regexp.MustCompile(`[\da-fA-F][\da-fA-F-]{15,}|\d+(\.\d+)?`)

// form is the likeness of a message without its numbers.
func (e Entry) form() likeness {
	return likeness{kind: e.Kind, from: e.Process, to: e.To, text: number.ReplaceAllString(e.Text, "0")}
}

// counters returns the forms of message whose numbers vary too much to be ids, as a counter or the time does.
func counters(entries []Entry) map[likeness]bool {
	const mostIDs = 10
	varying, texts := map[likeness]bool{}, map[likeness][]string{}
	for _, e := range entries {
		if form := e.form(); e.Kind == Message && !varying[form] && !slices.Contains(texts[form], e.Text) {
			texts[form] = append(texts[form], e.Text)
			varying[form] = len(texts[form]) > mostIDs
		}
	}
	return varying
}

func (m Moment) likeness(counters map[likeness]bool) likeness {
	like := m.form()
	if !counters[like] {
		like.text = m.Text
	}
	like.fate, like.arrival = m.Fate, m.Arrival
	return like
}

// news returns the entries that are worth showing: those of each burst that has something new
// since the last fault, and of the last burst in which a process changes its mind.
func news(bursts [][]Moment, counters map[likeness]bool) map[*Entry]bool {
	const mostAlike = 4 // in one burst
	lastChange := -1
	for i, burst := range bursts {
		if slices.ContainsFunc(burst, func(m Moment) bool { return m.Kind == Leader }) {
			lastChange = i
		}
	}
	kept, seen := map[*Entry]bool{}, map[likeness]int{}
	for i, burst := range bursts {
		shown := i == lastChange || slices.ContainsFunc(burst, func(m Moment) bool { return m.isNews(seen[m.likeness(counters)]) })
		alike := map[likeness]int{}
		for _, m := range burst {
			like := m.likeness(counters)
			alike[like]++
			seen[like]++
			if m.Kind == Fault {
				clear(seen)
				clear(alike)
			}
			switch m.Kind {
			case Note:
				kept[m.Entry] = m.omits() == 0
			case Message: // its sending or its arrival may be the news
				kept[m.Entry] = kept[m.Entry] || shown && alike[like] <= mostAlike
			default:
				kept[m.Entry] = shown
			}
		}
	}
	return kept
}

func (m Moment) isNews(seen int) bool {
	switch m.Kind {
	case Message:
		return seen == 0
	case Leader: // twice shows that it goes back and forth
		return seen < 2
	}
	return m.Kind == Fault
}

// omits returns how many messages a note of the harness stands for.
func (e Entry) omits() (n int) {
	if e.Kind != Note {
		return 0
	} else if _, err := fmt.Sscanf(e.Text, "%d more message", &n); err != nil {
		return 0
	}
	return n
}

const asAbove = ", as above"

// Folds reports whether the entry is a note that Fold made.
func (e Entry) Folds() bool { return e.Kind == Note && strings.HasSuffix(e.Text, asAbove) }

// A stretch is what has been left out since the last entry that was kept.
type stretch struct {
	end      float64
	messages int
	changes  []Entry
}

func (s *stretch) add(e Entry) {
	s.end = e.Millis
	switch e.Kind {
	case Leader:
		s.changes = append(s.changes, e)
	case Message:
		s.messages++
	default:
		s.messages += e.omits()
	}
}

// flush returns the note for the stretch, and the changes by which it ends otherwise than it began.
func (s *stretch) flush(before []Entry) (entries []Entry) {
	var counts []string
	if s.messages > 0 {
		counts = append(counts, more(s.messages, "message", "messages"))
	}
	if len(s.changes) > 0 {
		counts = append(counts, more(len(s.changes), "change of leader", "changes of leader"))
	}
	if counts != nil {
		entries = append(entries, Entry{Millis: s.end, Kind: Note, Text: strings.Join(counts, " and ") + asAbove})
	}
	for i, e := range s.changes {
		if lastLook(s.changes[i+1:], e.Process) == "" && lastLook(before, e.Process) != e.Text {
			e.Millis = s.end
			entries = append(entries, e)
		}
	}
	*s = stretch{}
	return entries
}

func more(n int, one, many string) string {
	if n == 1 {
		return "1 more " + one
	}
	return fmt.Sprint(n, " more ", many)
}

// lastLook returns the text of the last entry that changed how a process is drawn.
func lastLook(entries []Entry, p spec.Name) string {
	for _, e := range slices.Backward(entries) {
		if e.Process == p && e.Look != "" {
			return e.Text
		}
	}
	return ""
}
