package tracefile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/spec"
)

// fixture returns a file of testdata/v1. Those never change: every release must read them.
func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata/v1", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t testing.TB, text string) spec.Trace {
	t.Helper()
	trace, err := tracefile.Load("t", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func written(t testing.TB, traces ...spec.Trace) string {
	var text strings.Builder
	for _, trace := range traces {
		if err := tracefile.Write(&text, trace); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func TestVersion1StillOpensAndReplays(t *testing.T) {
	for name, want := range map[string]struct {
		verdict spec.Verdict
		says    string
	}{
		"several.jsonl":          {spec.Holds, "Every recorded output is the reference's."},
		"two-coordinators.jsonl": {spec.Fails, "so it breaks single-coordinator"},
		"stall.jsonl":            {spec.Fails, "It stays like this for ever"},
		"loop.jsonl":             {spec.Fails, "the same steps repeat for ever:\n  11. "},
		"foreign.jsonl":          {spec.Fails, "not the reference's. It first differs at step 3 of the cold start"},
	} {
		text := fixture(t, name)
		traces, err := tracefile.ReadAll(name, strings.NewReader(text))
		if err != nil || written(t, traces...) != text {
			t.Fatalf("%s is not written as it was read: %v", name, err)
		}
		for _, trace := range traces {
			if verdict, story, err := tracefile.Replay(trace); err != nil || verdict != want.verdict || !strings.Contains(story, want.says) {
				t.Errorf("%s: %s, %v\n%s", name, verdict, err, story)
			}
		}
	}
	if script := load(t, fixture(t, "script.txt")); written(t, load(t, written(t, script))) != written(t, script) || len(script.Steps) != 30 {
		t.Errorf("the script gives\n%s", written(t, script))
	}
}

func TestReplayFindsTheFirstOutputThatDiffers(t *testing.T) {
	trace := load(t, "algorithm bully\nids 1 2 3\ncrash 3\ntimeout 2\ntimeout 2\ndeliver 2->1")
	trace.Steps[trace.Boot+2].Output.Timers, trace.Steps[trace.Boot+3].Output.Timers = 0, 0
	verdict, story, err := tracefile.Replay(load(t, written(t, trace)))
	if want := "differs at step 3,\nwhere 2's answer timer fires and the rule is Claim:\n  expected: names 2, has [heartbeat]"; err != nil || verdict != spec.Fails || !strings.Contains(story, want) {
		t.Errorf("%s, %v\n%s", verdict, err, story)
	}
}

func TestReplayRefusesAFalseClaimThatTheRunNeverConverges(t *testing.T) {
	for events, want := range map[string]string{"": "it converges", "crash 3": "it is not fair"} {
		trace := load(t, "algorithm bully\nids 1 2 3\n"+events)
		trace.Fails = spec.Converges
		if _, _, err := tracefile.Replay(load(t, written(t, trace))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheReplyThatDifferedMustDiffer(t *testing.T) {
	for events, want := range map[string]bool{"crash 3\ntimeout 2": true, "crash 3": false} {
		trace := load(t, "algorithm bully\nids 1 2 3\n"+events)
		for got, differs := range map[*spec.Output]bool{{Leader: spec.Named(1)}: true, &trace.Steps[len(trace.Steps)-1].Output: false} {
			trace.Got = got
			if again, err := tracefile.Read("saved", strings.NewReader(written(t, trace))); (err == nil && again.Got.Matches(*got)) != (want && differs) {
				t.Errorf("%q with %+v: %v", events, got, err)
			}
		}
	}
}

func TestAsPeopleAndProgramsSaveIt(t *testing.T) {
	clean := fixture(t, "loop.jsonl")
	want := load(t, clean)
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		"\ufeff\r\n" + strings.ReplaceAll(clean, "\n", " \r\n\r\n\t"),
		wide,
		strings.TrimSpace(clean),
		strings.NewReplacer(`":`, `": `, "->", ` -\u003e `, `"deliver`, `"Deliver`, `"leader"`, `"state":7,"leader"`, `"event"`, `"note":1,"event"`).Replace(clean),
	} {
		if !reflect.DeepEqual(load(t, text), want) {
			t.Errorf("%.200q gives another trace", text)
		}
	}
}

func TestErrorsNameTheLineAndTheReason(t *testing.T) {
	clean := fixture(t, "two-coordinators.jsonl")
	change := func(old, new string) string { return strings.Replace(clean, old, new, 1) }
	cut := clean[:strings.Index(clean, `{"event":"crash`)]
	for want, text := range map[string]string{
		"t is empty":                                  " \n",
		"t:1: this line is not a header":              "{\n",
		"t:1: unknown elect-trace version 2:":         change(`"version":1`, `"version":2,"ids":{}`),
		"t:1: the line is not one whole JSON object":  change(`"drops":0`, `"drops":NaN`),
		`t:1: the format is "other"`:                  change("elect-trace", "other"),
		"t:1: this is a log":                          change("elect-trace", "elect-log"),
		`t:1: unknown algorithm "raft"`:               change(`"bully"`, `"raft"`),
		`t:1: "ids" cannot be a JSON string`:          change("[1,2,3]", `"1,2,3"`),
		`t:1: "steps" is 200001`:                      change(`"steps":17`, `"steps":200001`),
		`t:1: "boot" 18 and "loop" 0 do not fit`:      change(`"boot":13`, `"boot":18`),
		`t:1: unknown property "fair"`:                change(`"single-coordinator"`, `"fair"`),
		`t:1: only a trace that fails "converges"`:    change(`"boot"`, `"loop":1,"boot"`),
		"t: the trace is truncated: it has 13 of":     cut,
		"t:15: the trace is truncated":                cut + clean,
		"t:18: the line is not one whole JSON object": clean[:len(clean)-9],
		"t:19: the trace above has had all the steps": clean + `{"event":"crash 1"}`,
		"t has 2 traces":                              clean + clean,
		`t:15: "crash" is not an event`:               change("crash 3", "crash"),
		"t:15: a step has all of":                     change(`"crash 3"`, `"crash 3","process":3`),
		`t:2: "\a" is not the name of a rule`:         change(`"Start"`, `"\u0007"`),
		"t:3: deliver 1->2 comes before all":          change("start 2", "deliver 1->2"),
		"t:15: crash 3 is not enabled: no crashes":    change(`"crashes":1`, `"crashes":0`),
		"t:2: process 1 sends to 7":                   change(`"to":2`, `"to":7`),
		"t:5: deliver 1->2 gives process 2 the input": change(`"from":1`, `"from":3`),
		"t:16: crash 2 gives no process an input":     strings.Replace(change(`"crashes":1`, `"crashes":2`), "timeout 2 silence", "crash 2", 1),
		"t:18: the header says that the trace breaks single-coordinator, but its last state": change(`"leader":2`, `"leader":3`),
		"t:32: the header says that the trace breaks converges, but its loop does not":       strings.Replace(fixture(t, "loop.jsonl"), `"loop":9`, `"loop":8`, 1),
	} {
		if _, err := tracefile.Read("t", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaveReplacesATraceAndNothingElse(t *testing.T) {
	text, path := fixture(t, "loop.jsonl"), filepath.Join(t.TempDir(), "t.jsonl")
	for old, replaced := range map[string]bool{"": true, fixture(t, "stall.jsonl"): true, fixture(t, "several.jsonl"): false, "notes": false} {
		if err := os.WriteFile(path, []byte(old), 0o666); err != nil {
			t.Fatal(err)
		}
		err := tracefile.Save(path, load(t, text))
		if now, _ := os.ReadFile(path); replaced && (err != nil || string(now) != text) || !replaced && (err == nil || string(now) != old) {
			t.Errorf("over %.30q: %v, and the file has %.30q", old, err, now)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"loop.jsonl", "foreign.jsonl", "script.txt"} {
		f.Add(fixture(f, name))
	}
	f.Add(written(f, load(f, "algorithm ring\nids 0\ncrash 0\nrecover 0")))
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := tracefile.Load("t", strings.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t:") && !strings.HasPrefix(err.Error(), "t ") {
				t.Errorf("an error without its place: %v", err)
			}
			return
		}
		once := written(t, trace)
		trace = load(t, once)
		if written(t, trace) != once {
			t.Errorf("it changes when it is read again:\n%s", once)
		}
		if _, _, err := tracefile.Replay(trace); err != nil && trace.Fails != spec.Converges {
			t.Error(err)
		}
		if err := tracefile.WriteITF(new(bytes.Buffer), trace); err != nil {
			t.Error(err)
		}
	})
}
