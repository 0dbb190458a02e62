package child

import (
	"os"
	"os/exec"
	"runtime"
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

// startCommand starts a command in a process group that the kernel kills when this process dies.
func startCommand(cmd *exec.Cmd, confined bool) error {
	runtime.LockOSThread() // for good, since Pdeathsig and a confinement belong to a thread
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if confined {
		return startConfined(cmd)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	newDeathSignals(0).add(cmd.Process.Pid) // nothing is promised if this fails
	return nil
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
