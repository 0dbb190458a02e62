package check_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// beacon is for the ids 1 and 2: the leader sends a beat each period, and 1 claims after a silence.
// A beat's timer and its message may each be 100 ms late, so it is safe just if silence > period + 200 ms.
func beacon(periodMS, silenceMS int) model.Algorithm {
	rules := func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input) (out spec.Output, _ string, _ error) {
		switch {
		case self == 2:
			out.Leader, out.Send = spec.Named(2), []spec.Send{{To: 1, Message: spec.Message{Kind: "beat"}}}
			out.Timed.Set = map[string]time.Duration{"period": time.Duration(periodMS) * time.Millisecond}
		case in.Op == spec.OpTimeout:
			out.Leader = spec.Named(1)
		case in.Op == spec.OpReceive:
			out.Leader = spec.Named(2)
			fallthrough
		default:
			out.Timed.Set = map[string]time.Duration{"silence": time.Duration(silenceMS) * time.Millisecond}
		}
		return out, "", nil
	}
	return model.Algorithm{Name: "beacon", Rules: rules, Time: timed.Ticks{Latency: 100 * time.Millisecond}}
}

func TestDurationsBetweenTicksGetTheTrueVerdict(t *testing.T) {
	for _, exact := range []bool{false, true} {
		for _, period := range []int{100, 120, 150, 180} {
			for margin, want := range map[int]spec.Verdict{150: spec.Fails, 190: spec.Fails, 230: spec.Holds} {
				config := spec.Config{IDs: []spec.ID{1, 2}, Timing: spec.Timing{Exact: exact}}
				r, err := check.For(beacon(period, period+margin)).Explore(t.Context(), config, check.Options{})
				if err != nil || r.Verdict != want {
					t.Errorf("period %d, margin %d, exact %t: got %q, %v; want %s", period, margin, exact, r.Verdict, err, want)
				}
			}
		}
	}
}

func TestVerifyPassesNothingByRoundingInward(t *testing.T) {
	var options check.VerifyOptions
	options.Config = spec.Config{IDs: []spec.ID{1, 2}, Timing: spec.Timing{Latency: 100 * time.Millisecond, Exact: true}}
	r, err := check.VerifyTimed(t.Context(), beacon(150, 340).Rules.Process, options)
	if err != nil || r.Verdict != spec.Fails {
		t.Errorf("got %q, %v\n%s", r.Verdict, err, r.Text)
	}
}

func TestAFailureWithFinerTicksIsToldAsItReplays(t *testing.T) {
	checker := check.For(beacon(150, 340))
	found, err := checker.Explore(t.Context(), spec.Config{IDs: []spec.ID{1, 2}}, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if timing := found.Trace.Config.Timing; !timing.Exact || timed.Tick(timing) == timing.Latency {
		t.Fatalf("the trace has %+v, want finer ticks rounded inward", timing)
	}
	path := filepath.Join(t.TempDir(), "failure.jsonl")
	if err := check.SaveTrace(path, *found.Trace); err != nil {
		t.Fatal(err)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	replayed, err := checker.Run(path, strings.NewReader(string(saved)))
	if err != nil || replayed.Verdict != spec.Fails {
		t.Fatalf("got %q, %v", replayed.Verdict, err)
	}
	for _, text := range []string{found.Text, replayed.Text} {
		if !strings.Contains(text, "350 ms") {
			t.Errorf("the silence does not end at 350 ms:\n%s", text)
		}
	}
}

func TestARoundedWorstTimeComesWithARealOne(t *testing.T) {
	var options check.VerifyOptions
	options.Config = spec.Config{IDs: []spec.ID{1, 2}, Budget: spec.Budget{Crashes: 1}, Timing: spec.Timing{Latency: 100 * time.Millisecond}}
	r, err := check.VerifyTimed(t.Context(), beacon(100, 450).Rules.Process, options)
	data, _ := json.Marshal(r.Data)
	if err != nil || !strings.Contains(string(data), `"worst_ms":700`) || !strings.Contains(string(data), `"reached_ms":600`) {
		t.Errorf("got %s, %v", data, err)
	}
}
