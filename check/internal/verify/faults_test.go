package verify_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// heartbeats is an election by heartbeats, with the mistake that is named, if any.
func heartbeats(mistake string) func() spec.Process {
	return func() spec.Process {
		var self, leader, suspected spec.ID
		var lower []spec.ID
		var patience time.Duration
		var beat string
		return process(func(in spec.Input) (out spec.Output, _ error) {
			switch {
			case in.Op == spec.OpStart:
				self, leader, suspected = in.ID, slices.Max(in.IDs), -1
				beat = []string{"beat", "back"}[min(in.Life, 1)]
				lower = slices.DeleteFunc(slices.Sorted(slices.Values(in.IDs)), func(id spec.ID) bool { return id >= self })
				patience = 300 * time.Millisecond << (len(in.IDs) - len(lower))
			case in.Op == spec.OpTimeout && leader != self:
				leader, suspected = self, leader
			case in.Op == spec.OpReceive && (mistake != "never forgives" || in.From != suspected || in.Message.Is("back")):
				leader = in.From
			}
			out.Leader, out.State = spec.Named(leader), beat
			if mistake == "never forgives" {
				out.State += fmt.Sprint(suspected)
			}
			if leader != self {
				out.Timed.Set = map[string]time.Duration{"wait": patience}
			} else if in.Op != spec.OpReceive {
				out.Timed.Set = map[string]time.Duration{"wait": 200 * time.Millisecond}
				for i, id := range lower {
					if i < 3 || mistake != "tells only three" {
						out.Send = append(out.Send, spec.Send{To: id, Message: spec.Message{Kind: beat}})
					}
				}
			}
			return out, nil
		})
	}
}

func ladderOf(faults ...string) check.VerifyOptions {
	options := check.VerifyOptions{Faults: faults, Config: spec.Config{Timing: spec.Timing{Latency: 100 * time.Millisecond}}}
	options.Time = time.Hour // so that a busy machine changes no verdict
	return options
}

func onIDs(n int, options check.VerifyOptions) check.VerifyOptions {
	options.Config.IDs = fixture.Ascending(n)
	return options
}

func TestTheDefaultLadderGoesBeyondTheTextbook(t *testing.T) {
	expect(t, spec.Fails, "needs a cut", "--faults crash,restart")(check.VerifyTimed(t.Context(), heartbeats("never forgives"), ladderOf()))
	testenv.NeedsDeep(t)
	expect(t, spec.Fails, "timed, ids 1,2,3,4,5")(check.VerifyTimed(t.Context(), heartbeats("tells only three"), ladderOf()))
}

