package model

import (
	"sync/atomic"

	"github.com/elect/elect/spec"
)

// A Draft is a state whose events are being listed, and a successor in the making.
//
// An event changes a state one part at a time, each by a pure function of that part.
// So the same event runs on two stores: the plain one calls each function, and the
// checker's packer remembers what each gave. No event is written twice.
type Draft struct {
	World *World
	Store

	// State has each change to a process or to what is shared at once. Its Flights, and so
	// its Heads, are those from before the event.
	State

	// A store may set these, to save time.
	KnownHeads []*Flight // what Heads returns
	Spent      uint32    // what Left.Spent returns

	// The policy sets these as it lists the events.
	Restless bool // Config.Calm rules out faults here
	Urgent   bool // time cannot pass here

	wanted *wanted
}

// Heads returns the oldest message on each link that has one.
func (d *Draft) Heads() []*Flight {
	if d.KnownHeads == nil {
		d.KnownHeads = heads(d.State)
	}
	return d.KnownHeads
}

// A Store holds the parts of a draft.
type Store interface {
	// Take is told of each event that is enabled. To make the successor it calls Draft.Apply.
	Take(*Kind, Move)

	ChangeProcess(p int, c *Change[Process], n uint64)
	ChangeLink(l Link, c *Change[[]*Flight], n uint64) // an empty link stays empty
	ChangeShared(c *Change[Shared], n uint64)

	// React replaces a process as the policy's React says. After an error it returns nil,
	// and the store throws the successor away. The effect lasts until the next call.
	React(p int, c Cause) *Effect

	// Send appends a message of the last effect to its link, with the given Latest.
	Send(f *Flight, latest int)
}

// A Change is a pure function of one part and a number. It must not alter what the part points to.
type Change[Part any] struct {
	ID    uint32
	Apply func(before Part, n uint64) Part
}

// A Kind is a kind of event.
type Kind struct {
	Name   spec.EventKind
	Spends *Fault // from whose budget, if any
	Says   string // of a fault of the kernel, a clause about {p}, {q} and the {message}
	Fires  bool   // the N of its moves is a spec.Timer
	Ends   bool   // it ends a fault, and so counts as one where time to agreement is measured

	// Obstacle, if set, says why the event cannot happen, or returns "".
	Obstacle func(*Draft, Move) string
	Apply    func(*Draft, Move)

	ID     uint32
	budget uint32 // Spends, as in Budgets.Spent
}

var lastID atomic.Uint32

// NewChange returns a change with an ID of its own. It is for a variable of a package.
func NewChange[Part any](apply func(before Part, n uint64) Part) *Change[Part] {
	return &Change[Part]{lastID.Add(1), apply}
}

// NewKind is NewChange for a kind of event.
func NewKind(k Kind) *Kind {
	k.ID = lastID.Add(1)
	if k.Spends != nil {
		k.budget = 1 << k.Spends.index
	}
	return &k
}

// Disturbs reports whether time to agreement is counted from such an event.
func (k *Kind) Disturbs() bool { return k.Spends != nil || k.Ends }

// A Move is where an event happens: at the process at place P, or on a link.
type Move struct {
	Link
	Head *Flight // the oldest message on the link, if the event is about it

	N    int // which timer, in the policy's own numbers; which answer; or how many ticks
	Most int // if set, Apply also takes any other N from 1 to this

	TimerName string // with any more fields, a move would not fit in the registers of a call
}

// At returns the move of an event at one process.
func At(p int) Move { return Move{Link: Link{P: p}} }

// Event returns a move as a trace records it.
func (w *World) Event(k *Kind, m Move) spec.Event {
	e := spec.Event{Kind: k.Name, TimerName: m.TimerName}
	if k.Name != spec.Tick {
		e.P = w.Config.IDs[m.P]
	}
	if k.Name.OnLink() {
		e.Q = w.Config.IDs[m.Q]
	}
	if k.Fires {
		e.Timer = spec.Timer(m.N)
	} else if m.TimerName == "" {
		e.N = m.N
	}
	return e
}

// A Cause is what makes a process take a step.
type Cause struct {
	By     int
	N      int     // a timer, as in Move; which restart, from 1; or a number of the policy's
	Flight *Flight // that is received, or that comes back
}

// The causes. A policy numbers its own from ByPolicy on.
const (
	ByStart = iota
	ByReceipt
	ByReturn
	ByTimer
	ByCrash // no input, but it changes the process like one
	ByPolicy
)

// An Effect is what a cause does to a process.
type Effect struct {
	After *Process
	Sends []*Flight
	Wait  int // the Latest of a stream's message that is sent into a link that is cut
	Own   any // for the policy's Follow: a pointer to a comparable struct with no pointers in it

	// For the trace. With no Input.Op, the process took no step.
	Input  spec.Input
	Output spec.Output
	Rule   string
}

// Need returns "" if a condition is met, and otherwise the obstacle.
func Need(met bool, otherwise string) string {
	if met {
		return ""
	}
	return otherwise
}

// Bit returns 1 for true, as the number of a Change.
func Bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
