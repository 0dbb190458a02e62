package verify_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// changed returns a process that follows an algorithm's rules, but for what change does.
func changed(algorithm string, change func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input, out *spec.Output)) spec.Process {
	return model.Rules(func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, _ := reference(algorithm)(self, ids, from, in)
		if rule == "" {
			out = spec.Output{Leader: from.Leader, Timers: from.Timers}
		}
		change(self, ids, from, in, &out)
		return out, rule, nil
	}).Process()
}

func TestALowerRestartInACalmClusterMustBeSafe(t *testing.T) {
	bully := changed("bully", func(self spec.ID, ids []spec.ID, _ model.Local, in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart { // it asks only the highest
			out.Send = slices.DeleteFunc(out.Send, func(s spec.Send) bool { return s.To > self && s.To != slices.Max(ids) })
		}
	})
	expect(t, spec.Fails, "breaks single-coordinator", "1 lower recovery, when calm")(check.Verify(t.Context(), "bully", bully, check.VerifyOptions{}))
}

func TestTheColdStartMustBeSafe(t *testing.T) {
	ring := changed("ring", func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart { // it leads until it hears better
			out.Leader = spec.Named(self)
		}
	})
	expect(t, spec.Fails, "breaks single-coordinator", "3 starts. It names itself")(check.Verify(t.Context(), "ring", ring, check.VerifyOptions{}))
}

func TestConvergesReadsNoMessageName(t *testing.T) {
	for _, kind := range []string{"election", "vote"} {
		storm := changed("bully", func(self spec.ID, _ []spec.ID, from model.Local, in spec.Input, out *spec.Output) {
			switch {
			case in.Message.Is(spec.Coordinator) && from.Leader == out.Leader: // each heartbeat starts an election
				out.Send, out.Timers = []spec.Send{{To: in.From, Message: spec.Message{Kind: kind, Extra: `{"again":1}`}}}, spec.Armed(spec.Result)
			case in.Message.Extra != "":
				out.Send = []spec.Send{{To: in.From, Message: spec.Message{Kind: "done"}}}
			case in.Message.Is("done"):
				out.Timers = spec.Armed(spec.Silence)
			}
		})
		options := one(2, 1, 0)
		options.Config.Heartbeats = true
		expect(t, spec.Fails, "calls an election")(check.Verify(t.Context(), "bully", storm, options))
	}
}

func TestASearchWithNoElectionIsNoPass(t *testing.T) {
	expect(t, spec.Unknown, "no election ran")(check.Verify(t.Context(), "ring", named("ring"), one(4, 0, 0)))
	options := one(3, 1, 0)
	options.Config.KeepHighest = true
	expect(t, spec.Unknown, "no election ran")(check.Verify(t.Context(), "bully", named("bully"), options))
}

// mirrored makes the lowest id win.
func mirrored(p spec.Process) spec.Process {
	return process(func(in spec.Input) (spec.Output, error) {
		in.ID, in.From = 1000-in.ID, 1000-in.From
		for i, id := range in.IDs {
			in.IDs[i] = 1000 - id
		}
		out, err := p.Step(in)
		if leader, named := out.Leader.ID(); named {
			out.Leader = spec.Named(1000 - leader)
		}
		for i, send := range out.Send {
			out.Send[i].To = 1000 - send.To
		}
		return out, err
	})
}

func TestTheWinnerIsAChoice(t *testing.T) {
	testenv.NeedsDeep(t)
	lowest := func() spec.Process { return mirrored(probeRules().Process()) }
	for winner, verdict := range map[spec.Winner]spec.Verdict{spec.Highest: spec.Fails, spec.Lowest: spec.Holds, spec.Any: spec.Holds} {
		options, phrase := one(3, 2, 0), map[spec.Verdict]string{spec.Fails: "--winner lowest"}[verdict]
		options.Config.Winner, options.States = winner, 20_000
		expect(t, verdict, phrase)(check.Verify(t.Context(), "bully", mirrored(named("bully")), options))
		expect(t, verdict, phrase)(check.VerifyTimed(t.Context(), lowest, options))
	}
	options := one(3, 2, 0)
	options.Config.Winner = spec.Lowest
	expect(t, spec.Fails, "lowest that is up")(check.Verify(t.Context(), "bully", named("bully"), options))
	options.Config.Winner = spec.Any
	expect(t, spec.Fails, "breaks converges")(check.Verify(t.Context(), "bully", mistake("no result timer"), options))
}

func TestEachPropertyGetsAVerdictAndAnyCanBeRequired(t *testing.T) {
	options := one(3, 1, 0)
	found := expect(t, spec.Fails)(check.Verify(t.Context(), "bully", mistake("a follower names itself on suspicion"), options)).Data.(*verify.Report).Rows[0].Properties
	if found[spec.SingleCoordinator].Verdict != spec.Fails || found[spec.Converges].Verdict != spec.Holds {
		t.Error(found)
	}
	options.Require = []spec.Property{spec.Converges}
	expect(t, spec.Holds, "Not required: single-coordinator", "never fired: heartbeat", "which a ping cannot")(check.Verify(t.Context(), "bully", mistake("a follower names itself on suspicion"), options))
	options.Require = []spec.Property{"fairness"}
	refuse(t, "cannot be required")(check.Verify(t.Context(), "bully", mistake("a follower names itself on suspicion"), options))
	options = one(3, 1, 1)
	options.Require = []spec.Property{spec.SingleCoordinator}
	expect(t, spec.Fails)(check.Verify(t.Context(), "bully", named("bully"), options))
}

func TestABullyMayAskToBeToldOfRefusals(t *testing.T) {
	for asks, verdict := range map[bool]spec.Verdict{true: spec.Holds, false: spec.Fails} {
		p := changed("bully", func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input, out *spec.Output) {
			if in.Op == spec.OpUndeliverable && in.Message.Is(spec.Election) {
				*out = spec.Output{Leader: spec.Named(self), Timers: spec.Armed(spec.Heartbeat)}
			}
			out.Timers &^= spec.Armed(spec.Answer)
			out.Timed.Refusals = asks
		})
		expect(t, verdict)(check.Verify(t.Context(), "bully", p, one(2, 1, 0)))
	}
}

func TestUnknownTimerBitsAreAnError(t *testing.T) {
	p := altered(named("bully"), func(_ spec.Input, out *spec.Output) { out.Timers |= 1 << 5 })
	refuse(t, "no timer's")(check.Verify(t.Context(), "bully", p, one(2, 1, 0)))
}

func TestOneLargeConfigurationLeavesTheLaterOnesSearched(t *testing.T) {
	testenv.NeedsDeep(t)
	var steps int
	counting := altered(named("bully"), func(in spec.Input, out *spec.Output) {
		if in.Op == spec.OpStart {
			steps = map[bool]int{true: 1}[in.IDs[0] == 1]
		} else if steps > 0 {
			steps++
		}
		out.State = fmt.Sprintf(`{"rest":%q,"clock":%d}`, out.State, steps)
	})
	options := check.VerifyOptions{Config: spec.Config{Heartbeats: true}}
	options.States = 20_000
	rows := expect(t, spec.Unknown, `"state.clock" keeps taking`)(check.Verify(t.Context(), "bully", counting, options)).Data.(*verify.Report).Rows
	if last := rows[len(rows)-1]; rows[0].Cut == "" || !slices.ContainsFunc(rows, func(r *verify.Row) bool { return r.Cut == "" && r.IDs[0] != 1 }) {
		t.Error(rows[0], last)
	}
}
