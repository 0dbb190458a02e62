package picture

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// A recorder writes a timeline as the harness would.
type recorder struct {
	Timeline
	now float64
}

func (r *recorder) add(e timeline.Entry) {
	e.Millis = r.now
	r.Entries = append(r.Entries, e)
}

func (r *recorder) fault(verb string, p spec.ID) {
	look := map[string]timeline.Look{"start": timeline.Unknown, "resume": timeline.Unknown, "kill": timeline.Down, "pause": timeline.Paused}[verb]
	r.add(timeline.Entry{Kind: timeline.Fault, Process: spec.Named(p), Text: fmt.Sprint(verb, " ", p), Look: look})
}

func (r *recorder) names(p, leader spec.ID) {
	e := timeline.Entry{Kind: timeline.Leader, Process: spec.Named(p), Text: fmt.Sprint("names ", leader), Look: timeline.Follows, Named: spec.Named(leader)}
	if p == leader {
		e.Text, e.Look = "leads", timeline.Leads
	}
	r.add(timeline.Entry{Kind: timeline.Output, Process: e.Process, Text: fmt.Sprint("leader is ", leader)})
	r.add(e)
}

func (r *recorder) send(p spec.ID, text, fate string, to ...spec.ID) {
	for _, q := range to {
		e := timeline.Entry{Kind: timeline.Message, Process: spec.Named(p), To: spec.Named(q), Text: text, Fate: fate}
		if fate != "lost" && fate != "refused" {
			e.Arrived = r.now + 0.3
		}
		r.add(e)
	}
}

func (r *recorder) beats(rounds int, p spec.ID, to ...spec.ID) {
	for i := range rounds {
		r.now += 200
		r.send(p, fmt.Sprintf(`{"kind": "beat", "id": %d, "n": %d}`, p, i), "", to...)
	}
}

// started has processes that all name the highest, and have heard its heartbeats for a while.
func started(ids ...spec.ID) *recorder {
	r := &recorder{Timeline: Timeline{Title: "search: failed", Subtitle: "python3 bully.py, on the virtual clock", IDs: ids}}
	leader, others := ids[len(ids)-1], ids[:len(ids)-1]
	for _, p := range ids {
		r.fault("start", p)
	}
	r.now += 600
	r.names(leader, leader)
	r.send(leader, `["coordinator", 3]`, "", others...)
	r.now += 0.3
	for _, p := range others {
		r.names(p, leader)
	}
	r.beats(20, leader, others...)
	return r
}

// lostAnnouncement is a failover in which 1 never learns of the new leader.
func lostAnnouncement() Timeline {
	r := started(1, 2, 3)
	r.now += 50
	r.fault("kill", 3)
	r.now += 1150
	r.send(2, `["election", 2]`, "refused", 3)
	r.now += 1000
	r.names(2, 2)
	r.add(timeline.Entry{Kind: timeline.Fault, Text: "drop the message from 2 to 1"})
	r.send(2, `["coordinator", 2]`, "lost", 1)
	r.beats(100, 2, 1)
	r.add(timeline.Entry{Kind: timeline.Note, Text: "the end"})
	r.Problem = "they did not agree within 20s: 1 still names 3, which is down\n1 waits:\n  thread 1 in recvfrom <port 9001>"
	return r.Timeline
}

// overHTTP has five processes, a connection for each request, and every kind of fault.
func overHTTP() Timeline {
	r := started(1, 2, 3, 4, 5)
	call := func(p spec.ID, path string, to ...spec.ID) {
		r.send(p, "connect", "", to...)
		r.now += 0.6
		r.send(p, "POST /"+path, "", to...)
		r.send(p, fmt.Sprintf(`{"from": %d}`, p), "", to...)
		r.now += 0.3
		for _, q := range to {
			r.send(q, "200 OK", "", p)
			r.send(q, "close", "", p)
		}
		r.now += 0.3
		r.send(p, "close", "", to...)
	}
	r.now += 50
	r.fault("pause", 5)
	r.now += 2000
	call(2, "election", 3, 4)
	r.add(timeline.Entry{Kind: timeline.Fault, Process: spec.Named(3), Text: "stall 3 for 20ms"})
	r.now += 1000
	r.names(4, 4)
	call(4, "coordinator", 1, 2, 3)
	r.names(1, 4)
	r.names(2, 4)
	r.names(3, 4)
	r.beats(30, 4, 1, 2, 3)
	r.now += 50
	r.add(timeline.Entry{Kind: timeline.Fault, Text: "cut [1] from [2 3 4 5]"})
	r.now += 100
	r.send(4, "a line of text that is far too long to stand on its arrow", "lost", 1)
	r.now += 100
	r.add(timeline.Entry{Kind: timeline.Fault, Text: "heal"})
	r.fault("resume", 5)
	r.fault("kill", 2)
	r.send(2, "close", "", 4)
	r.now += 100
	r.fault("start", 2)
	r.now += 100
	r.send(2, "37 bytes", "overtaken", 4)
	r.now += 100
	r.add(timeline.Entry{Kind: timeline.Leader, Process: spec.Named(2), Text: "does not answer", Look: timeline.Unknown})
	r.beats(30, 5, 1, 2, 3)
	r.Problem = "4 and 5 both lead"
	return r.Timeline
}

