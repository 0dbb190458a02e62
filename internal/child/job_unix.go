//go:build unix

package child

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"
	"time"
)

// A Job and its guard talk over a socket, which is the guard's standard input.
// The Job sends a plan and then orders, and the guard sends reports.
type (
	plan struct {
		Args          []string
		Grace, Notice time.Duration
		Confined      bool
	}
	order struct {
		Deadline   time.Duration // on the boot clock, so an order that is read late gains nothing
		Stop, Kill bool
	}
	report struct {
		Survivors []int

		Gone       bool // this is the last report, and the fields below apply
		Late       bool
		StartError string
		Failure    Failure
	}
)

const never = time.Duration(math.MaxInt64)

// Run runs the Job until its command exits, ctx ends or the deadline is near.
// It returns only when every process of the Job is gone. The error is
// ErrDeadline, a Failure, or why the command could not start.
func (j Job) Run(ctx context.Context) error {
	cmd, err := Guard.Command()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer ours.Close()
	defer adoptOrphans()() // if the guard is killed, what is left of the Job comes to this process
	strangers := children()
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Env, theirs, j.Stdout, j.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that no terminal interrupts or stops it
	err = start(cmd)
	theirs.Close()
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go j.giveOrders(ctx, ours, ended)
	last := j.readReports(ours)
	close(ended)
	err = wait(cmd)
	switch {
	case !last.Gone:
		j.killOrphans(strangers)
		return Failure(fmt.Sprint("its guard ended: ", err))
	case last.Late:
		return ErrDeadline
	case last.StartError != "":
		return errors.New(last.StartError)
	case last.Failure != "":
		return last.Failure
	}
	return nil
}

func (j Job) giveOrders(ctx context.Context, guard io.Writer, ended <-chan struct{}) {
	orders := gob.NewEncoder(guard)
	orders.Encode(plan{j.Args, j.Grace, j.Notice, j.Confined})
	var next order
	stop, hurry := ctx.Done(), j.Hurry
	for {
		deadline, moved := j.deadline()
		next.Deadline = max(next.Deadline, deadline)
		orders.Encode(next)
		select {
		case <-moved:
		case <-stop:
			next.Stop, stop = true, nil
		case <-hurry:
			next.Kill, hurry = true, nil
		case <-ended:
			return
		}
	}
}

// deadline reads the clock first, so a pause in between makes the result early, never late.
func (j Job) deadline() (time.Duration, <-chan struct{}) {
	if j.Left == nil {
		return never, nil
	}
	now := bootTime()
	left, moved := j.Left()
	if left <= 0 {
		return 0, nil
	}
	return now + left, moved
}

// readReports returns the last one.
func (j Job) readReports(guard io.Reader) report {
	for reports := gob.NewDecoder(guard); ; {
		var r report
		if reports.Decode(&r) != nil || r.Gone {
			return r
		}
		j.survived(r.Survivors)
	}
}

func (j Job) survived(pids []int) {
	if j.Survived != nil {
		j.Survived(pids)
	}
}

// killOrphans does the work of a guard that was killed. It cannot tell the Job's
// processes from others that this process has got since the Job began.
func (j Job) killOrphans(strangers []int) {
	var retry killRetry
	for emptyLooks := 0; emptyLooks < 2; { // one look can miss a process whose parent is dying
		left := living(descendants(strangers))
		signalGroups(groupsOf(left), syscall.SIGKILL)
		if len(left) == 0 {
			emptyLooks++
		} else {
			emptyLooks = 0
		}
		wait, overdue := retry.next()
		if overdue {
			j.survived(pidsOf(left))
		}
		time.Sleep(wait)
	}
}

// socketPair returns an end that Close interrupts, and one for another process.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "guard"), os.NewFile(uintptr(fds[1]), "job"), nil
}
