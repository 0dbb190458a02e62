package timed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Limits on what one process may do.
const (
	maxTimers  = 64
	maxChoices = 64
	maxTicks   = 1 << 24
)

// ErrClock says that a process asked for the time in a world whose states leave it out.
var ErrClock = errors.New("a process asks for the time, so the configuration needs a clock")

func (Ticks) React(w *model.World, p int, before *model.Process, c model.Cause) (*model.Effect, error) {
	if c.By == model.ByCrash {
		return effect(w, p, &model.Process{Survives: before.Survives}, spec.Output{Send: before.OnCrash}), nil
	}
	id, t, in := w.Config.IDs[p], w.Config.Timing, input(w, p, before, c)
	if c.By == model.ByStart {
		before = &model.Process{}
	}
	out, rule, err := w.Ask(id, before.Local, in)
	if err != nil {
		return nil, err
	}
	if err := admit(w.Config, out); err != nil {
		return nil, fmt.Errorf("process %d: %w", id, err)
	}

	after := &model.Process{Survives: out.Timed.Survives}
	switch timed := out.Timed; {
	case timed.Ask != "":
		out = spec.Output{Leader: before.Leader, State: out.State, Timed: spec.Timed{Ask: timed.Ask, Among: timed.Among}}
		after = &model.Process{Local: model.After(out), Running: running(t, before, in, out), Ask: timed.Ask, Among: timed.Among}
	case timed.Error != "":
		out = spec.Output{Leader: before.Leader, Timed: spec.Timed{Error: timed.Error}}
		after = &model.Process{Local: model.After(out), Error: timed.Error}
	case !timed.Crash:
		after = &model.Process{Local: model.After(out), Running: running(t, before, in, out), OnCrash: timed.OnCrash, Survives: timed.Survives, At: timed.At}
	}
	if len(after.Running) > maxTimers {
		return nil, fmt.Errorf("process %d has %d timers running, and the limit is %d", id, len(after.Running), maxTimers)
	}
	e := effect(w, p, after, out)
	e.Input, e.Output, e.Rule = in, out, rule
	return e, nil
}

// effect returns that of a step which ends in after, and sends what out does.
func effect(w *model.World, p int, after *model.Process, out spec.Output) *model.Effect {
	sends := w.Flights(p, out.Send)
	for i, f := range sends {
		f.Latest, f.Stream = delay(w.Config.Timing, out), out.Send[i].Stream
		f.Refusal = after.Up && (f.Refusal || out.Timed.Refusals)
	}
	return &model.Effect{After: after, Sends: sends, Wait: longestCut(w.Config.Timing)}
}

func input(w *model.World, p int, before *model.Process, c model.Cause) spec.Input {
	switch c.By {
	case byTime:
		return spec.Input{Op: spec.OpTime, Now: time.Duration(c.N) * Tick(w.Config.Timing)}
	case byChoice:
		return spec.Input{Op: spec.OpChoice, Choice: c.N}
	case model.ByTimer:
		return spec.Input{Op: spec.OpTimeout, TimerName: before.Running[c.N].Name}
	}
	in := w.Input(p, c)
	if c.By == model.ByStart {
		in.Life, in.Survived, in.Faults = c.N, before.Survives, w.Config.Timing.Offers.Allowed()
	}
	return in
}

// running returns the timers of a process after a step.
func running(t spec.Timing, before *model.Process, in spec.Input, out spec.Output) []model.Timer {
	timers := slices.DeleteFunc(slices.Clone(before.Running), func(timer model.Timer) bool {
		_, set := out.Timed.Set[timer.Name]
		return set || slices.Contains(out.Timed.Cancel, timer.Name) || timer.Name == in.TimerName
	})
	for name, d := range out.Timed.Set {
		timers = append(timers, newTimer(t, name, d))
	}
	slices.SortFunc(timers, func(a, b model.Timer) int { return cmp.Compare(a.Name, b.Name) })
	return timers
}

// delay returns how many ticks may pass before the messages of an output arrive.
func delay(t spec.Timing, out spec.Output) int {
	if out.Timed.Early && t.Punctual {
		return latency(t) - 1
	}
	return latency(t)
}

// admit refuses an output that has no meaning in this world.
func admit(c spec.Config, out spec.Output) error {
	t := c.Timing
	switch timed := out.Timed; {
	case out.Timers != 0:
		return errors.New("it arms a timer of the untimed world: here timers have names and durations")
	case timed.Ask == spec.OpTime && !t.Clock:
		return ErrClock
	case timed.Ask == spec.OpChoice && (timed.Among < 1 || timed.Among > maxChoices):
		return fmt.Errorf("it asks for a choice among %d, and that must be from 1 to %d", timed.Among, maxChoices)
	case timed.Ask != "" && timed.Ask != spec.OpTime && timed.Ask != spec.OpChoice && !spec.EventKind(timed.Ask).Offered():
		return fmt.Errorf("it asks for %.40q, and can only ask for time or choice, or offer a fault", timed.Ask)
	case slices.ContainsFunc(timed.OnCrash, func(send spec.Send) bool { return !slices.Contains(c.IDs, send.To) }):
		return fmt.Errorf(`its "on_crash" sends to a process that is not among the ids %v`, c.IDs)
	}
	for _, name := range slices.Sorted(maps.Keys(out.Timed.Set)) {
		if d := out.Timed.Set[name]; d < 0 || d/Tick(t) > maxTicks {
			return fmt.Errorf("it sets the timer %.40q to %v, and a duration must be from 0 to %d ticks of %v: give a larger latency", name, d, maxTicks, Tick(t))
		} else if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
			return fmt.Errorf("%.40q cannot name a timer: a name is printable, and has no space at its ends", name)
		}
	}
	return nil
}

// newTimer returns a timer that fires after d, or up to one latency later.
func newTimer(t spec.Timing, name string, d time.Duration) model.Timer {
	below, above := int(d/Tick(t)), int((d+Tick(t)-1)/Tick(t))
	if t.Punctual {
		return model.Timer{Name: name, Soonest: above, Latest: above}
	} else if t.Exact {
		below, above = above, below
	}
	return model.Timer{Name: name, Soonest: below, Latest: above + latency(t)}
}
