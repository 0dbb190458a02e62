package check

import (
	"context"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/internal/child"
)

// ChaosOptions describe a program and how to test it. It has Command, a
// template, and a field for each flag of elect chaos:
// IDs, Peer, Separator, Env, Files, Prepare, Nudge, Network, Direct, Status, Post, Ask,
// Field, Pattern, Name, NameField, PrintsChanges, Winner, Majority, FailOnOverlap, Fenced, Token,
// Stdin, StartsAgreed, OneShot, Clock, Faults, Runs, MaxTime,
// Scenarios, Schedules, Repeat, Seed, Rounds, Deadline, Hold, Keep and SaveDir. Env, Files
// and Schedules map names to texts, and WorkDir is where commands run.
// Command, IDs, and Status, Ask or Pattern are required.
type ChaosOptions = chaos.Options

// ServeHelpers must be the first call in the main function of a program that calls Chaos.
// In a helper process that Chaos has started, it does the helper's work and exits. In any other it returns.
func ServeHelpers() { child.Serve(chaos.Keeper, child.Watchdog) }

// ChaosScenarios returns the names of the scenarios that Chaos can play.
func ChaosScenarios() []string { return chaos.Scenarios() }

// Chaos runs a program as real processes on this machine, and kills, pauses,
// restarts and cuts them off. It needs Unix, and leaves no process behind.
// progress, if set, is told of each scenario as it ends, and Text sums them up.
//
// Holds is evidence from some runs, and no proof. The verdict is Unknown
// if none failed but some were skipped, as they are once ctx ends. A program that dies
// or never answers before its first election gives both a Result and an error.
//
// Namespaces and the virtual clock need a second process of the calling program, so
// its main function, or TestMain, must begin with ServeHelpers. Without that, the
// processes run behind proxies and on the real clock, and Text says so.
func Chaos(ctx context.Context, options ChaosOptions, progress func(outcome string)) (Result, error) {
	report, err := chaos.Run(ctx, options, chaos.Hooks{Progress: func(outcome chaos.Outcome) {
		if progress != nil {
			progress(outcome.String())
		}
	}})
	if err != nil && err != chaos.ErrNeverWorked {
		return Result{}, err
	}
	result := Result{Verdict: report.Verdict, Text: report.Summary(), Data: report}
	for _, o := range report.Scenarios {
		// The search's failure has been shrunk.
		picture := o.Picture(report.IDs)
		if picture.Entries != nil && (result.timeline == nil || o.Replays != nil) {
			result.timeline = &picture
		}
	}
	return result, err
}
