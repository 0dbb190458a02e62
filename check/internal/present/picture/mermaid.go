package picture

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// mermaidLimit is the longest text that Mermaid draws, unless it is set up otherwise.
const mermaidLimit = 50_000

// Mermaid writes a sequence diagram. Its arrows are level, so each stands at the
// step where its message arrives or is lost.
func Mermaid(w io.Writer, source Source) error {
	for size := Window; ; size = size * 2 / 3 {
		s, err := source.tell(size)
		if err != nil {
			return err
		}
		if text := s.sequence(); len(text) <= mermaidLimit || size == 1 {
			_, err = io.WriteString(w, text)
			return err
		}
	}
}

// Markdown writes the same as a block to paste into an issue.
func Markdown(w io.Writer, source Source) error {
	var text strings.Builder
	if err := Mermaid(&text, source); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "```mermaid\n%s```\n", &text)
	return err
}

// A sequence is the text of a diagram in the making.
type sequence struct {
	*story
	text strings.Builder
}

func (s *story) sequence() string {
	const alarm = "rect rgba(229, 72, 77, 0.18)"
	q := sequence{story: s}
	q.text.WriteString("sequenceDiagram\n")
	for _, id := range s.ids {
		q.say("participant p%d as %d", id, id)
	}
	q.banner(s.Title, s.Subtitle, s.Frames[0].Sentence)
	for i := 1; i < len(s.Frames); i++ {
		f := s.Frames[i]
		if f.Repeats && !s.Frames[i-1].Repeats {
			q.say("loop for ever")
		}
		if f.Fault {
			q.say(alarm)
		}
		q.step(i)
		if f.Fault || f.Repeats && i == s.Last() {
			q.say("end")
		}
	}
	const mostInFlight = 30
	inFlight, closing := 0, append([]string{s.Verdict + s.Ending}, s.Frames[s.Last()].Quote...)
	q.arrows(len(s.Frames), func(m *message) bool {
		if m.fate == flying {
			inFlight++
		}
		return inFlight <= mostInFlight
	})
	if inFlight > mostInFlight {
		q.banner(fmt.Sprintf("In all, %d messages are in flight.", inFlight))
	}
	for _, d := range s.Differences {
		if d.Expected != d.Got {
			closing = append(closing, fmt.Sprintf("Expected: %s %s.", d.Part, d.Expected), fmt.Sprintf("Got: %s %s.", d.Part, d.Got))
		}
	}
	q.banner(closing...)
	return q.text.String()
}

func (q *sequence) say(format string, args ...any) { fmt.Fprintf(&q.text, "  "+format+"\n", args...) }

func (q *sequence) step(i int) {
	f := q.Frames[i]
	q.arrows(i, func(m *message) bool { return m.sent < i })
	at := q.ids[0]
	if f.events != nil {
		at = f.events[0].at
	} else if f.network != nil {
		at = f.network[0].from
	}
	heading := fmt.Sprint("Step ", f.Number)
	if f.Time != "" {
		heading += ", " + f.Time
	}
	if f.Rule != "" {
		heading += " [" + f.Rule + "]"
	}
	if f.Tick {
		q.banner(heading, f.Sentence)
	} else if caption := strings.TrimSpace(f.injected + " " + f.caption); caption != "" {
		q.say("Note over p%d: %s", at, note(240, heading, caption))
	}
	q.arrows(i, func(m *message) bool { return m.sent == i })
	if !f.Fault && f.fresh != nil {
		q.banner(f.fresh...)
	}
}

// arrows draws the chosen messages that end, or come back, in a frame.
func (q *sequence) arrows(frame int, chosen func(*message) bool) {
	for _, m := range q.messages {
		arrow := func(from spec.ID, shape string, to spec.ID, remark string) {
			q.say("p%d%sp%d: %s%s", from, shape, to, inert(plain(m.label(), 40)), remark)
		}
		switch {
		case !chosen(m):
		case slices.Contains(m.skips, frame) || m.ended == frame && m.fate == returned:
			arrow(m.to, "-->>", m.from, " comes back")
		case m.ended != frame:
		case m.fate == received:
			arrow(m.from, "->>", m.to, "")
		case m.fate == flying:
			arrow(m.from, "--)", m.to, " in flight")
		case m.fate == rejected:
			arrow(m.from, "-x", m.to, " refused")
		default:
			arrow(m.from, "-x", m.to, " lost")
		}
	}
}

// banner writes a note across all the processes.
func (q *sequence) banner(paragraphs ...string) {
	q.say("Note over p%d,p%d: %s", q.ids[0], q.ids[len(q.ids)-1], note(max(140, 160*float64(len(q.ids)-1)), paragraphs...))
}

// note breaks paragraphs into lines that fit the room.
func note(room float64, paragraphs ...string) string {
	var lines []string
	for _, text := range paragraphs {
		for _, line := range wrap(text, 14, room) {
			lines = append(lines, inert(line))
		}
	}
	return strings.Join(lines, "<br/>")
}

// inert writes each character that Mermaid might heed as its number.
func inert(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(" .,'()[]-", r) {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
