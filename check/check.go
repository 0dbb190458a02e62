// Package check finds out what is true of an election: of the reference
// algorithms, or of your own. It has one entry for each of elect's commands.
package check

import (
	"context"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/lease"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/present/picture"
	"github.com/elect/elect/model"
	leasemodel "github.com/elect/elect/model/lease"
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

	world explore.World     // of Trace, if its configuration may not say
	found *explore.Findings // with a counterexample to each property that fails; a map would make Result incomparable
	unmet error             // what a script expected in vain

	timeline *picture.Timeline // of real processes, which have no Trace
}

// Explore covers every run of a reference algorithm in one configuration.
// A limit or the end of ctx is no error: what is still undecided is Unknown.
func Explore(ctx context.Context, config spec.Config, options Options) (Result, error) {
	if isTimed(config.Algorithm) {
		return exploreTimed(ctx, config, options)
	}
	w, err := model.NewWorld(config)
	if err != nil {
		return Result{}, err
	}
	return ExploreWorld(ctx, w, options)
}

// An Invariant is a safety property of your own, with a Name and a function
// Check(model.State) error that says how a state breaks it. Check must not depend
// on the order of messages on different links, which is no part of a state.
type Invariant = election.Invariant

// ExploreWorld is Explore for a world with your own Rules, which must be a pure
// function. Any invariants, 12 at most, take the place of the two safety properties.
func ExploreWorld(ctx context.Context, w model.World, options Options, invariants ...Invariant) (Result, error) {
	if err := model.Refuse(w.Config, model.Searched); err != nil {
		return Result{}, err
	}
	w.Ring = w.Ring || w.Config.Refusals
	world, err := election.New(w, invariants)
	if err != nil {
		return Result{}, err
	}
	if len(invariants) > 0 { // they may read anything, so no reduction is sound
		return decided(explore.Decide(ctx, world, options.forSearch()))
	}
	return decided(election.Check(ctx, w, options.forSearch()))
}

// ExploreLease is Explore for the lease protocol.
func ExploreLease(ctx context.Context, config leasemodel.Config, options Options) (Result, error) {
	w, err := leasemodel.NewWorld(config)
	if err != nil {
		return Result{}, err
	}
	o, data, err := lease.Check(ctx, w, options.forSearch())
	result, err := decided(o, err)
	result.Data = data
	return result, err
}

// ExploreDiagrams is Explore with the Method "diagrams". Only the plain search,
// which gives the counterexamples, heeds the limits on States and Workers.
func ExploreDiagrams(ctx context.Context, config spec.Config, options Options) (Result, error) {
	options.Method = explore.Diagrams
	return Explore(ctx, config, options)
}

func (o Options) forSearch() explore.Options {
	return explore.Options{Limits: o.Limits, SafetyOnly: o.SafetyOnly, Progress: o.Progress, Method: o.Method}
}

func decided(o *explore.Outcome, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	var data any = o
	if o.Method == explore.Plain {
		data = o.Search
	}
	text, err := narrate.Outcome(o)
	return explored(o.Search.World, o.Properties, text, data), err
}

func explored(w explore.World, findings explore.Findings, text string, data any) Result {
	return Result{Verdict: findings.Verdict(), Text: text, Data: data, Trace: findings.First(w.About().Properties()), world: w, found: &findings}
}
