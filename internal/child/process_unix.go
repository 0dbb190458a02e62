//go:build unix

package child

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A process is a descendant of this one.
type process struct {
	pid, group int
	entry      int // its name in /proc, which is not its pid if /proc is of an outer PID namespace
}

func pidsOf(processes []process) (pids []int) {
	for _, p := range processes {
		pids = append(pids, p.pid)
	}
	return pids
}

func groupsOf(processes []process) (groups []int) {
	for _, p := range processes {
		groups = append(groups, p.group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// signalGroups signals whole groups, since a fork cannot escape that. It spares its own.
func signalGroups(groups []int, s syscall.Signal) {
	for _, group := range groups {
		if group > 1 && group != syscall.Getpgrp() {
			syscall.Kill(-group, s)
		}
	}
}

// A killRetry paces the repeats of SIGKILL, which are for processes that were
// being born, and for those that it cannot end.
type killRetry struct {
	began, reportAt time.Duration
}

// next returns the wait until the next repeat, and whether it is time to report the survivors.
func (r *killRetry) next() (wait time.Duration, overdue bool) {
	now := bootTime()
	if r.reportAt == 0 {
		r.began, r.reportAt = now, now+time.Second
	}
	overdue = now >= r.reportAt
	if overdue {
		r.reportAt = now + time.Minute
	}
	return min(max(now-r.began, time.Millisecond), 100*time.Millisecond), overdue
}

// ReapOrphans waits for each child that this package has not started, until ctx
// ends. PID 1 gets such children, and so does a process that runs a Job. It is
// only for a program that starts all its processes through this package.
func ReapOrphans(ctx context.Context) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	defer signal.Stop(ended)
	for {
		started.Lock()
		for _, pid := range children() {
			if !started.pids[pid] {
				syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			}
		}
		started.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
			return
		}
	}
}
