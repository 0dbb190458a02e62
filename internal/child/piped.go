package child

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// A Piped is a Child with a pipe to its input, and one from its output.
type Piped struct {
	*Child
	Stdin, Stdout *os.File
	kill          context.CancelFunc
}

// StartPiped is Start with pipes that stay open until Stop. Those of
// os/exec close when the command exits, and its last output would be lost.
func StartPiped(ctx context.Context, cmd *exec.Cmd) (*Piped, error) {
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	defer childIn.Close()
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout = childIn, childOut
	ctx, kill := context.WithCancel(ctx)
	p := &Piped{Stdin: stdin, Stdout: stdout, kill: kill}
	err := errors.Join(inErr, outErr)
	if err == nil {
		p.Child, err = Start(ctx, cmd)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// Stop returns once the command and all that it started are dead. It may be called again.
func (p *Piped) Stop() {
	p.kill()
	if p.Child != nil {
		p.Wait()
	}
	p.Stdin.Close()
	p.Stdout.Close()
}
