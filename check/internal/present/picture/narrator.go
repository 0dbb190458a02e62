package picture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// A narrator makes the frames of a timeline, step by step.
type narrator struct {
	*story
	now     float64
	looks   []look
	doing   []string  // of each process, as in "names 3"
	times   []float64 // at which each frame begins
	flights map[*timeline.Entry]*message
	spelled map[string]bool // the labels whose whole text a caption has given
}

func newNarrator(s *story) *narrator {
	return &narrator{
		story: s, flights: map[*timeline.Entry]*message{}, spelled: map[string]bool{},
		looks: slices.Repeat([]look{unstarted}, len(s.ids)), doing: slices.Repeat([]string{"has not started"}, len(s.ids)),
	}
}

// take follows a moment's effect on the processes.
func (n *narrator) take(m timeline.Moment) {
	n.now = max(n.now, m.At)
	place := slices.IndexFunc(n.ids, m.Process.Is)
	if place < 0 || m.Look == "" {
		return
	}
	l, doing := n.looks[place], plain(m.Text, 80)
	switch {
	case m.Look == timeline.Paused:
		l.paused = true
	case m.Look == timeline.Down:
		l, doing = down, "is down"
	case m.Kind == timeline.Fault && l.paused:
		l.paused = false
	case m.Kind == timeline.Fault:
		l, doing = unheard, "has not said whom it names"
	default:
		l = n.lookOf(*m.Entry)
	}
	if l.style != n.looks[place].style || m.Kind == timeline.Leader {
		n.doing[place] = doing
	}
	n.looks[place] = l
}

func (n *narrator) takeAll(s step) {
	for _, m := range s {
		n.take(m)
	}
}

func (n *narrator) lookOf(e timeline.Entry) look {
	leader, names := e.Named.ID()
	switch {
	case e.Look == timeline.Leads:
		var token uint64
		fmt.Sscanf(e.Text, "leads with token %d", &token) // or else it has none
		self, _ := e.Process.ID()
		return n.leading(self, token)
	case e.Look == timeline.Unknown:
		return silent
	case names:
		return n.following(leader)
	}
	return nobody
}

// add ends a frame with the state of the processes.
func (n *narrator) add(f frame, at float64) {
	f.Time = seconds(at)
	f.looks = slices.Clone(n.looks)
	n.times = append(n.times, at)
	n.Frames = append(n.Frames, f)
}

// begin makes the frame of the state after the given number of steps.
func (n *narrator) begin(after int) {
	sentence := "At first, " + n.describe() + "."
	n.add(frame{Number: after, Sentence: sentence, caption: sentence}, n.now)
}

// describe says what each process does, those that do the same together.
func (n *narrator) describe() string {
	var kinds, clauses []string
	who := map[string][]spec.ID{}
	for place, id := range n.ids {
		doing := n.doing[place]
		if n.looks[place].paused {
			doing = "is paused"
		}
		if who[doing] == nil {
			kinds = append(kinds, doing)
		}
		who[doing] = append(who[doing], id)
	}
	for _, doing := range kinds {
		clauses = append(clauses, clause(who[doing], doing))
	}
	return strings.Join(clauses, "; ")
}

func (n *narrator) step(s step) {
	f := frame{Number: n.Frames[n.Last()].Number + 1, Tick: s[0].Kind == timeline.Note}
	var faults, told, captioned []string
	for i, m := range s {
		p, _ := where(m).ID()
		text := plain(m.Text, 200)
		switch {
		case m.Kind == timeline.Fault:
			faults = append(faults, text)
			n.markFault(&f, *m.Entry)
		case m.Kind == timeline.Note:
			told = append(told, capital(text)+".")
			captioned = append(captioned, told[len(told)-1])
		case m.Kind == timeline.Leader:
			told = append(told, s.changing(i))
			captioned = append(captioned, s.changing(i))
			f.happen(p, map[timeline.Look]string{timeline.Down: "crash"}[m.Look])
		case m.Arrival:
			told = append(told, s.receiving(i))
			n.arrive(m.Entry)
			f.happen(p, "")
		case m.Kind == timeline.Message:
			sent := n.send(m.Entry, len(n.Frames))
			f.happen(p, "")
			sentence := s.sending(i)
			told = append(told, sentence)
			if sentence != "" && strings.HasSuffix(sent.brief, "…") && !n.spelled[sent.brief] {
				n.spelled[sent.brief] = true
				captioned = append(captioned, sentence)
			}
		}
		n.take(m)
	}
	if faults != nil {
		f.injected = capital(strings.Join(faults, ", ")) + "."
	}
	f.Sentence = plain(joined(slices.Insert(told, 0, f.injected)), 1000)
	f.caption = plain(joined(captioned), 300)
	n.add(f, s[0].At)
}

