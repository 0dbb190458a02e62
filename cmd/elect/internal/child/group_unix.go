//go:build unix

package child

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// A group is a command's process group, with a guard that kills it once its own
// input closes. That happens even if this process is killed.
type group struct {
	id    int
	guard *exec.Cmd
	input io.WriteCloser
}

func start(cmd *exec.Cmd) (g group, err error) {
	g.guard = exec.Command("/bin/sh", "-c", `read -r id || exit; read -r _; kill -s KILL -- "-$id"`)
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or Ctrl-C would end it
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.input, err = g.guard.StdinPipe(); err != nil {
		return g, err
	}
	if err := g.guard.Start(); err != nil {
		return g, err
	}
	if err := cmd.Start(); err != nil {
		g.input.Close()
		g.guard.Wait()
		return g, err
	}
	g.id = cmd.Process.Pid
	fmt.Fprintln(g.input, g.id)
	return g, nil
}

func (g group) stop(grace time.Duration) {
	deadline := time.Now().Add(grace)
	err := syscall.Kill(-g.id, syscall.SIGTERM)
	for ; err == nil && time.Now().Before(deadline); err = syscall.Kill(-g.id, 0) {
		time.Sleep(2 * time.Millisecond) // only a parent can wait for a process
	}
	if err == nil {
		syscall.Kill(-g.id, syscall.SIGKILL)
	}
	g.guard.Process.Kill()
	g.guard.Wait()
}