// faultUponFault has a dozen faults within a few milliseconds, a minute into the run.
func faultUponFault() Timeline {
	r := started(1, 2, 3)
	r.now += 60_000
	for range 2 {
		r.fault("kill", 3)
		r.fault("pause", 2)
		r.add(timeline.Entry{Kind: timeline.Fault, Text: "cut [1] from [2 3]"})
		r.names(1, 1)
		r.now += 1.5
		r.add(timeline.Entry{Kind: timeline.Fault, Text: "heal"})
		r.fault("start", 3)
		r.names(3, 3)
		r.fault("resume", 2)
		r.names(1, 3)
	}
	r.Problem = "1 and 3 both led"
	return r.Timeline
}

func captions(s *story) (all []string) {
	for _, f := range s.Frames {
		all = append(all, strings.TrimSpace(f.injected+" "+f.caption))
	}
	return all
}

func arrows(s *story) (all []string) {
	for _, m := range s.messages {
		fate := []string{"flying", "received", "returned", "refused", "dropped", "rejected"}[m.fate]
		all = append(all, fmt.Sprintf("%d->%d %s at %d, %s at %d", m.from, m.to, m.label(), m.sent, fate, m.ended))
	}
	return all
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestATimelineShowsWhatWentWrongAndLittleElse(t *testing.T) {
	s := must(lostAnnouncement().tell(Window))
	wantLines(t, captions(s), "At first, 1 and 2 name 3; 3 leads.", "Kill 3.", "", "Drop the message from 2 to 1. 2 leads.", "", "",
		"99 more messages, as above.", "In the end, 1 names 3; 2 leads; 3 is down.")
	wantLines(t, arrows(s), "2->3 election 2 at 2, rejected at 2", "2->1 coordinator 2 at 3, dropped at 3", "2->1 beat 2 0 at 4, received at 5")
	wantLines(t, s.Frames[3].Printed, "2 | leader is 2")

	text, _ := readSVG(t, drawn(SVG, lostAnnouncement()))
	wantAll(t, text, "They did not agree within 20s", "\u00a0thread 1 in recvfrom <port 9001>", `["coordinator", 2] from 2 to 1`)
	wantAll(t, drawn(Markdown, lostAnnouncement()), "p2-xp3: election 2 refused", "p2-xp1: coordinator 2 lost", "Kill 3.", "thread 1 in recvfrom")
}

func TestEveryFaultOfATimelineIsDrawn(t *testing.T) {
	d := layOut(must(overHTTP().tell(Window)))
	var signs []string
	for _, e := range d.key() {
		signs = append(signs, e.Text)
	}
	wantLines(t, signs, "leads", "names 5", "does not answer", "crash", "restart", "pause", "stall", "resume", "lost")
	text, _ := readSVG(t, drawn(SVG, overHTTP()))
	wantAll(t, text, "\nPOST /election 2\n", "\n200 OK\n", "\n37 bytes (overtaken)\n", "\nCut [1] from [2 3 4 5].\n", "\nStall 3 for 20ms.\n",
		"\n1, 2 and 3 name 4.\n", "\na line of text that is f…\n", "\n4 sends “a line of text that is far too")
	if closes := strings.Count(text, "\nclose\n"); closes != 1 || strings.Contains(text, "connect") {
		t.Errorf("%d closes are drawn; only that of the killed process should be, and no connect", closes)
	}
}

func TestAColdStartThatGoesWrongIsDrawn(t *testing.T) {
	r := &recorder{Timeline: Timeline{IDs: []spec.ID{1, 2}}}
	r.fault("start", 1)
	r.fault("start", 2)
	r.now = 500
	r.names(2, 2)
	r.add(timeline.Entry{Kind: timeline.Message, Process: spec.Named(2), To: spec.Named(1), Text: "I lead"})
	r.now = 600
	r.fault("pause", 2)
	s := must(r.tell(Window))
	wantLines(t, captions(s), "At first, 1 and 2 have not started.", "Start 1, start 2.", "2 leads.", "Pause 2.",
		"In the end, 1 has not said whom it names; 2 is paused.")
	wantLines(t, arrows(s), "2->1 I lead at 2, flying at 5")
}

// A message must arrive in a later row than it left, and a process must never seem to answer one that came after.
func TestRowsKeepTheOrderOfEachProcess(t *testing.T) {
	r := started(1, 2, 3)
	r.now += 50
	r.fault("kill", 3)
	r.now += 50
	r.send(1, "a", "", 2)
	r.now += 0.1
	r.send(2, "b", "", 1)
	r.now += 0.25
	r.send(2, "c", "", 1)
	wantLines(t, arrows(must(r.tell(Window))), "1->2 a at 2, received at 3", "2->1 b at 2, received at 3", "2->1 c at 3, received at 4")
}

func TestADatagramToAProcessThatIsDownIsLost(t *testing.T) {
	r := started(1, 2, 3)
	r.now += 50
	r.fault("kill", 3)
	r.now += 50
	r.send(1, "election", "", 2, 3)
	s := must(r.tell(Window))
	wantLines(t, arrows(s), "1->2 election at 2, received at 3", "1->3 election at 2, refused at 2")
	wantAll(t, s.Frames[2].Sentence+s.Frames[3].Sentence, "1 sends “election” to 3 (lost).2 receives “election” from 1.")
}

func TestAnOverlapIsRedWhereItHappens(t *testing.T) {
	timeline := faultUponFault()
	red := func() (captions []string) {
		for _, f := range must(timeline.tell(Window)).Frames {
			if f.Fault {
				captions = append(captions, f.caption)
			}
		}
		return captions
	}
	wantLines(t, red(), "In the end, 1 and 2 name 3; 3 leads.")
	timeline.Overlap = true
	wantLines(t, red(), "3 leads.", "3 leads.")
}

func TestALongTimelineIsAWindow(t *testing.T) {
	r := started(1, 2)
	for range 200 {
		r.now += 50
		r.fault("kill", 1)
		r.now += 50
		r.fault("start", 1)
	}
	wantAll(t, must(r.tell(Window)).Subtitle, "steps 102 to 401 of 401")
	r.From = 2
	s := must(r.tell(Window))
	wantAll(t, s.Frames[0].Sentence+s.Ending, "1 is down", "goes on")
	r.From = 402
	if _, err := r.tell(Window); err == nil {
		t.Error("it begins after its end")
	}
}

func TestATimelinesTextStaysText(t *testing.T) {
	const text = markupText + "\x00\ufffe"
	r := &recorder{Timeline: Timeline{Title: text, Subtitle: text, Problem: text + "\n" + text, IDs: []spec.ID{1, 2}}}
	for _, kind := range []timeline.Kind{timeline.Fault, timeline.Leader, timeline.Output, timeline.Note, timeline.Message} {
		for _, p := range []spec.Name{spec.Named(1), spec.Named(9), {}} {
			r.now++
			r.add(timeline.Entry{Kind: kind, Process: p, To: spec.Named(2), Text: text, Fate: text, Look: timeline.Follows, Named: spec.Named(9)})
		}
	}
	_, elements := readSVG(t, drawn(SVG, r.Timeline))
	wantLines(t, elements, strings.Fields("circle desc g path rect style svg text title")...)
	if page := strings.ToLower(drawn(HTML, r.Timeline)); strings.Count(page, "<script") != 1 || strings.Contains(page, "<img") {
		t.Error("the page has foreign elements")
	}
	wantAll(t, drawn(HTML, Timeline{IDs: []spec.ID{1}}), "In the end, 1 has not started.")
}

func BenchmarkTimeline(b *testing.B) {
	r := started(1, 2, 3, 4, 5)
	r.fault("kill", 1)
	r.beats(10_000, 5, 2, 3, 4)
	for b.Loop() {
		drawn(HTML, r.Timeline)
	}
}
