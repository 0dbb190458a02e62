package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/elect/elect/check"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// wantArgs accepts from least to most arguments, and otherwise says what to give.
func wantArgs(least, most int, hint string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errors.New(hint)
		case len(args) > most:
			return fmt.Errorf("unexpected %.40q: %s", args[most], hint)
		}
		return nil
	}
}

// elections returns the reference algorithms without the lease.
func elections() []model.Algorithm {
	all := check.Algorithms()
	return all[:len(all)-1]
}

// algorithms lists the reference elections for a usage line.
func algorithms() string {
	var names []string
	for _, a := range elections() {
		names = append(names, a.Name)
	}
	return strings.Join(names, "|")
}

// worldFlags pick one configuration.
type worldFlags struct {
	*pflag.FlagSet
	n       int
	ids     string
	budgets map[*model.Fault]*int
	chosen  spec.Config // without the ids and the budgets
}

// addWorldFlags has a flag for each fault that one of the algorithms takes.
func addWorldFlags(to *pflag.FlagSet, algorithms []model.Algorithm) *worldFlags {
	f := &worldFlags{FlagSet: pflag.NewFlagSet("world", pflag.ContinueOnError), budgets: map[*model.Fault]*int{}}
	f.SortFlags, to.SortFlags = false, false
	f.IntVarP(&f.n, "processes", "n", 3, "use the ids 1 to `N`")
	f.StringVar(&f.ids, "ids", "", "use this `LIST` of ids, in ring order, such as 1,5,11,0")
	for _, fault := range model.Faults() {
		if slices.ContainsFunc(algorithms, func(a model.Algorithm) bool { return a.Takes(fault) }) {
			f.budgets[fault] = f.Int(fault.Name, fault.Default, fault.Usage)
		}
	}
	f.BoolVar(&f.chosen.Heartbeats, "heartbeats", false, "let the coordinator repeat that it leads")
	f.BoolVar(&f.chosen.KeepHighest, "keep-highest", false, "never crash the highest process")
	f.BoolVar(&f.chosen.Calm, "calm", false, "allow faults only when all agree, no message is in flight and no answer is awaited")
	f.BoolVar(&f.chosen.RestartLower, "restart-lower", false, "restart a process only while a higher one is up")
	f.BoolVar(&f.chosen.Blind, "blind", false, "never let silence notice that a process which is up does not lead")
	f.DurationVar(&f.chosen.Timing.Latency, "latency", 0, "timed: each message and timer is at most this `TIME` late (default: about 1/4 of the shortest timer)")
	f.DurationVar(&f.chosen.Timing.Pause, "pause", 0, "timed: a pause lasts at most this `TIME` (default: twice the longest timer, or what a failover needs)")
	f.DurationVar(&f.chosen.Timing.Within, "within", 0, "timed: all must agree within this `TIME` of the last fault")
	to.AddFlagSet(f.FlagSet)
	return f
}

// firstGiven returns the name of a flag in the set that the user gave, or "".
func firstGiven(flags *pflag.FlagSet, except ...string) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if name == "" && flag.Changed && !slices.Contains(except, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

// config returns the configuration of a reference algorithm. A budget has its default only if the algorithm takes it.
func (f *worldFlags) config(algorithm string) (spec.Config, error) {
	c := f.chosen
	c.Algorithm = algorithm
	for fault, n := range f.budgets {
		a, err := check.Lookup(algorithm)
		if err != nil {
			return c, err
		} else if a.Takes(fault) || f.Changed(fault.Name) {
			fault.Allow(&c, *n)
		}
	}
	if !f.Changed("ids") {
		if f.n < 1 || f.n > 64 {
			return c, fmt.Errorf("-n is %d: a world has from 1 to 64 processes", f.n)
		}
		for id := range spec.ID(f.n) {
			c.IDs = append(c.IDs, id+1)
		}
		return c, nil
	}
	if f.Changed("processes") {
		return c, errors.New("give -n or --ids, not both")
	}
	ids, err := spec.ParseIDs(f.ids)
	if err != nil {
		return c, fmt.Errorf("--ids: %w", err)
	}
	c.IDs = ids
	return c, nil
}

// searchFlags say how far a search goes.
type searchFlags struct {
	chosen check.Options
	memory string
}

func addSearchFlags(to *pflag.FlagSet) *searchFlags {
	f := &searchFlags{}
	to.BoolVar(&f.chosen.SafetyOnly, "safety-only", false, "do not check that it converges")
	to.Int64Var(&f.chosen.States, "max-states", 0, "give up after `N` states")
	to.StringVar(&f.memory, "max-memory", "", "give up at this `SIZE`, such as 8GB (default 3/4 of the machine's)")
	to.DurationVar(&f.chosen.Time, "max-time", 0, "give up after this `TIME`, such as 90s")
	to.IntVar(&f.chosen.Workers, "workers", 0, "search with `N` threads (default one for each core)")
	return f
}

func (f *searchFlags) options() (check.Options, error) {
	o := f.chosen
	switch {
	case o.States < 0:
		return o, fmt.Errorf("--max-states is %d: it cannot be negative", o.States)
	case o.Time < 0:
		return o, fmt.Errorf("--max-time is %v: it cannot be negative", o.Time)
	case o.Workers < 0 || o.Workers > 256:
		return o, fmt.Errorf("--workers is %d: it must be from 1 to 256", o.Workers)
	case f.memory == "":
		return o, nil
	}
	bytes, err := humanize.ParseBytes(strings.TrimSpace(f.memory))
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return o, fmt.Errorf("--max-memory: %.40q is not a size such as 500MB or 8GB", f.memory)
	}
	o.Memory = int64(bytes)
	return o, nil
}
