package suite_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/verify/suite"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/traces"
)

var update = flag.Bool("update", false, "rewrite spec/traces")

const home = "../../../../spec/traces"

var allPublished = sync.OnceValues(suite.AllPublished)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPublishedFilesAreFresh(t *testing.T) {
	folder := must(suite.Render(must(suite.Regenerate(t.Context()))))
	old := append(must(fs.Glob(traces.Files, "*/*")), "manifest.json")
	if *update {
		for _, name := range old {
			os.Remove(filepath.Join(home, name))
		}
		if err := folder.Save(home); err != nil {
			t.Fatal(err)
		}
		return
	}
	size := 0
	for _, name := range slices.AppendSeq(old, maps.Keys(folder)) {
		if data, _ := traces.Files.ReadFile(name); !bytes.Equal(data, folder[name]) {
			t.Fatalf("spec/traces/%s is stale: run go test ./check/internal/verify/suite -run Fresh -update", name)
		}
	}
	for _, data := range folder {
		size += len(data)
	}
	if size > 2_200_000 {
		t.Errorf("the suite has grown to %d bytes", size)
	}
}

// A seen set holds local transitions, told apart by their whole JSON.
type seen map[string]bool

func (set seen) add(w explore.World, before model.State, step spec.Step) {
	if p, acted := step.Process.ID(); acted {
		from := before.Processes[slices.Index(w.Config.IDs, p)].Local
		if step.Input.Op == spec.OpStart {
			from = model.Local{}
		}
		set[fmt.Sprintf("%d %+v %s", p, from, must(step.Input.MarshalJSON()))] = true
	}
}

func taken(t *testing.T, w explore.World, list ...spec.Trace) seen {
	set := seen{}
	for _, trace := range list {
		replayed, states, err := w.Replay(trace)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range replayed.Steps {
			set.add(w, states[i], step)
		}
	}
	return set
}

