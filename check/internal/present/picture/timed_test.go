package picture

import (
	"fmt"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/spec"
)

// timedRun has three processes that each name themselves and nap, and no cold start.
func timedRun(steps ...spec.Step) Run {
	config := spec.Config{Algorithm: "timed", IDs: []spec.ID{1, 2, 3}, Timing: spec.Timing{Latency: 100 * time.Millisecond, Cuts: 1, Pauses: 1, Pause: time.Second}}
	var all []spec.Step
	for _, p := range config.IDs {
		nap := spec.Timed{Set: map[string]time.Duration{"nap": 400 * time.Millisecond}}
		all = append(all, spec.Step{Event: spec.Event{Kind: spec.Start, P: p}, Output: spec.Output{Leader: spec.Named(p), Timed: nap}})
	}
	run, w := Run{Trace: spec.Trace{Config: config}}, must(worlds.Of(config))
	s := w.Cold()
	for _, recorded := range append(all, steps...) {
		next, step, err := w.Follow(s, recorded)
		s, run.Steps = must(next, err), append(run.Steps, step)
	}
	return run
}

func TestATimedRunShowsItsTimesAndFaults(t *testing.T) {
	ping := func(to ...spec.ID) (out spec.Output) {
		for _, q := range to {
			out.Send = append(out.Send, spec.Send{To: q, Message: spec.Message{Kind: "ping"}})
		}
		return out
	}
	run := timedRun(
		spec.Step{Event: spec.Event{Kind: spec.Tick, N: 4}},
		spec.Step{Event: spec.Event{Kind: spec.Timeout, P: 1, TimerName: "nap"}, Output: ping(2, 2, 3)},
		spec.Step{Event: spec.Event{Kind: spec.Cut, P: 1, Q: 3}},
		spec.Step{Event: spec.Event{Kind: spec.Timeout, P: 3, TimerName: "nap"}, Output: ping(1)},
		spec.Step{Event: spec.Event{Kind: spec.Pause, P: 3}},
		spec.Step{Event: spec.Event{Kind: spec.Deliver, P: 1, Q: 2}, Output: spec.Output{Timed: spec.Timed{Crash: true}}},
	)
	d := layOut(must(run.tell(Window)))
	var fates, marks []string
	for _, m := range d.messages {
		fates = append(fates, fmt.Sprint(m.from, "->", m.to, " ", []string{"flying", "received", "returned", "refused", "dropped"}[m.fate]))
	}
	for _, m := range d.Marks {
		if m.Kind != "offender" && m.Kind != "receipt" {
			marks = append(marks, m.Kind)
		}
	}
	wantAll(t, fmt.Sprint(fates, marks), "[1->2 received 1->2 refused 1->3 dropped 3->1 dropped] [start start start timeout timeout pause crash]")
	if d.Frames[3].Time != "0 ms" || d.Frames[4].Time != "400 ms" {
		t.Errorf("the tick goes from %q to %q", d.Frames[3].Time, d.Frames[4].Time)
	}
	wantAll(t, drawn(HTML, run), "Step 2 breaks single-coordinator", `class="span cut"`, `class="way cut"`, `class="span paused"`, `<g class="pause"`)
}

// waiting never converges, while a thread of each process waits at one line. With polls, they wake again and again.
func waiting(polls bool) Run {
	round := []spec.Step{{Event: spec.Event{Kind: spec.Tick, N: 4}}}
	for p := spec.ID(1); p <= 3; p++ {
		out := spec.Output{Timed: spec.Timed{At: []string{"bully.py:37: self.heard.wait()"}}}
		if polls {
			out.Timed.Set = map[string]time.Duration{"nap": 400 * time.Millisecond}
		}
		round = append(round, spec.Step{Event: spec.Event{Kind: spec.Timeout, P: p, TimerName: "nap"}, Output: out})
	}
	run := timedRun(round...)
	if polls {
		run = timedRun(append(round, round...)...)
		run.Loop = len(round)
	}
	run.Fails = spec.Converges
	return run
}

func TestAStuckThreadsLineIsQuoted(t *testing.T) {
	for _, polls := range []bool{false, true} {
		s := must(waiting(polls).tell(Window))
		wantAll(t, fmt.Sprint(s.Frames[s.Opening()].Quote), "A thread of 1 keeps waiting at bully.py:37")
		wantAll(t, drawn(SVG, waiting(polls)), "self.heard.wait()")
	}
}

func TestAnErrorIsQuotedByLine(t *testing.T) {
	thrown := spec.Output{Timed: spec.Timed{Error: "Traceback\r\n\tat <b>\x00\nKeyError"}}
	run := timedRun(spec.Step{Event: spec.Event{Kind: spec.Tick, N: 4}}, spec.Step{Event: spec.Event{Kind: spec.Timeout, P: 2, TimerName: "nap"}, Output: thrown})
	run.Fails = spec.NoError
	wantAll(t, drawn(HTML, run), "Now 2 has ended with an error.</p>", "<pre>Traceback\n  at &lt;b&gt;\nKeyError\n</pre>", `class="mark error"`)
	text, _ := readSVG(t, drawn(SVG, run))
	wantAll(t, text, "\nKeyError\n")
}
