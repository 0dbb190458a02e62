// Package child runs a command, with all that it starts, for as long as a
// context lasts.
package child

import (
	"context"
	"os/exec"
	"time"
)

// Run starts cmd, and waits until it exits or ctx ends. Then it asks what is left
// of its process group to stop, and after grace kills it. The error is that of
// cmd.Start or cmd.Wait.
func Run(ctx context.Context, cmd *exec.Cmd, grace time.Duration) error {
	group, err := start(cmd)
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err = cmd.Wait()
	}()
	select {
	case <-exited:
	case <-ctx.Done():
	}
	group.stop(grace, exited)
	<-exited
	return err
}
