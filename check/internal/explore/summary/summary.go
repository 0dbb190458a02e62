// Package summary computes the table of what is true of each algorithm.
package summary

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/lease"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/present/narrate"
	leasemodel "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
)

// A Row is one algorithm under one fault model, over every order of the ids.
type Row struct {
	spec.Config
	Orders     int                    `json:"orders"`
	States     int64                  `json:"states"` // in the largest of the orders' graphs
	Properties map[spec.Property]Cell `json:"properties"`

	// Documented says that the verdicts are those that the manual gives.
	Documented bool `json:"documented"`

	about explore.About
}

// A Cell is the verdict on one property: Fails if it fails in any order.
type Cell struct {
	Verdict spec.Verdict `json:"verdict"`
	Steps   int          `json:"steps,omitempty"`  // the fewest in any order, for safety
	Orders  int          `json:"orders,omitempty"` // in which it fails

	// FailsBlind marks a Holds that rests on what silence sees of a process that is up.
	FailsBlind bool `json:"fails_blind,omitempty"`
}

// A claim is a row's configuration, and the properties that the manual says fail.
// It is only ever compared with what the search finds.
type claim struct {
	algorithm  string
	n          int
	faults     spec.Budget
	heartbeats bool
	failing    []spec.Property
}

func claims() []claim {
	var (
		oneCrash, twoCrashes = spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}
		recovery             = spec.Budget{Crashes: 1, Recoveries: 1}
		early, slowAndLossy  = spec.Budget{Early: 2}, spec.Budget{Early: 1, Drops: 1}
		all                  = election.Properties()
		safety               = all[:2]
	)
	return []claim{
		{"bully", 4, oneCrash, false, nil},
		{"bully", 4, twoCrashes, false, nil},
		{"bully", 3, recovery, false, safety},
		{"bully", 3, early, false, safety},
		{"bully", 3, slowAndLossy, false, all},
		{"bully", 3, slowAndLossy, true, safety},
		{"bully-halt", 4, twoCrashes, false, nil},
		{"bully-halt", 3, spec.Budget{Crashes: 2, Recoveries: 2}, false, all[1:2]},
		{"bully-halt", 3, slowAndLossy, false, all},
		{"bully-halt", 3, slowAndLossy, true, safety},
		{"ring", 4, oneCrash, false, nil},
		{"ring", 3, twoCrashes, false, nil},
		{"ring", 3, recovery, false, all},
		{"ring", 3, recovery, true, safety},
		{"ring", 3, early, false, safety},
		{"ring", 3, spec.Budget{Early: 2, Drops: 1}, false, all},
		{"ring-active", 4, oneCrash, false, nil},
		{"ring-active", 4, twoCrashes, false, all[1:2]},
		{"ring-active", 3, recovery, false, all[1:]},
		{"ring-active", 3, early, false, all},
		{"chang-roberts", 4, spec.Budget{}, false, nil},
		{"chang-roberts", 4, oneCrash, false, all[2:]},
	}
}

// A Summary is the whole table.
type Summary struct {
	Rows  []Row             `json:"rows"`
	Lease []*explore.Report `json:"lease"`

	leaseRows []Row
}

// Compute searches every row's worlds.
func Compute(ctx context.Context) (s Summary, err error) {
	for _, c := range claims() {
		row, err := c.test(ctx)
		if err != nil {
			return s, err
		}
		s.Rows = append(s.Rows, row)
	}
	for _, config := range lease.Headlines() {
		report, err := search(ctx, config)
		if err != nil {
			return s, err
		}
		row := Row{Config: config}
		row.add(report)
		if config.Early > 0 {
			row.compare([]spec.Property{leasemodel.SingleHolder, leasemodel.NewestToken})
		} else {
			row.compare(nil)
		}
		s.Lease, s.leaseRows = append(s.Lease, report), append(s.leaseRows, row)
	}
	return s, nil
}

