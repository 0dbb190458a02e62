package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/spec"
)

// A Report is what Run found.
type Report struct {
	Mode       string       `json:"mode"` // "search", "strict" or "replay"
	Algorithm  string       `json:"algorithm"`
	Verdict    spec.Verdict `json:"verdict"`
	Exhaustive bool         `json:"exhaustive"` // every run of every configuration was covered
	Requests   int          `json:"requests"`

	Seed            uint64 `json:"seed,omitempty"`
	Rows            []*Row `json:"rungs,omitempty"`
	Histories       int    `json:"histories,omitempty"` // that tested the state
	NeedsHeartbeats bool   `json:"needs_heartbeats,omitempty"`

	Assumes    []string    `json:"assumes,omitempty"`     // what the program says that a pass rests on
	NeverFired []string    `json:"never_fired,omitempty"` // timers that it armed
	Growing    string      `json:"growing,omitempty"`     // the field that seems to make its states endless
	TryWinner  spec.Winner `json:"try_winner,omitempty"`  // the rule by which it seems to elect

	// In the timed world.
	Kit         *spec.Kit `json:"kit,omitempty"` // if the program ran in an imitation
	LatencyMS   float64   `json:"latency_ms,omitempty"`
	WorstMS     *float64  `json:"worst_ms,omitempty"`   // of all the configurations
	ReachedMS   *float64  `json:"reached_ms,omitempty"` // by a real run, if WorstMS was rounded up
	HoldsUpToMS float64   `json:"holds_up_to_ms,omitempty"`
	BreaksAtMS  float64   `json:"breaks_at_ms,omitempty"`

	Traces   int       `json:"traces,omitempty"`
	Mismatch *Mismatch `json:"mismatch,omitempty"`

	// Trace is the failure; or else a run that did not settle, or the one replayed.
	Trace  *spec.Trace       `json:"-"`
	Found  *explore.Findings `json:"-"`                // those of the row that fails
	Saved  string            `json:"saved,omitempty"`  // the file that has it
	Replay string            `json:"replay,omitempty"` // the shell command that replays it

	options              Options
	policy               policy
	interrupted, settled bool
	noFailure            bool // the run to replay was saved as none
	late                 bool // the time ran out before the ladder, or after it
	outOfTime            bool // some configuration would have had more effort
	ownWithin            bool // the failure misses a bound that the check chose
	slowest, measured    *Row
	breaking             *spec.Trace // at BreaksAtMS
	told                 string      // which run of a pass was asked for
}

// A Row is what was found in one configuration.
type Row struct {
	spec.Config
	Required   []spec.Property  `json:"required"`               // for a pass
	Waived     []spec.Property  `json:"not_required,omitempty"` // only reported
	Properties explore.Findings `json:"properties"`
	States     int64            `json:"states"`
	Method     explore.Method   `json:"method,omitempty"` // the reduction that covered it; States is then 0 unless it counts them
	Exact      string           `json:"states_exact,omitempty"`
	Cut        search.Cut       `json:"cut,omitempty"`       // why not all were searched
	Schedules  int              `json:"schedules,omitempty"` // random ones, played instead
	WorstMS    *float64         `json:"worst_ms,omitempty"`

	safety []spec.Property // those of its world, in order
	runner runner          // once its search is complete
	worst  *spec.Trace
	elects bool // some state is not settled
}

func (r *Row) take(found *explore.Report) {
	r.States, r.Cut, r.Properties, r.WorstMS, r.worst = found.States, found.Cut, found.Properties, found.WorstMS, found.Worst
	r.elects = found.Search != nil && found.Search.Marked(search.Unsettled) > 0
	if r.Cut == timed.Rounded || r.Cut == timed.Chance { // they leave only some properties unknown
		if !slices.ContainsFunc(r.Required, r.unproved) {
			r.Cut = ""
		}
	}
}

// giveUp takes back each pass.
func (r *Row) giveUp(reason search.Cut) {
	r.Cut, r.WorstMS = reason, nil
	for property, f := range r.Properties {
		if f.Verdict == spec.Holds {
			r.Properties[property] = explore.Finding{Verdict: spec.Unknown}
		}
	}
}

func (r *Row) unproved(property spec.Property) bool {
	return r.Properties[property].Verdict != spec.Holds
}

// holds reports whether all that it requires holds.
func (r *Row) holds() bool { return r.Cut == "" && !slices.ContainsFunc(r.Required, r.unproved) }

// failure returns the counterexample to the first required property that has one.
func (r *Row) failure() *spec.Trace {
	return r.Properties.First(r.Required)
}

// proved reports whether all that the configurations require holds. It is false if
// none both requires something and has an election: that would be an empty pass.
// NoError is always required, so it counts only if it was asked for.
func (r *Report) proved(asked []spec.Property) (proved bool) {
	for _, row := range r.Rows {
		if !row.holds() {
			return false
		}
		proved = proved || row.elects && slices.ContainsFunc(row.Required, func(p spec.Property) bool { return p != spec.NoError || slices.Contains(asked, p) })
	}
	return proved
}

// Telling reports whether the report's text tells its trace.
func (r *Report) Telling() bool { return r.Trace != nil && (r.Verdict != spec.Holds || r.told != "") }

// unless returns the report or the error. The end of ctx or of the time is no error, but leaves no verdict.
func (r *Report) unless(ctx context.Context, err error) (*Report, error) {
	if errors.Is(err, search.TimeLimit) || err != nil && errors.Is(context.Cause(ctx), search.TimeLimit) {
		r.Verdict, r.Trace, r.late = spec.Unknown, nil, true
	} else if err != nil && ctx.Err() != nil {
		r.Verdict, r.Trace, r.interrupted = spec.Unknown, nil, true
	} else if err != nil {
		return nil, err
	}
	return r, nil
}
