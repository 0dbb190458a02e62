// Package timed is the world with a clock. It assumes one thing, a latency, and
// knows no timer's name and no message's kind. docs/reference/timed.md has its rules.
package timed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// maxProcesses lets a set of links be the bits of a word.
const maxProcesses = 8

// A World is the links, the clock and the faults around processes.
type World struct {
	Base model.World // the configuration, and the rules of the processes

	// Goal, if set, takes the place of agreement on the winner, even while a link
	// is cut. It may read the processes and the cuts.
	Goal func(State) bool
}

// NewWorld returns the world of a configuration around processes that follow the rules.
func NewWorld(c spec.Config, rules model.Rules) (World, error) {
	w, t := World{Base: model.World{Config: c, Rules: rules}}, c.Timing
	switch {
	case len(c.IDs) > maxProcesses:
		return w, fmt.Errorf("%d processes are too many: the timed world's limit is %d", len(c.IDs), maxProcesses)
	case c.Blind:
		return w, errors.New("the timed world has no silence timer to blind")
	case c.Early != 0 || c.Heartbeats:
		return w, errors.New("the timed world has no early timeouts and no switch for heartbeats: every timer fires when its time comes")
	case t.Latency <= 0 || t.Tick < 0 || t.Latency%w.Tick() != 0 || w.Latency() > maxTicks:
		return w, fmt.Errorf("the latency is %v: it must be positive, and a whole number of ticks", t.Latency)
	case t.Within < 0 || t.Pause < 0 || t.Pause/w.Tick() > maxTicks:
		return w, fmt.Errorf("a bound of %v or a pause of %v is out of range", t.Within, t.Pause)
	}
	const searched = "crashes recoveries drops cuts pauses keephighest winner calm restartlower refusals latency pause within punctual tick exact clock"
	return w, cmp.Or(model.Refuse(c, searched), w.Base.Check())
}

func (w World) timing() spec.Timing { return w.Base.Config.Timing }
func (w World) place(p spec.ID) int { return slices.Index(w.Base.Config.IDs, p) }

// Tick returns the step in which time passes.
func (w World) Tick() time.Duration { return cmp.Or(w.timing().Tick, w.timing().Latency) }

// Latency returns the latency in ticks.
func (w World) Latency() int { return int(w.timing().Latency / w.Tick()) }

// Delay returns how many ticks may pass before the messages of an output arrive.
func (w World) Delay(out spec.Output) int {
	if out.Timed.Early && w.timing().Punctual {
		return w.Latency() - 1
	}
	return w.Latency()
}

// IsFault reports whether time to agreement is counted from events of this kind.
func IsFault(k spec.EventKind) bool {
	return k == spec.Crash || k == spec.Recover || k == spec.Drop || k == spec.Cut || k == spec.Heal || k == spec.Pause || k == spec.Resume || k.Offered()
}

// Cold returns the state before any process has started.
func (w World) Cold() State {
	s := State{Shared: Shared{Left: w.Base.Config.Budget, Cuts: w.timing().Cuts, Pauses: w.timing().Pauses, Offers: w.timing().Offers}}
	for _, l := range w.Base.Cold().Locals {
		s.Processes = append(s.Processes, Process{Local: l, Ask: spec.OpStart})
	}
	return s
}

// Urgent returns the only events, but for the fault that is offered, that can happen while
// a process has yet to start or waits for an answer. After an error there are none.
func (w World) Urgent(processes []Process) (events []spec.Event, urgent bool) {
	if slices.ContainsFunc(processes, func(p Process) bool { return p.Error != "" }) {
		return nil, true
	}
	i := slices.IndexFunc(processes, func(p Process) bool { return p.Ask != "" })
	if i < 0 {
		return nil, false
	}
	id := w.Base.Config.IDs[i]
	switch processes[i].Ask {
	case spec.OpStart:
		return []spec.Event{{Kind: spec.Start, P: id}}, true
	case spec.OpTime:
		return []spec.Event{{Kind: spec.Clock, P: id}}, true
	}
	if processes[i].Offer() != "" {
		return []spec.Event{{Kind: spec.Decline, P: id}}, true
	}
	for n := range processes[i].Among {
		events = append(events, spec.Event{Kind: spec.Choose, P: id, N: n})
	}
	return events, true
}

