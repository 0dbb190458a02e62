// Package chaos tests any election program as real processes on loopback. It
// kills, pauses and restarts them and cuts their links, and reports whether they
// converge on the highest that is running. It needs Unix.
//
// A pass is evidence from a few schedules, and no proof. docs/chaos.md has the
// placeholders and the scenarios.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/chaos/internal/cluster"
	"github.com/elect/elect/check/chaos/internal/template"
	"github.com/elect/elect/spec"
)

// Options describe a program and how to test it. Command, IDs, and one of
// Status and Pattern are required.
type Options struct {
	Command []string  // a template, whose placeholders are filled in each argument
	IDs     []spec.ID // from 3 to 16

	Peer      string // the form of an entry in a peer list; "{id}={addr}" if empty
	Separator string // what joins the entries; "," if empty
	Direct    bool   // give out the peers' own addresses, and so cut nothing

	Status  string // the template of a URL on loopback that answers with JSON
	Field   string // where that has the leader's id; "leader" if empty
	Pattern string // a regular expression for a line of output; its first group is the leader's id

	Scenarios     []string      // all if empty
	Seed          uint64        // fixes the random choices
	Rounds        int           // of the scenario "random"; 5 if zero
	Deadline      time.Duration // for agreement to begin after a fault; 10 s if zero
	Hold          time.Duration // for which it must last; 1 s if zero
	FailOnOverlap bool

	Keep     string        // a new or empty folder in which to leave the processes' files
	Progress func(Outcome) // if set, called as each scenario ends
}

// Scenarios returns the names of the scenarios.
func Scenarios() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// Run plays each scenario on a fresh cluster, and leaves no process behind. It
// returns an error for bad options and for a program that does not start. The
// end of ctx is no error: the scenarios that remain are not run.
func Run(ctx context.Context, options Options) (Report, error) {
	config, err := options.config()
	if err != nil {
		return Report{}, err
	}
	chosen, err := choose(options.Scenarios)
	if err != nil {
		return Report{}, err
	}
	root, err := workFolder(options.Keep)
	if err != nil {
		return Report{}, err
	}
	if options.Keep == "" {
		defer os.RemoveAll(root)
	}
	report := Report{Version: 1, IDs: options.IDs, Seed: options.Seed, Cuts: config.Proxies}
	started := false // after which a failure to start is a finding, and no mistake in the options
	for _, s := range chosen {
		outcome := Outcome{Name: s.name, Result: NotRun, Reason: "it needs cuts, and no proxies stand between the processes"}
		if config.Proxies || !s.needsCuts {
			config.Dir = filepath.Join(root, s.name)
			if outcome, err = options.play(ctx, s, config, started); err != nil {
				return Report{}, err
			}
			started = true
		}
		if report.Scenarios = append(report.Scenarios, outcome); options.Progress != nil {
			options.Progress(outcome)
		}
	}
	report.Verdict = report.verdict()
	return report, nil
}

func (o Options) play(ctx context.Context, s scenario, config cluster.Config, started bool) (outcome Outcome, err error) {
	c := cluster.New(ctx, config)
	ranked := c.Ranked()
	s.play(&stage{c, ranked[0], ranked[1], rand.New(rand.NewPCG(o.Seed, 0)), cmp.Or(o.Rounds, 5)})
	outcome = Outcome{Name: s.name, Result: Passed}
	outcome.Phases, outcome.Overlaps, err = c.Close()

	var failure *cluster.Failure
	switch {
	case errors.As(err, &failure) && (started || !failure.Unborn):
		outcome.Result, outcome.Reason = Failed, failure.Reason
	case o.FailOnOverlap && len(outcome.Overlaps) > 0:
		outcome.Result, outcome.Reason = Failed, "two processes led at once"
	case err == nil:
	case errors.Is(err, cluster.ErrBypassed):
		outcome.Result, outcome.Reason = NotRun, err.Error()
	case ctx.Err() != nil:
		outcome.Result, outcome.Reason = NotRun, "interrupted"
	default:
		return outcome, err
	}
	return outcome, nil
}

func (o Options) config() (c cluster.Config, err error) {
	c = cluster.Config{
		Template: template.Template{Command: o.Command, Status: o.Status, Peer: cmp.Or(o.Peer, "{id}={addr}"), Separator: cmp.Or(o.Separator, ",")},
		IDs:      o.IDs, Field: cmp.Or(strings.TrimSpace(o.Field), "leader"),
		Deadline: cmp.Or(o.Deadline, 10*time.Second), Hold: cmp.Or(o.Hold, time.Second),
	}
	c.Proxies = !o.Direct && c.TakesAddresses()
	switch {
	case len(o.Command) == 0:
		return c, errors.New("there is no command to run")
	case len(o.IDs) < 3 || len(o.IDs) > 16:
		return c, fmt.Errorf("a cluster has from 3 to 16 processes, not %d", len(o.IDs))
	case (o.Status == "") == (o.Pattern == ""):
		return c, errors.New("give one way to learn whom a process names: a status URL (--status) or a pattern in its output (--pattern)")
	case o.Pattern != "" && o.Field != "":
		return c, errors.New("a field (--field) goes with a status URL, not with a pattern")
	case min(o.Deadline, o.Hold) < 0 || max(o.Deadline, o.Hold) > time.Hour:
		return c, errors.New("the deadline and the hold must be above zero, and at most an hour")
	case o.Rounds < 0 || o.Rounds > 10000:
		return c, fmt.Errorf("there can be from 1 to 10000 rounds, not %d", o.Rounds)
	case o.Pattern != "":
		if c.Pattern, err = regexp.Compile(o.Pattern); err != nil {
			return c, fmt.Errorf("the pattern: %w", err)
		} else if c.Pattern.NumSubexp() == 0 {
			return c, errors.New(`the pattern needs a group around the leader's id, as in 'leader is (\w+)'`)
		}
	}
	return c, spec.CheckIDs(o.IDs)
}

func choose(names []string) (chosen []scenario, err error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if wanted[name] = true; !slices.Contains(Scenarios(), name) {
			return nil, fmt.Errorf("unknown scenario %.40q: there are %s", name, strings.Join(Scenarios(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !wanted[s.name] }), nil
}

func workFolder(keep string) (string, error) {
	if keep == "" {
		return os.MkdirTemp("", "elect-chaos-")
	}
	if entries, _ := os.ReadDir(keep); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty, and the processes must not find an earlier run's files", keep)
	}
	return filepath.Abs(keep)
}
