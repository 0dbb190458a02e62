package child

import (
	"context"
	"errors"
	"os/exec"
)

// Run kills the command at once, when ctx ends or this process dies. There is no guard here.
func (j Job) Run(ctx context.Context) error {
	cmd := exec.Command(j.Args[0], j.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = j.Env, j.Stdout, j.Stderr
	err := Run(ctx, cmd)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return Failure(err.Error())
	}
	return err
}

func guardMain([]string) int { return 0 }

// ReapOrphans has nothing to do on this system.
func ReapOrphans(context.Context) {}
