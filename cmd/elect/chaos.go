package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/elect/elect/check"
	"github.com/elect/elect/impl/node"
)

type chaosFlags struct {
	check.ChaosOptions
	members               worldFlags
	program               *pflag.FlagSet // the flags that describe a user's program
	setup, algorithm      string
	env, files, schedules []string
	asJSON                bool
}

func chaosCommand() *cobra.Command {
	var f chaosFlags
	cmd := &cobra.Command{
		Use:   "chaos [--setup FILE] [-- COMMAND...]",
		Short: "Kill, pause and cut off real processes, and see whom they elect",
		Long: `Start a cluster of real processes, on Linux in network namespaces and on one virtual clock. Kill,
pause and restart them, spoil their links, and search for a run in which they do not come to agree
on a leader. With no command, test "elect node". See docs/reference/chaos.md.

These placeholders are filled in the command, and in the flags that describe the program:
  {id}  {dir}              the process's id, and a folder that survives its restarts
  {ip}  {host}             its own address and host name, such as node-1
  {port}  {addr}           where it should listen for its peers; {addr} is 127.0.0.1:{port}
  {peers}  {others}        the members with and without this one, as --peer shapes them
  {peers...}  {others...}  the same, as one argument for each member
The last six exist for two more ports too, as in {status-port} and {extra-peers}.
A number can be added to an id or a port, as in {id+4999}. ${WORD} is left alone.

Scenarios:
  ` + strings.Join(check.ChaosScenarios(), "\n  "),
		Example: `  elect chaos
  elect chaos --fenced -n 5 --scenario random --seed 7
  elect chaos --setup docs/examples/etcd.toml
  elect chaos --status 'http://{status-addr}/' -- ./server {id} {status-port} {peers}
  elect chaos --pattern 'leader is (\w+)' --peer '{id}:{port}' -- python3 -u bully.py {id} {peers...}`,
		RunE: f.run,
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); len(words) > 0 {
			return fmt.Errorf("%w: a command, such as %.40q, goes after --", err, words[0])
		} else if strings.Contains(err.Error(), "missing unit") {
			return fmt.Errorf("%w: write a time as 30s or 500ms", err)
		}
		return err
	})
	o, flags := &f.ChaosOptions, cmd.Flags()
	f.members.FlagSet, f.program = flags, pflag.NewFlagSet("program", pflag.ContinueOnError)
	flags.SortFlags, f.program.SortFlags = false, false
	flags.StringVar(&f.setup, "setup", "", "take the command and flags from this TOML `FILE`")
	flags.IntVarP(&f.members.n, "processes", "n", 3, "use the ids 1 to `N`")
	flags.StringVar(&f.members.ids, "ids", "", "use this `LIST` of ids, in ring order, such as 9,100,10")
	flags.StringVar(&f.algorithm, "algorithm", node.Algorithms()[0], "with no command: "+strings.Join(node.Algorithms(), " or "))

	f.program.StringVar(&o.Peer, "peer", "{id}={addr}", "the `FORM` of one entry in a list of peers")
	f.program.StringVar(&o.Separator, "separator", ",", "the `TEXT` between the entries")
	f.program.StringArrayVar(&f.env, "env", nil, "set a variable, as `NAME=VALUE`")
	f.program.StringArrayVar(&f.files, "file", nil, "fill in this `TEMPLATE`, and put it into {dir} under the same name")
	f.program.StringArrayVar(&o.Stdin, "stdin", nil, "give this `LINE` on standard input, at each start; repeat it for more lines")
	f.program.StringVar(&o.Prepare, "prepare", "", "run this shell `SCRIPT` for each process, before any starts")
	f.program.StringVar(&o.Nudge, "nudge", "", "run this shell `SCRIPT` to make a process call its first election")
	f.program.StringVar(&o.Status, "status", "", "ask this `URL`, at one of its own ports, whom a process names")
	f.program.StringVar(&o.Post, "post", "", "ask it by POST, with this `BODY`")
	f.program.StringVar(&o.Ask, "ask", "", "or ask by this shell `SCRIPT`")
	f.program.StringVar(&o.Field, "field", "", "the JSON field with the leader, or with true and false, as a `PATH` such as a.b (default \"leader\")")
	f.program.StringVar(&o.Pattern, "pattern", "", "or read that from the reply or the output: the first group of this `REGEXP`")
	f.program.StringVar(&o.Name, "name", "", "the `FORM` in which it speaks of a process, such as server{id} (default: an id or address)")
	f.program.StringVar(&o.NameField, "name-field", "", "or the JSON field with the process's own name, as a `PATH`")
	f.program.StringVar(&o.Token, "token", "", "the JSON field with the token, as a `PATH` (default \"token\")")
	f.program.BoolVar(&o.PrintsChanges, "prints-changes", false, "it prints each change at once, so no line is ever out of date")
	f.program.BoolVar(&o.StartsAgreed, "starts-agreed", false, "it begins with the leader that should win, and does not print that")
	f.program.BoolVar(&o.OneShot, "one-shot", false, "it elects once, and then ends with status 0")
	f.program.StringVar((*string)(&o.Winner), "winner", "highest", "`WHO` should lead: highest, lowest or any")
	f.program.BoolVar(&o.Majority, "majority", false, "a minority should have no leader")
	flags.AddFlagSet(f.program)

	flags.BoolVar(&o.FailOnOverlap, "fail-on-overlap", false, "fail a scenario in which two led at once")
	flags.BoolVar(&o.Fenced, "fenced", false, "to lead takes a token and a majority: require no overlap and rising tokens")
	flags.DurationVar(&o.Deadline, "deadline", 0, "how soon after a fault all must agree (default: from the program's timers, or 10s on the real clock)")
	flags.DurationVar(&o.Hold, "hold", 0, "the hold time: how long they must stay agreed (default: from the program's timers, or 1s on the real clock)")
	flags.StringSliceVar(&o.Faults, "faults", nil, "use only these `KINDS`: crash, restart, pause, cut, loss, duplicate, reorder, framing, stall (default all)")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "end within this `TIME`, and search until then (default: about a minute)")
	flags.IntVar(&o.Runs, "runs", 0, "end the search after `N` runs")
	flags.StringSliceVar(&o.Scenarios, "scenario", nil, "play only the scenarios with these `NAMES`")
	flags.StringArrayVar(&f.schedules, "schedule", nil, "play the faults in this `FILE`, such as those of a saved failure")
	flags.IntVar(&o.Repeat, "repeat", 1, "play each scenario `N` times")
	flags.Uint64Var(&o.Seed, "seed", 1, "the `NUMBER` that fixes the random choices")
	flags.IntVar(&o.Rounds, "rounds", 5, "play `N` rounds of the random schedule")
	flags.StringVar(&o.Clock, "clock", "", "the `KIND` of clock: virtual or real (default: the first that serves)")
	flags.StringVar(&o.Network, "network", "", "the `KIND` of network: namespaces or proxies (default: the first that serves)")
	flags.BoolVar(&o.Direct, "direct", false, "use neither, and so cut no links")
	flags.StringVar(&o.Keep, "keep", "", "leave each process's folder as `DIR`/SCENARIO/ID and its output as ID.out, except in the search")
	flags.StringVar(&o.SaveDir, "save-dir", "chaos-failures", "save each failure's timeline and schedule in this `FOLDER`; \"\" saves nothing")
	flags.BoolVar(&f.asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (f *chaosFlags) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected %.40q: a command goes after --, a scenario after --scenario, and a file after --setup", args[0])
	}
	f.Command, f.Env, f.Files, f.Schedules = args, map[string]string{}, map[string]string{}, map[string]string{}
	f.Replay = replayCommand(cmd.Flags(), args)
	if cmd.Flags().Changed("setup") {
		if err := f.readSetup(cmd.Flags()); err != nil {
			return err
		}
	}
	config, err := f.members.config(f.algorithm)
	if err := cmp.Or(err, f.readLists()); err != nil {
		return err
	}
	for _, name := range []string{"rounds", "repeat", "deadline", "hold", "runs", "max-time"} {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSuffix(flag.Value.String(), "s") == "0" {
			return fmt.Errorf("--%s must be above zero", name)
		}
	}
	f.IDs = config.IDs
	switch {
	case len(f.Command) > 0 && cmd.Flags().Changed("algorithm"):
		return errors.New("--algorithm is for elect's own node: give it or a command, not both")
	case len(f.Command) == 0:
		if err := f.useOwnNode(); err != nil {
			return err
		}
	}
	return runChaos(cmd, f.ChaosOptions, f.asJSON)
}

