package main

import (
	"github.com/spf13/pflag"

	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
)

// leaseFlags are the budgets that only the lease's world has.
type leaseFlags struct {
	*pflag.FlagSet
	chosen lease.Extra
}

func addLeaseFlags(to *pflag.FlagSet) *leaseFlags {
	f := &leaseFlags{FlagSet: pflag.NewFlagSet("lease", pflag.ContinueOnError)}
	f.IntVar(&f.chosen.Nominations, "nominations", 2, "lease: nominate any process `K` times")
	f.IntVar(&f.chosen.Resignations, "resignations", 1, "lease: make a nominee resign `K` times")
	f.IntVar(&f.chosen.Stalls, "stalls", 0, "lease: allow `K` timers to run out while messages are in flight")
	to.AddFlagSet(f.FlagSet)
	return f
}

func (f *leaseFlags) config(c spec.Config) lease.Config {
	return lease.Config{IDs: c.IDs, Budget: lease.Budget{Budget: c.Budget, Extra: f.chosen}}
}
