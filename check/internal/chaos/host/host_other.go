//go:build !unix

package host

import (
	"errors"
	"net"
	"syscall"
)

type signal int

const kill, pause, resume signal = 0, 1, 2

var errUnsupported = errors.New("chaos pauses and kills process groups, which needs Unix: on Windows, use WSL")

func ownGroup() *syscall.SysProcAttr { return nil }

func signalGroup(int, signal) error { return errUnsupported }

// SetBacklog does nothing here.
func SetBacklog(*net.TCPListener, int) {}
