package verify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

const incomplete = `"state" leaves something out`

func TestAFlagLeftOutOfStateIsAnError(t *testing.T) {
	refuse(t, incomplete, "One is:", "The other is:", `{"kind":"ok"}`, `{"op":"timeout","timer":"answer"}`)(
		check.VerifyProgram(t.Context(), "bully", piped("hidden flag"), check.VerifyOptions{}))
	for seed := range uint64(5) {
		refuse(t, incomplete)(check.Verify(t.Context(), "bully", named("hidden flag"), check.VerifyOptions{Seed: seed}))
	}
}

// flagged sets a flag once it has taken one rule so many times, and then
// ignores the inputs of another. If shown, the count is part of its state.
func flagged(algorithm, setter string, times int, reader string, shown bool) spec.Process {
	rules, count := reference(algorithm), 0
	return model.Rules(func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		from.State, _, _ = strings.Cut(from.State, "#")
		out, rule, err := rules(self, ids, from, in)
		if in.Op == spec.OpStart {
			count = 0
		} else if rule == reader && count == times {
			out = spec.Output{Leader: from.Leader, Timers: from.Timers, State: from.State}
		} else if rule == setter {
			count = min(count+1, times)
		}
		if shown {
			out.State += fmt.Sprint("#", count)
		}
		return out, rule, err
	}).Process()
}

// The oracle is the same process with its flag shown, which a plain search judges.
func TestNoHiddenFlagTurnsAFailureIntoAPass(t *testing.T) {
	testenv.NeedsDeep(t)
	random, failures, oneIn := rand.New(rand.NewPCG(1, 0)), 0, 15
	if testenv.Long() {
		oneIn = 3
	}
	for _, a := range model.Algorithms() {
		options := one(3, 2, 0)
		for _, setter := range a.RuleNames[1:] {
			for _, reader := range a.RuleNames[1:] {
				for times := 1; times <= 2; times++ {
					options.Seed++
					if random.IntN(oneIn) > 0 {
						continue
					}
					shown, err := check.Verify(t.Context(), a.Name, flagged(a.Name, setter, times, reader, true), options)
					if err != nil {
						t.Fatal(err)
					} else if shown.Verdict != spec.Fails {
						continue
					}
					failures++
					hidden, err := check.Verify(t.Context(), a.Name, flagged(a.Name, setter, times, reader, false), options)
					if hidden.Verdict != spec.Fails && (err == nil || !strings.Contains(err.Error(), incomplete)) {
						t.Errorf("%s, %d of %s spoil %s: %q, error %v", a.Name, times, setter, reader, hidden.Verdict, err)
					}
				}
			}
		}
	}
	t.Log(failures, "hidden failures")
	if failures == 0 {
		t.Error("no flag broke anything")
	}
}

// leaky wins without a word until it has once followed another, which start
// does not forget. Every search meets it after that; a real restart does not.
func leaky() spec.Process {
	followed := false
	return variant(func(_ spec.ID, rule string, out *spec.Output) {
		followed = followed || rule == "Follow"
		if rule == "Claim" && !followed {
			out.Send = nil
		}
	})
}

func TestWhatStartFailsToResetIsAnError(t *testing.T) {
	refuse(t, "in two ways", `Does "start" reset everything?`)(check.VerifyProgram(t.Context(), "bully", piped("leaky"), one(3, 2, 1)))
}

// A loop that only seems endless must not be reported as a failure.
func TestAHiddenCountOfRetriesIsAnError(t *testing.T) {
	retries := 0
	patient := variant(func(_ spec.ID, rule string, out *spec.Output) {
		if rule == "Start" {
			retries = 0
		} else if rule == "Claim" && retries < 50 {
			retries++
			*out = spec.Output{Timers: spec.Armed(spec.Answer)}
		}
	})
	refuse(t, incomplete, "a counter")(check.Verify(t.Context(), "bully", patient, one(3, 1, 0)))
}

func TestRandomRepliesAreAnError(t *testing.T) {
	for _, state := range []string{"{}", ""} {
		random := rand.New(rand.NewPCG(1, 0))
		p := variant(func(_ spec.ID, rule string, out *spec.Output) {
			if rule == "Remind" && random.IntN(2) == 0 {
				out.Send = out.Send[1:] // either way is correct
			}
		})
		refuse(t, "in two ways", `{"op":"start"`, "it once replied", "another time", "random numbers")(
			check.Verify(t.Context(), "bully", withState(p, state), check.VerifyOptions{}))
	}
}

