//go:build !unix

package child

import (
	"os/exec"
	"time"
)

// Without process groups and signals, the command alone is killed, at once.
type group struct{ cmd *exec.Cmd }

func start(cmd *exec.Cmd) (group, error) { return group{cmd}, cmd.Start() }

func (g group) stop(time.Duration, <-chan struct{}) { g.cmd.Process.Kill() }
