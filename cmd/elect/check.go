package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [bully|ring|ring-active|lease]",
		Short: "Search every state of an algorithm, and say what holds",
		Long: `Search every state of an algorithm under a budget of faults, and say which properties
hold. A failure comes with a counterexample. With no algorithm, print the table of all.
"lease" is the majority lease that fences an election.`,
		Example: `  elect check
  elect check bully --recoveries 1
  elect check ring --ids 3,2,1 --recoveries 1 --heartbeats
  elect check bully -n 5 --crashes 2 --safety-only --json
  elect check lease --recoveries 1 --resignations 0`,
		Args: cobra.MaximumNArgs(1),
	}
	world, fencing, search := addWorldFlags(cmd.Flags()), addLeaseFlags(cmd.Flags()), addSearchFlags(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")

	result := func(args []string) (check.Result, error) {
		if len(args) == 0 {
			if name := firstGiven(cmd.Flags(), "json"); name != "" {
				return check.Result{}, fmt.Errorf("--%s needs an algorithm, as in: elect check bully", name)
			}
			return check.Summarize(cmd.Context())
		}
		config, err := world.config(args[0])
		if err != nil {
			return check.Result{}, err
		}
		options, err := search.options()
		if err != nil {
			return check.Result{}, err
		}
		defer showProgress(cmd.ErrOrStderr(), &options)()
		if strings.EqualFold(strings.TrimSpace(args[0]), "lease") {
			if name := firstGiven(world.FlagSet, "processes", "ids", "crashes", "recoveries", "early", "drops"); name != "" {
				return check.Result{}, fmt.Errorf("--%s is for elections, not for lease", name)
			}
			return check.ExploreLease(cmd.Context(), fencing.config(config), options)
		} else if name := firstGiven(fencing.FlagSet); name != "" {
			return check.Result{}, fmt.Errorf("--%s is only for lease", name)
		}
		return check.Explore(cmd.Context(), config, options)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := result(args)
		if err != nil {
			return err
		}
		return finish(cmd, r, *asJSON)
	}
	return cmd
}
