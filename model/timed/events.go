package timed

import (
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// The events that only this world has. The kernel has the others.

var timeout = model.NewKind(model.Kind{Name: spec.Timeout, Apply: model.Fire})

// tick may be of any length that misses no bound.
var tick = model.NewKind(model.Kind{
	Name: spec.Tick,
	Obstacle: func(_ *model.Draft, m model.Move) string {
		return model.Need(m.N <= maxTicks, "so much time cannot pass at once")
	},
	Apply: func(d *model.Draft, m model.Move) {
		if m.Most == Never { // nothing is left to happen, and the state stays as it is
			return
		}
		ticks := uint64(m.N)
		for p := range d.Processes {
			d.ChangeProcess(p, ageProcess, ticks)
		}
		for _, head := range d.Heads() {
			d.ChangeLink(head.Link, ageLink, ticks)
		}
		if d.World.Config.Timing.Clock {
			d.ChangeShared(advanceClock, ticks)
		}
		d.Now += m.N
		d.Since += m.N
	},
})

var pause = model.NewKind(model.Kind{
	Name: spec.Pause, Spends: model.Pauses,
	Apply: func(d *model.Draft, m model.Move) {
		d.ChangeProcess(m.P, setPaused, uint64(longestPause(d.World.Config.Timing)+1))
	},
})

// longestPause returns how many ticks a pause may last.
func longestPause(t spec.Timing) int {
	t.Punctual = false
	return newTimer(t, "", t.Pause).Latest - latency(t)
}

var resume = model.NewKind(model.Kind{
	Name: spec.Resume, Ends: true,
	Apply: func(d *model.Draft, m model.Move) { d.ChangeProcess(m.P, setPaused, 0) },
})

var cut = model.NewKind(model.Kind{
	Name: spec.Cut, Spends: model.Cuts,
	Apply: func(d *model.Draft, m model.Move) { toggle(d, m.Link, longestCut(d.World.Config.Timing)) },
})

var heal = model.NewKind(model.Kind{
	Name: spec.Heal, Ends: true,
	Apply: func(d *model.Draft, m model.Move) { toggle(d, m.Link, latency(d.World.Config.Timing)) },
})

// toggle cuts or heals a link, both ways. Only the messages of streams are left, which may then take so many ticks.
func toggle(d *model.Draft, link model.Link, ticks int) {
	d.ChangeShared(toggleCuts, 1<<(8*link.P+link.Q)|1<<(8*link.Q+link.P))
	for _, way := range [...]model.Link{link, {P: link.Q, Q: link.P}} {
		d.ChangeLink(way, model.KeepStreams, 0)
		d.ChangeLink(way, setLatest, uint64(ticks))
	}
}

// longestCut returns for how many ticks a stream's message may wait in a link that is cut.
// The link must heal by then, or the messages that wait in it would be endless.
func longestCut(t spec.Timing) int { return max(longestPause(t), latency(t)) }

// The answers to a process's questions.
const (
	byTime = model.ByPolicy + iota
	byChoice
)

var clock = model.NewKind(model.Kind{
	Name:  spec.Clock,
	Apply: func(d *model.Draft, m model.Move) { d.Give(m.P, model.Cause{By: byTime, N: d.Clock}) },
})

var choose = model.NewKind(model.Kind{
	Name:  spec.Choose,
	Apply: func(d *model.Draft, m model.Move) { d.Give(m.P, model.Cause{By: byChoice, N: m.N}) },
})

// offered has the faults that a process offers by a question, and plays itself if the answer is 1.
var offered = map[spec.Op]*model.Kind{
	spec.Op(spec.Duplicate): answer(spec.Duplicate, model.Duplicates, 1),
	spec.Op(spec.Reorder):   answer(spec.Reorder, model.Reorders, 1),
	spec.Op(spec.Join):      answer(spec.Join, model.Framings, 1),
	spec.Op(spec.Split):     answer(spec.Split, model.Framings, 1),
	spec.Op(spec.Stall):     answer(spec.Stall, model.ThreadStalls, 1),
}

var decline = answer(spec.Decline, nil, 0)

func answer(name spec.EventKind, spends *model.Fault, choice int) *model.Kind {
	return model.NewKind(model.Kind{
		Name: name, Spends: spends,
		Apply: func(d *model.Draft, m model.Move) { d.Give(m.P, model.Cause{By: byChoice, N: choice}) },
	})
}

// Follow sees to it that nothing comes back to a process that has gone down.
func (Ticks) Follow(d *model.Draft, p int, _ *model.Process, e *model.Effect) {
	if e.After.Up {
		return
	}
	for q, receiver := range d.Processes {
		d.ChangeLink(model.Link{P: p, Q: q}, endRefusals, 0)
		if !receiver.Up {
			d.ChangeLink(model.Link{P: p, Q: q}, model.KeepRefusals, 0)
		}
	}
}

var (
	ageProcess = model.NewChange(func(p model.Process, ticks uint64) model.Process {
		p.Running = slices.Clone(p.Running)
		for i, t := range p.Running {
			p.Running[i].Soonest = max(0, t.Soonest-int(ticks))
			p.Running[i].Latest = max(0, t.Latest-int(ticks))
		}
		if p.Paused > 0 {
			p.Paused -= int(ticks)
		}
		return p
	})
	setPaused = model.NewChange(func(p model.Process, paused uint64) model.Process {
		p.Paused = int(paused)
		return p
	})
	advanceClock = model.NewChange(func(s model.Shared, ticks uint64) model.Shared {
		s.Clock += int(ticks)
		return s
	})
	toggleCuts = model.NewChange(func(s model.Shared, links uint64) model.Shared {
		s.Severed ^= links
		return s
	})
	setLatest   = model.EachFlight(func(f *model.Flight, ticks uint64) { f.Latest = int(ticks) })
	ageLink     = model.EachFlight(func(f *model.Flight, ticks uint64) { f.Latest = max(0, f.Latest-int(ticks)) })
	endRefusals = model.EachFlight(func(f *model.Flight, _ uint64) { f.Refusal = false })
)

// IsFault reports whether time to agreement is counted from events of this kind.
func IsFault(k spec.EventKind) bool {
	switch k {
	case spec.Start, spec.Deliver, spec.Lose, spec.Timeout, spec.Tick, spec.Clock, spec.Choose, spec.Decline:
		return false
	}
	return true
}
