package verify_test

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

func inTime(t *testing.T, rules model.Rules, options check.VerifyOptions) (check.Result, error) {
	return check.VerifyTimed(t.Context(), rules.Process, options)
}

func at100ms(c spec.Config) check.VerifyOptions {
	return check.VerifyOptions{Config: spec.Config{IDs: c.IDs, Budget: c.Budget, Timing: spec.Timing{Latency: broken.Latency}}}
}

func probeRules() model.Rules { return timed.BullyProbe().Rules }

func TestEachMistakeIsCaughtInRealTime(t *testing.T) {
	for _, m := range slices.Concat(broken.All(), broken.Timed()) {
		t.Run(m.Name, func(t *testing.T) {
			if !testenv.Deep() && len(m.Config.IDs)+m.Config.Recoveries > 3 && m.Name != "any process answers a ping" {
				t.Skip("set ELECT_DEEP=1")
			}
			rules, control := m.Rules, probeRules()
			if a, err := model.Lookup(m.Config.Algorithm); err == nil {
				rules, control = broken.InTime(rules, a.Ring), broken.InTime(a.Rules, a.Ring)
			}
			options := at100ms(m.Config)
			options.Require = []spec.Property{m.Property}
			found := expect(t, spec.Fails)(inTime(t, rules, options))

			options = check.VerifyOptions{Replay: filepath.Join(t.TempDir(), "run.jsonl")}
			if err := check.SaveTrace(options.Replay, *found.Trace); err != nil {
				t.Fatal(err)
			}
			expect(t, spec.Fails)(inTime(t, rules, options))
			expect(t, spec.Unknown)(inTime(t, control, options))
			if err := check.Show(io.Discard, found, check.ShowOptions{}); err != nil {
				t.Error(err)
			}

			config := found.Trace.Config
			w, _ := worlds.Of(config)
			if r, err := w.With(control).Check(t.Context(), explore.Options{}); err != nil || r.Properties[m.Property].Verdict != spec.Holds {
				t.Errorf("without the mistake it does not hold either: %v", err)
			}
		})
	}
}

func TestATimedPassGivesTheWorstTimeAndTheLimit(t *testing.T) {
	options := one(3, 1, 0)
	options.Tell = "limit"
	result := expect(t, spec.Holds, "at most 1,500 ms", "up to a latency of 137.5 ms", "at 150 ms", "within 100 ms", "never fired: result")(inTime(t, probeRules(), options))
	if c := result.Trace.Config; c.Timing.Latency != 150*time.Millisecond || result.Trace.Fails == "" {
		t.Errorf("the run beyond the limit is %+v", c)
	}
	if text, _ := json.Marshal(result.Data); !strings.Contains(string(text), `"latency_ms":100,"worst_ms":1500`) {
		t.Error(string(text))
	}
	options.Config.Timing.Latency = 200 * time.Millisecond
	expect(t, spec.Fails, "passes there up to a latency of 137.5 ms")(inTime(t, probeRules(), options))
}

// watching follows a leader's heartbeats by the clock. Unless it polls, it looks at the clock only when a message arrives.
func watching(polls bool) func() spec.Process {
	return func() spec.Process {
		var id spec.ID
		var leader spec.Name
		var heard time.Duration
		var pending spec.Input
		return process(func(in spec.Input) (out spec.Output, _ error) {
			if in.Op != spec.OpTime {
				pending = in
				return spec.Output{Timed: spec.Timed{Ask: spec.OpTime}}, nil
			}
			switch {
			case pending.Op == spec.OpStart:
				id, leader, heard = pending.ID, spec.Named(2), in.Now
			case pending.Op == spec.OpReceive:
				leader, heard = spec.Named(2), in.Now
			case id == 2:
				out.Send = []spec.Send{{To: 1, Message: spec.Message{Kind: "beat"}}}
			case in.Now-heard > time.Second:
				leader = spec.Named(id)
			}
			if pending.Op != spec.OpReceive && (id == 2 || polls) {
				out.Timed.Set = map[string]time.Duration{"loop": 400 * time.Millisecond}
			}
			out.Leader, out.State = leader, fmt.Sprintf(`{"heard":%d}`, heard)
			return out, nil
		})
	}
}

func TestAProgramThatReadsTheClockCanFailAndNeverHolds(t *testing.T) {
	options := one(2, 1, 0)
	options.States = 2000
	expect(t, spec.Fails, "It stays like this for ever")(check.VerifyTimed(t.Context(), watching(false), options))
	expect(t, spec.Unknown, "clock, which the program reads", `"state.heard"`)(check.VerifyTimed(t.Context(), watching(true), options))
	options.Config.Timing.Within = 900 * time.Millisecond
	expect(t, spec.Fails, "converges-in-time", "after the last fault", `only start again: 1's "loop"`)(check.VerifyTimed(t.Context(), watching(true), options))
}

