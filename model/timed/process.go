package timed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Process is one member, with what the world knows of it. The zero Process is down.
type Process struct {
	model.Local
	Running []Timer // by name
	Paused  int     // if it is paused, one more than the ticks for which it may stay so
	Ask     spec.Op // the question in the middle of its step, if any
	Among   int
	Error   string

	OnCrash  []spec.Send
	Survives string   // it is kept while the process is down
	At       []string // only to tell a run, and no part of Key
}

// Key returns a text that two processes share exactly when they are equal.
func (p Process) Key() string {
	key := fmt.Sprintf("%#v %#v %d %s %d %q %q", p.Local, append([]Timer{}, p.Running...), p.Paused, p.Ask, p.Among, p.Error, p.Survives)
	for _, send := range p.OnCrash {
		key += fmt.Sprintf(" %#v", send)
	}
	return key
}

// Crashed returns what is left of p after a crash.
func (p Process) Crashed() Process { return Process{Survives: p.Survives} }

// Offer returns the fault that p offers in the middle of its step, or "".
func (p Process) Offer() spec.EventKind {
	if kind := spec.EventKind(p.Ask); kind.Offered() {
		return kind
	}
	return ""
}

// A Timer may fire after Soonest more ticks, and must before more than Latest have passed.
type Timer struct {
	Name            string
	Soonest, Latest int
}

// Limits on what one process may do.
const (
	maxTimers  = 64
	maxChoices = 64
	maxTicks   = 1 << 24
)

// ErrClock says that a process asked for the time in a world whose states leave it out.
var ErrClock = errors.New("a process asks for the time, so the configuration needs a clock")

// Never is the slack of what sets no bound on time.
const Never = math.MaxInt

// Slack returns how many ticks may pass before p must act, and how many before it may.
func (p Process) Slack() (must, may int) {
	if p.Paused > 0 {
		return p.Paused - 1, 0
	}
	must, may = Never, Never
	for _, t := range p.Running {
		must, may = min(must, t.Latest), min(may, t.Soonest)
	}
	return must, may
}

// After returns p some ticks later.
func (p Process) After(ticks int) Process {
	p.Running = slices.Clone(p.Running)
	for i, t := range p.Running {
		p.Running[i] = Timer{t.Name, max(0, t.Soonest-ticks), max(0, t.Latest-ticks)}
	}
	if p.Paused > 0 {
		p.Paused -= ticks
	}
	return p
}

// Start returns the input with which a process starts, after what is left of an earlier life.
func (w World) Start(id spec.ID, left Process, life int) spec.Input {
	return spec.Input{Op: spec.OpStart, ID: id, IDs: w.Base.Config.IDs, Life: life, Survived: left.Survives, Faults: w.timing().Offers.Allowed()}
}

// Give returns the process id after an input, with its output and the rule that it took.
func (w World) Give(id spec.ID, p Process, in spec.Input) (_ Process, out spec.Output, rule string, err error) {
	if in.Op == spec.OpStart {
		p = Process{}
	}
	if out, rule, err = w.Base.Ask(id, p.Local, in); err != nil {
		return p, out, rule, err
	}
	if err := w.admit(out); err != nil {
		return p, out, rule, fmt.Errorf("process %d: %w", id, err)
	}
	timed := out.Timed
	switch {
	case timed.Ask != "":
		out = spec.Output{Leader: p.Leader, State: out.State, Timed: spec.Timed{Ask: timed.Ask, Among: timed.Among}}
	case timed.Error != "":
		return Process{Local: model.Local{Up: true, Leader: p.Leader}, Error: timed.Error}, spec.Output{Leader: p.Leader, Timed: spec.Timed{Error: timed.Error}}, rule, nil
	case timed.Crash:
		return Process{Survives: timed.Survives}, out, rule, nil
	}
	running := slices.DeleteFunc(slices.Clone(p.Running), func(t Timer) bool {
		_, set := out.Timed.Set[t.Name]
		return set || slices.Contains(out.Timed.Cancel, t.Name) || in.Op == spec.OpTimeout && t.Name == in.TimerName
	})
	for name, d := range out.Timed.Set {
		running = append(running, w.timer(name, d))
	}
	if len(running) > maxTimers {
		return p, out, rule, fmt.Errorf("process %d has %d timers running, and the limit is %d", id, len(running), maxTimers)
	}
	slices.SortFunc(running, func(a, b Timer) int { return cmp.Compare(a.Name, b.Name) })
	after := Process{Local: model.After(out), Running: running, Ask: timed.Ask, Among: timed.Among}
	after.OnCrash, after.Survives, after.At = out.Timed.OnCrash, out.Timed.Survives, out.Timed.At
	return after, out, rule, nil
}

// admit refuses an output that has no meaning in this world.
func (w World) admit(out spec.Output) error {
	switch timed := out.Timed; {
	case out.Timers != 0:
		return errors.New("it arms a timer of the untimed world: here timers have names and durations")
	case timed.Ask == spec.OpTime && !w.timing().Clock:
		return ErrClock
	case timed.Ask == spec.OpChoice && (timed.Among < 1 || timed.Among > maxChoices):
		return fmt.Errorf("it asks for a choice among %d, and that runs from 1 to %d", timed.Among, maxChoices)
	case timed.Ask != "" && timed.Ask != spec.OpTime && timed.Ask != spec.OpChoice && !spec.EventKind(timed.Ask).Offered():
		return fmt.Errorf("it asks for %.40q, and can only ask for time or choice, or offer a fault", timed.Ask)
	case slices.ContainsFunc(timed.OnCrash, func(send spec.Send) bool { return w.place(send.To) < 0 }):
		return fmt.Errorf(`its "on_crash" sends to a process that is not among the ids %v`, w.Base.Config.IDs)
	}
	for _, name := range slices.Sorted(maps.Keys(out.Timed.Set)) {
		if d := out.Timed.Set[name]; d < 0 || d/w.Tick() > maxTicks {
			return fmt.Errorf("it sets the timer %.40q to %v, and a duration runs from 0 to %d ticks of %v: give a larger latency", name, d, maxTicks, w.Tick())
		} else if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
			return fmt.Errorf("%.40q cannot name a timer: a name is printable, and has no space at its ends", name)
		}
	}
	return nil
}

// timer returns a timer that fires after d, or up to one latency later.
func (w World) timer(name string, d time.Duration) Timer {
	below, above := int(d/w.Tick()), int((d+w.Tick()-1)/w.Tick())
	if w.timing().Punctual {
		return Timer{name, above, above}
	} else if w.timing().Exact {
		below, above = above, below
	}
	return Timer{name, below, above + w.Latency()}
}
