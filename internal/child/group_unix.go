//go:build unix

package child

import (
	"fmt"
	"io"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// gate becomes the command once it has read a line, so that the command starts
// nothing before it is tagged. The arguments are never parsed.
const gate = `read -r _ && exec "$@"`

type group struct {
	id      int
	tag     tag
	dismiss func()      // ends the watchdog
	stopped atomic.Bool // the id may be somebody else's by now
}

func (g *group) start(cmd *exec.Cmd, tree bool) (err error) {
	var toGate io.Writer
	if tree {
		cmd.Path, err = exec.LookPath(cmd.Path)
		if err != nil {
			return err
		}
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", gate, "elect", cmd.Path}, cmd.Args[1:]...)
		toGate, err = cmd.StdinPipe()
		if err != nil {
			return err
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var toWatchdog io.Writer
	g.dismiss, toWatchdog, err = startGroupWatchdog()
	if err != nil {
		return err
	}
	if err := start(cmd); err != nil {
		g.release()
		return err
	}
	g.id = cmd.Process.Pid
	fmt.Fprintln(toWatchdog, g.id)
	if tree {
		g.tag = newTag(g.id)
		fmt.Fprintln(toGate)
	}
	return nil
}

func (g *group) release() {
	g.stopped.Store(true)
	g.dismiss()
}

// Pause freezes the child. Its sockets stay open.
func (g *group) Pause() { g.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (g *group) Resume() { g.signal(syscall.SIGCONT) }

func (g *group) signal(s syscall.Signal) (alive bool) {
	if g.stopped.Load() {
		return false
	}
	err := syscall.Kill(-g.id, s)
	if g.tag != 0 {
		return g.tag.signal(s)
	}
	return err == nil
}

// stop kills the group, and waits a second at most for it to become empty.
// It is told by exited when the command itself has been waited for.
func (g *group) stop(exited <-chan struct{}) {
	defer g.release()
	if g.tag == 0 {
		defer adoptOrphans()() // zombies count as members, and a container's init may never reap them
	}
	g.signal(syscall.SIGKILL)
	deadline := time.Now().Add(time.Second)
	select {
	case <-exited:
	case <-time.After(time.Until(deadline)):
	}
	for time.Now().Before(deadline) {
		alive := g.signal(syscall.SIGKILL)
		if !alive {
			return
		}
		reaped, _ := syscall.Wait4(-g.id, nil, syscall.WNOHANG, nil)
		if reaped <= 0 {
			time.Sleep(time.Millisecond)
		}
	}
}
