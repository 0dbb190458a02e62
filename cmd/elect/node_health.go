package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/child"
)

const minHealthInterval = 10 * time.Millisecond

// healthCheck returns a check that runs a command line. As with make, plain words
// need no shell, so they run in an image that has none.
func healthCheck(line string, status func() node.Status) (func(context.Context) error, error) {
	args := strings.Fields(line)
	if len(args) == 0 {
		return nil, errors.New("the command is blank")
	}
	plain := !strings.ContainsAny(filepath.ToSlash(strings.TrimSpace(line)), "|&;<>()$`\\\"'*?[#~!\n") && !strings.Contains(args[0], "=")
	if !plain {
		args = []string{"sh", "-c", line}
	}
	if _, err := exec.LookPath(args[0]); err != nil && plain {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("only plain words run without a shell: %w", err)
	}
	return func(ctx context.Context) error {
		var output firstBytes
		check := exec.Command(args[0], args[1:]...)
		check.Env, check.Stdout, check.Stderr = commandEnv(status()), &output, &output
		check.WaitDelay = minHealthInterval // for what it left running, with its output open
		err := child.Run(ctx, check)
		if check.ProcessState == nil {
			return err
		}
		if check.ProcessState.Success() {
			return nil
		}
		said, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return errors.New(strings.TrimSuffix(fmt.Sprintf("%v: %s", check.ProcessState, said), ": "))
	}, nil
}

// firstBytes keeps enough of an output to say why a check failed.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), 200-len(*b))]...)
	return len(data), nil
}
