package child

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// A confined command makes no process group that deathSignals does not know: a
// seccomp filter keeps each setsid and setpgid waiting until the guard has added
// the group. Nor can it get out of the signals' reach by changing its user.
//
// The kernel has other ways to end all descendants, but each costs more. A PID
// namespace or a cgroup needs rights that containers and ordinary users lack, and a
// cgroup does not die with the guard. Under ptrace, no debugger could attach.

// CheckConfinement says why a Job cannot be Confined on this system, if it cannot.
func CheckConfinement() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // so the thread ends with this goroutine
		calls, err := confineThread()
		if err == nil {
			unix.Close(int(calls))
		}
		result <- err
	}()
	return <-result
}

// startConfined confines the calling thread, from which the command inherits that.
func startConfined(cmd *exec.Cmd) error {
	calls, err := confineThread()
	if err != nil {
		return err
	}
	// The command's first setpgid comes before its exec. Until then this thread keeps
	// its processor and cannot stop for the collector, so the answer must need neither.
	runtime.GOMAXPROCS(2)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	serving := make(chan struct{})
	go func() {
		groups := newGroupKeeper()
		close(serving)
		groups.serve(calls)
	}()
	<-serving
	return cmd.Start()
}

// confineThread leaves root the right to change users, since it can kill them all.
func confineThread() (listener, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	err := unix.Capget(&header, &sets[0])
	rights := &sets[0]
	killsAll := isRootOfMachine() && rights.Effective&(1<<unix.CAP_KILL) != 0
	if !killsAll && rights.Permitted&(1<<unix.CAP_SETUID) != 0 {
		rights.Effective &^= 1 << unix.CAP_SETUID
		rights.Permitted &^= 1 << unix.CAP_SETUID
		err = unix.Capset(&header, rights)
	}
	// Without CAP_SYS_ADMIN, the kernel takes a filter only after this.
	if !killsAll || rights.Effective&(1<<unix.CAP_SYS_ADMIN) == 0 {
		err = cmp.Or(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	}
	if err != nil {
		return 0, fmt.Errorf("cannot give up the right to change users: %w", err)
	}
	return installFilter()
}

// isRootOfMachine is false for the root of a user namespace, whose death signals reach only its own user.
func isRootOfMachine() bool {
	users, err := os.ReadFile("/proc/self/uid_map")
	mapsAll := os.IsNotExist(err) || strings.Join(strings.Fields(string(users)), " ") == "0 0 4294967295"
	return os.Geteuid() == 0 && mapsAll
}

// A groupKeeper has every group killed twice over. The kernel closes descriptors
// one by one, so a process that changes its group just then could miss one round.
type groupKeeper struct{ lower, upper *deathSignals }

func newGroupKeeper() groupKeeper {
	var files unix.Rlimit
	unix.Getrlimit(unix.RLIMIT_NOFILE, &files)
	const ownFiles = 32
	middle := min(files.Cur/2+ownFiles, 1<<16)
	return groupKeeper{newDeathSignals(0), newDeathSignals(int(middle))}
}

// serve lets the command start before its second pair is made, since the first
// high descriptor takes the kernel some milliseconds.
func (k groupKeeper) serve(calls listener) {
	defer unix.Close(int(calls))
	call, err := calls.next()
	if err != nil {
		return
	}
	calls.answer(call.id, k.lower.add(call.thread))
	k.upper.add(call.thread)
	for {
		call, err := calls.next()
		if err != nil {
			return
		}
		calls.answer(call.id, k.admit(call))
	}
}

// admit returns the error with which a call must fail, or nil if the kernel may carry it out.
func (k groupKeeper) admit(c groupCall) error {
	process := c.process
	if process == 0 {
		process = processOf(c.thread)
	}
	if c.group == unix.Getpgrp() {
		return unix.EPERM // the guard spares its own
	}
	if c.group != 0 && c.group != process && process != 0 {
		return nil // it can only join a group of its session, and those are known
	}
	theirs, err := unix.Getsid(process)
	if err != nil {
		return err
	}
	callers, _ := unix.Getsid(c.thread)
	if process == 0 || process == os.Getpid() || theirs != callers {
		return unix.EPERM // as the kernel would say, and a stranger must never be added
	}
	if err := k.upper.add(process); err != nil { // it is the first to run out of descriptors
		return err
	}
	return k.lower.add(process)
}

// processOf returns the descendant that has a thread, or 0.
func processOf(thread int) int {
	if unix.Tgkill(thread, thread, 0) != unix.ESRCH {
		return thread
	}
	for range 3 { // one look can miss a process whose parent is dying
		for _, p := range descendants(nil) {
			if unix.Tgkill(p.pid, thread, 0) != unix.ESRCH {
				return p.pid
			}
		}
	}
	return 0
}
