// Package child runs a command, with all that it starts, for as long as a
// context lasts. On Unix none of it outlives this process, however that dies.
// That takes /bin/sh, or a main function that offers Watchdog to Serve.
// A Job also gets a grace, and a deadline that does not depend on this process.
package child

import (
	"context"
	"os/exec"
	"sync"
)

// Watchdog kills a Child's process group when this process dies, on a system with no shell.
var Watchdog = Helper{Name: "(process group watchdog)", Main: killGroupMain}

// A Child is a command and its process group.
type Child struct {
	group
	done chan struct{}
	err  error
}

// Start starts cmd. When that exits or ctx ends, what is left of its process
// group is killed.
func Start(ctx context.Context, cmd *exec.Cmd) (*Child, error) {
	return supervise(ctx, cmd, false)
}

// StartTree is Start with an input that stays open and empty.
// On Linux it also follows the descendants that leave the process group.
func StartTree(ctx context.Context, cmd *exec.Cmd) (*Child, error) {
	return supervise(ctx, cmd, true)
}

// Run is Start and Wait.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	c, err := Start(ctx, cmd)
	if err != nil {
		return err
	}
	return c.Wait()
}

func supervise(ctx context.Context, cmd *exec.Cmd, tree bool) (*Child, error) {
	c := &Child{done: make(chan struct{})}
	if err := c.start(cmd, tree); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() { c.err = wait(cmd); close(exited) }()
	go func() {
		select {
		case <-exited:
		case <-ctx.Done():
		}
		c.stop(exited)
		<-exited
		close(c.done)
	}()
	return c, nil
}

// Done is closed once the command and all that it started are gone.
func (c *Child) Done() <-chan struct{} { return c.done }

// Wait waits for Done, and returns the error of cmd.Wait.
func (c *Child) Wait() error {
	<-c.done
	return c.err
}

// started has the children that os/exec will wait for, and ReapOrphans must not.
var started = struct {
	sync.Mutex
	pids map[int]bool
}{pids: map[int]bool{}}

func start(cmd *exec.Cmd) error {
	started.Lock()
	defer started.Unlock()
	err := cmd.Start()
	if err == nil {
		started.pids[cmd.Process.Pid] = true
	}
	return err
}

func wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	started.Lock()
	defer started.Unlock()
	delete(started.pids, cmd.Process.Pid)
	return err
}
