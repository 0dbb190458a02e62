package tracer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Group is a command and all its descendants.
type Group struct {
	// Stirred is set when the group has run in a way that may have changed its
	// state, and Wrote when it may have printed. Whoever looks at it clears them.
	Stirred, Wrote bool

	TCP    TCPOptions
	Timers Timers

	tracer  *Tracer
	leader  int // the command's own process
	status  *unix.WaitStatus
	threads []*thread
	timers  []*timer
	random  *rand.ChaCha8
	paused  bool
	killed  bool
	active  bool // one of its threads may be able to run

	spoke          time.Duration // when it last wrote, or was sent a message
	spun           time.Duration // for which its threads have been throttled
	socketTimeouts bool          // it has set SO_RCVTIMEO or SO_SNDTIMEO
	beforeQuestion time.Duration // its next deadline when the harness began to ask
}

// Timers are the longest timed waits of the threads that have written anything.
// That leaves out the threads with which a runtime keeps house.
type Timers struct{ Set, Expired time.Duration }

const options = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL |
	unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACEVFORKDONE | unix.PTRACE_O_TRACEEXEC

// Start starts a command, whose streams must be files. The seed fixes its random bytes.
func (t *Tracer) Start(cmd *exec.Cmd, seed [32]byte) (*Group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	pid := cmd.Process.Pid
	cmd.Process.Release()
	if err := seize(pid); err != nil {
		unix.Kill(pid, unix.SIGKILL)
		return nil, fmt.Errorf("cannot trace a process: %w", err)
	}
	g := &Group{tracer: t, leader: pid, random: rand.NewChaCha8(seed), Stirred: true, active: true, spoke: t.now}
	t.groups = append(t.groups, g)
	th := t.add(pid, &process{id: pid, group: g})
	if err := t.prepare(th, true); err != nil {
		g.Kill()
		return nil, err
	}
	t.resume(th, 0)
	return g, nil
}

// seize trades Go's way of attaching for the one that lets a thread be interrupted.
// It leaves the process stopped before its first instruction.
func seize(pid int) error {
	_, err := unix.Wait4(pid, nil, 0, nil)
	err = errors.Join(err, ptrace(unix.PTRACE_DETACH, pid, 0, uintptr(unix.SIGSTOP)))
	if err != nil {
		return err
	}
	unix.Wait4(pid, nil, unix.WUNTRACED, nil)
	if err := ptrace(unix.PTRACE_SEIZE, pid, 0, options); err != nil {
		return err
	}
	unix.Wait4(pid, nil, 0, nil)
	return unix.Kill(pid, unix.SIGCONT)
}

// Ended reports whether the command has ended, and how.
func (g *Group) Ended() (status unix.WaitStatus, ended bool) {
	if g.status == nil {
		return 0, false
	}
	return *g.status, true
}

// Gone reports whether none of the group's threads is left.
func (g *Group) Gone() bool { return len(g.threads) == 0 }

// Kill returns when the whole group is gone.
func (g *Group) Kill() {
	g.kill()
	g.tracer.Settle()
}

func (g *Group) kill() {
	g.killed, g.active = true, true
	for _, th := range g.threads {
		unix.Kill(th.process.id, unix.SIGKILL)
	}
}

// Pause freezes the group, as if its machine stood still. No signal wakes it.
func (g *Group) Pause() {
	g.paused, g.active = true, true
	for _, th := range g.threads {
		if !th.stopped && !th.listening {
			ptrace(unix.PTRACE_INTERRUPT, th.id, 0, 0)
		}
	}
	g.tracer.Settle()
}

// Resume undoes Pause.
func (g *Group) Resume() {
	g.paused, g.active, g.Stirred = false, true, true
	for _, th := range g.threads {
		if th.stopped {
			g.tracer.resume(th, th.signal)
		}
	}
}

// ownDeadline returns the group's next deadline, without those that a question has caused.
func (g *Group) ownDeadline() time.Duration {
	deadline := Never
	for _, th := range g.threads {
		if th.call != nil && th.call.isNews() {
			deadline = min(deadline, th.call.deadline)
		}
	}
	return deadline
}

// BeginAsking notes what each group was waiting for before the question.
func (t *Tracer) BeginAsking() {
	t.Asking = true
	for _, g := range t.groups {
		g.beforeQuestion = g.ownDeadline()
	}
}

func (t *Tracer) forgetEmptyGroups() {
	t.groups = slices.DeleteFunc(t.groups, (*Group).Gone)
}
