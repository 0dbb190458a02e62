package check_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// leadsAtOnce is a reference algorithm in which a process names itself as it starts.
// With crashes alone, only the cold start shows it.
func leadsAtOnce(t *testing.T, name string) model.Algorithm {
	a, err := check.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	rules := a.Rules
	a.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := rules(self, ids, from, in)
		if in.Op == spec.OpStart {
			out.Leader = spec.Named(self)
		}
		return out, rule, err
	}
	return a
}

func TestSeveralCoordinatorsInTheColdStartAreAFailure(t *testing.T) {
	config := spec.Config{IDs: []spec.ID{1, 2, 3}, Budget: spec.Budget{Crashes: 1}}
	for _, name := range []string{"bully", "bully-probe"} {
		r, err := check.For(leadsAtOnce(t, name)).Explore(t.Context(), config, check.Options{})
		if err != nil || r.Verdict != spec.Fails || r.Trace.Fails != spec.SingleCoordinator || !strings.Contains(r.Text, "there are 3 coordinators") {
			t.Errorf("%s: %v\n%s", name, err, r.Text)
		}
	}

	reference, _ := check.Lookup("bully")
	create := leadsAtOnce(t, "bully").Rules.Process
	r, err := check.For(reference).Verify(t.Context(), create, check.VerifyOptions{Config: config})
	if err != nil || r.Verdict != spec.Fails {
		t.Fatalf("verify: %v\n%s", err, r.Text)
	}
	path := filepath.Join(t.TempDir(), "start.jsonl")
	if err := check.SaveTrace(path, *r.Trace); err != nil {
		t.Fatal(err)
	}
	r, err = check.For(reference).Verify(t.Context(), create, check.VerifyOptions{Replay: path})
	if err != nil || r.Verdict != spec.Fails {
		t.Errorf("the replay: %v\n%s", err, r.Text)
	}

	eventual := check.VerifyOptions{Config: config, Require: []spec.Property{spec.Converges}}
	r, err = check.For(reference).Verify(t.Context(), create, eventual)
	if err != nil || r.Verdict != spec.Holds {
		t.Errorf("converges alone: %v\n%s", err, r.Text)
	}
}
