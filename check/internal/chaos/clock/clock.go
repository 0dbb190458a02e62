// Package clock runs a cluster's processes, on the machine's clock or on a virtual one.
package clock

import (
	"os/exec"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

// A Clock starts processes, and lets their time pass.
type Clock interface {
	Now() time.Time

	// Start starts a command, whose streams are files, on a member's host. With
	// member it is the program under test, and otherwise a script of the harness.
	Start(id spec.ID, cmd *exec.Cmd, member bool) (Process, error)

	// Step lets time pass until something may have happened, but not beyond limit.
	Step(limit time.Time)

	// Ask calls try, which reports whether a question has its reply. A virtual
	// clock stands while the processes answer, and tries a few times.
	Ask(try func() (replied bool))
}

// A Process is a command and all its descendants.
type Process interface {
	Kill() // it returns when they are gone
	Pause()
	Resume()

	// Ended reports whether the command has ended, and with a nil error if that was with status 0.
	Ended() (ended bool, err error)

	// News reports whether the process is known to have run, and whether it may have printed, since the last call.
	News() (ran, printed bool)

	// Threads says what each thread waits for, if that is known.
	Threads() []string
}

// A Virtual clock stands while any process can run, and sees every message.
type Virtual interface {
	Clock

	// Messages returns the last messages, and how many there have been.
	Messages() (last []*network.Message, count int)

	// Await makes Step return when a message that matches has been sent, with its
	// sender stopped just after the call. With nil it no longer does.
	Await(match func(*network.Message) bool)
	Caught() *network.Message

	// Tamper and Stall act on the caught message and its sender. They report false if they cannot.
	Tamper(how network.Tampering, d time.Duration) bool
	Stall(d time.Duration) bool

	// Timers returns the longest timer that the program has set, and the longest that has expired.
	Timers() (set, expired time.Duration)

	// Unserved names what the program has used that depends on time and is not virtual.
	Unserved() []string

	// Written returns the files that have been opened for writing.
	Written() []string

	// Spins reports whether a thread has run for long without waiting, which makes the clock slow.
	Spins() bool
}
