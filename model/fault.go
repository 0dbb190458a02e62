package model

import (
	"maps"
	"slices"

	"github.com/elect/elect/spec"
)

// A Fault is a row of the table below: something that a world may do only as often
// as its budget allows. The flags, the form of elect play, the titles of reports and
// the checks of a configuration all come from this table.
type Fault struct {
	Name      string // of its flag
	One, Many string // as a title counts it
	Usage     string // of its flag
	Default   int    // of its flag, where the algorithm takes it
	Offered   bool   // only a process that offers it can have it, so it has no flag, and an algorithm must list it
	Harmless  bool   // a run that has it is still one with no faults

	field func(*spec.Config) *int // if it has one; otherwise its budget is in Config.Faults
	index int
}

// In returns the fault's budget in a configuration.
func (f *Fault) In(c spec.Config) int {
	if f.field == nil {
		return c.Faults[f.Name]
	}
	return *f.field(&c)
}

// Allow gives the fault a budget in a configuration.
func (f *Fault) Allow(c *spec.Config, n int) {
	if f.field != nil {
		*f.field(c) = n
		return
	}
	budgets := map[string]int{} // copies of c share the old map
	maps.Copy(budgets, c.Faults)
	budgets[f.Name] = n
	if n == 0 {
		delete(budgets, f.Name)
	}
	c.Faults = budgets
}

// The faults, in the order in which a title lists them.
var (
	Crashes = row(Fault{Name: "crashes", One: "crash", Many: "crashes", Default: 1,
		Usage: "allow `K` crashes", field: func(c *spec.Config) *int { return &c.Crashes }})
	Recoveries = row(Fault{Name: "recoveries", One: "recovery", Many: "recoveries",
		Usage: "allow `K` restarts of a crashed process", field: func(c *spec.Config) *int { return &c.Recoveries }})
	Early = row(Fault{Name: "early", One: "early timeout", Many: "early timeouts",
		Usage: "allow `K` timers to fire before they are due", field: func(c *spec.Config) *int { return &c.Early }})
	Stalls = row(Fault{Name: "stalls", One: "stall", Many: "stalls",
		Usage: "lease: allow `K` timers to run out while messages are in flight", field: func(c *spec.Config) *int { return &c.Lease.Stalls }})
	Drops = row(Fault{Name: "drops", One: "drop", Many: "drops",
		Usage: "allow `K` messages to be lost", field: func(c *spec.Config) *int { return &c.Drops }})
	Cuts = row(Fault{Name: "cuts", One: "cut", Many: "cuts",
		Usage: "timed: allow `K` links to be cut, and to heal", field: func(c *spec.Config) *int { return &c.Timing.Cuts }})
	Pauses = row(Fault{Name: "pauses", One: "pause", Many: "pauses",
		Usage: "timed: allow `K` pauses of a process", field: func(c *spec.Config) *int { return &c.Timing.Pauses }})
	Duplicates = row(Fault{Name: "duplicates", One: "duplicate", Many: "duplicates", Offered: true,
		field: func(c *spec.Config) *int { return &c.Timing.Offers.Duplicates }})
	Reorders = row(Fault{Name: "reorders", One: "reordering", Many: "reorderings", Offered: true,
		field: func(c *spec.Config) *int { return &c.Timing.Offers.Reorders }})
	Framings = row(Fault{Name: "framings", One: "join or split", Many: "joins or splits", Offered: true,
		field: func(c *spec.Config) *int { return &c.Timing.Offers.Framings }})
	ThreadStalls = row(Fault{Name: "stalls", One: "stall", Many: "stalls", Offered: true,
		field: func(c *spec.Config) *int { return &c.Timing.Offers.Stalls }})
	Nominations = row(Fault{Name: "nominations", One: "nomination", Many: "nominations", Default: 2, Harmless: true,
		Usage: "lease: nominate any process `K` times", field: func(c *spec.Config) *int { return &c.Lease.Nominations }})
	Resignations = row(Fault{Name: "resignations", One: "resignation", Many: "resignations", Default: 1, Harmless: true,
		Usage: "lease: make a nominee resign `K` times", field: func(c *spec.Config) *int { return &c.Lease.Resignations }})
)

var table []*Fault

func row(f Fault) *Fault {
	f.index = len(table)
	table = append(table, &f)
	return &f
}

// Faults returns the whole table.
func Faults() []*Fault { return table[:len(table):len(table)] }

// Budgets is how often each fault may happen. It has room for the table to grow.
type Budgets [20]int32

// BudgetsOf returns those of a configuration.
func BudgetsOf(c spec.Config) (b Budgets) {
	for i, f := range table {
		b[i] = int32(f.In(c))
	}
	return b
}

// Of returns the budget of one fault.
func (b *Budgets) Of(f *Fault) int { return int(b[f.index]) }

// Spent returns the budgets that are used up, as bits.
func (b *Budgets) Spent() (set uint32) {
	for i, left := range b {
		set |= uint32(Bit(left <= 0)) << i
	}
	return set
}

// Spend lowers the budget of one fault.
func (b *Budgets) Spend(f *Fault, n int) { b[f.index] -= int32(n) }

// Allow gives a configuration these budgets in place of its own.
func (b Budgets) Allow(c *spec.Config) {
	for i, f := range table {
		f.Allow(c, int(b[i]))
	}
}

// Faultless reports whether a configuration allows no fault but those that a process may offer.
func Faultless(c spec.Config) bool {
	return !slices.ContainsFunc(table, func(f *Fault) bool { return !f.Offered && f.In(c) != 0 })
}
