package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
)

func playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play [ALGORITHM] [flags] [-- COMMAND...]",
		Short: "Choose each event of a run by hand, in a browser",
		Long: `Serve a page, to this machine alone, on which you choose a small configuration and then
each event of a run. It shows the properties as they stand, finds the shortest way from
there to a failure, and saves the run for "elect run". Ctrl-C ends it.

With a command, the processes are your own program's, as for "elect verify": in the world
of the algorithm, or with none in the timed world.`,
		Example: `  elect play
  elect play ring --port 8080
  elect play -- python3 docs/examples/bully_probe.py
  elect play bully -- python3 docs/examples/bully.py`,
		DisableFlagsInUseLine: true,
	}
	port := cmd.Flags().Uint16("port", 0, "listen on this `PORT` of 127.0.0.1 (default: a free one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		names, command := args, []string(nil)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			names, command = args[:dash], args[dash:]
		}
		if len(names) > 1 {
			return fmt.Errorf("unexpected %.40q: give at most an algorithm, and choose the rest on the page", names[1])
		}
		ready := func(address string) {
			fmt.Fprintf(cmd.OutOrStdout(), "Open %s in a browser. Ctrl-C ends this.\n", address)
		}
		if cmd.ArgsLenAtDash() < 0 {
			return check.Play(cmd.Context(), strings.Join(names, ""), int(*port), ready)
		} else if len(command) == 0 {
			return errors.New("give your command after --, as in: elect play -- python3 bully.py")
		}
		a, err := check.Lookup(cmp.Or(strings.Join(names, ""), check.Timed))
		if err != nil {
			return err
		}
		// The program has a process group of its own, which the terminal's signals miss.
		ctx, stop := onSignals(cmd.Context(), syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		return check.For(a).PlayProgram(ctx, check.Program{Command: command}, int(*port), ready)
	}
	return cmd
}
