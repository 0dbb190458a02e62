package verify_test

import (
	"context"
	"errors"
	"fmt"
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

func TestEachMistakeIsCaughtThroughAPipeAndReplays(t *testing.T) {
	for i, m := range broken.All() {
		for _, strict := range []bool{false, true} {
			t.Run(fmt.Sprint(m.Name, " strict=", strict), func(t *testing.T) {
				if !testenv.Deep() && i%5 != 0 {
					t.Skip("set ELECT_DEEP=1")
				}
				program, options := piped(m.Name), check.VerifyOptions{Strict: strict}
				program.SaveDir = t.TempDir()
				found := expect(t, spec.Fails, "To replay it")(check.VerifyProgram(t.Context(), m.Config.Algorithm, program, options))

				if last := found.Trace.Steps[len(found.Trace.Steps)-1]; strict && (found.Got == nil || found.Got.Matches(last.Output)) {
					t.Errorf("the trace should end with what was expected, and Got differ from it: %v, %v", last.Output, found.Got)
				}
				w := fixture.World(t, found.Trace.Config)
				w.Rules = m.Rules
				if _, err := explore.Confirm(election.Of(w), *found.Trace); !strict && err != nil {
					t.Errorf("the trace is no counterexample: %v", err)
				}

				options.Replay = found.Data.(*verify.Report).Saved
				again := expect(t, spec.Fails)(check.Verify(t.Context(), m.Config.Algorithm, named(m.Name), options))
				if len(again.Trace.Steps) != len(found.Trace.Steps) || again.Trace.Fails != found.Trace.Fails {
					t.Errorf("the replay differs:\n%s\n%s", found.Text, again.Text)
				}
				mended := map[bool]spec.Verdict{false: spec.Unknown, true: spec.Holds}[strict]
				expect(t, mended)(check.Verify(t.Context(), m.Config.Algorithm, named(m.Config.Algorithm), options))
			})
		}
	}
}

func TestTheCoresPassThroughAPipe(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, a := range model.Algorithms() {
		t.Run(a.Name, func(t *testing.T) {
			strict := check.VerifyOptions{Strict: true, Config: spec.Config{Heartbeats: a.Heartbeats}}
			expect(t, spec.Holds, "are as expected")(check.VerifyProgram(t.Context(), a.Name, piped(a.Name), strict))
			for _, heartbeats := range slices.Compact([]bool{false, a.Heartbeats}) {
				options := check.VerifyOptions{Config: spec.Config{Heartbeats: heartbeats}}
				result := expect(t, spec.Holds, `"state" is complete`)(check.VerifyProgram(t.Context(), a.Name, piped(a.Name), options))
				checkLadder(t, a, result.Data.(*verify.Report))
			}
		})
	}
}

// checkLadder compares the configurations with a search of the reference that uses no pipe and no cache.
func checkLadder(t *testing.T, a model.Algorithm, report *verify.Report) {
	wholeRecovery := false
	for _, row := range report.Rows {
		direct, err := explore.Run(t.Context(), election.Of(fixture.World(t, row.Config)), explore.Options{})
		if err != nil || direct.States != row.States || len(row.Required) == 0 {
			t.Errorf("%v: %d states, want %d; it requires %v; error %v", row.Config, row.States, direct.States, row.Required, err)
		}
		wholeRecovery = wholeRecovery || row.Recoveries > 0 && len(row.IDs) == 4 && len(row.Required) == 3
	}
	if wholeRecovery == a.Leaderless || !report.Exhaustive {
		t.Errorf("exhaustive: %t; a recovery requires all three properties: %t", report.Exhaustive, wholeRecovery)
	}
}

// variant is Bully with each step rewritten.
func variant(change func(self spec.ID, rule string, out *spec.Output)) spec.Process {
	bully := reference("bully")
	return model.Rules(func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		if in.Message.Is("victory") {
			in.Message.Kind = spec.Coordinator
		} else if in.Message.Is("note") {
			return spec.Output{Leader: from.Leader, Timers: from.Timers}, "", nil
		}
		if from.Timers.Has(spec.Answer) {
			from.Timers = spec.Armed(spec.Answer)
		}
		out, rule, err := bully(self, ids, from, in)
		change(self, rule, &out)
		return out, rule, err
	}).Process()
}

