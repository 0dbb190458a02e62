//go:build unix && !linux

package child

import (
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

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Only Linux can act for a guard that is stopped or killed.
type (
	waker        struct{}
	deathSignals struct{}
)

func newWaker() (waker, error)  { return waker{}, nil }
func (waker) set(time.Duration) {}
func (deathSignals) add([]int)  {}
