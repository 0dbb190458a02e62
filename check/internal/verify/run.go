// Package verify checks somebody's process: by the properties, in every run of
// a ladder of configurations; or step by step against traces.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Options say what Run covers. Time is for the whole check, and the other limits are for each search.
type Options struct {
	explore.Options
	Algorithm model.Algorithm // the reference
	Config    spec.Config     // with no IDs, the ladder for its other fields
	Require   []spec.Property // if nil, each configuration has its own
	Faults    []string        // the words for those that the ladder has; with IDs, its rungs have just those ids
	OneShot   bool            // a process is meant to end by itself
	Seed      uint64
	Tell      string // in the timed world, "worst" or "limit" asks for that run

	Traces []spec.Trace // if set, nothing is searched: the first is replayed
	Strict bool         // or else the very outputs of all of them are required
}

type verifier struct {
	Options
	ctx    context.Context
	cache  *cache
	random *rand.Rand
	report *Report
	effort effort // of this round

	began, turnEnd, searchEnd, end time.Time // all but the first are zero if there is no limit
}

func newVerifier(ctx context.Context, subject Subject, o Options) (*verifier, error) {
	c, err := newCache(subject, o.Algorithm)
	if err != nil {
		return nil, err
	}
	c.oneShot, o.Config.Algorithm = o.OneShot, o.Algorithm.Name
	return &verifier{Options: o, ctx: ctx, cache: c, began: time.Now()}, cmp.Or(c.policy.admit(o), o.admit())
}

// Run checks a subject. An error is one in the options, or a breach of the protocol.
func Run(ctx context.Context, subject Subject, o Options) (*Report, error) {
	v, err := newVerifier(ctx, subject, o)
	switch {
	case err != nil:
		return nil, err
	case o.Strict:
		err = v.strict()
	case o.Traces != nil:
		err = v.replay(o.Traces[0])
	default:
		err = v.providing(v.checkAll)
		v.report.note(v.cache, v.Config)
	}
	v.report.Requests = v.cache.requests
	return v.report.unless(ctx, err)
}

// begin gives the check a new report.
func (v *verifier) begin(mode, algorithm string) {
	v.report = &Report{Mode: mode, Algorithm: algorithm, Verdict: spec.Unknown, options: v.Options, policy: v.cache.policy}
}

// providing calls try until the subject has asked nothing new of the world. What it needs is known only once it has asked.
func (v *verifier) providing(try func() error) error {
	for {
		err := try()
		if !v.cache.policy.provide(v.cache, &v.Config, err) {
			return err
		}
	}
}

// climbs reports whether the ladder is checked, and not just one configuration.
func (o Options) climbs() bool {
	return o.Config.IDs == nil || o.Faults != nil || o.OneShot && model.Faultless(o.Config)
}

// admit refuses options that contradict each other. The world refuses the settings that it does not heed.
func (o Options) admit() error {
	c := o.Config
	choosesFaults := !model.Faultless(c) || c.KeepHighest || c.Calm || c.RestartLower
	switch {
	case o.Method != explore.Auto:
		return errors.New("a check of a process chooses its own method")
	case !slices.Contains([]string{"", "worst", "limit"}, o.Tell):
		return fmt.Errorf("there is no run %.40q to tell: the runs are worst and limit", o.Tell)
	case o.SafetyOnly && (c.Timing.Within != 0 || o.Tell == "worst"):
		return errors.New("a check of safety alone finds no time to agreement: leave out --safety-only")
	case c.Heartbeats && !o.Algorithm.Heartbeats:
		return fmt.Errorf("%s has no heartbeats", o.Algorithm.Name)
	case c.IDs != nil && o.Traces != nil:
		return errors.New("traces have their own configurations, so none can be chosen")
	case choosesFaults && o.Faults != nil:
		return errors.New("--faults chooses among the ladder's configurations, so it does not go with a number of faults")
	case choosesFaults && c.IDs == nil:
		return errors.New("a configuration with faults needs ids")
	}
	return nil
}
