package child

import (
	"errors"
	"os"
	"time"
)

// Guard is the process that runs a Job. It knows the Job's deadline, so it ends
// the Job in time even if this process is stopped or killed.
var Guard = Helper{Name: "(command guard)", Main: guardMain}

// A Job is a command that, with all its descendants, must not outlast a deadline.
type Job struct {
	Args, Env      []string
	Stdout, Stderr *os.File

	// Grace is the time from SIGTERM to SIGKILL, unless the deadline comes first.
	Grace time.Duration

	// Left gives the time until the deadline, and a channel that is closed when
	// the deadline moves. It moves only forward. If Left is nil, there is none.
	// The Job gets SIGTERM Notice before the deadline, and SIGKILL at it. It does
	// not start until more than Notice is left.
	Left   func() (time.Duration, <-chan struct{})
	Notice time.Duration

	// Confined keeps every process of the Job where the kernel kills it if the guard
	// dies, and where the guard may signal it. Set it only if CheckConfinement passes.
	Confined bool

	// Hurry, once closed, ends the Grace.
	Hurry <-chan struct{}

	// Survived, unless it is nil, is told now and then of processes that SIGKILL
	// has not ended, such as those of another user in a Job that is not Confined.
	// Run goes on waiting for them.
	Survived func(pids []int)
}

// ErrDeadline says that a Job was ended because its deadline was near.
var ErrDeadline = errors.New("the command's deadline was near")

// A Failure says how a Job's command ended, as in "exit status 9".
type Failure string

func (f Failure) Error() string { return string(f) }
