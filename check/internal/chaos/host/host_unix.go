//go:build unix

package host

import (
	"net"
	"syscall"
)

type signal = syscall.Signal

const kill, pause, resume = syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCONT

var errUnsupported error

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(group int, s signal) error { return syscall.Kill(-group, s) }

// SetBacklog sets how many connections the kernel completes ahead of Accept.
func SetBacklog(listener *net.TCPListener, n int) {
	if raw, err := listener.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { syscall.Listen(int(fd), n) })
	}
}
