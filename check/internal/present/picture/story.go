package picture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A story is the part of a run that is drawn, in words and facts. Every format
// starts from it.
type story struct {
	Title, Subtitle string
	Frames          []frame // the first is the state before any step that is drawn
	Verdict         string  // what is wrong, if the window reaches it
	Ending          string  // otherwise, how the window ends
	Differences     []difference
	Total           int // the number of the run's last step

	about     explore.About
	played    bool
	ids       []spec.ID
	unstarted model.Local
	messages  []*message
}

// A frame is a step, with the state after it.
type frame struct {
	Number               int
	Sentence, Rule, Time string
	Breaks               []string // a sentence for each safety property that the state breaks
	Quote                []string // the lines of a program's own error
	Fault                bool     // the verdict is about this state
	Repeats              bool     // it is in a loop that never converges, all of which is drawn
	Lasts                bool     // it never converges, because nothing more must happen

	step      spec.Step
	state     explore.State
	scene     explore.Scene
	offenders []spec.ID
	fresh     []string // those of Breaks that the state before did not break
}

// A difference sets a part of the expected output beside that of the real one.
type difference struct{ Part, Expected, Got string }

// tell returns the story of at most size steps of a run.
func tell(run Run, size int) (*story, error) {
	w, err := worlds.Of(run.Config)
	if run.World != nil {
		w = run.World
	} else if err != nil {
		return nil, err
	}
	states, err := explore.Playback(w, run.Trace)
	if err != nil {
		return nil, fmt.Errorf("the run cannot happen: %w", err)
	}
	if run.Boot < 0 || run.Loop < 0 || run.Boot+run.Loop > len(run.Steps) {
		return nil, fmt.Errorf("a cold start of %d steps and a loop of %d do not fit in %d steps", run.Boot, run.Loop, len(run.Steps))
	}
	// Safety is not judged in a cold start, and logs do not say what held at one time.
	judged := !run.Logged && (run.Boot > 0 || run.Config.Timing.Latency != 0)
	if run.Boot == len(run.Steps) && run.Fault == nil && run.Fails == "" && !run.Logged && run.Controls == nil {
		run.Boot, judged = 0, false // the cold start is all that there is to see
	}
	first := max(run.Boot, len(run.Steps)-size)
	if run.From != 0 {
		if first = run.Boot + run.From - 1; run.From < 1 || first >= len(run.Steps) {
			return nil, fmt.Errorf("there is no step %d: the run has %s", run.From, narrate.Count(len(run.Steps)-run.Boot, "step", "steps"))
		}
	}
	end := min(first+size, len(run.Steps))

	s := &story{Total: len(run.Steps) - run.Boot, about: w.About(), played: run.Controls != nil, ids: run.Config.IDs, unstarted: states[0].Locals[0]}
	s.entitle(run, s.about.Config, first, end)
	j := newJudge(w, run)
	loop := len(run.Steps) - run.Loop
	for i := run.Boot; i <= end; i++ {
		f := frame{Number: i - run.Boot, state: states[i], Repeats: i > loop && loop >= first && end == len(run.Steps)}
		if judged {
			j.safety(&f)
		}
		switch {
		case i < first:
			continue
		case i == 0:
			f.Sentence = "At first, no process has started."
		case i == first:
			f.Sentence = "At first, " + w.Describe(f.state) + "."
		default:
			f.step = run.Steps[i-1]
			f.Sentence, f.Rule = plain(w.Tell(states[i-1], f.step), 400), plain(f.step.Rule, 12)
		}
		if f.Repeats {
			f.offenders, _ = w.Breach(f.state, run.Fails)
		}
		if s.about.Scene != nil {
			f.scene = s.about.Scene(f.state)
			f.Time = f.scene.Time
		}
		s.Frames = append(s.Frames, f)
	}

	last := &s.Frames[s.Last()]
	switch {
	case end < len(run.Steps):
		s.Ending = j.summary(s.Frames[0].Number) + "The run goes on."
	case run.Fails != "":
		wrong, quote := quotation(narrate.Wrong(w, run.Trace, states))
		if run.Fails == s.about.Liveness {
			last.Quote = quote
		}
		s.Verdict = fmt.Sprintf("The property %s fails. %s", plain(string(run.Fails), 40), wrong)
		if run.Loop == 0 {
			last.Fault, last.Lasts = true, run.Fails == s.about.Liveness
			last.offenders, _ = w.Breach(last.state, run.Fails)
		}
	case run.Fault != nil:
		s.blame(*run.Fault)
	case s.played:
		s.Ending = "Now " + w.Describe(last.state) + "."
	default:
		s.Ending = j.summary(s.Frames[0].Number) + "In the end, " + w.Describe(last.state) + "."
	}
	s.follow()
	return s, nil
}

func (s *story) entitle(run Run, config spec.Config, first, end int) {
	s.Subtitle = s.about.Title
	// A counterexample's title repeats its configuration.
	s.Title = plain(strings.TrimSuffix(strings.TrimSuffix(run.Title, "."), ": "+s.Subtitle), 200)
	if run.Fails != "" {
		s.Title = cmp.Or(s.Title, "A run that breaks "+plain(string(run.Fails), 40))
	}
	s.Title = cmp.Or(s.Title, "A run of "+config.Algorithm)
	if run.Fails == "" && !s.played { // the budget is of interest only for a verdict
		s.Subtitle = strings.TrimSuffix(s.Subtitle, ", "+narrate.Faults(config))
	}
	if title, remark, ok := strings.Cut(s.Title, ". "); ok && run.Logged {
		s.Title, s.Subtitle = title, s.Subtitle+". "+remark
	}
	if end-first < s.Total {
		s.Subtitle += fmt.Sprintf("; steps %d to %d of %d", first-run.Boot+1, end-run.Boot, s.Total)
	}
}

// blame ends the story with a fault, in a frame of its own if it has no step.
func (s *story) blame(fault Fault) {
	s.Verdict = plain(fault.Text, 600)
	if last := s.Frames[len(s.Frames)-1]; fault.Beyond {
		s.Frames = append(s.Frames, frame{Number: last.Number + 1, Sentence: "This step is at fault, and cannot be drawn.", state: last.state})
		s.Total++
	}
	last := &s.Frames[len(s.Frames)-1]
	last.Fault = true
	if fault.Expected == nil || fault.Got == nil {
		return
	}
	if p, acted := last.step.Process.ID(); acted {
		last.offenders = []spec.ID{p}
	}
	want, got := *fault.Expected, *fault.Got
	sends := func(out spec.Output) string { return narrate.Sends(out.Send) }
	switch {
	case (spec.Output{Send: want.Send}).Matches(spec.Output{Send: got.Send}):
		got.Send = want.Send // their order is no difference
	case sends(want) == sends(got): // the notation hides how they differ
		sends = func(out spec.Output) string {
			text, _ := json.Marshal(out.Send) // it was read from JSON
			return string(text)
		}
	}
	s.Differences = []difference{
		{"names", want.Leader.String(), got.Leader.String()},
		{"arms", want.Timers.String(), got.Timers.String()},
		{"sends", plain(sends(want), 600), plain(sends(got), 600)},
	}
}

// Last is the index of the last frame.
func (s *story) Last() int { return len(s.Frames) - 1 }

// Opening is the frame that the page shows first: what is wrong, or the beginning.
func (s *story) Opening() int {
	if s.played {
		return s.Last()
	}
	return max(0, slices.IndexFunc(s.Frames, func(f frame) bool { return f.Fault || f.Repeats }))
}
