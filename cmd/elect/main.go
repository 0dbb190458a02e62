// Command elect checks, runs and draws leader elections.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/spec"
)

func main() {
	serveHelpers()
	ctx, stop := onSignals(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// serveHelpers does not return in a process that elect has started as a helper.
func serveHelpers() {
	check.ServeHelpers()
	child.Serve(child.Guard)
}

// onSignals is signal.NotifyContext, but a signal that was ignored at the start, as
// under nohup, stays ignored. SIGTERM keeps the list from being empty, which means all.
func onSignals(ctx context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, append(slices.DeleteFunc(signals, signal.Ignored), syscall.SIGTERM)...)
}

// An exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFails   exitStatus = 1
	exitUsage   exitStatus = 2
	exitUnknown exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func exitFor(v spec.Verdict) error {
	switch v {
	case spec.Holds:
		return nil
	case spec.Fails:
		return exitFails
	}
	return exitUnknown
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "elect",
		Short: "The model-checked reference for leader election by Bully and Ring",
		Long: `The model-checked reference for leader election by Bully and Ring.

Exit status: 0 for a pass, 1 for a failure, 2 for bad usage or input,
and 3 if a limit ended the work before there was a verdict.`,
		Version:            version(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.AddCommand(
		withShowFlag(checkCommand()),
		withShowFlag(runCommand()),
		showCommand(),
		playCommand(),
		tracesCommand(),
		withShowFlag(auditCommand()),
		withShowFlag(verifyCommand()),
		adapterCommand(),
		kitCommand(),
		nodeCommand(),
		demoCommand(),
		withShowFlag(chaosCommand()),
	)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	var status exitStatus
	if err := root.ExecuteContext(ctx); err != nil && !errors.As(err, &status) {
		fmt.Fprintln(stderr, "elect:", err)
		status = exitUsage
	}
	return int(status)
}
