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

// stop is told by exited when the command itself has been waited for.
func (g group) stop(grace time.Duration, exited <-chan struct{}) {
	defer adoptOrphans()() // zombies count as members, and a container's init may never reap them
	syscall.Kill(-g.id, syscall.SIGTERM)
	if !g.await(grace, exited) {
		syscall.Kill(-g.id, syscall.SIGKILL)
		g.await(time.Second, exited)
	}
	g.guard.Process.Kill()
	g.guard.Wait()
}

// await reports whether the group has become empty within the limit.
func (g group) await(limit time.Duration, exited <-chan struct{}) bool {
	deadline := time.Now().Add(limit)
	select {
	case <-exited:
	case <-time.After(limit):
		return false
	}
	for syscall.Kill(-g.id, 0) == nil {
		if time.Now().After(deadline) {
			return false
		} else if reaped, _ := syscall.Wait4(-g.id, nil, syscall.WNOHANG, nil); reaped <= 0 {
			time.Sleep(2 * time.Millisecond)
		}
	}
	return true
}
