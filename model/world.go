package model

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// A World is the links, timers and faults of one configuration, around processes.
type World struct {
	Config spec.Config

	// Rules are those that the processes follow, which at first are the algorithm's.
	// Replace them to put other processes into the same world.
	Rules Rules

	Algorithm
}

// A TimePolicy is what sets one world apart from another: which timers may fire, and what ages.
type TimePolicy interface {
	Faults() []*Fault            // KernelFaults, and those whose events it offers itself
	Switches(Algorithm) []string // the other settings that it heeds, spelt as flags are
	Fair(spec.EventKind) bool    // such events cannot be put off for ever

	// Prepare fills in the defaults of a world's configuration, and refuses one that is out of range.
	Prepare(*World) error

	// Boot is World.Boot.
	Boot(World) (State, spec.Trace, error)

	// Offer calls d.Offer for each event that might happen, in an order that depends only on the state.
	Offer(d *Draft)

	// React returns what a cause does to the process at place p. It is a pure function.
	React(w *World, p int, before *Process, c Cause) (*Effect, error)

	// Follow makes the changes that a step brings to other parts, before its messages are sent.
	Follow(d *Draft, p int, before *Process, e *Effect)
}

// World returns the algorithm's world in a configuration, whose own Algorithm is not used.
// A setting that a search would not heed is an error.
func (a Algorithm) World(c spec.Config) (World, error) {
	c.Algorithm = a.Name
	w := World{c, a.Rules, a}
	w.Ring = a.Ring || c.Refusals
	if err := a.admit(c); err != nil {
		return w, err
	}
	err := a.Policy().Prepare(&w)
	return w, err
}

// NewWorld returns the world of the untimed reference algorithm that a configuration names.
func NewWorld(c spec.Config) (World, error) {
	a, err := Lookup(c.Algorithm)
	if err != nil {
		return World{}, err
	}
	return a.World(c)
}

// unstarted is a process before its first input. It counts as up, so that what
// is sent to it waits. No process can reach this State by itself.
var unstarted = &Process{Local: Local{Up: true, State: "\x00unstarted"}, Ask: spec.OpStart}

// Cold returns the state before any process has started.
func (w World) Cold() State {
	return State{Processes: slices.Repeat([]*Process{unstarted}, len(w.Config.IDs)), Shared: &Shared{Left: BudgetsOf(w.Config)}}
}

// Boot reaches the initial state from a cold start. The trace fails a property if the
// cold start does, and holds the steps so far even after an error.
func (w World) Boot() (State, spec.Trace, error) { return w.Policy().Boot(w) }

// Local returns the state of process p, which must be a member.
func (w *World) Local(s State, p spec.ID) Local { return s.Processes[w.place(p)].Local }

func (w *World) place(p spec.ID) int { return slices.Index(w.Config.IDs, p) }

// Input returns a cause as the process at place p gets it. Which timer has fired is for the policy to add.
func (w *World) Input(p int, c Cause) spec.Input {
	switch c.By {
	case ByReceipt:
		return spec.Input{Op: spec.OpReceive, From: c.Flight.From, Message: c.Flight.Message}
	case ByReturn:
		return spec.Input{Op: spec.OpUndeliverable, To: c.Flight.To, Message: c.Flight.Message}
	case ByTimer:
		return spec.Input{Op: spec.OpTimeout}
	}
	return spec.Input{Op: spec.OpStart, ID: w.Config.IDs[p], IDs: w.Config.IDs}
}

// Flights returns what the process at place p sends, as messages in flight.
func (w *World) Flights(p int, sends []spec.Send) (flights []*Flight) {
	for _, s := range sends {
		flights = append(flights, &Flight{From: w.Config.IDs[p], To: s.To, Message: s.Message, Link: Link{p, w.place(s.To)}, Refusal: w.Ring})
	}
	return flights
}

// Ask runs the rules once, and refuses an output that has no meaning in w.
func (w *World) Ask(p spec.ID, from Local, in spec.Input) (out spec.Output, rule string, err error) {
	if in.Op == spec.OpStart {
		from = Local{}
	}
	out, rule, err = w.Rules(p, w.Config.IDs, from, in)
	if err != nil {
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