func TestAnErrorIsACounterexampleAndEveryChoiceIsTried(t *testing.T) {
	create := func() spec.Process {
		p, held := probeRules().Process(), spec.Output{}
		return process(func(in spec.Input) (out spec.Output, err error) {
			switch {
			case in.Op == spec.OpChoice && in.Choice == 2:
				return spec.Output{Timed: spec.Timed{Error: "KeyError: 3\n  at line 7"}}, nil
			case in.Op == spec.OpChoice:
				return held, nil
			}
			if held, err = p.Step(in); in.TimerName == "pong" {
				return spec.Output{Timed: spec.Timed{Ask: spec.OpChoice, Among: 3}}, err
			}
			return held, err
		})
	}
	expect(t, spec.Fails, "breaks no-error", "draws 2", "KeyError: 3\n        at line 7")(check.VerifyTimed(t.Context(), create, one(3, 1, 0)))
}

func TestWithoutStateATimedProgramNeverHolds(t *testing.T) {
	options := one(2, 1, 0)
	options.States = 500
	expect(t, spec.Unknown, `lack of "state"`)(check.VerifyTimed(t.Context(), func() spec.Process { return withState(probeRules().Process(), "") }, options))
}

// The search is kept small, and the timers long, so that only a second crash aimed at the election finds these.
func TestWithoutStateAMistakeThatNeedsTwoCrashesIsFoundFromEachSeed(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, m := range broken.All() {
		if m.Name != "no result timer" && m.Name != "no timeout on an election" {
			continue
		}
		rules := broken.InTime(m.Rules, m.Config.Algorithm == "ring")
		options := at100ms(m.Config)
		options.States, options.Config.Timing.Within, options.Require = 100, time.Minute, []spec.Property{spec.Converges}
		seeds := uint64(1)
		if testenv.Long() {
			seeds = 4
		}
		for options.Seed = range seeds {
			t.Run(fmt.Sprint(m.Name, ", seed ", options.Seed), func(t *testing.T) {
				expect(t, spec.Fails, "schedule")(check.VerifyTimed(t.Context(), func() spec.Process { return withState(rules.Process(), "") }, options))
			})
		}
	}
}

func TestAProgramCanSayWhyItHasNoState(t *testing.T) {
	options := one(2, 1, 0)
	options.States = 500
	create := func() spec.Process {
		return altered(probeRules().Process(), func(_ spec.Input, out *spec.Output) {
			out.State, out.Timed.Assumes = "", []string{"A closure is in the way."}
		})
	}
	expect(t, spec.Unknown, "The program says:\n- A closure is in the way.")(check.VerifyTimed(t.Context(), create, options))
}

func TestAPassCountsTheAssumptionsThatItDoesNotPrint(t *testing.T) {
	create := alteredProbe(func(_ spec.Input, out *spec.Output) { out.Timed.Assumes = strings.Split("abcdefghijklmnopqrstuvw", "") })
	expect(t, spec.Holds, "- t\n- And 3 more")(check.VerifyTimed(t.Context(), create, one(2, 1, 0)))
}

func TestEachRestartIsAnotherLife(t *testing.T) {
	create := func() spec.Process {
		return altered(probeRules().Process(), func(in spec.Input, out *spec.Output) {
			if in.Life == 2 {
				out.Timed.Error = "the second restart"
			}
		})
	}
	expect(t, spec.Holds)(check.VerifyTimed(t.Context(), create, one(2, 2, 1)))
	expect(t, spec.Fails, "the second restart")(check.VerifyTimed(t.Context(), create, one(2, 2, 2)))
}

// The running timers are part of a state, and a flag that is left out is noticed.
func TestATimedStateIsTested(t *testing.T) {
	expect(t, spec.Holds)(check.VerifyTimed(t.Context(), func() spec.Process { return withState(probeRules().Process(), "{}") }, one(2, 1, 0)))
	hidden := func() spec.Process { return withState(broken.Timed()[5].Rules.Process(), "{}") }
	refuse(t, "leaves something out")(check.VerifyTimed(t.Context(), hidden, one(3, 2, 0)))
}

func BenchmarkPythonLadder(b *testing.B) {
	program := check.Program{Command: []string{"python3", "../../../docs/examples/bully_probe.py"}}
	for b.Loop() {
		if result, err := check.VerifyProgram(b.Context(), check.Timed, program, ladderOf("restart")); err != nil || result.Verdict != spec.Holds {
			b.Fatal(err, result.Text)
		}
	}
}

func BenchmarkSlowHeartbeat(b *testing.B) {
	lengths := map[string]time.Duration{"period": 30 * time.Second, "pong": 500 * time.Millisecond, "answer": 500 * time.Millisecond, "result": 1500 * time.Millisecond}
	create := func() spec.Process {
		return altered(probeRules().Process(), func(_ spec.Input, out *spec.Output) {
			for name := range out.Timed.Set {
				out.Timed.Set[name] = lengths[name]
			}
		})
	}
	for b.Loop() {
		if result, err := check.VerifyTimed(b.Context(), create, one(3, 1, 0)); err != nil || result.Verdict != spec.Holds {
			b.Fatal(err, result.Text)
		}
	}
}

func TestAPunctualTimerIsNeverLate(t *testing.T) {
	options := at100ms(one(3, 1, 0).Config)
	options.Config.Timing.Punctual = true
	expect(t, spec.Holds, "at most 1,200 ms", "no timer fires early or late")(inTime(t, probeRules(), options))
}
