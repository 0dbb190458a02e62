package model

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// The largest membership, and the largest budget of any one fault.
const (
	maxProcesses = 64
	maxBudget    = 1_000_000
)

// A World is the links, timers and faults around processes that follow Rules.
// Replace Rules to put other processes into the same world.
type World struct {
	Config spec.Config
	Ring   bool // messages to a process that is down come back, and do not vanish
	Rules  Rules
	Traits
}

// NewWorld returns the world of a configuration, with the reference rules.
func NewWorld(c spec.Config) (World, error) {
	a, err := Lookup(c.Algorithm)
	if err != nil {
		return World{}, err
	}
	if c.Algorithm = a.Name; c.Heartbeats && !a.Heartbeats {
		return World{}, fmt.Errorf("%s has no heartbeats", a.Name)
	}
	if c.Timing != (spec.Timing{}) {
		return World{}, fmt.Errorf("%s has no clock: a latency, cuts, pauses and times are for the timed world", a.Name)
	}
	if err := Refuse(c, Searched); err != nil {
		return World{}, err
	}
	w := World{c, a.Ring || c.Refusals, a.Rules, a.Traits}
	return w, w.Check()
}

// Check reports why the world's configuration is out of range, or nil.
func (w World) Check() error {
	c := w.Config
	if len(c.IDs) > maxProcesses {
		return fmt.Errorf("%d processes are too many: the limit is %d", len(c.IDs), maxProcesses)
	}
	for i, n := range []int{c.Crashes, c.Recoveries, c.Early, c.Drops, c.Lease.Nominations, c.Lease.Resignations, c.Lease.Stalls, c.Timing.Cuts, c.Timing.Pauses} {
		if n < 0 || n > maxBudget {
			name := []string{"crashes", "recoveries", "early", "drops", "nominations", "resignations", "stalls", "cuts", "pauses"}[i]
			return fmt.Errorf("%s is %d: a budget runs from 0 to %d", name, n, maxBudget)
		}
	}
	if !slices.Contains([]spec.Winner{"", spec.Highest, spec.Lowest, spec.Any}, c.Winner) {
		return fmt.Errorf("unknown winner %.40q: the winners are highest, lowest, any", c.Winner)
	}
	return spec.CheckIDs(c.IDs)
}

// Local returns the state of process p, which must be a member.
func (w World) Local(s State, p spec.ID) Local { return s.Locals[w.place(p)] }

func (w World) place(p spec.ID) int { return slices.Index(w.Config.IDs, p) }

// Apply returns the state after an event. If the event is not enabled, the
// error is a *DisabledError.
func (w World) Apply(s State, e spec.Event) (State, spec.Step, error) {
	if reason := w.obstacle(s, e); reason != "" {
		return s, spec.Step{}, &DisabledError{e, reason}
	}
	s.Locals = slices.Clone(s.Locals)
	p, q := e.P, e.Q
	head := s.head(p, q)
	switch e.Kind {
	case spec.Deliver:
		m := s.Flights[head].Message
		s.remove(head)
		if w.Local(s, q).Up {
			return w.give(s, e, q, spec.Input{Op: spec.OpReceive, From: p, Message: m})
		} else if w.Local(s, p).Up {
			return w.give(s, e, p, spec.Input{Op: spec.OpUndeliverable, To: q, Message: m})
		}
	case spec.Start:
		return w.give(s, e, p, spec.Input{Op: spec.OpStart, ID: p, IDs: w.Config.IDs})
	case spec.Timeout:
		return w.give(s, e, p, spec.Input{Op: spec.OpTimeout, Timer: e.Timer})
	case spec.Crash:
		s.Left.Crashes--
		s.Locals[w.place(p)] = Local{}
		s.removeAll(func(f *Flight) bool { return !w.Ring && f.To == p })
	case spec.Lose:
		s.removeAll(func(f *Flight) bool { return f.From == p && f.To == q })
	case spec.Recover:
		s.Left.Recoveries--
		return w.give(s, e, p, spec.Input{Op: spec.OpStart, ID: p, IDs: w.Config.IDs})
	case spec.Early:
		s.Left.Early--
		return w.give(s, e, p, spec.Input{Op: spec.OpTimeout, Timer: e.Timer})
	case spec.Skip:
		s.Left.Early--
		return w.give(s, e, p, spec.Input{Op: spec.OpUndeliverable, To: q, Message: s.Flights[head].Message})
	case spec.Drop:
		s.Left.Drops--
		s.remove(head)
	}
	return s, spec.Step{Event: e}, nil
}

// give hands p an input and puts what it sends in flight.
func (w World) give(s State, e spec.Event, p spec.ID, in spec.Input) (State, spec.Step, error) {
	out, rule, err := w.Ask(p, w.Local(s, p), in)
	if err != nil {
		return s, spec.Step{}, err
	}
	s.Locals[w.place(p)] = After(out)
	s.Flights = slices.Clip(s.Flights) // so that append copies what other states share
	for _, send := range out.Send {
		if w.Ring || w.Local(s, send.To).Up {
			s.Flights = append(s.Flights, &Flight{p, send.To, send.Message})
		}
	}
	return s, spec.Step{Event: e, Process: spec.Named(p), Input: in, Output: out, Rule: rule}, nil
}

// Ask runs the rules once, and refuses an output that has no meaning in w.
func (w World) Ask(p spec.ID, from Local, in spec.Input) (out spec.Output, rule string, err error) {
	if in.Op == spec.OpStart {
		from = Local{}
	}
	if out, rule, err = w.Rules(p, w.Config.IDs, from, in); err != nil {
		return out, rule, err
	}
	if spec.Armed(out.Timers.List()...) != out.Timers {
		return out, rule, fmt.Errorf("process %d arms the timers %#b, which has a bit that is no timer's", p, uint8(out.Timers))
	}
	if leader, ok := out.Leader.ID(); ok && w.place(leader) < 0 {
		return out, rule, fmt.Errorf("process %d names %d, which is not among the ids %v", p, leader, w.Config.IDs)
	}
	for _, send := range out.Send {
		if w.place(send.To) < 0 {
			return out, rule, fmt.Errorf("process %d sends to %d, which is not among the ids %v", p, send.To, w.Config.IDs)
		}
		if send.Message.Extra != "" {
			if _, err := json.Marshal(send.Message); err != nil {
				return out, rule, fmt.Errorf("process %d: %w", p, err)
			}
		}
	}
	return out, rule, nil
}
