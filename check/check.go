// Package check finds out what is true of an election: of the reference
// algorithms, or of your own. It has one entry for each of elect's commands.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/present/picture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Limits end a search early, with the verdict "unknown". Its fields are States,
// Memory (in bytes), Time and Workers. Zero means no limit, except that Memory
// then is three quarters of what the process can have, and Workers is all cores.
type Limits = search.Limits

// Progress is a snapshot of a running search: its States, those of them still
// Waiting, its Depth, Memory and Elapsed time, and whether it has moved on to
// look for Cycles. Decision diagrams count Nodes in place of states.
type Progress = search.Progress

// A Method is a way to cover every run: "plain", "diagrams", "partial-order" or,
// for the lease, "symmetry". All give the same verdicts. With none, one is chosen.
type Method = explore.Method

// Options say how far a search goes.
type Options struct {
	Limits
	SafetyOnly bool           // leave out spec.Converges, which saves time and memory
	Progress   func(Progress) // if set, called about five times a second
	Method     Method
}

// A Result is what a check found.
type Result struct {
	Verdict spec.Verdict
	Text    string // for people, in plain words; its wording may change
	Data    any    // for encoding/json, in the form that --json prints

	// Trace is the first counterexample or the run played, if there is one.
	Trace *spec.Trace

	// Got, after a strict check fails, is the reply that was given at the last
	// step of Trace. That step holds the expected one.
	Got *spec.Output

	checker *Checker          // of Trace, if its configuration may not say
	found   *explore.Findings // with a counterexample to each property that fails; a map would make Result incomparable
	unmet   error             // what a script expected in vain

	timeline *picture.Timeline // of real processes, which have no Trace
}

// A Checker has, for one algorithm, each function of this package that takes an algorithm's name.
type Checker struct{ algorithm model.Algorithm }

// For returns the checker of an algorithm, which may be your own. Its Rules must be a pure
// function. The Algorithm of a spec.Config that is given to the checker is not used.
func For(a model.Algorithm) Checker { return Checker{a} }

// Algorithms returns the reference algorithms of all the worlds, with the lease last.
func Algorithms() []model.Algorithm { return worlds.Algorithms() }

// Lookup returns the reference algorithm with the given name, in any letter case.
func Lookup(name string) (model.Algorithm, error) { return worlds.Lookup(name) }

// named calls f with the checker of a reference algorithm.
func named(algorithm string, f func(Checker) (Result, error)) (Result, error) {
	a, err := Lookup(algorithm)
	if err != nil {
		return Result{}, err
	}
	return f(For(a))
}

// world returns the world of a configuration, with the algorithm's own rules.
func (c Checker) world(config spec.Config) (explore.World, error) {
	if c.algorithm.Rules == nil {
		return explore.World{}, fmt.Errorf("%q has no Rules to follow: a program of your own is for elect verify", c.algorithm.Name)
	}
	return worlds.New(c.algorithm, config)
}

var errNoPause = errors.New("a pause has a length, but none is allowed: add --pauses 1")

// worldWithPause is world for a search: a pause gets its default length, and a length that
// nothing uses is refused. The world itself cannot refuse that, since stored traces have one.
func (c Checker) worldWithPause(config spec.Config) (explore.World, error) {
	t := &config.Timing
	switch {
	case t.Pause != 0 && t.Pauses == 0 && t.Cuts == 0:
		_, err := c.world(config)
		return explore.World{}, cmp.Or(err, errNoPause)
	case t.Pause == 0 && t.Pauses > 0 && c.algorithm.Takes(model.Pauses):
		unpaused := config
		unpaused.Timing.Pauses = 0
		w, err := c.world(unpaused)
		if err != nil {
			return w, err
		}
		t.Pause, err = timed.PauseFor(w.World)
		if err != nil {
			return w, err
		}
	}
	return c.world(config)
}

// Explore is Checker.Explore for the reference algorithm that the configuration names.
func Explore(ctx context.Context, config spec.Config, options Options) (Result, error) {
	return named(config.Algorithm, func(c Checker) (Result, error) { return c.Explore(ctx, config, options) })
}

// Explore covers every run of one configuration. A setting that the search would not heed is
// an error. A limit or the end of ctx is none: what is still undecided is Unknown.
func (c Checker) Explore(ctx context.Context, config spec.Config, options Options) (Result, error) {
	w, err := c.worldWithPause(config)
	if err != nil {
		return Result{}, err
	}
	asked := options.forSearch()
	asked.TryBlind = true
	report, err := w.Check(ctx, asked)
	if err != nil {
		return Result{}, err
	}
	if pause := w.Config.Timing.Pause; pause != config.Timing.Pause {
		report.Remark += fmt.Sprintf("\nA pause lasts at most %s.\n", narrate.Duration(pause))
	}
	text, err := narrate.Report(report)
	first := report.Properties.First(w.About().Properties())
	return Result{Verdict: report.Verdict(), Text: text, Data: report, Trace: first, checker: &c, found: &report.Properties}, err
}

// An Invariant is a safety property of your own.
type Invariant = model.Property

// ExploreWorld is Checker.Explore for the algorithm of a world, with the world's Rules, its
// configuration's name, and any invariants as its Properties.
func ExploreWorld(ctx context.Context, w model.World, options Options, invariants ...Invariant) (Result, error) {
	a := w.Algorithm
	a.Name, a.Rules, a.Heartbeats = w.Config.Algorithm, w.Rules, true
	if len(invariants) > 0 {
		a.Properties = invariants
	}
	return For(a).Explore(ctx, w.Config, options)
}

func (o Options) forSearch() explore.Options {
	return explore.Options{Limits: o.Limits, SafetyOnly: o.SafetyOnly, Progress: o.Progress, Method: o.Method}
}
