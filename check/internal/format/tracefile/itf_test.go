package tracefile_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/format/tracefile"
	fixtures "github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

type itf struct {
	Meta struct {
		Elect    string
		VarTypes map[string]string
	} `json:"#meta"`
	Vars   []string
	States []map[string]json.RawMessage
	Loop   *int
}

// asITF writes a trace, and fails the test unless each state has just the
// declared variables, each with a value of its declared type.
func asITF(t *testing.T, trace spec.Trace) (file itf) {
	var data bytes.Buffer
	if err := tracefile.WriteITF(&data, trace); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data.Bytes(), &file); err != nil || len(file.States) != len(trace.Steps)+1 {
		t.Fatalf("%d states, %v", len(file.States), err)
	}
	var header struct{ Steps int }
	if err := json.Unmarshal([]byte(file.Meta.Elect), &header); err != nil || header.Steps != len(trace.Steps) {
		t.Fatalf("#meta is %v: %v", file.Meta, err)
	}
	if !slices.Equal(slices.Sorted(maps.Keys(file.Meta.VarTypes)), slices.Sorted(slices.Values(file.Vars))) {
		t.Fatalf("varTypes does not have just the variables %v", file.Vars)
	}
	for name, text := range file.Meta.VarTypes {
		hasType := parseType(t, text)
		for i, state := range file.States {
			if len(state) != len(file.Vars)+1 || !hasType(decoded(t, state[name])) {
				t.Fatalf("state %d has %d fields, and its %s should be %s:\n%s", i, len(state), name, text, state[name])
			}
		}
	}
	return file
}

func decoded(t *testing.T, data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestITFValuesHaveTheirTypes(t *testing.T) {
	var steps strings.Builder
	for _, a := range model.Algorithms() {
		w := fixtures.World(t, spec.Config{Algorithm: a.Name, IDs: []spec.ID{1, 2, 3}, Budget: spec.Budget{Crashes: 1}})
		s, trace, err := w.Boot()
		if err != nil {
			t.Fatal(err)
		}
		if !a.Leaderless {
			s, step, err := w.Apply(s, spec.Event{Kind: spec.Crash, P: 3})
			if err != nil {
				t.Fatal(err)
			}
			trace.Steps = append(trace.Steps, step)
			if _, err := w.Settle(s, &trace, 100); err != nil {
				t.Fatal(err)
			}
		}
		for _, state := range asITF(t, trace).States {
			steps.Write(state["step"])
		}
	}
	for _, tag := range []string{"Start", "Receive", "Timeout", "Undeliverable"} {
		if !strings.Contains(steps.String(), `"tag":"`+tag+`"`) {
			t.Errorf("no trace has the input %s", tag)
		}
	}
}

func TestITFTypesRejectOtherValues(t *testing.T) {
	for text, value := range map[string]string{
		"Int":                 `1`,
		"Seq(Int)":            `null`,
		"Set(Str)":            `["silence"]`,
		"None(a) | Some(Str)": `{"tag":"Any","value":"x"}`,
		"{ kind: Str }":       `{"kind":"ok","more":"x"}`,
		"Str -> Str":          `{"#map":[["x"]]}`,
	} {
		if parseType(t, text)(decoded(t, []byte(value))) {
			t.Errorf("%s passes for %s", value, text)
		}
	}
}

func TestITFHasEachState(t *testing.T) {
	file := asITF(t, load(t, fixture(t, "two-coordinators.jsonl")))
	const one, two, three = `{"#bigint":"1"}`, `{"#bigint":"2"}`, `{"#bigint":"3"}`
	const none = `{"tag":"None","value":{"#tup":[]}}`
	const coordinator = `{"candidate":` + none + `,"kind":"coordinator","list":[],"winner":` + none + `}`
	for name, want := range map[string]string{
		"event":    `"timeout 2 answer"`,
		"up":       `{"#set":[` + one + `,` + two + `]}`,
		"leader":   `{"#map":[[` + one + `,{"tag":"Some","value":` + three + `}],[` + two + `,{"tag":"Some","value":` + two + `}],[` + three + `,` + none + `]]}`,
		"timers":   `{"#map":[[` + one + `,{"#set":["silence"]}],[` + two + `,{"#set":["heartbeat"]}],[` + three + `,{"#set":[]}]]}`,
		"inFlight": `{"#map":[[{"#tup":[` + two + `,` + one + `]},[` + coordinator + `]]]}`,
		"step": `{"tag":"Some","value":{"input":{"tag":"Timeout","value":{"timer":"answer"}},"process":` + two +
			`,"rule":"Claim","send":[{"message":` + coordinator + `,"to":` + one + `}]}}`,
	} {
		if got := string(file.States[16][name]); got != want || file.Loop != nil {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestITFNamesTheStateThatFollowsTheLast(t *testing.T) {
	for name, want := range map[string]int{"loop.jsonl": 31 - 9 + 1, "stall.jsonl": 17} {
		if loop := asITF(t, load(t, fixture(t, name))).Loop; loop == nil || *loop != want {
			t.Errorf("%s does not loop to state %d", name, want)
		}
	}
}
