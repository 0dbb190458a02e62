//go:build !unix

package child

import (
	"errors"
	"io"
	"os/exec"
)

// Without process groups and signals, the command alone is killed, at once.
type group struct{ cmd *exec.Cmd }

func (g *group) start(cmd *exec.Cmd, tree bool) error {
	g.cmd = cmd
	if tree {
		return errors.New("to pause and kill process groups needs Unix: on Windows, use WSL")
	}
	return start(cmd)
}

func (g *group) stop(<-chan struct{}) { g.cmd.Process.Kill() }

func startWatchdog(string, ...string) (func(), io.Writer, error) { return func() {}, nil, nil }

func (g *group) Pause()  {}
func (g *group) Resume() {}

func killGroupMain([]string) int { return 0 }
