//go:build unix

package child

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A guard is the parent of a Job's command. On Linux it adopts each descendant
// that loses its parent, so the Job is gone exactly when the guard has no child.
type guard struct {
	plan
	order
	reports *gob.Encoder
	outcome report

	group     int           // the command's pid, and 0 once its process group is empty
	exited    bool          // the command itself has
	graceEnds time.Duration // never, until SIGTERM is sent
	retry     killRetry
}

func guardMain([]string) int {
	// These are caught and not ignored, since the command would inherit that.
	fatal := []os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT}
	signal.Notify(make(chan os.Signal, 1), append(slices.DeleteFunc(fatal, signal.Ignored), syscall.SIGTERM)...)

	g := &guard{reports: gob.NewEncoder(os.Stdin), graceEnds: never}
	input := gob.NewDecoder(os.Stdin)
	if input.Decode(&g.plan) != nil {
		return 2
	}
	orders := make(chan order, 64)
	go readOrders(input, orders)
	if err := g.run(orders); err != nil {
		g.outcome.StartError = err.Error()
	}
	g.outcome.Gone = true
	g.reports.Encode(g.outcome)
	return 0
}

// readOrders takes the end of the input, which is the death of the Job's process, for an order to kill.
func readOrders(input *gob.Decoder, orders chan<- order) {
	for {
		var next order
		if input.Decode(&next) != nil {
			orders <- order{Kill: true}
			return
		}
		orders <- next
	}
}

func (g *guard) run(orders <-chan order) error {
	woken := make(chan os.Signal, 1)
	signal.Notify(woken, syscall.SIGCHLD, syscall.SIGCONT)
	adoptOrphans()
	waker, err := newWaker()
	if err != nil {
		return err
	}
	if !g.awaitTime(orders) {
		return nil
	}
	waker.set(g.due())
	cmd := exec.Command(g.Args[0], g.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := startCommand(cmd, g.Confined); err != nil {
		return err
	}
	g.group = cmd.Process.Pid
	alarm := time.NewTimer(0)
	for !g.reap() {
		g.catchUp(orders)
		now := bootTime()
		due := g.act(now)
		waker.set(due)
		alarm.Reset(due - now)
		select {
		case g.order = <-orders:
		case <-woken:
		case <-alarm.C:
		}
	}
	return nil
}

// catchUp takes the latest order, so that no signal is sent for want of news that is already here.
func (g *guard) catchUp(orders <-chan order) {
	for range len(orders) {
		g.order = <-orders
	}
}

// awaitTime waits for an order that leaves the command time to run, since the
// first may have aged while this process started. It reports false at one to stop.
func (g *guard) awaitTime(orders <-chan order) bool {
	for {
		g.order = <-orders
		g.catchUp(orders)
		if g.Stop || g.Kill {
			return false
		}
		if bootTime() < g.due() {
			return true
		}
	}
}

// due returns when the next signal is to be sent.
func (g *guard) due() time.Duration {
	if g.graceEnds == never {
		return g.Deadline - g.Notice
	}
	return min(g.Deadline, g.graceEnds)
}

// act sends any signal that is due, and returns when it must be called again.
func (g *guard) act(now time.Duration) time.Duration {
	asked := g.Stop || g.Kill || g.exited
	if g.graceEnds == never && (asked || now >= g.due()) {
		g.outcome.Late = !asked
		g.graceEnds = now + min(g.Grace, never-1-now)
		if !g.Kill && now < g.due() {
			g.terminate()
		}
	}
	if !g.Kill && now < g.due() {
		return g.due()
	}
	g.graceEnds = now
	signalGroups([]int{g.group}, syscall.SIGKILL) // this takes no search
	signalGroups(groupsOf(descendants(nil)), syscall.SIGKILL)
	wait, overdue := g.retry.next()
	if overdue {
		g.reports.Encode(report{Survivors: pidsOf(living(descendants(nil)))})
	}
	return now + wait
}

// terminate finds all groups before it signals any, since a search can miss a
// process whose parent is dying.
func (g *guard) terminate() {
	groups := groupsOf(append(descendants(nil), process{group: g.group}))
	signalGroups(groups, syscall.SIGTERM)
	signalGroups(groups, syscall.SIGCONT) // or one that is stopped could not obey
}

// reap waits for the children that have ended, and reports whether the Job is gone.
func (g *guard) reap() (gone bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid > 0 && pid == g.group && !g.exited {
			g.exited, g.outcome.Failure = true, failureOf(status)
		}
		if pid > 0 || err == syscall.EINTR {
			continue
		}
		if g.exited && g.group != 0 && syscall.Kill(-g.group, 0) == syscall.ESRCH {
			g.group = 0 // the id may soon be somebody else's
		}
		return err == syscall.ECHILD && g.group == 0
	}
}

func failureOf(status syscall.WaitStatus) Failure {
	switch {
	case status.Signaled():
		return Failure(fmt.Sprint("signal: ", status.Signal()))
	case status.ExitStatus() != 0:
		return Failure(fmt.Sprint("exit status ", status.ExitStatus()))
	}
	return ""
}
