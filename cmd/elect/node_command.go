package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/child"
)

// A leaderCommand is what follows "--" in elect node. It runs while the node leads.
type leaderCommand struct {
	args       []string
	grace      time.Duration
	unconfined bool            // the user accepts that a process of the command can outlive the lease
	hurry      <-chan struct{} // closed when the grace is to end at once

	confined bool
	stopNode context.CancelFunc
	outcome  error // of a command that ended by itself, or could not start
}

// parse reads the settings too, which may give the command. It looks for the
// program now, or a typo would only show at a failover.
func (c *leaderCommand) parse(cmd *cobra.Command, args []string) error {
	dash, graceTyped := cmd.ArgsLenAtDash(), cmd.Flags().Changed("grace")
	if dash != 0 && len(args) > 0 {
		return fmt.Errorf(`unexpected argument %.80q: a command for the leader goes after "--"`, args[0])
	}
	fromFile, err := applySettings(cmd, cmd.Flags())
	if dash < 0 {
		args = fromFile
	}
	switch {
	case err != nil:
		return err
	case c.grace < 0:
		return fmt.Errorf("--grace is %v: it cannot be negative", c.grace)
	case len(args) == 0 && (dash == 0 || graceTyped):
		return errors.New(`there is no command: give one after "--"`)
	case len(args) == 0:
		return nil
	}
	c.args = args
	if _, err := exec.LookPath(args[0]); err != nil {
		return fmt.Errorf("cannot start the command: %w", err)
	}
	return nil
}

// attach makes the command, if there is one, the work of a node that leads.
func (c *leaderCommand) attach(config *node.Config) error {
	if c.args == nil {
		return nil
	}
	c.confined = config.Fenced && !c.unconfined
	if c.confined {
		if err := child.CheckConfinement(); err != nil {
			return fmt.Errorf("a process of the command could outlive the lease, since %w: accept that with --unconfined", err)
		}
	}
	config.OnLeading = func(ctx context.Context) { c.lead(ctx, config) }
	config.Grace = math.MaxInt64 // the guard bounds the grace, and a command that outlives SIGKILL must keep its lease
	if config.DataDir != "" {
		config.Backoff = loadFailures(config.DataDir, config.Logger).backoff(time.Now())
	}
	return nil
}

// run runs the node until ctx ends, or the command ends by itself.
func (c *leaderCommand) run(ctx context.Context, n *node.Node) error {
	ctx, c.stopNode = context.WithCancel(ctx)
	defer c.stopNode()
	if err := n.Run(ctx); err != nil {
		return err
	}
	return c.outcome
}

func (c *leaderCommand) lead(ctx context.Context, config *node.Config) {
	// leads reads the clock, so after a pause it is right before ctx is.
	leads := func() bool {
		_, held := node.TokenFrom(ctx)
		return ctx.Err() == nil && (held || !config.Fenced)
	}
	job := c.job(ctx, config)
	for leads() {
		err := job.Run(ctx)
		if !leads() {
			return // it was stopped, or may have given up on finding its token refused
		}
		if err != child.ErrDeadline {
			c.finish(err, config)
			return
		}
		config.Logger.Warn("the command was stopped because the lease nearly ran out, and starts again if that is renewed")
	}
}

func (c *leaderCommand) job(ctx context.Context, config *node.Config) child.Job {
	token, _ := node.TokenFrom(ctx)
	job := child.Job{
		Args:     c.args,
		Env:      commandEnv(node.Status{ID: config.ID, Leading: true, Token: token}),
		Stdout:   os.Stdout,
		Stderr:   os.Stderr,
		Grace:    c.grace,
		Hurry:    c.hurry,
		Confined: c.confined,
		Survived: func(pids []int) {
			config.Logger.Error("the command outlives SIGKILL, as one of another user does, and the node waits until it is gone", "pids", pids)
		},
	}
	if config.Fenced {
		job.Left = func() (time.Duration, <-chan struct{}) { return node.LeaseLeft(ctx) }
		job.Notice = min(c.grace, config.Timeout/4) // a lease that is renewed on time has 3/4 left
	}
	return job
}

// finish stops the node, whose command has ended by itself or could not start.
func (c *leaderCommand) finish(err error, config *node.Config) {
	defer c.stopNode()
	if err == nil {
		config.Logger.Info("the command has finished, so the node stops")
		return
	}
	if _, failed := errors.AsType[child.Failure](err); failed {
		config.Logger.Error("the command failed, so the node stops", "reason", err)
		if c.confined {
			config.Logger.Info("if the command needs sudo, a setuid program, a PID namespace or hundreds of process groups, see --unconfined")
		}
		c.outcome = exitFails
	} else {
		c.outcome = fmt.Errorf("cannot start the command: %w", err)
	}
	if config.DataDir != "" {
		recordFailure(config.DataDir, config.Logger)
	}
}

// commandEnv tells a command of its node's status, and not of an outer node's.
// It hides systemd's socket, since only the node may say that it is ready.
func commandEnv(status node.Status) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "ELECT_TOKEN" || name == "ELECT_LEADING" || name == notifySocket
	})
	env = append(env, fmt.Sprint("ELECT_ID=", status.ID))
	if status.Leading {
		env = append(env, "ELECT_LEADING=1")
	}
	if status.Token != 0 {
		env = append(env, fmt.Sprint("ELECT_TOKEN=", status.Token))
	}
	return env
}
