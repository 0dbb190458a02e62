package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
)

func tracesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "traces [" + algorithms() + "] --out DIR",
		Short: "Write traces for your own test suite",
		Long: `Write traces that take every local transition of one configuration, and its counterexamples.
With no algorithm, write the published suite. The same flags give the same bytes, and no
file that is there is ever changed. docs/reference/traces.md has the format.`,
		Example: `  elect traces --out testdata/elect
  elect traces ring --ids 5,0,11 --crashes 2 --out ring-traces
  elect traces bully --recoveries 1 --itf --out itf`,
		Args: wantArgs(0, 1, "give one algorithm and then flags, as in: elect traces ring --ids 3,2,1 --out traces"),
	}
	var options check.SuiteOptions
	dir := cmd.Flags().StringP("out", "o", "", "write under the folder `DIR`")
	cmd.Flags().BoolVar(&options.ITF, "itf", false, "write ITF, the format of Apalache and Quint")
	world := addWorldFlags(cmd.Flags(), elections())
	cmd.Flags().Int64Var(&options.MaxStates, "max-states", 500_000, "give up after `N` states; 0 for no limit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			config, err := world.config(args[0])
			if err != nil {
				return err
			}
			options.Config = &config
		} else if name := firstGiven(cmd.Flags(), "out", "itf"); name != "" {
			return fmt.Errorf("--%s needs an algorithm, as in: elect traces bully", name)
		}
		if *dir == "" {
			return errors.New("say where to write, as in: --out traces")
		} else if options.MaxStates < 0 {
			return fmt.Errorf("--max-states is %d: it cannot be negative", options.MaxStates)
		}
		result, err := check.WriteSuite(cmd.Context(), *dir, options)
		if err != nil {
			return err
		}
		return finish(cmd, result, false)
	}
	return cmd
}