// reachable searches the plain model, and shares no code with the generator or
// with the explorer under it.
func reachable(t *testing.T, w explore.World) seen {
	initial, boot, err := w.Boot()
	if err != nil {
		t.Fatal(err)
	}
	set, queue, known := taken(t, w, boot), []model.State{initial}, map[string]bool{initial.Key(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, e := range w.Enabled(queue[0]) {
			next, step, err := w.Apply(queue[0], e)
			if err != nil {
				t.Fatal(err)
			}
			set.add(w, queue[0], step)
			if key := next.Key(); !known[key] {
				known[key], queue = true, append(queue, next)
			}
		}
	}
	return set
}

func checkCoverage(t *testing.T, f suite.File) {
	t.Helper()
	w := must(worlds.Of(f.Config))
	want := reachable(t, w)
	if got := taken(t, w, f.Traces...); !maps.Equal(got, want) || f.Transitions != len(want) {
		t.Errorf("%s takes %d transitions and claims %d, but the model reaches %d", f.Path, len(got), f.Transitions, len(want))
	}
	if last := len(f.Traces) - 1; len(taken(t, w, f.Traces[:last]...)) == len(want) {
		t.Errorf("%s is complete without its last trace", f.Path)
	}
}

func TestPublishedFilesCoverEveryLocalTransition(t *testing.T) {
	testenv.NeedsDeep(t)
	rules := map[string]bool{}
	for _, f := range must(allPublished()) {
		if f.Kind == "coverage" {
			checkCoverage(t, f)
		}
		for _, trace := range f.Traces {
			for _, step := range trace.Steps {
				rules[f.Algorithm+" "+step.Rule] = true
			}
		}
	}
	for _, a := range model.Algorithms() {
		for _, rule := range a.RuleNames {
			if !rules[a.Name+" "+rule] {
				t.Errorf("no trace of %s takes the rule %s", a.Name, rule)
			}
		}
	}
}

// agrees replays files as a user's test would.
func agrees(files []suite.File, create func() spec.Process) bool {
	for _, f := range files {
		for _, trace := range f.Traces {
			processes := map[spec.Name]spec.Process{}
			for _, step := range trace.Steps {
				if step.Input.Op == spec.OpStart {
					processes[step.Process] = create()
				}
				if p := processes[step.Process]; p != nil && !must(p.Step(step.Input)).Matches(step.Output) {
					return false
				}
			}
		}
	}
	return true
}

func TestTheCoresAgreeAndEveryMistakeIsCaughtWithoutHeartbeats(t *testing.T) {
	plain := map[string][]suite.File{}
	for _, a := range model.Algorithms() {
		plain[a.Name] = must(suite.Published(a.Name, false))
		beating := must(suite.Published(a.Name, true))
		if !agrees(slices.Concat(plain[a.Name], beating), func() spec.Process { return must(core.New(a.Name)) }) {
			t.Errorf("the %s core differs from the published traces", a.Name)
		}
		if beats(plain[a.Name]) || beats(beating) != a.Heartbeats {
			t.Errorf("%s: the traces that need heartbeats are not those kept apart", a.Name)
		}
	}
	for _, m := range broken.All() {
		if agrees(plain[m.Config.Algorithm], m.Rules.Process) {
			t.Errorf("it is not caught that %s", m.Name)
		}
	}
}

func beats(files []suite.File) bool {
	return slices.ContainsFunc(files, func(f suite.File) bool {
		return slices.ContainsFunc(f.Traces, func(trace spec.Trace) bool {
			return slices.ContainsFunc(trace.Steps, func(s spec.Step) bool { return s.Input.Timer == spec.Heartbeat })
		})
	})
}

func TestPublishedCounterexamplesBreakTheirProperties(t *testing.T) {
	broke := map[string]bool{}
	for _, f := range must(allPublished()) {
		if f.Kind == "counterexample" {
			if f.Timing.Latency == 0 {
				broke[fmt.Sprint(f.Algorithm, f.Traces[0].Fails)] = true
			}
			if _, err := explore.Confirm(must(worlds.Of(f.Config)), f.Traces[0]); err != nil {
				t.Errorf("%s: %v", f.Path, err)
			}
		}
	}
	if len(broke) != len(model.Algorithms())*len(election.Properties()) {
		t.Errorf("want a counterexample to each property for each algorithm, and have %v", broke)
	}
}

func TestPublishedLinesFitTheSchema(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile(home + "/trace.schema.json"))
	validate := func(line []byte) error {
		var value any
		if err := json.Unmarshal(line, &value); err != nil {
			return err
		}
		return schema.Validate(value)
	}
	done := map[string]bool{}
	for _, name := range must(fs.Glob(traces.Files, "*/*")) {
		for line := range bytes.Lines(must(traces.Files.ReadFile(name))) {
			if !done[string(line)] {
				done[string(line)] = true
				if validate(line) != nil {
					t.Fatalf("%s: %s%v", name, line, validate(line))
				}
			}
		}
	}
	const output = `"output":{"send":[],"leader":1,"timers":["silence"]`
	for _, line := range []string{
		`{"format":"elect-trace","version":2,"algorithm":"bully","ids":[1],"steps":1,"boot":1}`,
		`{"event":"crash"}`,
		`{"event":"timeout 1 answer","process":1}`,
		`{"event":"deliver 2->1","process":1,"input":{"op":"receive","message":{"kind":"ok"}},` + output + `}}`,
		`{"event":"timeout 1 answer","process":1,"input":{"op":"timeout","timer":"answer"},` + output + `,"state":1}}`,
	} {
		if !json.Valid([]byte(line)) || validate([]byte(line)) == nil {
			t.Errorf("the schema admits %s", line)
		}
	}
}

// Taking id 0 for nobody is a common slip, which only such a step exposes.
func TestZeroLeadsInSomePublishedTrace(t *testing.T) {
	for _, a := range model.Algorithms() {
		files, err := suite.Published(a.Name, false)
		if err != nil {
			t.Fatal(err)
		}
		found := false
		for _, f := range files {
			for _, trace := range f.Traces {
				found = found || slices.ContainsFunc(trace.Steps, func(s spec.Step) bool { return s.Process.Is(0) && s.Output.Leader.Is(0) })
			}
		}
		if !found {
			t.Errorf("0 never wins in %s", a.Name)
		}
	}
}
