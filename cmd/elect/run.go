package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
)

func runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run FILE",
		Short: "Play a scenario script or a saved trace, and print the run",
		Long: `Play a scenario script or a saved trace, and print the run. "-" reads standard input.

A script names an algorithm and ids, and then has one event a line: deliver, timeout,
crash, lose, recover, early, skip or drop. "=>" says what an event should send, "settle"
goes on without faults, and "expect" says whom all should name.

A trace comes from "elect check --save", "elect traces" or "elect verify". It is replayed on
the reference. The status is 1 if it is a counterexample, or if an output differs.`,
		Example: `  elect run spec/scenarios/bully-classic.txt

  elect run - <<END
  algorithm bully
  ids 1 2 3
  crash 3
  timeout 1 => ELECTION to 2, 3
  settle
  expect 2
  END`,
		Args: wantArgs(1, 1, "give one script or trace, as in: elect run spec/scenarios/bully-classic.txt"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(files ...check.Log) error { return play(cmd, files[0]) })
		},
	}
}

func play(cmd *cobra.Command, file check.Log) (err error) {
	var result check.Result
	if cmd.Flags().Changed("show") { // a picture needs the steps
		result, err = check.Run(file.Name, file)
	} else {
		result, err = check.RunTo(cmd.Context(), cmd.OutOrStdout(), file.Name, file)
	}
	if err != nil && cmd.Context().Err() != nil {
		fmt.Fprintln(cmd.OutOrStdout(), "An interrupt ended the run.")
		return exitUnknown
	} else if err != nil {
		fmt.Fprint(cmd.OutOrStdout(), result.Text)
		return err
	}
	return finish(cmd, result, false)
}

var errInterrupted = errors.New("interrupted")

// withFiles keeps the named files open while it calls use. "-" is standard input.
func withFiles(cmd *cobra.Command, names []string, use func(...check.Log) error) error {
	// An interrupt ends a read of this pipe, as it does not end one of a terminal.
	stdin, w := io.Pipe()
	defer stdin.Close()
	context.AfterFunc(cmd.Context(), func() { w.CloseWithError(errInterrupted) })
	if slices.Contains(names, "-") {
		go func() {
			_, err := io.Copy(w, cmd.InOrStdin())
			w.CloseWithError(err)
		}()
	}
	files := make([]check.Log, len(names))
	for i, name := range names {
		files[i] = check.Log{Name: name, Reader: stdin}
		if name != "-" {
			file, err := os.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			files[i].Reader = file
		}
	}
	return use(files...)
}
