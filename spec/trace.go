package spec

import (
	"fmt"
	"slices"
)

// An EventKind is one of the things that can happen in the world.
type EventKind string

const (
	Start   EventKind = "start"   // P starts for the first time; only in the cold start
	Deliver EventKind = "deliver" // the oldest message from P to Q arrives, or comes back
	Timeout EventKind = "timeout" // P's Timer is due and fires
	Crash   EventKind = "crash"   // P stops and forgets everything
	Lose    EventKind = "lose"    // what the crashed P sent to Q is lost
	Recover EventKind = "recover" // P starts afresh
	Early   EventKind = "early"   // P's Timer fires though it is not due
	Skip    EventKind = "skip"    // P takes a slow Q for dead; rings only
	Drop    EventKind = "drop"    // the oldest message from P to Q is lost

	// Only the timed world has these.
	Tick   EventKind = "tick"   // N ticks pass
	Cut    EventKind = "cut"    // all between P and Q is lost, both ways, until it heals
	Heal   EventKind = "heal"   // the link between P and Q works again
	Pause  EventKind = "pause"  // P takes no step until it resumes
	Resume EventKind = "resume" // P goes on
	Clock  EventKind = "clock"  // P, which asked, is told the time
	Choose EventKind = "choose" // P, which asked, is given the choice N
)

var onLinks = []EventKind{Deliver, Lose, Skip, Drop, Cut, Heal}

// OnLink reports whether events of this kind happen on the link from P to Q.
// The others happen at P.
func (k EventKind) OnLink() bool { return slices.Contains(onLinks, k) }

// DeclareOnLink makes OnLink true of a kind. It is for the model's kernel, as its package is initialized.
func DeclareOnLink(k EventKind) { onLinks = append(onLinks, k) }

// Fair reports whether events of this kind cannot be put off for ever.
func (k EventKind) Fair() bool { return k == Deliver || k == Timeout }

// An Event is one choice of the world.
type Event struct {
	Kind  EventKind
	P, Q  ID
	Timer Timer

	TimerName string // in place of Timer, for the lease and in the timed world
	N         int
}

// String returns the event as a script spells it, such as "deliver 1->2".
func (e Event) String() string {
	switch {
	case e.Kind.OnLink():
		return fmt.Sprintf("%s %d->%d", e.Kind, e.P, e.Q)
	case e.Kind == Tick:
		return fmt.Sprintf("%s %d", e.Kind, e.N)
	case e.Kind == Choose:
		return fmt.Sprintf("%s %d %d", e.Kind, e.P, e.N)
	case e.TimerName != "":
		return fmt.Sprintf("%s %d %s", e.Kind, e.P, e.TimerName)
	case e.Timer != 0:
		return fmt.Sprintf("%s %d %s", e.Kind, e.P, e.Timer)
	}
	return fmt.Sprintf("%s %d", e.Kind, e.P)
}

// A Step is an event with what came of it. If the event gave no process an
// input, as a crash does not, Process is nobody and the rest is zero.
type Step struct {
	Event   Event
	Process Name
	Input   Input
	Output  Output
	Rule    string // the rule that the process took, if it is known
}

// A Trace is a run from a cold start.
type Trace struct {
	Config Config
	Title  string
	Steps  []Step

	// Boot is how many of the steps make up the cold start. The length of a
	// counterexample counts those after it.
	Boot int

	// Fails is the property that the run breaks, if it is a counterexample.
	// For Converges, the last Loop steps repeat for ever; if Loop is 0, the
	// last state lasts for ever.
	Fails Property
	Loop  int

	// Got, in the failure of a strict check, is the reply that was given at the
	// last step. That step holds the expected one.
	Got *Output
}
