package verify_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// alteredProbe is bully-probe with its replies changed.
func alteredProbe(change func(spec.Input, *spec.Output)) func() spec.Process {
	return func() spec.Process { return altered(probeRules().Process(), change) }
}

// beating is one of 1 and 2, where 2 beats and 1 takes over after a silence.
func beating(period, silence time.Duration) func() spec.Process {
	return func() spec.Process {
		var id spec.ID
		return process(func(in spec.Input) (spec.Output, error) {
			if in.Op == spec.OpStart {
				id = in.ID
			}
			out := spec.Output{Leader: spec.Named(2), State: "{}"}
			switch {
			case id == 2:
				out.Send = []spec.Send{{To: 1, Message: spec.Message{Kind: "beat"}}}
				out.Timed.Set = map[string]time.Duration{"beat": period}
			case in.Op == spec.OpTimeout:
				out.Leader = spec.Named(1)
			default:
				out.Timed.Set = map[string]time.Duration{"silence": silence}
			}
			return out, nil
		})
	}
}

func TestEveryDrawOfTheColdStartMeetsTheFaults(t *testing.T) {
	for bad, want := range []spec.Verdict{spec.Fails, spec.Fails, spec.Fails, spec.Holds} {
		create := func() spec.Process {
			p, start, stuck := probeRules().Process(), spec.Input{}, false
			return process(func(in spec.Input) (spec.Output, error) {
				if in.Op == spec.OpStart {
					start = in
					return spec.Output{Timed: spec.Timed{Ask: spec.OpChoice, Among: 3}}, nil
				} else if in.Op == spec.OpChoice {
					in, stuck = start, in.Choice == bad
				}
				out, err := p.Step(in)
				out.State += "."
				if stuck {
					out.State += " stuck"
					delete(out.Timed.Set, "period")
				}
				return out, err
			})
		}
		expect(t, want)(check.VerifyTimed(t.Context(), create, one(2, 1, 0)))
	}
}

func TestATimerShorterThanTheLatencyGetsAVerdict(t *testing.T) {
	testenv.NeedsDeep(t)
	options := one(2, 1, 0)
	options.Config.Timing.Latency = 100 * time.Millisecond
	// The last beat takes 100 ms, and the silence ends 100 ms late. It is safe while 60 + 2L < 500.
	expect(t, spec.Holds, "at most 700 ms", "212.5 ms", "at 225 ms")(check.VerifyTimed(t.Context(), beating(60*time.Millisecond, 500*time.Millisecond), options))
}

func TestTimersOfHoursGetAVerdict(t *testing.T) {
	options := one(2, 1, 0)
	options.Config.Timing.Latency = time.Hour
	expect(t, spec.Holds)(check.VerifyTimed(t.Context(), beating(6*time.Hour, 12*time.Hour), options))
}

func TestNoErrorCanBeRequiredAlone(t *testing.T) {
	options := one(2, 1, 0)
	options.Require = []spec.Property{spec.NoError}
	expect(t, spec.Holds)(check.VerifyTimed(t.Context(), beating(200*time.Millisecond, 500*time.Millisecond), options))
}

func TestNeverToConvergeIsToBeLate(t *testing.T) {
	options := one(2, 1, 0)
	options.Config.Timing.Within, options.Require = time.Minute, []spec.Property{spec.ConvergesInTime}
	deaf := alteredProbe(func(_ spec.Input, out *spec.Output) { delete(out.Timed.Set, "period") })
	expect(t, spec.Fails)(check.VerifyTimed(t.Context(), deaf, options))
}

func TestAFailureOfTheFirstSmallSearchLeavesNoPropertyUnknown(t *testing.T) {
	// A follower names nobody while it pings, so no fault is needed.
	forgets := alteredProbe(func(in spec.Input, out *spec.Output) {
		if len(out.Send) == 1 && in.TimerName == "period" {
			out.Leader, out.State = spec.Name{}, out.State+out.Leader.String()
		}
	})
	result := expect(t, spec.Fails, "breaks converges")(check.VerifyTimed(t.Context(), forgets, one(4, 1, 0)))
	if strings.Contains(result.Text, "unknown") {
		t.Error(result.Text)
	}
}

func TestTwoLeadersAfterAPauseSuggestNoOtherWinner(t *testing.T) {
	options := one(2, 0, 0)
	options.Config.Timing.Pauses, options.Require = 1, []spec.Property{spec.SingleCoordinator}
	result := expect(t, spec.Fails)(check.VerifyTimed(t.Context(), beating(200*time.Millisecond, 500*time.Millisecond), options))
	if strings.Contains(result.Text, "--winner") {
		t.Error(result.Text)
	}
}

func TestALoopWithNoWaitIsToldAsThat(t *testing.T) {
	echoes := alteredProbe(func(in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart && in.ID == 1 {
			in.From, in.Message.Kind = 2, "echo"
		}
		if in.Message.Is("echo") {
			out.Send = append(out.Send, spec.Send{To: in.From, Message: in.Message})
		}
	})
	expect(t, spec.Fails, "put a timer between them")(check.VerifyTimed(t.Context(), echoes, one(3, 0, 0)))
}

// replaying saves a result's run, and returns the options that replay it.
func replaying(t *testing.T, result check.Result) check.VerifyOptions {
	options := check.VerifyOptions{Replay: filepath.Join(t.TempDir(), "run.jsonl")}
	if err := check.SaveTrace(options.Replay, *result.Trace); err != nil {
		t.Fatal(err)
	}
	return options
}

func TestASavedRunOpensThoughAFollowerAsksInIt(t *testing.T) {
	options := one(2, 1, 0)
	options.States, options.Config.Timing.Within = 500, 900*time.Millisecond
	found := expect(t, spec.Fails)(check.VerifyTimed(t.Context(), watching(true), options))
	again := expect(t, spec.Fails, "only start again")(check.VerifyTimed(t.Context(), watching(true), replaying(t, found)))
	if err := check.Show(io.Discard, again, check.ShowOptions{}); err != nil {
		t.Error(err)
	}
}

func TestAReplayWaitsAsLongAsTheTimersNeed(t *testing.T) {
	options := one(2, 1, 0)
	options.Config.Timing.Latency = 100 * time.Millisecond
	slowest := replaying(t, expect(t, spec.Holds)(check.VerifyTimed(t.Context(), beating(200*time.Millisecond, 500*time.Millisecond), options)))
	for _, silence := range []time.Duration{500 * time.Millisecond, 5 * time.Second} {
		expect(t, spec.Unknown, "This run shows no failure")(check.VerifyTimed(t.Context(), beating(200*time.Millisecond, silence), slowest))
	}
}

func TestTimedOptionsThatWouldDoNothingAreRefused(t *testing.T) {
	options := one(2, 1, 0)
	options.Config.Timing.Pause = time.Second
	refuse(t, "--pauses 1")(inTime(t, probeRules(), options))
	options.Config.Timing, options.SafetyOnly = spec.Timing{Within: time.Second}, true
	refuse(t, "leave out --safety-only")(inTime(t, probeRules(), options))
}

func TestATimedSearchWithNoElectionIsNoPass(t *testing.T) {
	options := one(2, 1, 0)
	options.Config.KeepHighest = true
	expect(t, spec.Unknown, "Allow the leader to crash")(inTime(t, probeRules(), options))
}