func rename(out *spec.Output, kind func(string) string) {
	for i, send := range out.Send {
		out.Send[i].Message.Kind = kind(send.Message.Kind)
	}
}

func TestCorrectVariantsPassUnlessStrict(t *testing.T) {
	testenv.NeedsDeep(t)
	for name, change := range map[string]func(spec.ID, string, *spec.Output){
		"COORDINATOR alone answers ELECTION": func(_ spec.ID, rule string, out *spec.Output) {
			if rule == "Remind" {
				out.Send = out.Send[1:]
			}
		},
		"two timers are armed": func(_ spec.ID, _ string, out *spec.Output) {
			if out.Timers.Has(spec.Answer) {
				out.Timers |= spec.Armed(spec.Result)
			}
		},
		"other kinds and fields": func(self spec.ID, rule string, out *spec.Output) {
			rename(out, strings.NewReplacer(spec.Coordinator, "victory").Replace)
			if rule == "Claim" {
				out.Send = append(out.Send, spec.Send{To: self, Message: spec.Message{Kind: "note", Extra: `{"won":true}`}})
			}
		},
		"capitals": func(_ spec.ID, _ string, out *spec.Output) { rename(out, strings.ToUpper) },
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, spec.Holds)(check.Verify(t.Context(), "bully", variant(change), one(3, 2, 1)))
			t.Run("the ladder", func(t *testing.T) {
				if !strings.Contains(name, "COORDINATOR") && !strings.Contains(name, "timers") {
					testenv.NeedsDeep(t)
				}
				expect(t, spec.Holds)(check.Verify(t.Context(), "bully", variant(change), check.VerifyOptions{}))
			})
			result := expect(t, spec.Fails, "expected", "got")(check.Verify(t.Context(), "bully", variant(change), check.VerifyOptions{Strict: true}))
			if strings.Contains(result.Text, "letter case") != (name == "capitals") {
				t.Errorf("the hint is misplaced:\n%s", result.Text)
			}
		})
	}
}

// This is Bully as most textbooks give it. It has forty times the reference's states.
func TestACoordinatorMayAnnounceItselfToAll(t *testing.T) {
	testenv.NeedsDeep(t)
	bully := reference("bully")
	textbook := model.Rules(func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		if in.Message.Is(spec.Election) && from.Leader.Is(self) {
			from.Timers = spec.Armed(spec.Silence) // it holds an election, as a follower does
		}
		return bully(self, ids, from, in)
	})
	expect(t, spec.Holds)(check.Verify(t.Context(), "bully", textbook.Process(), check.VerifyOptions{}))
}

func TestStrictHeedsTheOrderOfSendsOnlyToOnePeer(t *testing.T) {
	reversed := func(rules ...string) spec.Process {
		return variant(func(_ spec.ID, rule string, out *spec.Output) {
			if slices.Contains(rules, rule) {
				slices.Reverse(out.Send)
			}
		})
	}
	strict := check.VerifyOptions{Strict: true}
	expect(t, spec.Holds)(check.Verify(t.Context(), "bully", reversed("Start", "Claim", "TakeOver"), strict))
	expect(t, spec.Fails, "receives ELECTION")(check.Verify(t.Context(), "bully", reversed("Remind"), strict))
}

func TestAProgramCannotPassByRepeatingItsOwnFailure(t *testing.T) {
	program := piped("a candidate sends no OK")
	program.SaveDir = t.TempDir()
	saved := expect(t, spec.Fails)(check.VerifyProgram(t.Context(), "bully", program, check.VerifyOptions{})).Data.(*verify.Report).Saved
	refuse(t, "not a run of the reference")(check.VerifyProgram(t.Context(), "bully", program, check.VerifyOptions{Strict: true, Replay: saved}))
	refuse(t, "a run of bully, and not of ring")(check.VerifyProgram(t.Context(), "ring", program, check.VerifyOptions{Replay: saved}))
}

func TestTheNeedForHeartbeatsIsNamed(t *testing.T) {
	expect(t, spec.Fails, "check it with --heartbeats")(check.Verify(t.Context(), "bully", mistake("a restarted process assumes that the highest id leads"), one(3, 1, 1)))
	options := one(3, 1, 1)
	options.Config.Heartbeats = true
	expect(t, spec.Holds)(check.Verify(t.Context(), "bully", mistake("a restarted process assumes that the highest id leads"), options))
	if result := expect(t, spec.Fails)(check.Verify(t.Context(), "bully", mistake("no result timer"), one(3, 2, 0))); strings.Contains(result.Text, "heartbeats") {
		t.Errorf("heartbeats cannot repair this:\n%s", result.Text)
	}
}