// replayCommand keeps the flags that were typed, but for those that choose what is played or written.
func replayCommand(flags *pflag.FlagSet, command []string) func(schedule string) string {
	words := []string{"elect", "chaos"}
	flags.Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case slices.Contains([]string{"scenario", "schedule", "repeat", "seed", "rounds", "runs", "max-time", "faults", "keep", "show", "json"}, flag.Name):
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+flag.Name, value)
			}
		case flag.Value.Type() == "bool":
			words = append(words, strings.TrimSuffix("--"+flag.Name+"="+flag.Value.String(), "=true"))
		default:
			words = append(words, "--"+flag.Name, flag.Value.String())
		}
	})
	if len(command) > 0 {
		command = slices.Concat([]string{"--"}, command)
	}
	return func(schedule string) string {
		return shellescape.QuoteCommand(slices.Concat(words, []string{"--schedule", schedule}, command))
	}
}

func (f *chaosFlags) useOwnNode() error {
	if name := firstGiven(f.program); name != "" {
		return fmt.Errorf("--%s needs a command, after --", name)
	} else if len(f.Env)+len(f.Files) > 0 {
		return errors.New("env and files need a command")
	}
	algorithm := strings.ToLower(strings.TrimSpace(f.algorithm))
	if !slices.Contains(node.Algorithms(), algorithm) {
		return fmt.Errorf("--algorithm is %.40q: a node runs %s", algorithm, strings.Join(node.Algorithms(), " or "))
	}
	self, err := os.Executable()
	f.Command = []string{self, "node", "--algorithm", algorithm, "--id", "{id}", "--peers", "{peers}",
		"--http", "{status-addr}", "--log", "{dir}/steps.jsonl"}
	if f.Fenced {
		f.Command = append(f.Command, "--fenced", "--data", "{dir}/data")
	}
	f.Status = "http://{status-addr}/status"
	return err
}

func runChaos(cmd *cobra.Command, o check.ChaosOptions, asJSON bool) error {
	ctx, cancel := onSignals(cmd.Context(), syscall.SIGHUP)
	defer cancel()
	// With this, a closed output is an error to the writer, and not sudden death.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	out := cmd.OutOrStdout()
	if asJSON {
		out = cmd.ErrOrStderr()
	}
	result, err := check.Chaos(ctx, o, func(outcome string) {
		if _, err := fmt.Fprintf(out, "%s\n\n", outcome); err != nil {
			cancel()
		}
	})
	if result.Data == nil {
		return err
	}
	return cmp.Or(err, finish(cmd, result, asJSON))
}
