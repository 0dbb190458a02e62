package kit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check"
	"github.com/elect/elect/spec"
)

// save writes a counterexample where it outlasts the test, and says how to step through it.
func save(t *testing.T, trace spec.Trace) string {
	file, err := os.CreateTemp("", "elect-failure-*.jsonl")
	if err == nil {
		file.Close()
		err = check.SaveTrace(file.Name(), trace)
	}
	if err != nil {
		return fmt.Sprintf("\nThe run could not be saved: %v\n", err)
	}
	var last spec.Name
	for _, step := range trace.Steps {
		if _, acted := step.Process.ID(); acted {
			last = step.Process
		}
	}
	return fmt.Sprintf("\nTo draw it: elect show %s\nTo step through the part of %v, or of another id:\n  ELECT_DEBUG=%s dlv test -- -test.run %s\n",
		shellescape.Quote(file.Name()), last, shellescape.Quote(file.Name()+":"+last.String()), shellescape.Quote(only(t.Name())))
}

var strictComparison = regexp.MustCompile(`(\.Since|\.Sub)\(.*\) > |\.After\(.*\.Add\(|\.Add\(.*\)\.Before\(`)

// needsLateTimers refuses a run that never agrees, if the test's package has a line that may rely on a timer's being
// late. A real one nearly always is, by a nanosecond at least. The clock of synctest stops at the very time that a timer
// is due, and only a write into the runtime could change that. So the run may be one that no real machine takes.
func needsLateTimers(failure check.Result) error {
	if broken := failure.Trace.Fails; broken != spec.Converges && broken != spec.ConvergesInTime {
		return nil
	}
	var text string
	files, _ := fs.Glob(os.DirFS(startDir), "*.go") // the pattern is right
	for _, file := range files {
		source, _ := os.ReadFile(filepath.Join(startDir, file)) // the test has been built from it
		for i, line := range strings.Split(string(source), "\n") {
			if strictComparison.MatchString(line) {
				text += fmt.Sprintf("  %s:%d: %s\n", file, i+1, strings.TrimSpace(line))
			}
		}
	}
	if text == "" {
		return nil
	}
	_, run, _ := strings.Cut(failure.Text, "Fails: ")
	return fmt.Errorf("the kit gives no verdict. Its timers are exact: after a wait of d, no more than d has passed, and these lines may expect more:\n%s"+
		"Write them with >=, or with !Before in place of After, and check again. On a real clock that changes nothing.\nWith exact timers, %s", text, run)
}

// stepThrough gives one member its inputs from a saved run, which is FILE:ID, and prints each step.
func stepThrough(t *testing.T, create creator, o Options, run string) error {
	colon := strings.LastIndex(run, ":")
	id, err := strconv.Atoi(run[colon+1:])
	if err != nil || colon < 0 {
		return fmt.Errorf("%q does not end in an id", run)
	}
	file, err := os.Open(run[:colon])
	if err != nil {
		return err
	}
	defer file.Close()
	saved, err := check.Load(t.Context(), 1, check.Log{Name: file.Name(), Reader: file})
	if err != nil {
		return err
	}
	var steps []spec.Step
	if saved.Trace != nil {
		steps = slices.DeleteFunc(saved.Trace.Steps, func(s spec.Step) bool { return !s.Process.Is(spec.ID(id)) })
	}
	if len(steps) < 2 {
		return fmt.Errorf("%s has no step of a member %d", file.Name(), id)
	}
	p := &player{create: create, seed: o.Seed, oneShot: o.OneShot}
	p.next = func() (in spec.Input) {
		if len(steps) == 0 {
			return in
		}
		in, steps = steps[0].Input, steps[1:]
		if in.Op == spec.OpTime {
			return in
		}
		line, _ := in.MarshalJSON() // it was read from a file
		if len(steps) > 0 && steps[0].Input.Op == spec.OpTime {
			line = fmt.Appendf(nil, "at %v %s", steps[0].Input.Now, line)
		}
		fmt.Printf("%d <- %s\n", id, line)
		return in
	}
	p.give = func(out spec.Output) {
		if out.Timed.Ask == "" {
			fmt.Printf("%d -> names %v, sends %v\n", id, out.Leader, out.Send)
		} else if out.Timed.Ask != spec.OpTime {
			fmt.Printf("%d -> offers a %s\n", id, out.Timed.Ask)
		}
	}
	p.play(t)
	return nil
}
