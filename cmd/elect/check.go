package main

import (
	"cmp"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
	"github.com/elect/elect/spec"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [" + algorithms() + "|lease]",
		Short: "Cover every run of an algorithm, and say what holds",
		Long: `Cover every run of an algorithm under a budget of faults, and say which properties
hold. A failure comes with a counterexample. With no algorithm, print the table of all.
"lease" is the majority lease that fences an election.`,
		Example: `  elect check
  elect check bully --recoveries 1 --save two-leaders.jsonl
  elect check ring --ids 3,2,1 --recoveries 1 --heartbeats
  elect check bully -n 5 --crashes 2 --safety-only --json
  elect check bully -n 8
  elect check chang-roberts -n 5 --messages
  elect check lease --recoveries 1 --resignations 0`,
		Args: wantArgs(0, 1, "give one algorithm and then flags, as in: elect check ring --ids 3,2,1 --heartbeats"),
	}
	world, search := addWorldFlags(cmd.Flags(), check.Algorithms()), addSearchFlags(cmd.Flags())
	method := cmd.Flags().String("method", "auto", "force this `METHOD`: plain, diagrams, partial-order or, for lease, symmetry")
	diagrams := cmd.Flags().Bool("diagrams", false, "the same as --method diagrams")
	cmd.MarkFlagsMutuallyExclusive("method", "diagrams")
	messages := cmd.Flags().Bool("messages", false, "count the least and the most messages of an election, in place of the verdicts")
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	save := cmd.Flags().String("save", "", "write the first counterexample to `FILE`, for elect run")

	result := func(args []string) (check.Result, error) {
		if len(args) == 0 {
			if name := firstGiven(cmd.Flags(), "json"); name != "" {
				return check.Result{}, fmt.Errorf("--%s needs an algorithm, as in: elect check bully", name)
			}
			return check.Summarize(cmd.Context())
		}
		if strings.HasPrefix(*save, "-") {
			return check.Result{}, fmt.Errorf("--save needs the name of a file, not %.40q", *save)
		}
		config, err := world.config(args[0])
		if err != nil {
			return check.Result{}, err
		}
		options, err := search.options()
		if err != nil {
			return check.Result{}, err
		}
		if name := strings.ToLower(strings.TrimSpace(*method)); *diagrams {
			options.Method = "diagrams"
		} else if name != "auto" {
			options.Method = check.Method(name)
		}
		defer showProgress(cmd.ErrOrStderr(), &options)()
		if *messages {
			return countMessages(cmd, config, options)
		}
		return check.Explore(cmd.Context(), config, options)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := result(args)
		if err != nil {
			return err
		}
		status := finish(cmd, r, *asJSON)
		if cmd.Flags().Changed("save") {
			return cmp.Or(saveCounterexample(cmd, *save, r), status)
		}
		return status
	}
	return cmd
}

func countMessages(cmd *cobra.Command, config spec.Config, options check.Options) (check.Result, error) {
	a, _ := check.Lookup(config.Algorithm) // the flags have
	for _, name := range []string{"method", "diagrams", "safety-only"} {
		if cmd.Flags().Changed(name) {
			return check.Result{}, fmt.Errorf("--%s does not go with --messages", name)
		}
	}
	if a.Leaderless && !cmd.Flags().Changed("crashes") {
		config.Crashes = 0 // its election needs no fault
	}
	return check.CountMessages(cmd.Context(), config, !cmd.Flags().Changed("ids"), options)
}

func saveCounterexample(cmd *cobra.Command, path string, result check.Result) error {
	if result.Trace == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "There is no counterexample, so %s was not written.\n", path)
		return nil
	}
	if err := check.SaveTrace(path, *result.Trace); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	run := "the run"
	if result.Trace.Fails != "" {
		run += " that breaks " + string(result.Trace.Fails)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s. To replay it: elect run %s\n", run, shellescape.Quote(path))
	return nil
}
