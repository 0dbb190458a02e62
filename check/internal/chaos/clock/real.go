package clock

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/spec"
)

// Tick is how often the real clock lets the harness look at the processes.
const Tick = 2 * time.Millisecond

type realClock struct{ network network.Network }

// Real returns the machine's clock.
func Real(net network.Network) Clock { return &realClock{net} }

func (c *realClock) Now() time.Time       { return time.Now() }
func (c *realClock) Ask(try func() bool)  { try() }
func (c *realClock) Step(limit time.Time) { c.network.Carry(min(Tick, time.Until(limit))) }

func (c *realClock) Start(id spec.ID, cmd *exec.Cmd, _ bool) (Process, error) {
	if err := c.network.Enter(id); err != nil {
		return nil, err
	}
	// StartTree needs the standard input for itself.
	if input, given := cmd.Stdin.(*os.File); given {
		cmd.Args = append([]string{"sh", "-c", `exec "$@" <&3 3<&-`, "elect", cmd.Path}, cmd.Args[1:]...)
		cmd.Path, cmd.Stdin, cmd.ExtraFiles = "/bin/sh", nil, append(cmd.ExtraFiles, input)
	}
	host.Forking.Lock()
	defer host.Forking.Unlock()
	ctx, kill := context.WithCancel(context.Background())
	started, err := child.StartTree(ctx, cmd)
	if err != nil {
		kill()
		return nil, err
	}
	return realProcess{started, kill}, nil
}

type realProcess struct {
	*child.Child
	kill func()
}

func (p realProcess) News() (ran, printed bool) { return false, true }
func (p realProcess) Threads() []string         { return nil }

func (p realProcess) Kill() {
	p.kill()
	p.Wait()
}

func (p realProcess) Ended() (bool, error) {
	select {
	case <-p.Done():
		return true, p.Wait()
	default:
		return false, nil
	}
}
