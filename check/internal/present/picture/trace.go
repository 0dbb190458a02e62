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
	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
)

// A playback makes the story of a trace.
type playback struct {
	*story
	run    Run
	world  explore.World
	about  explore.About
	states []model.State // before the first step of the trace, and after each
	first  int           // the index among them of the first frame's
}

func (run Run) tell(size int) (*story, error) {
	p, err := run.playBack()
	if err != nil {
		return nil, err
	}
	// Safety is not judged in a cold start, and logs do not say what held at one time.
	judged := !run.Logged && (run.Boot > 0 || p.about.JudgesStart)
	if run.Boot == len(run.Steps) && run.Fault == nil && run.Fails == "" && !run.Logged && !p.played {
		p.run.Boot, judged = 0, false // the cold start is all that there is to see
	}
	boot := p.run.Boot
	p.Total = len(run.Steps) - boot
	first, end, err := window(p.Total, run.From, size)
	if err != nil {
		return nil, err
	}
	p.first = boot + first
	p.entitle()
	p.Subtitle += p.extent(first, end)

	j := newJudge(p.world, run)
	for n := 0; n <= end; n++ {
		f := frame{Number: n}
		if judged {
			j.safety(&f, p.states[boot+n])
		}
		if n >= first {
			p.describe(&f, boot+n, end == p.Total)
			p.Frames = append(p.Frames, f)
		}
	}
	p.follow()
	p.conclude(j.summary(first), end == p.Total)
	return p.story, nil
}

func (run Run) playBack() (*playback, error) {
	w, err := worlds.Of(run.Config)
	if run.World.Checker != nil {
		w = run.World
	} else if err != nil {
		return nil, err
	}
	states, err := w.Playback(run.Trace)
	if err != nil {
		return nil, fmt.Errorf("the run cannot happen: %w", err)
	}
	if run.Boot < 0 || run.Loop < 0 || run.Boot+run.Loop > len(run.Steps) {
		return nil, fmt.Errorf("a cold start of %d steps and a loop of %d do not fit in %d steps", run.Boot, run.Loop, len(run.Steps))
	}
	about := w.About()
	s := &story{
		name: plain(string(run.Fails), 40), played: run.Controls != nil, ids: run.Config.IDs,
		leads: about.Leads, waits: about.Waits, notation: about.Notation,
	}
	return &playback{story: s, run: run, world: w, about: about, states: states}, nil
}

func (p *playback) entitle() {
	run, config := p.run, p.world.Config
	p.Subtitle = p.about.Title
	// A counterexample's title repeats its configuration.
	p.Title = plain(strings.TrimSuffix(strings.TrimSuffix(run.Title, "."), ": "+p.Subtitle), 200)
	if run.Fails != "" {
		p.Title = cmp.Or(p.Title, "A run that breaks "+p.name)
	}
	p.Title = cmp.Or(p.Title, "A run of "+config.Algorithm)
	if run.Fails == "" && !p.played { // the budget is of interest only for a verdict
		p.Subtitle = strings.TrimSuffix(p.Subtitle, ", "+narrate.Faults(config))
	}
	if title, remark, ok := strings.Cut(p.Title, ". "); ok && run.Logged {
		p.Title, p.Subtitle = title, p.Subtitle+". "+remark
	}
}

// describe fills in the frame of the ith state. toEnd is whether the window reaches the run's end.
func (p *playback) describe(f *frame, i int, toEnd bool) {
	state := p.states[i]
	switch {
	case i == 0:
		f.Sentence = "At first, no process has started."
	case i == p.first:
		f.Sentence = "At first, " + p.world.Describe(state) + "."
	default:
		step := p.run.Steps[i-1]
		f.Sentence = plain(p.world.Tell(p.states[i-1], step), 400)
		f.Rule = plain(step.Rule, 12)
		f.mark(step)
	}
	f.caption = f.Sentence

	loop := len(p.run.Steps) - p.run.Loop
	f.Repeats = toEnd && p.first <= loop && loop < i
	if f.Repeats {
		f.offenders, _ = p.world.Breach(state, p.run.Fails)
	}
	var scene explore.Scene
	if p.about.Scene != nil {
		scene = p.about.Scene(state)
	}
	f.Time, f.cuts = scene.Time, scene.Cut
	for place, id := range p.ids {
		l := p.look(state, place, scene.Tokens[id])
		l.paused = slices.Contains(scene.Paused, id)
		f.looks = append(f.looks, l)
	}
}

