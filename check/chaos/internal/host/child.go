// Package host is what the fault harness needs from the operating system:
// children that never outlive it, and ports that nobody else takes.
package host

import (
	"fmt"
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

// A Child is a program and all that it starts, as one process group.
type Child struct {
	group int
	gone  chan struct{}
	state *os.ProcessState
}

// Start runs a command, without a shell, and sends all its output to a file.
func Start(args []string, output *os.File) (*Child, error) {
	if errUnsupported != nil {
		return nil, errUnsupported
	}
	forking.Lock()
	defer forking.Unlock()
	guard := exec.Command("/bin/sh", "-c", watchdog)
	guard.SysProcAttr = ownGroup() // out of reach of Ctrl-C
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	dismiss := func() { guard.Process.Kill(); guard.Wait() }

	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, ownGroup()
	dieWithParent(cmd.SysProcAttr) // for the moment until the watchdog knows of it
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	c := &Child{group: cmd.Process.Pid, gone: make(chan struct{})}
	fmt.Fprintln(lifeline, c.group)
	go func() {
		defer close(c.gone)
		defer dismiss()
		cmd.Wait()
		c.state = cmd.ProcessState
		// The rest of the group may still hold the ports. The wait has a limit
		// because zombies count, and in a container nobody may reap them.
		for limit := time.Now().Add(time.Second); signalGroup(c.group, kill) == nil && time.Now().Before(limit); {
			time.Sleep(time.Millisecond)
		}
	}()
	return c, nil
}

// Pause freezes the group. Its sockets stay open.
func (c *Child) Pause() { c.signal(pause) }

// Resume undoes Pause.
func (c *Child) Resume() { c.signal(resume) }

// Kill ends the group without warning, even if it is paused. It does not wait.
func (c *Child) Kill() { c.signal(kill) }

// Wait waits until the group is gone, and says how its first process ended.
func (c *Child) Wait() string {
	<-c.gone
	return c.state.String()
}

func (c *Child) signal(s signal) {
	select {
	case <-c.gone: // the id may be somebody else's by now
	default:
		signalGroup(c.group, s)
	}
}