// Enabled returns the events that can happen in s.
func (w World) Enabled(s State) []spec.Event {
	events, urgent := w.Urgent(s.Processes)
	faults := !w.Base.Config.Calm || len(s.Flights) == 0 && w.Agreed(s)
	if len(events) == 1 && events[0].Kind == spec.Decline {
		offer := s.Processes[w.place(events[0].P)].Offer()
		if faults && *s.Offers.Budget(offer) > 0 {
			events = append(events, spec.Event{Kind: offer, P: events[0].P})
		}
	}
	if urgent {
		return events
	}
	add := func(enabled bool, e spec.Event) {
		if enabled {
			events = append(events, e)
		}
	}
	ids := w.Base.Config.IDs
	for i, f := range s.Flights {
		if s.head(f.From, f.To) == i {
			add(w.handler(s, f).Paused == 0 && !s.IsCut(w.place(f.From), w.place(f.To)), spec.Event{Kind: spec.Deliver, P: f.From, Q: f.To})
			add(!s.Processes[w.place(f.From)].Up && slices.ContainsFunc(s.Flights, losable(f.From, f.To)), spec.Event{Kind: spec.Lose, P: f.From, Q: f.To})
			add(faults && s.Left.Drops > 0 && !f.Stream, spec.Event{Kind: spec.Drop, P: f.From, Q: f.To})
		}
	}
	for i, p := range s.Processes {
		for _, t := range p.Running {
			add(t.Soonest == 0 && p.Paused == 0, spec.Event{Kind: spec.Timeout, P: ids[i], TimerName: t.Name})
		}
	}
	must, may := w.slack(s)
	add(must > 0, spec.Event{Kind: spec.Tick, N: Stride(s.Shared, may, slices.ContainsFunc(s.Processes, s.Wakes))})
	up := func(i int) bool { return s.Processes[i].Up }
	for i, p := range s.Processes {
		add(faults && p.Up && s.Left.Crashes > 0 && w.Base.MayCrash(ids[i]), spec.Event{Kind: spec.Crash, P: ids[i]})
		add(faults && !p.Up && s.Left.Recoveries > 0 && w.Base.MayRestart(ids[i], up), spec.Event{Kind: spec.Recover, P: ids[i]})
		add(faults && p.Up && p.Paused == 0 && s.Pauses > 0, spec.Event{Kind: spec.Pause, P: ids[i]})
		add(p.Paused > 0, spec.Event{Kind: spec.Resume, P: ids[i]})
		for j := i + 1; j < len(ids); j++ {
			add(faults && !s.IsCut(i, j) && s.Cuts > 0, spec.Event{Kind: spec.Cut, P: ids[i], Q: ids[j]})
			add(s.IsCut(i, j), spec.Event{Kind: spec.Heal, P: ids[i], Q: ids[j]})
		}
	}
	return events
}

// Stride returns how many ticks pass at once, when nothing but a fault may happen
// for the given number. A crash, a cut or a heal during that time leads where it
// would have led at its beginning. A pause does not, nor a fault that wakes a process.
func Stride(s Shared, idle int, wakes bool) int {
	if idle == Never || s.Pauses > 0 || wakes {
		return 1
	}
	return max(1, idle)
}

// Wakes reports whether a fault of p can give some process an input: a restart, or a crash that sends.
func (s Shared) Wakes(p Process) bool {
	return !p.Up && s.Left.Recoveries > 0 || len(p.OnCrash) > 0 && s.Left.Crashes > 0
}

// losable tells the messages from p to q that can be lost.
func losable(p, q spec.ID) func(Flight) bool {
	return func(f Flight) bool { return f.From == p && f.To == q && !f.Stream }
}

// handler returns the process that f goes to: its sender, if it comes back.
func (w World) handler(s State, f Flight) Process {
	if to := s.Processes[w.place(f.To)]; to.Up {
		return to
	}
	return s.Processes[w.place(f.From)]
}

// slack returns how many ticks may pass before something must happen, and before something may.
func (w World) slack(s State) (must, may int) {
	must, may = Never, Never
	for _, p := range s.Processes {
		latest, soonest := p.Slack()
		must, may = min(must, latest), min(may, soonest)
	}
	for _, f := range s.Flights {
		if may = 0; w.handler(s, f).Paused == 0 {
			must = min(must, f.Latest)
		}
	}
	return must, may
}
