package check

import (
	"context"
	"slices"

	"github.com/elect/elect/check/internal/chaos"
)

// ChaosOptions describe a program and how to test it. It has Command, a
// template, and a field for each flag of elect chaos:
// IDs, Peer, Separator, Env, Files, Prepare, Nudge, Network, Direct, Status, Post, Ask,
// Field, Pattern, Name, NameField, PrintsChanges, Winner, Majority, FailOnOverlap, Fenced, Token,
// Scenarios, Schedules, Repeat, Seed, Rounds, Deadline, Hold, Keep and SaveDir. Env, Files
// and Schedules map names to texts, and WorkDir is where commands run.
// Command, IDs, and Status, Ask or Pattern are required.
type ChaosOptions = chaos.Options

// ChaosScenarios returns the names of the scenarios that Chaos can play.
func ChaosScenarios() []string { return chaos.Scenarios() }

// Chaos runs a program as real processes on this machine, and kills, pauses,
// restarts and cuts them off. It needs Unix, and leaves no process behind.
// progress, if set, is told of each scenario as it ends, and Text sums them up.
//
// Holds is evidence from a few schedules, and no proof. The verdict is Unknown
// if none failed but some were skipped, as they are once ctx ends. A program that dies
// or never answers before its first election gives both a Result and an error.
//
// To hold a namespace, the calling program is started again. That copy never reaches main.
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
	if i := slices.IndexFunc(report.Scenarios, func(o chaos.Outcome) bool { return o.Result == chaos.Failed }); i >= 0 {
		result.timeline = new(report.Scenarios[i].Picture(report.IDs))
	}
	return result, err
}
