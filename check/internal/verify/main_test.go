package verify_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// TestMain also makes this binary the program under test, as "serve NAME".
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		if err := adapter.Serve(named(os.Args[2]), election.Protocol, os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// named returns a reference core, a broken process, or one of the subjects below.
func named(name string) spec.Process {
	if p, err := core.New(name); err == nil {
		return p
	}
	for _, m := range broken.All() {
		if m.Name == name {
			return m.Rules.Process()
		}
	}
	switch name {
	case "hidden flag":
		return withState(mistake("an OK is remembered in the next election"), "{}")
	case "leaky":
		return leaky()
	}
	panic("no process is named " + name)
}

// piped returns the named process at the far end of a real pipe.
func piped(name string) check.Program {
	return check.Program{Command: []string{os.Args[0], "serve", name}, ReplyTimeout: time.Minute}
}

type process func(spec.Input) (spec.Output, error)

func (p process) Step(in spec.Input) (spec.Output, error) { return p(in) }

// altered lets change rewrite each of p's outputs.
func altered(p spec.Process, change func(in spec.Input, out *spec.Output)) spec.Process {
	return process(func(in spec.Input) (spec.Output, error) {
		out, err := p.Step(in)
		change(in, &out)
		return out, err
	})
}

func withState(p spec.Process, state string) spec.Process {
	return altered(p, func(_ spec.Input, out *spec.Output) { out.State = state })
}

func mistake(name string) spec.Process { return broken.Named(name).Rules.Process() }

func reference(algorithm string) model.Rules {
	a, err := model.Lookup(algorithm)
	if err != nil {
		panic(err)
	}
	return a.Rules
}

// one picks a single configuration.
func one(n, crashes, recoveries int) check.VerifyOptions {
	return check.VerifyOptions{Config: spec.Config{IDs: fixture.Ascending(n), Budget: spec.Budget{Crashes: crashes, Recoveries: recoveries}}}
}

// expect returns a function that requires a verdict whose text has each of the phrases.
func expect(t *testing.T, verdict spec.Verdict, phrases ...string) func(check.Result, error) check.Result {
	return func(result check.Result, err error) check.Result {
		t.Helper()
		if err != nil || result.Verdict != verdict {
			t.Fatalf("want %q, got %q, error %v\n%s", verdict, result.Verdict, err, result.Text)
		}
		if verdict == spec.Fails && result.Trace == nil {
			t.Fatal("the failure has no trace")
		}
		mustHave(t, result.Text, phrases)
		return result
	}
}

// refuse returns a function that requires an error with each of the phrases.
func refuse(t *testing.T, phrases ...string) func(check.Result, error) {
	return func(result check.Result, err error) {
		t.Helper()
		if err == nil || result.Verdict != "" {
			t.Fatalf("want an error, got %q\n%s", result.Verdict, result.Text)
		}
		mustHave(t, err.Error(), phrases)
	}
}

func mustHave(t *testing.T, text string, phrases []string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
