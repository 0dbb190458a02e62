package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/elect/elect/check"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify " + algorithms() + "|--timed [flags] -- COMMAND...",
		Short: "Model-check your own program, in any language",
		Long: `Model-check your own program, in any language. It answers one JSON request a line, as
docs/reference/protocol.md describes, and elect plays the network, the clock and the faults.

With --timed its timers have any names and real durations, and the one assumption is
the latency. With an algorithm's name there is no clock, and it must keep each property
wherever the reference does. Either way, every run of a ladder of configurations is
searched. The timed ladder has up to five processes and every kind of fault; --faults
crash,restart is the textbook's world. The flags for ids and for numbers of faults pick
one configuration instead.`,
		Example: `  elect verify --timed -- ./mine
  elect verify --timed --faults crash,restart -- python3 docs/examples/bully_probe.py
  elect verify --timed -n 3 --recoveries 1 --latency 50ms -- ./mine
  elect verify bully -- python3 docs/examples/bully.py
  elect verify ring --strict -- node docs/examples/ring.js
  elect verify ring --heartbeats -- ./ring
  elect verify bully -n 5 --crashes 1 -- ./bully
  elect verify bully --replay bully-failure.jsonl -- ./bully`,
		DisableFlagsInUseLine: true,
		Args:                  verifyArgs,
	}
	var options check.VerifyOptions
	program := check.Program{Elect: ownCommand()}
	flags := cmd.Flags()
	timed := flags.Bool("timed", false, "check real timers against a latency")
	flags.BoolVar(&options.OneShot, "one-shot", false, "timed: a process is meant to end by itself, with status 0")
	flags.BoolVar(&options.Strict, "strict", false, "require the very replies of the published traces")
	flags.StringVar(&options.Replay, "replay", "", "play only the run saved in this `FILE`")
	flags.StringVar(&program.SaveDir, "save-dir", ".", "save a failure in this `FOLDER`; \"\" saves nothing")
	flags.DurationVar(&program.ReplyTimeout, "reply-timeout", 5*time.Second, "wait this `TIME` for each reply")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	searching := pflag.NewFlagSet("searching", pflag.ContinueOnError)
	world, search := addWorldFlags(searching, elections()), addSearchFlags(searching)
	searching.StringSliceVar(&options.Faults, "faults", nil, "timed: the `KINDS` of fault in the ladder: crash, restart, pause, cut, loss, duplicate, reorder, framing, stall; or none (default all)")
	searching.Lookup("max-time").Usage = "end the whole check after this `TIME`, such as 90s (default: a minute for the timed ladder)"
	searching.Lookup("workers").Usage = "search the reference with `N` threads (default one for each core); one thread searches your program"
	winner := searching.String("winner", "highest", "the `ID` that should win: highest, lowest or any")
	require := searching.StringSlice("require", nil, "require just these `PROPERTIES`, in every configuration")
	searching.BoolVar(&world.chosen.Refusals, "refusals", false, "return each message to a process that is down as undeliverable")
	searching.StringVar(&options.Tell, "tell", "", "timed: after a pass, tell and save this `RUN`: worst, or limit (of the latency)")
	searching.Uint64Var(&options.Seed, "seed", 1, "draw random schedules from this `NUMBER`")
	flags.SortFlags = false
	flags.AddFlagSet(searching)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if name := firstGiven(searching); name != "" && options.Replay != "" {
			return fmt.Errorf("--%s does not go with --replay: the file says what to play", name)
		} else if name := firstGiven(searching, "heartbeats"); name != "" && options.Strict {
			return fmt.Errorf("--%s does not go with --strict, which searches nothing", name)
		} else if program.ReplyTimeout <= 0 {
			return fmt.Errorf("--reply-timeout is %v: it must be positive", program.ReplyTimeout)
		}
		algorithm := check.Timed
		if cmd.ArgsLenAtDash() == 1 {
			algorithm, args = args[0], args[1:]
			if _, err := model.Lookup(algorithm); err == nil && *timed {
				return fmt.Errorf("--timed takes no algorithm: leave out %q", algorithm)
			}
		}
		if cmd.Flags().Changed("latency") && world.chosen.Timing.Latency <= 0 {
			return fmt.Errorf("--latency is %v: it must be positive", world.chosen.Timing.Latency)
		}
		if cmd.Flags().Changed("winner") {
			world.chosen.Winner = spec.Winner(strings.ToLower(strings.TrimSpace(*winner)))
		}
		for _, name := range *require {
			options.Require = append(options.Require, spec.Property(strings.ToLower(strings.TrimSpace(name))))
		}
		options.Config, err = verifyConfig(world, algorithm, options.OneShot || options.Faults != nil)
		if err != nil {
			return err
		} else if cmd.Flags().Changed("faults") && len(options.Faults) == 0 {
			return errors.New("--faults is empty: for no faults, say --faults none")
		}
		options.Options, err = search.options()
		if err != nil {
			return err
		}
		program.Command = args
		if options.Replay != "" {
			program.Stderr = cmd.ErrOrStderr()
		}

		// The program has a process group of its own, which the terminal's signals miss.
		ctx, stop := onSignals(cmd.Context(), syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		done := showProgress(cmd.ErrOrStderr(), &options.Options)
		result, err := check.VerifyProgram(ctx, algorithm, program, options)
		done()
		if err != nil {
			return err
		}
		return finish(cmd, result, *asJSON)
	}
	return cmd
}

func verifyArgs(cmd *cobra.Command, args []string) error {
	timed, _ := cmd.Flags().GetBool("timed")
	if dash := cmd.ArgsLenAtDash(); dash != 1 && !(timed && dash == 0) || len(args) == dash {
		return errors.New("give an algorithm or --timed, then --, then your command, as in: elect verify bully -- python3 bully.py")
	}
	return nil
}

// verifyConfig returns the configuration that the flags pick, or else what they say for the whole
// ladder. Where other flags choose the faults, the ids alone do not imply a crash.
func verifyConfig(world *worldFlags, algorithm string, faultsChosen bool) (spec.Config, error) {
	if firstGiven(world.FlagSet, "heartbeats", "latency", "within", "pause") == "" {
		return world.chosen, nil
	}
	config, err := world.config(algorithm)
	if err == nil && len(config.IDs) == 0 {
		err = errors.New("--ids is empty: name at least one process")
	}
	if faultsChosen && !world.Changed("crashes") {
		config.Crashes = 0
	}
	return config, err
}

// ownCommand returns the words that run elect again. What go run builds does not last.
func ownCommand() []string {
	if strings.Contains(os.Args[0], "go-build") {
		return []string{"go", "run", "github.com/elect/elect/cmd/elect"}
	}
	return os.Args[:1]
}
