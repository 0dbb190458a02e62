//go:build unix && !linux

package child

import (
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On macOS this clock counts a suspend.
func bootTime() time.Duration {
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}

func startCommand(cmd *exec.Cmd, _ bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

// Only Linux can wake a guard that is stopped.
type waker struct{}

func newWaker() (waker, error)  { return waker{}, nil }
func (waker) set(time.Duration) {}