func TestFaultsChooseAmongTheRungs(t *testing.T) {
	testenv.NeedsDeep(t)
	expect(t, spec.Fails, "needs a pause")(check.VerifyTimed(t.Context(), heartbeats("never forgives"), onIDs(2, ladderOf(" Pause"))))
	for faults, want := range map[string]string{
		"none":        "no faults",
		"restart":     "no faults; 1 crash; 2 crashes; 2 crashes, 1 lower recovery, when calm; 1 crash, 1 recovery",
		"loss,cut":    "no faults; 1 drop; 1 cut",
		"stall,crash": "no faults; 1 crash; 2 crashes", // it offers no stall
	} {
		options := onIDs(2, ladderOf(strings.Split(faults, ",")...))
		options.Require = []spec.Property{spec.Converges}
		result, err := check.VerifyTimed(t.Context(), heartbeats(""), options)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(result.Text) {
			if title, isRow := strings.CutPrefix(line, "ids 1,2, "); isRow {
				got = append(got, title[:strings.Index(title, "  ")])
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("--faults %s:\n%s", faults, result.Text)
		}
	}
	refuse(t, `no fault "drops"`, "loss")(check.VerifyTimed(t.Context(), heartbeats(""), ladderOf("drops")))
	options := one(2, 1, 0)
	options.Faults = []string{"cut"}
	refuse(t, "does not go with")(check.VerifyTimed(t.Context(), heartbeats(""), options))
}

func TestAPauseHasALengthOnlyWhereOneCanHappen(t *testing.T) {
	oneShot := ladderOf()
	oneShot.OneShot = true
	for _, options := range []check.VerifyOptions{one(2, 1, 0), ladderOf("crash", "restart"), oneShot} {
		options.Config.Timing.Pause = time.Second
		refuse(t, "a pause has a length, but none is allowed")(check.VerifyTimed(t.Context(), heartbeats(""), options))
	}
}

// once names the highest id after a second, and ends.
func once() spec.Process {
	var highest spec.ID
	return process(func(in spec.Input) (spec.Output, error) {
		if in.Op == spec.OpStart {
			highest = slices.Max(in.IDs)
			return spec.Output{State: "waits", Timed: spec.Timed{Set: map[string]time.Duration{"nap": time.Second}}}, nil
		}
		return spec.Output{Leader: spec.Named(highest), State: "ended", Timed: spec.Timed{Crash: true, At: []string{"main.py:7"}}}, nil
	})
}

func TestAProcessMayEndItselfOnlyIfItIsMeantTo(t *testing.T) {
	found := expect(t, spec.Fails, "It ended by itself, after", "main.py:7", "--one-shot")(check.VerifyTimed(t.Context(), once, ladderOf()))
	options := ladderOf()
	options.OneShot = true
	expect(t, spec.Holds, "ids 1,2,3,4,5, no faults")(check.VerifyTimed(t.Context(), once, options))
	options.Faults = []string{"crash"}
	expect(t, spec.Fails, "breaks converges")(check.VerifyTimed(t.Context(), once, options))

	options = check.VerifyOptions{Replay: filepath.Join(t.TempDir(), "run.jsonl")}
	if err := check.SaveTrace(options.Replay, *found.Trace); err != nil {
		t.Fatal(err)
	}
	expect(t, spec.Fails)(check.VerifyTimed(t.Context(), once, options))
	options.OneShot = true
	expect(t, spec.Unknown)(check.VerifyTimed(t.Context(), once, options))
}

func TestAKitNeverSaysThatAnythingHolds(t *testing.T) {
	for first, mark := range map[string]spec.Timed{
		"A strange Python.":           {Kit: &spec.Kit{Chaos: "elect chaos -- ./mine", Warning: "A strange Python."}},
		"This copy of the kit is old": {Assumes: []string{"Threads and sockets were the kit's, which are simpler than the system's."}},
	} {
		create := alteredProbe(func(_ spec.Input, out *spec.Output) { out.Timed.Kit, out.Timed.Assumes = mark.Kit, mark.Assumes })
		result := expect(t, spec.Holds, "No run of the imitation failed", "elect chaos --")(check.VerifyTimed(t.Context(), create, one(2, 1, 0)))
		if !strings.HasPrefix(result.Text, first) || strings.Contains(strings.ToLower(result.Text), "holds") {
			t.Error(result.Text)
		}
	}
}

func TestTheTimeLimitIsForTheWholeCheck(t *testing.T) {
	slow := func() spec.Process {
		return altered(heartbeats("")(), func(spec.Input, *spec.Output) { time.Sleep(20 * time.Millisecond) })
	}
	synctest.Test(t, func(t *testing.T) {
		options, began := ladderOf(), time.Now()
		options.Time = 3 * time.Second
		result := expect(t, spec.Unknown, "time limit", "Not finished:", "- ids 1,2,3,4,5, 1 crash")(check.VerifyTimed(t.Context(), slow, options))
		if took := time.Since(began); took > options.Time || result.Data.(*verify.Report).Exhaustive {
			t.Errorf("it took %v", took)
		}
	})
}

func TestAProgramThatReadsTheClockAndNeverFailsOverFails(t *testing.T) {
	stubborn := func() spec.Process {
		return altered(watching(true)(), func(_ spec.Input, out *spec.Output) { out.Leader = spec.Named(2) })
	}
	expect(t, spec.Fails, "breaks converges-in-time", "allows 1m0s", "only start again")(check.VerifyTimed(t.Context(), stubborn, one(2, 1, 0)))
}

func TestStepsThatOnlyRepeatShareALine(t *testing.T) {
	options := one(3, 1, 0)
	options.Config.Timing = spec.Timing{Latency: 100 * time.Millisecond, Within: 5 * time.Second}
	slow := func() spec.Process { // the lowest takes eight seconds to follow a new leader
		beats := 0
		return altered(heartbeats("")(), func(in spec.Input, out *spec.Output) {
			if in.Op == spec.OpStart || in.From == 3 {
				beats = 0
			} else if in.From == 2 && beats < 40 {
				beats++
				out.Leader = spec.Name{}
			}
			out.State = fmt.Sprint(beats)
		})
	}
	options.Require = []spec.Property{spec.Converges}
	result := expect(t, spec.Fails, "Steps like those above repeat")(check.VerifyTimed(t.Context(), slow, options))
	if lines := strings.Count(result.Text, "\n"); lines > 30 {
		t.Errorf("%d steps take %d lines:\n%s", len(result.Trace.Steps), lines, result.Text)
	}
}

func TestAFailureAtTheColdStartNamesTheWayOn(t *testing.T) {
	proud := func() spec.Process {
		return altered(heartbeats("")(), func(in spec.Input, out *spec.Output) {
			if in.Op == spec.OpStart {
				out.Leader = spec.Named(in.ID)
			}
		})
	}
	expect(t, spec.Fails, "--require converges")(check.VerifyTimed(t.Context(), proud, ladderOf()))
}

func TestVerifyAndCheckCountTheSameStates(t *testing.T) {
	options := one(4, 2, 0)
	expect(t, spec.Holds, "all 1,908 states")(check.Verify(t.Context(), "bully", named("bully"), options))
}
