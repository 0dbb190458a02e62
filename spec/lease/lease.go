package lease

import (
	"fmt"
	"strings"

	"github.com/elect/elect/spec"
)

// A Process is one member's lease logic, with no clock, disk, socket or
// goroutine. Its outputs depend on nothing but the inputs since the last
// OpStart, which discards all that came before.
type Process interface {
	Step(Input) Output
}

// A Term numbers an attempt to lead, and is the fencing token of the process
// that wins it. The lowest term is 1.
type Term uint64

// A Kind is a kind of message.
type Kind string

const (
	Ask     Kind = "ask"     // a nominee wants a lease under Term
	Renew   Kind = "renew"   // the holder of Term wants more time
	Grant   Kind = "grant"   // yes to the Ask or Renew with this Term and Round
	Refuse  Kind = "refuse"  // the term asked for is taken; Term is the voter's own
	Release Kind = "release" // the sender has given up Term and all before it
)

// A Message is what one process sends another.
type Message struct {
	Kind  Kind   `json:"kind"`
	Term  Term   `json:"term"`
	Round uint64 `json:"round,omitempty"` // zero in Refuse and Release
}

// String returns the notation of the docs, such as ASK(3, 7) or RELEASE(3).
func (m Message) String() string {
	if m.Round == 0 {
		return fmt.Sprintf("%s(%d)", strings.ToUpper(string(m.Kind)), m.Term)
	}
	return fmt.Sprintf("%s(%d, %d)", strings.ToUpper(string(m.Kind)), m.Term, m.Round)
}

// An Op is a kind of input.
type Op string

const (
	OpStart    Op = "start"    // begin afresh as ID among IDs, with Term read from disk
	OpNominate Op = "nominate" // the election names this process
	OpResign   Op = "resign"   // it no longer does
	OpReceive  Op = "receive"  // Message has come from From, another member
	OpTimeout  Op = "timeout"  // Timer, which was running, has run out
)

// An Input is one thing that happens to a process. Op says which fields count,
// apart from Fresh, which every input has.
type Input struct {
	Op      Op
	ID      spec.ID
	IDs     []spec.ID
	Term    Term // zero if the disk holds nothing yet
	Floor   Term // with OpStart: each new term must be above it, as if the disk had lost that one
	From    spec.ID
	Message Message
	Timer   Timers // exactly one

	// Fresh is the number of the round that this step begins, if it begins one.
	// A driver counts its steps from 1. A process may only copy a round number
	// and test it for equality, which lets the checker cover endless renewals
	// with two numbers.
	Fresh uint64
}

// An Output is a process's answer to one input. A driver acts on it in the
// order of the fields.
type Output struct {
	// Term must be on disk before anything below takes effect. It needs a
	// write only if it has changed.
	Term Term

	// Running is all the timers that run after the step. Started is those of
	// them that count from now, whether or not they ran before.
	Running, Started Timers

	// Extend makes LeaseTimer count from the moment at which RoundTimer last
	// started, which may be in this step.
	Extend bool

	// Token is the fencing token while the process leads, and otherwise zero.
	// It is good only until LeaseTimer's deadline.
	Token Term

	// Send has at most one message for each other member, in the order of IDs.
	Send []Send

	// State is any text that, with Term, Running and Token, determines the
	// process's future. Only the checker reads it, and only to compare it.
	State string
}

// A Send is a message with its destination.
type Send struct {
	To      spec.ID
	Message Message
}
