package check_test

import (
	"errors"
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

	own := leadsAtOnce(t, "bully")
	own.Properties = []model.Property{{Name: "1-never-leads-beside-3", Check: func(s model.State) error {
		if s.Processes[0].Leader.Is(1) && s.Processes[2].Leader.Is(3) {
			return errors.New("both lead")
		}
		return nil
	}}}
	if r, err := check.For(own).Explore(t.Context(), config, check.Options{}); err != nil || r.Verdict != spec.Fails {
		t.Errorf("a property of one's own: %v\n%s", err, r.Text)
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

func TestAColdStartThatNeedsSilenceToSeeIsMarked(t *testing.T) {
	// All assume 2, which leads only once 1 has noticed that it does not, and has asked.
	rules := func(self spec.ID, _ []spec.ID, _ model.Local, in spec.Input) (spec.Output, string, error) {
		out := spec.Output{Leader: spec.Named(2), Timers: spec.Armed(spec.Silence)}
		if self == 2 && in.Op == spec.OpStart {
			out = spec.Output{}
		} else if in.Op == spec.OpTimeout {
			out.Send = []spec.Send{{To: 2, Message: spec.Message{Kind: "lead"}}}
		}
		return out, "", nil
	}
	r, err := check.For(model.Algorithm{Name: "shy", Rules: rules}).Explore(t.Context(), spec.Config{IDs: []spec.ID{1, 2}}, check.Options{})
	if err != nil || !strings.Contains(r.Text, "holds*") {
		t.Errorf("%v\n%s", err, r.Text)
	}
}