// logging puts every input since the start into its state.
func logging(p spec.Process) spec.Process {
	var log string
	return altered(p, func(in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart {
			log = ""
		}
		log += fmt.Sprint(in.From, in.Message, in.Timer)
		out.State += log
	})
}

func TestWithoutAnExhaustiveSearchThereIsNoPass(t *testing.T) {
	limited, beating := one(4, 1, 0), one(3, 1, 0)
	limited.States, beating.Config.Heartbeats = 400, true
	rarely := altered(named("bully"), func(in spec.Input, out *spec.Output) {
		if in.Timer == spec.Result {
			out.State = ""
		}
	})
	bloated := variant(func(self spec.ID, rule string, out *spec.Output) {
		if rule == "Suspect" {
			out.Send = append(out.Send, spec.Send{To: self, Message: spec.Message{Kind: "note"}})
		}
	})
	multiplying := altered(variant(func(self spec.ID, rule string, out *spec.Output) {
		if rule == "Suspect" && self == 2 {
			out.Send = append(out.Send, spec.Send{To: self, Message: spec.Message{Kind: "note"}})
		}
	}), func(in spec.Input, out *spec.Output) {
		if in.Message.Is("note") {
			out.Send = slices.Repeat([]spec.Send{{To: in.From, Message: in.Message}}, 2)
		}
	})
	for name, c := range map[string]struct {
		process spec.Process
		options check.VerifyOptions
		cause   string
	}{
		"no state":             {withState(named("bully"), ""), one(3, 2, 0), `lack of "state"`},
		"one reply without it": {rarely, one(3, 2, 0), `lack of "state"`},
		"a state that grows":   {logging(named("bully")), beating, "keeps growing"},
		"a link that grows":    {multiplying, one(3, 1, 0), "length of a run"},
		"too many states":      {bloated, limited, "state limit"},
	} {
		t.Run(name, func(t *testing.T) {
			result := expect(t, spec.Unknown, "not exhaustive", "Random schedules", c.cause)(check.Verify(t.Context(), "bully", c.process, c.options))
			if report := result.Data.(*verify.Report); report.Exhaustive || report.Rows[0].Schedules == 0 || strings.Contains(result.Text, "holds") {
				t.Errorf("%+v\n%s", report, result.Text)
			}
		})
	}
}

func TestAColdStartThatNeverEndsIsShown(t *testing.T) {
	var outbox []spec.Send // never emptied
	p := altered(named("bully"), func(in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart {
			outbox = nil
		}
		outbox = append(outbox, out.Send...)
		out.Send, out.State = outbox, fmt.Sprint(len(outbox))
	})
	expect(t, spec.Unknown, "the cold start", "its own step", "1. 1 starts")(check.Verify(t.Context(), "bully", p, check.VerifyOptions{}))
}

// Without state, no run can be shown to repeat itself, so a process that never
// rests is only suspected. Number 3 rests unless the schedule is hostile for ever.
func TestRandomSchedulesFindTheMistakes(t *testing.T) {
	for i, m := range broken.All() {
		t.Run(m.Name, func(t *testing.T) {
			if !testenv.Deep() && i > 1 {
				t.Skip("set ELECT_DEEP=1")
			}
			options := check.VerifyOptions{Seed: 1, Config: m.Config}
			result, err := check.Verify(t.Context(), m.Config.Algorithm, withState(m.Rules.Process(), ""), options)
			switch m.Name {
			case "a late OK unsettles a follower":
				expect(t, spec.Unknown)(result, err)
				return
			case "the coordinator answers with OK alone",
				"an OK is remembered in the next election",
				"only the initiator removes its message",
				"a dead successor is not skipped",
				"a dead process's candidacy is forwarded":
				expect(t, spec.Unknown, "had not settled")(result, err)
				return
			}
			expect(t, spec.Fails)(result, err)
			w := fixture.World(t, result.Trace.Config)
			w.Rules = m.Rules
			if _, err := explore.Confirm(election.Of(w), *result.Trace); err != nil {
				t.Errorf("the trace is no counterexample: %v", err)
			}
		})
	}
}

func TestARandomFailureIsShrunkAndRepeatable(t *testing.T) {
	options := one(4, 2, 0)
	for options.Seed = range 5 {
		run := func() check.Result {
			return expect(t, spec.Fails, "schedule")(check.Verify(t.Context(), "bully", withState(mistake("a follower names itself on suspicion"), ""), options))
		}
		// The shortest is a crash, and one follower that notices.
		if first, second := run(), run(); first.Text != second.Text || len(first.Trace.Steps)-first.Trace.Boot != 2 {
			t.Errorf("seed %d:\n%s\n%s", options.Seed, first.Text, second.Text)
		}
	}
}