func (p *playback) look(state model.State, place int, token uint64) look {
	local := state.Processes[place].Local
	leader, names := local.Leader.ID()
	switch {
	case !local.Up:
		return down
	case local == p.states[0].Processes[0].Local:
		return unstarted
	case !names:
		return nobody
	case token != 0 || leader == p.ids[place]:
		return p.leading(leader, token)
	}
	return p.following(leader)
}

var markOf = map[spec.EventKind]string{
	spec.Start: "start", spec.Recover: "restart", spec.Crash: "crash", spec.Timeout: "timeout", spec.Early: "early",
	lease.Stall: "timeout", lease.Nominate: "nominate", lease.Resign: "resign", spec.Pause: "pause", spec.Resume: "resume",
}

// mark notes where a step happens, and its shape.
func (f *frame) mark(step spec.Step) {
	e := step.Event
	f.Tick = e.Kind == spec.Tick
	if word := map[spec.EventKind]string{spec.Cut: "cut", spec.Heal: "healed"}[e.Kind]; word != "" {
		f.network = []change{{e.P, e.Q, string(e.Kind), word}}
	}
	at, somewhere := step.Process.ID()
	shape := "receipt"
	if markOf[e.Kind] != "" {
		at, somewhere, shape = e.P, true, markOf[e.Kind]
	}
	if out := step.Output.Timed; out.Error != "" {
		shape = "error"
	} else if out.Crash {
		shape = "crash"
	}
	if somewhere {
		f.events = []event{{at, shape}}
	}
}

// conclude says what is wrong, or else how the window ends. breaches tells of those that are not the verdict.
func (p *playback) conclude(breaches string, toEnd bool) {
	run, last, state := p.run, &p.Frames[p.Last()], p.states[p.first+p.Last()]
	switch {
	case !toEnd:
		p.Ending = breaches + "The run goes on."
	case run.Fails != "":
		wrong, quote := quotation(narrate.Wrong(p.world, run.Trace, p.states))
		for i, f := range p.Frames {
			if run.Fails == p.about.Liveness && (f.Repeats || i == p.Last()) {
				p.Frames[i].Quote = quote
			}
		}
		p.Verdict = fmt.Sprintf("The property %s fails. %s", p.name, wrong)
		if run.Loop == 0 {
			last.Fault, last.Lasts = true, run.Fails == p.about.Liveness
			last.offenders, _ = p.world.Breach(state, run.Fails)
		}
	case run.Fault != nil:
		p.blame(*run.Fault)
	case p.played:
		p.Ending = "Now " + p.world.Describe(state) + "."
	default:
		p.Ending = breaches + "In the end, " + p.world.Describe(state) + "."
	}
}

// blame ends the story with a fault, in a frame of its own if it has no step.
func (s *story) blame(fault Fault) {
	s.Verdict = plain(fault.Text, 600)
	if last := s.Frames[s.Last()]; fault.Beyond {
		const sentence = "This step is at fault, and cannot be drawn."
		s.Frames = append(s.Frames, frame{Number: last.Number + 1, Sentence: sentence, caption: sentence, looks: last.looks, cuts: last.cuts})
		s.Total++
		for _, m := range s.messages {
			if m.fate == flying {
				m.ended++
			}
		}
	}
	last := &s.Frames[s.Last()]
	last.Fault = true
	if fault.Expected == nil || fault.Got == nil {
		return
	}
	if last.events != nil {
		last.offenders = []spec.ID{last.events[0].at}
	}
	s.Differences = differences(*fault.Expected, *fault.Got)
}

func differences(want, got spec.Output) []difference {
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
	return []difference{
		{"names", want.Leader.String(), got.Leader.String()},
		{"arms", want.Timers.String(), got.Timers.String()},
		{"sends", plain(sends(want), 600), plain(sends(got), 600)},
	}
}