func (c claim) test(ctx context.Context) (Row, error) {
	all := election.Orders(upTo(c.n))
	row := Row{Config: spec.Config{Algorithm: c.algorithm, IDs: all[0], Budget: c.faults, Heartbeats: c.heartbeats}}
	for _, ids := range all {
		config := row.Config
		config.IDs = ids
		report, err := search(ctx, config)
		if err != nil {
			return row, err
		}
		row.add(report)
	}
	row.compare(c.failing)
	return row, nil
}

func search(ctx context.Context, config spec.Config) (*explore.Report, error) {
	w, err := worlds.Of(config)
	if err != nil {
		return nil, err
	}
	return w.Check(ctx, explore.Options{Method: explore.Plain, TryBlind: true})
}

// add counts one order of the ids.
func (row *Row) add(report *explore.Report) {
	row.Orders++
	if row.Orders == 1 {
		row.Properties, row.about = map[spec.Property]Cell{}, report.World.About()
	}
	row.States = max(row.States, report.States)
	for property, f := range report.Properties {
		row.Properties[property] = row.Properties[property].with(f, property != row.about.Liveness)
	}
}

// compare notes whether just the given properties fail.
func (row *Row) compare(failing []spec.Property) {
	row.Documented = true
	for property, cell := range row.Properties {
		if cell.Verdict == spec.Unknown || (cell.Verdict == spec.Fails) != slices.Contains(failing, property) {
			row.Documented = false
		}
	}
}

func (c Cell) with(f explore.Finding, safety bool) Cell {
	switch {
	case f.Verdict == spec.Fails:
		c.Verdict, c.Orders = spec.Fails, c.Orders+1
		if safety && (c.Orders == 1 || f.Steps < c.Steps) {
			c.Steps = f.Steps
		}
	case f.Blind == spec.Unknown && c.Verdict != spec.Fails:
		c.Verdict = spec.Unknown
	case c.Verdict == "" || c.Verdict == spec.Holds:
		c.Verdict = f.Verdict
	}
	c.FailsBlind = c.Verdict == spec.Holds && (c.FailsBlind || f.Blind == spec.Fails)
	return c
}

func upTo(n int) (ids []spec.ID) {
	for id := range spec.ID(n) {
		ids = append(ids, id+1)
	}
	return ids
}

// Verdict is Holds if the rows are as documented, and Unknown if one was cut off.
func (s Summary) Verdict() spec.Verdict {
	verdict := spec.Holds
	for _, row := range slices.Concat(s.Rows, s.leaseRows) {
		for _, cell := range row.Properties {
			if cell.Verdict == spec.Unknown {
				return spec.Unknown
			}
		}
		if !row.Documented {
			verdict = spec.Fails
		}
	}
	return verdict
}

// Table returns the rows as aligned text.
func (s Summary) Table() string { return table(s.Rows) + "\n" + table(s.leaseRows) }

func table(rows []Row) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "algorithm\tN\tfaults\tstates")
	for _, property := range rows[0].about.Properties() {
		fmt.Fprint(table, "\t", property)
	}
	fmt.Fprintln(table)
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%d\t%s\t%6s", row.Algorithm, len(row.IDs), narrate.Faults(row.Config), humanize.Comma(row.States))
		for _, property := range row.about.Properties() {
			cell := row.Properties[property]
			fmt.Fprint(table, "\t", cell.Verdict)
			if cell.FailsBlind {
				fmt.Fprint(table, "*")
			}
			if cell.Steps > 0 {
				fmt.Fprint(table, " in ", cell.Steps)
			}
			if cell.Orders > 0 && cell.Orders < row.Orders {
				fmt.Fprintf(table, " (%d of %d orders)", cell.Orders, row.Orders)
			}
		}
		if !row.Documented {
			fmt.Fprint(table, "  <- not the documented result")
		}
		fmt.Fprintln(table)
	}
	table.Flush() // a strings.Builder cannot fail
	return text.String()
}