func TestDoingNothingIsNoPass(t *testing.T) {
	for name, change := range map[string]func(spec.Input, *spec.Output){
		"names nobody":   func(_ spec.Input, out *spec.Output) { *out = spec.Output{State: "{}"} },
		"arms no timer":  func(_ spec.Input, out *spec.Output) { out.Timers = 0 },
		"is never quiet": func(_ spec.Input, out *spec.Output) { *out = spec.Output{Timers: spec.Armed(spec.Answer), State: "{}"} },
	} {
		t.Run(name, func(t *testing.T) {
			p := process(func(in spec.Input) (out spec.Output, _ error) {
				out = spec.Output{Leader: spec.Named(3), State: "{}"}
				change(in, &out)
				return out, nil
			})
			expect(t, spec.Fails, "breaks converges")(check.Verify(t.Context(), "bully", p, check.VerifyOptions{}))
		})
	}
	options := one(3, 1, 1)
	options.SafetyOnly = true
	expect(t, spec.Unknown, "nothing can be required")(check.Verify(t.Context(), "bully", mistake("a follower names itself on suspicion"), options))
}

func TestSafetyOnlySaysWhatItLeftOut(t *testing.T) {
	options := check.VerifyOptions{Options: check.Options{SafetyOnly: true}}
	expect(t, spec.Holds, "not checked")(check.Verify(t.Context(), "bully", mistake("no result timer"), options))
	expect(t, spec.Fails)(check.Verify(t.Context(), "bully", mistake("a follower names itself on suspicion"), options))
}

// Wherever the interrupt comes, even at the last request, there is no verdict.
func TestAnInterruptIsNoPass(t *testing.T) {
	for _, options := range []check.VerifyOptions{one(3, 1, 0), {Strict: true}} {
		all := expect(t, spec.Holds)(check.Verify(t.Context(), "bully", named("bully"), options)).Data.(*verify.Report).Requests
		for _, left := range []int{1, 60, all / 2, all} {
			ctx, cancel := context.WithCancel(t.Context())
			p := altered(named("bully"), func(spec.Input, *spec.Output) {
				left--
				if left == 0 {
					cancel()
				}
			})
			expect(t, spec.Unknown, "interrupted")(check.Verify(ctx, "bully", p, options))
			cancel()
		}
	}
}

func TestAGoProcessThatBreaksDownGivesAnError(t *testing.T) {
	sentinel := errors.New("out of cheese")
	failing := process(func(spec.Input) (spec.Output, error) { return spec.Output{}, sentinel })
	if _, err := check.Verify(t.Context(), "ring", failing, check.VerifyOptions{}); !errors.Is(err, sentinel) {
		t.Errorf("got %v", err)
	}
	onSilence := func(do func(*spec.Output)) spec.Process {
		return altered(named("bully"), func(in spec.Input, out *spec.Output) {
			if in.Timer == spec.Silence {
				do(out)
			}
		})
	}
	panicking := onSilence(func(*spec.Output) { panic("oops") })
	refuse(t, "panic: oops", `"timer":"silence"`, "verify_test.go")(check.Verify(t.Context(), "bully", panicking, check.VerifyOptions{}))
	astray := onSilence(func(out *spec.Output) { out.Send[0].To = 7 })
	refuse(t, "sends to 7")(check.Verify(t.Context(), "bully", astray, check.VerifyOptions{}))
}

func TestOptionsAreNeverIgnored(t *testing.T) {
	for want, options := range map[string]check.VerifyOptions{
		"needs ids":          {Config: spec.Config{Budget: spec.Budget{Drops: 1}}},
		"none can be chosen": {Config: one(3, 1, 0).Config, Strict: true},
		"has no heartbeats":  {Config: spec.Config{Heartbeats: true}},
		"no ids":             {Config: spec.Config{IDs: []spec.ID{}}},
		"missing.jsonl":      {Replay: "missing.jsonl"},
	} {
		refuse(t, want)(check.Verify(t.Context(), "ring-active", named("ring-active"), options))
	}
}
