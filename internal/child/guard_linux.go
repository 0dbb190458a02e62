package child

import (
	"cmp"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// bootTime reads a clock that all processes share, and that counts a suspend.
func bootTime() time.Duration {
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

// commandAttributes cover the moment before deathSignals knows the command.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// A waker is a timer of the kernel that sends this process SIGCONT. Unlike Go's
// timers, it counts a suspend, and works on a process that has been stopped.
type waker int32

func newWaker() (w waker, err error) {
	event := struct { // sigevent(7), whose zero notify is SIGEV_SIGNAL
		value          uintptr
		signal, notify int32
		_              [64]byte
	}{signal: int32(unix.SIGCONT)}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_BOOTTIME, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&w)))
	if errno != 0 {
		return 0, os.NewSyscallError("timer_create", errno)
	}
	return w, nil
}

// set makes it fire at a time of the boot clock, and then repeat, in case the process is stopped again.
func (w waker) set(at time.Duration) {
	times := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(at)), Interval: unix.NsecToTimespec(int64(5 * time.Millisecond))}
	unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(w), unix.TIMER_ABSTIME, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
}

// deathSignals has the kernel kill process groups when this process dies, so no
// other process has to be alive for that. Each group has a pair of sockets, both
// set to send it SIGKILL in place of SIGIO. Whichever the kernel closes first,
// the other sees the hang-up.
type deathSignals map[int][2]int

// add also forgets the groups that have become empty.
func (d deathSignals) add(groups []int) {
	for group, pair := range d {
		if unix.Kill(-group, 0) == unix.ESRCH {
			unix.Close(pair[0])
			unix.Close(pair[1])
			delete(d, group)
		}
	}
	for _, group := range groups {
		if _, known := d[group]; known {
			continue
		}
		pair, err := killOnClose(group)
		if err == nil { // or else the next look tries again
			d[group] = pair
		}
	}
}

func killOnClose(group int) ([2]int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return pair, err
	}
	for _, fd := range pair {
		_, ownerErr := unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -group)
		_, signalErr := unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
		err = cmp.Or(err, ownerErr, signalErr)
	}
	for _, fd := range pair {
		if err != nil {
			unix.Close(fd)
		} else {
			unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC)
		}
	}
	return pair, err
}
