// Package host is what the fault harness needs from the operating system:
// children that never outlive it, and ports that nobody else takes.
package host

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// forking keeps a new child from holding, until its exec, a copy of a socket
// that ClaimPorts has closed.
var forking sync.Mutex

// watchdog reads a process group's id, and kills the group when its input
// ends. The kernel ends that input however this process dies.
const watchdog = `read -r group && { read -r _; kill -s KILL -- "-$group"; }`

// gate becomes the command once it has read a line, so that the command starts
// nothing before it is tagged and watched. The arguments are never parsed.
const gate = `read -r _ && exec "$@"`

// A Child is a program and all that it starts.
type Child struct {
	group int
	tag   tag
	gone  chan struct{}
	state *os.ProcessState
}

// Start runs a command, and sends all its output to a file. Its input stays
// open and empty.
func Start(args []string, output *os.File) (*Child, error) {
	if errUnsupported != nil {
		return nil, errUnsupported
	}
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	guard, lifeline, err := shell(nil, watchdog)
	if err != nil {
		return nil, err
	}
	dismiss := func() { guard.Process.Kill(); guard.Wait() }
	cmd, input, err := shell(output, gate, append([]string{"elect", path}, args[1:]...)...)
	if err != nil {
		dismiss()
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	c := &Child{group: cmd.Process.Pid, tag: newTag(cmd.Process.Pid), gone: make(chan struct{})}
	fmt.Fprintln(lifeline, c.group)
	fmt.Fprintln(input)
	go func() {
		defer close(c.gone)
		defer dismiss()
		cmd.Wait()
		c.state = cmd.ProcessState
		// Its descendants may still hold the ports. The wait has a limit
		// because without a tag zombies count, and nobody may reap them.
		for limit := time.Now().Add(time.Second); c.signal(kill) && time.Now().Before(limit); {
			time.Sleep(time.Millisecond)
		}
	}()
	return c, nil
}

// shell starts a script in a group of its own, out of reach of Ctrl-C.
func shell(output io.Writer, script string, args ...string) (*exec.Cmd, io.Writer, error) {
	forking.Lock()
	defer forking.Unlock()
	cmd := exec.Command("/bin/sh", append([]string{"-c", script}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, ownGroup()
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return cmd, input, cmd.Start()
}

// Pause freezes the child. Its sockets stay open.
func (c *Child) Pause() { c.signal(pause) }

// Resume undoes Pause.
func (c *Child) Resume() { c.signal(resume) }

// Kill ends the child without warning, even if it is paused. It does not wait.
func (c *Child) Kill() { c.signal(kill) }

// Wait waits until the child is gone, and says how its first process ended.
func (c *Child) Wait() string {
	<-c.gone
	return c.state.String()
}

func (c *Child) signal(s signal) (alive bool) {
	select {
	case <-c.gone: // the group's id may be somebody else's by now
		return false
	default:
		if alive = signalGroup(c.group, s) == nil; c.tag != 0 {
			return c.tag.signal(s)
		}
		return alive
	}
}