// together returns the processes of the moments that one sentence tells with the ith. The sentence
// belongs to the first of them, so for any other there are none.
func (s step) together(i int, process func(timeline.Moment) spec.Name) (ids []spec.ID) {
	m := s[i]
	for k, other := range s {
		sameSender := m.Kind != timeline.Message || other.Process == m.Process
		if other.Kind != m.Kind || other.Arrival != m.Arrival || other.Text != m.Text || other.Fate != m.Fate || !sameSender {
			continue
		} else if k < i {
			return nil
		}
		id, _ := process(other).ID()
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s step) sending(i int) string {
	receivers := s.together(i, func(m timeline.Moment) spec.Name { return m.To })
	if receivers == nil {
		return ""
	}
	return fmt.Sprintf("%v sends %s to %s%s.", s[i].Process, spoken(s[i].Text), listed(receivers), bracketed(s[i].Fate))
}

func (s step) receiving(i int) string {
	receivers := s.together(i, where)
	if receivers == nil {
		return ""
	}
	return fmt.Sprintf("%s %s from %v.", clause(receivers, "receives"), spoken(brief(s[i].Text)), s[i].Process)
}

func (s step) changing(i int) string {
	changers := s.together(i, where)
	if changers == nil {
		return ""
	}
	return clause(changers, plain(s[i].Text, 200)) + "."
}

// happen marks a process in the frame. A shape takes the place of the plain dot, which "" stands for.
func (f *frame) happen(p spec.ID, shape string) {
	i := slices.IndexFunc(f.events, func(e event) bool { return e.at == p })
	if i < 0 {
		i = len(f.events)
		f.events = append(f.events, event{p, "receipt"})
	}
	if shape != "" {
		f.events[i].mark = shape
	}
}

func (n *narrator) markFault(f *frame, fault timeline.Entry) {
	word := verb(fault.Text)
	place := slices.IndexFunc(n.ids, fault.Process.Is)
	switch {
	case aboutAMessage(fault):
	case place < 0:
		f.network = append(f.network, change{n.ids[0], n.ids[len(n.ids)-1], map[bool]string{true: "heal", false: "cut"}[word == "heal"], plain(word, 12)})
	case fault.Look == timeline.Down:
		f.happen(n.ids[place], "crash")
	case word == "start" && n.looks[place] == unstarted:
		f.happen(n.ids[place], "start")
	default:
		f.happen(n.ids[place], map[string]string{"start": "restart", "restart": "restart", "pause": "pause", "resume": "resume", "stall": "stall"}[word])
	}
}

// send begins the arrow of a message, which is in flight until it is seen to arrive.
func (n *narrator) send(e *timeline.Entry, frame int) *message {
	from, _ := e.Process.ID()
	to, _ := e.To.ID()
	m := &message{from: from, to: to, text: spoken(e.Text), brief: brief(e.Text), sent: frame}
	switch {
	case e.Fate == "refused":
		m.fate, m.ended = rejected, frame
	case e.Fate == "lost":
		m.fate, m.ended = dropped, frame
		if n.looks[slices.Index(n.ids, to)] == down {
			m.fate = refused
		}
	default:
		m.text += bracketed(e.Fate)
		m.brief += bracketed(e.Fate)
	}
	n.flights[e] = m
	n.messages = append(n.messages, m)
	return m
}

func (n *narrator) arrive(e *timeline.Entry) {
	m := n.flights[e]
	if m == nil {
		m = n.send(e, 0)
	}
	m.fate, m.ended = received, len(n.Frames)
}

// finish makes the last frame, which shows how the run ends and has the verdict.
func (n *narrator) finish(problem string, entries []timeline.Entry) {
	for _, e := range entries {
		n.now = max(n.now, e.Millis)
	}
	sentence := "In the end, " + n.describe() + "."
	f := frame{Number: n.Total, Sentence: sentence, caption: sentence, recaps: true}
	problem = strings.TrimSpace(problem)
	if problem != "" {
		f.Fault = true
		n.Verdict, f.Quote = quotation(capital(problem))
	}
	n.add(f, n.now)
}

// close ends the arrows of the messages that are still in flight.
func (n *narrator) close() {
	for _, m := range n.messages {
		if m.fate == flying {
			m.ended = len(n.Frames)
		}
	}
}

// quoteOutput puts each line that a process printed into the last frame that began no later.
// The last frame only sums up, so it takes none.
func (n *narrator) quoteOutput(entries []timeline.Entry) {
	i := 0
	for _, e := range entries {
		for i < n.Last() && n.times[i+1] <= e.Millis && !n.Frames[i+1].recaps {
			i++
		}
		if e.Kind == timeline.Output {
			n.Frames[i].Printed = append(n.Frames[i].Printed, fmt.Sprintf("%v | %s", e.Process, plain(e.Text, 200)))
		}
	}
	for i, f := range n.Frames {
		n.Frames[i].Printed = abridge(f.Printed, 100)
	}
}
