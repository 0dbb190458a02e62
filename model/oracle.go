package model

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// Oracle is the policy of the untimed world. There is no clock: a timer is due once
// all that it waits for has happened. docs/reference/world.md has its rules.
type Oracle struct{}

func (Oracle) Faults() []*Fault           { return append(KernelFaults(), Early) }
func (Oracle) Fair(k spec.EventKind) bool { return k.Fair() }
func (Oracle) Prepare(*World) error       { return nil }

func (Oracle) Switches(a Algorithm) []string {
	names := []string{"keep-highest", "calm", "restart-lower", "blind", "winner", "refusals", "variants"}
	if a.Heartbeats {
		return append(names, "heartbeats")
	}
	return names
}

// Offer lists the events at each process in ring order, and then those on each link.
func (Oracle) Offer(d *Draft) {
	d.Restless = d.World.Config.Calm && !(d.Quiet() && d.World.Settled(d.State))
	for p, process := range d.Processes {
		if process.Ask == spec.OpStart {
			d.Offer(Start, At(p))
		}
		for t := spec.Silence; t <= spec.Heartbeat; t <<= 1 {
			if process.Timers.Has(t) {
				timer := Move{Link: Link{P: p}, N: int(t)}
				d.Offer(timeout, timer)
				d.Offer(early, timer)
			}
		}
		d.OfferAt(p)
	}
	d.OfferOnAll(skip)
}

func (o Oracle) React(w *World, p int, before *Process, c Cause) (*Effect, error) {
	if c.By == ByCrash {
		return &Effect{After: &Process{}}, nil
	}
	in := w.Input(p, c)
	if c.By == ByTimer {
		in.Timer = spec.Timer(c.N)
	}
	out, rule, err := o.Ask(w, w.Config.IDs[p], before.Local, in)
	if err != nil {
		return nil, err
	}
	return &Effect{After: &Process{Local: After(out)}, Input: in, Output: out, Rule: rule, Sends: w.Flights(p, out.Send)}, nil
}

// Ask is World.Ask, and also refuses the timers of another policy.
func (Oracle) Ask(w *World, p spec.ID, from Local, in spec.Input) (spec.Output, string, error) {
	out, rule, err := w.Ask(p, from, in)
	if err == nil && !out.Timed.IsZero() {
		err = fmt.Errorf("process %d gives Output.Timed, which the untimed world does not read: set the algorithm's Time, as to timed.Ticks{Latency: d}", p)
	}
	return out, rule, err
}

func (Oracle) Follow(*Draft, int, *Process, *Effect) {}

var timeout = NewKind(Kind{
	Name: spec.Timeout, Fires: true,
	Obstacle: func(d *Draft, m Move) string {
		if !d.World.fires(spec.Timer(m.N)) {
			return "heartbeats are off"
		}
		return Need(d.due(m), "the timer is not due; early would fire it anyway")
	},
	Apply: Fire,
})

var early = NewKind(Kind{
	Name: spec.Early, Spends: Early, Fires: true,
	Obstacle: func(d *Draft, m Move) string {
		if !d.World.fires(spec.Timer(m.N)) {
			return "heartbeats are off"
		}
		return Need(!d.due(m), "the timer is due, so it is a timeout")
	},
	Apply: Fire,
})

// skip returns a copy of the oldest message to its sender, and leaves it in flight.
var skip = NewKind(Kind{
	Name: spec.Skip, Spends: Early,
	Obstacle: func(d *Draft, m Move) string {
		if !d.World.Ring {
			return "only a ring skips"
		}
		return Need(d.Processes[m.P].Up && d.Processes[m.Q].Up, "both ends must be up")
	},
	Apply: func(d *Draft, m Move) { d.Give(m.P, Cause{By: ByReturn, Flight: m.Head}) },
})

func (w *World) fires(t spec.Timer) bool { return t != spec.Heartbeat || w.Config.Heartbeats }

// A Wait is a set of conditions that a timer waits for before it is due. They
// stand for "timeouts are longer than message delays".
type Wait uint8

const (
	ForQuiet    Wait = 1 << iota // the state is Quiet
	ForReplies                   // no message in flight HoldsBack the process's Answer timer
	ForStepDown                  // the leader that the process names does not name itself
	ForEver                      // it is not due
)

// Awaits says what a timer waits for, given whether its process names a leader
// and whether that leader is up.
func (w *World) Awaits(t spec.Timer, named, leaderUp bool) Wait {
	switch {
	case t == spec.Answer:
		return ForReplies
	case t == spec.Silence && !named && w.Leaderless:
		return 0
	case t != spec.Silence || !named:
		return ForQuiet
	case leaderUp && w.Config.Blind:
		return ForEver
	case leaderUp:
		return ForQuiet | ForStepDown
	}
	return 0
}

func (d *Draft) due(m Move) bool {
	w := d.World
	q, named := d.Processes[m.P].Leader.ID()
	wait := w.Awaits(spec.Timer(m.N), named, named && w.Local(d.State, q).Up)
	held := func(f *Flight) bool {
		sender, receiver := w.HoldsBack(f.Message)
		return sender && f.P == m.P || receiver && f.Q == m.P
	}
	return wait&ForEver == 0 && (wait&ForQuiet == 0 || d.Quiet()) &&
		(wait&ForReplies == 0 || !slices.ContainsFunc(d.Flights, held)) &&
		(wait&ForStepDown == 0 || !w.Local(d.State, q).Leader.Is(q))
}

// Quiet reports whether all links are empty and no Answer timer is armed.
func (s State) Quiet() bool {
	return len(s.Flights) == 0 && !slices.ContainsFunc(s.Processes, func(p *Process) bool { return p.Timers.Has(spec.Answer) })
}

// HoldsBack reports whose Answer timer is not due while m is in flight.
func (w *World) HoldsBack(m spec.Message) (sender, receiver bool) {
	switch {
	case m.Is(spec.Election), m.Is(spec.Halt) && w.Halts:
		return true, false
	case m.Is(spec.OK):
		return false, true
	case m.Is(spec.Coordinator):
		return false, w.Config.Variants
	}
	return true, true
}
