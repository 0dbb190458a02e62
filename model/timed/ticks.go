package timed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Ticks is the model.TimePolicy of an algorithm whose timers have durations.
type Ticks struct {
	Latency time.Duration // for a configuration that gives none

	// Goal, if set, takes the place of agreement on the winner, even while a link
	// is cut. It may read the processes and the cuts.
	Goal func(model.State) bool
}

// maxProcesses lets a set of links be the bits of a word.
const maxProcesses = 8

// Never is the slack of what sets no bound on time.
const Never = math.MaxInt

func (Ticks) Faults() []*model.Fault {
	return append(model.KernelFaults(), model.Cuts, model.Pauses, model.Duplicates, model.Reorders, model.Framings, model.ThreadStalls)
}

func (Ticks) Switches(model.Algorithm) []string {
	return []string{"latency", "pause", "within", "keep-highest", "calm", "restart-lower", "winner", "refusals", "punctual", "tick", "exact", "clock"}
}

// Fair holds of a tick alone. The bounds on time force all else, and a timer that is due may be cancelled each time.
func (Ticks) Fair(k spec.EventKind) bool { return k == spec.Tick }

func (policy Ticks) Prepare(w *model.World) error {
	t := &w.Config.Timing
	t.Latency = cmp.Or(t.Latency, policy.Latency)
	switch {
	case w.Leaderless || w.Halts:
		return fmt.Errorf("%s has a Time, and Leaderless and Halts are only for the untimed world", w.Name)
	case len(w.Config.IDs) > maxProcesses:
		return fmt.Errorf("%d processes are too many: the timed world's limit is %d", len(w.Config.IDs), maxProcesses)
	case t.Latency <= 0 || t.Tick < 0 || t.Latency%Tick(*t) != 0 || latency(*t) > maxTicks:
		return fmt.Errorf("the latency is %v: it must be positive, and a whole number of ticks", t.Latency)
	case t.Within < 0 || t.Pause < 0 || t.Pause/Tick(*t) > maxTicks:
		return fmt.Errorf("a bound of %v or a pause of %v is out of range", t.Within, t.Pause)
	case t.Pauses > 0 && t.Pause == 0:
		return errors.New("a pause needs a length, as in --pause 1s")
	}
	return nil
}

// Tick returns the step in which time passes.
func Tick(t spec.Timing) time.Duration { return cmp.Or(t.Tick, t.Latency) }

// latency returns the latency in ticks.
func latency(t spec.Timing) int { return int(t.Latency / Tick(t)) }

// Offer lists what can become of each message, then the timers, the tick, and the faults at each process.
func (Ticks) Offer(d *model.Draft) {
	d.Restless = d.World.Config.Calm && (len(d.Flights) > 0 || !Agreed(d.World, d.State))
	if Urgent(d.State) {
		offerAnswers(d)
		return
	}
	d.OfferOnAll()
	for p, process := range d.Processes {
		for i, t := range process.Running {
			if t.Soonest == 0 && process.Paused == 0 {
				d.Offer(timeout, model.Move{Link: model.Link{P: p}, N: i, TimerName: t.Name})
			}
		}
	}
	must, may := slack(&d.State)
	d.Urgent = must == 0
	if must > 0 {
		d.Offer(tick, model.Move{N: stride(&d.State, may), Most: must})
	}
	offerFaults(d)
}

func offerFaults(d *model.Draft) {
	for p, process := range d.Processes {
		d.OfferAt(p)
		if process.Paused > 0 {
			d.Offer(resume, model.At(p))
		} else if process.Up {
			d.Offer(pause, model.At(p))
		}
		for q := p + 1; q < len(d.Processes) && d.World.Config.Timing.Cuts > 0; q++ {
			kind := cut
			if d.IsCut(p, q) {
				kind = heal
			}
			d.Offer(kind, model.Move{Link: model.Link{P: p, Q: q}})
		}
	}
}

// Urgent reports whether some process has yet to start, waits for an answer, or has thrown an error.
func Urgent(s model.State) bool {
	return slices.ContainsFunc(s.Processes, func(p *model.Process) bool { return p.Ask != "" || p.Error != "" })
}

// Thrown returns the place of a process that has thrown an error, or -1.
func Thrown(s model.State) int {
	return slices.IndexFunc(s.Processes, func(p *model.Process) bool { return p.Error != "" })
}

// offerAnswers lists the only events of an Urgent state. After an error there are none.
func offerAnswers(d *model.Draft) {
	if Thrown(d.State) >= 0 {
		return
	}
	d.Urgent = true
	p := asking(d.State)
	switch ask := d.Processes[p].Ask; ask {
	case spec.OpStart:
		d.Offer(model.Start, model.At(p))
	case spec.OpTime:
		d.Offer(clock, model.At(p))
	case spec.OpChoice:
		for n := range d.Processes[p].Among {
			d.Offer(choose, model.Move{Link: model.Link{P: p}, N: n})
		}
	default:
		d.Offer(decline, model.At(p))
		d.Offer(offered[ask], model.At(p))
	}
}

// asking returns the place of the first process that has yet to start or waits for an answer, or -1.
func asking(s model.State) int {
	return slices.IndexFunc(s.Processes, func(p *model.Process) bool { return p.Ask != "" })
}

// slack returns how many ticks may pass before something must happen, and before something may.
func slack(s *model.State) (must, may int) {
	must, may = Never, Never
	for _, p := range s.Processes {
		if p.Paused > 0 {
			must, may = min(must, p.Paused-1), 0
			continue
		}
		for _, t := range p.Running {
			must, may = min(must, t.Latest), min(may, t.Soonest)
		}
	}
	for _, f := range s.Flights {
		may = 0
		if s.Handler(f).Paused == 0 {
			must = min(must, f.Latest)
		}
	}
	return must, may
}

// stride returns how many ticks pass at once, when nothing but a fault may happen
// for the given number. A crash, a cut or a heal during that time leads where it
// would have led at its beginning. A pause does not, nor a fault that gives some
// process an input: a restart, or a crash that sends. Any other fault of a process is taken not to.
func stride(s *model.State, idle int) int {
	if idle <= 1 || idle == Never || s.Left.Of(model.Pauses) > 0 {
		return 1
	}
	for _, p := range s.Processes {
		for _, k := range model.FaultsAt(p) {
			silentCrash := k.Name == spec.Crash && len(p.OnCrash) == 0
			if s.Left.Of(k.Spends) > 0 && !silentCrash {
				return 1
			}
		}
	}
	return idle
}

// Agreed reports whether s is a state that a run which converges ends among: all
// that are up name the winner. A fault that lasts, or an error, excuses a state.
func Agreed(w *model.World, s model.State) bool {
	if slices.ContainsFunc(s.Processes, func(p *model.Process) bool { return p.Paused > 0 || p.Error != "" }) {
		return true
	}
	if goal := w.Time.(Ticks).Goal; goal != nil {
		return goal(s)
	}
	return s.Severed != 0 || w.Offenders(s, spec.Converges) == nil
}

// Late reports whether s breaks spec.ConvergesInTime.
func Late(w *model.World, s model.State) bool {
	t := w.Config.Timing
	return t.Within > 0 && time.Duration(s.Since)*Tick(t) > t.Within && !Agreed(w, s)
}
