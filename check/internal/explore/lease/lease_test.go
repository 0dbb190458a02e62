package lease

import (
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// The table of doc.go gives these results.
func TestResults(t *testing.T) {
	const drifted = "single-holder fails in 7, newest-token fails in 7"
	for _, c := range []struct {
		budgets                      string
		states, contention, handover int64
		failures                     string
		deep                         bool
	}{
		{"n=1 resignations=1 crashes=1 recoveries=1 stalls=1", 34, 0, 0, "", false},
		{"n=2 resignations=1 crashes=1", 817, 48, 32, "", false},
		{"crashes=1", 4903, 2886, 360, "", false},
		{"early=1", 16342, 16008, 1698, drifted, false},
		{"resignations=1 crashes=1", 52426, 2886, 4410, "", false},
		{"nominations=3 resignations=1", 345023, 326491, 54606, "", true},
		{"stalls=3", 1050016, 1024662, 38010, "", true},
		{"crashes=1 recoveries=1 drops=1 stalls=1", 1323321, 798414, 115776, "", true},
		{"resignations=1 crashes=1 recoveries=1 drops=1", 1187206, 76680, 98094, "", true},
		{"crashes=1 recoveries=1 early=2", 1027715, 660411, 139236, drifted, true},
		{"n=4", 29797, 29580, 0, "", true},
	} {
		t.Run(c.budgets, func(t *testing.T) {
			if c.deep {
				testenv.NeedsDeep(t)
			}
			r := run(t, world(t, c.budgets))
			if r.States != c.states || r.Figures["contention"] != c.contention || r.Figures["handover"] != c.handover || failures(r) != c.failures {
				t.Errorf("%d states, %d with contention, %d after a handover; %s", r.States, r.Figures["contention"], r.Figures["handover"], failures(r))
			}
		})
	}
}

func TestEveryRuleIsTaken(t *testing.T) {
	r := run(t, world(t, "n=2 resignations=1 crashes=1 recoveries=1"))
	for _, rule := range model.Algorithm().RuleNames {
		if r.Rules[rule] == 0 {
			t.Errorf("no transition takes %s", rule)
		}
	}
}

// withoutExpiry keeps each grant for ever.
func withoutExpiry(rules model.Rules) model.Rules {
	return func(id spec.ID, ids []spec.ID, from model.Local, in lease.Input) (lease.Output, string) {
		if in.Timer == lease.GrantTimer && from.Memory().Granted != 0 {
			return lease.Output{Term: from.Term, Token: from.Token, Running: from.Running, State: from.State}, ""
		}
		return rules(id, ids, from, in)
	}
}

// With no fault, the last nominee comes to lead even if no grant ever expires.
func TestHandoverNeedsNoExpiry(t *testing.T) {
	w := world(t, "resignations=1")
	w.Rules = withoutExpiry(model.Reference)
	if f := run(t, w).Properties[model.GetsLeader]; f.Verdict != spec.Holds {
		t.Errorf("a handover waits for an expiry: %v", f)
	}
	w.Rules = withoutExpiry(neverSends(lease.Release).rules)
	if run(t, w).Properties[model.GetsLeader].Verdict != spec.Fails {
		t.Error("the check passes a process that releases nothing")
	}
}

func TestReferenceThroughTheStepInterface(t *testing.T) {
	holdToModel(t, model.NewProcess, "")
}

func TestCutOffSearchSaysUnknown(t *testing.T) {
	r, err := world(t, "").plain(t.Context(), explore.Options{Limits: search.Limits{States: 100}})
	if err != nil || r.Complete || r.Cut != search.StateLimit || strings.Count(failures(r), "unknown") != len(r.Properties) {
		t.Fatal(err, r)
	}
}

func TestTokensPastTheRecordAreAnError(t *testing.T) {
	if _, err := world(t, "n=1 nominations=70 resignations=70").plain(t.Context(), explore.Options{}); err == nil {
		t.Error("no error")
	}
}

func TestFalseCounterexamplesAreRefused(t *testing.T) {
	nominate := spec.Step{Event: spec.Event{Kind: model.Nominate, P: 1}}
	for want, c := range map[string]struct {
		property spec.Property
		events   []spec.Step
		loop     int
	}{
		"not enabled":     {model.SingleHolder, []spec.Step{nominate, nominate}, 0},
		"keeps":           {model.SingleHolder, []spec.Step{nominate}, 0},
		"does not return": {model.GetsLeader, []spec.Step{nominate}, 1},
		"not fair":        {model.GetsLeader, []spec.Step{nominate}, 0},
	} {
		w := world(t, "").world()
		_, trace, _ := w.Boot()
		trace.Steps, trace.Fails, trace.Loop = append(trace.Steps, c.events...), c.property, c.loop
		if _, err := explore.Confirm(w, trace); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCounterexamplesInPlainWords(t *testing.T) {
	for _, c := range []struct {
		budgets string
		mistake mistake
		want    string
	}{
		{"n=2 crashes=1 recoveries=1", noPersistence, `
   4. 1 crashes.
   5. 1 restarts with term 1 on disk.
   6. 1's grant timer runs out.
   7. 1 is nominated. It sends ASK(1, 2) to 2.
   8. 2 receives ASK(1, 2) from 1. It sends GRANT(1, 2) to 1.
   9. 1 receives GRANT(1, 2) from 2. It leads with token 1.
  Now 1 leads with token 1. The token just won is not above those used before.
`},
		{"n=2 resignations=1 drops=1", neverSends(lease.Refuse), `
   2. 1 resigns. It sends RELEASE(1) to 2.
   3. ASK(1, 1) from 1 to 2 is lost.
   4. 2 receives RELEASE(1) from 1.
   5. 2 is nominated. It sends ASK(1, 1) to 1.
  From here on, the same steps repeat for ever:
   6. 1 receives ASK(1, 1) from 2.
   7. 2's round timer runs out. It sends ASK(1, 2) to 1.
`},
	} {
		w := world(t, c.budgets)
		w.Rules = rulesOf(c.mistake.newProcess)
		if got, _ := narrate.Report(run(t, w)); !strings.Contains(got, c.want) {
			t.Errorf("got\n%s\nwant it to contain\n%s", got, c.want)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	var transitions int64
	for b.Loop() {
		transitions += run(b, world(b, "resignations=1 crashes=1 recoveries=1")).Transitions
	}
	b.ReportMetric(float64(transitions)/b.Elapsed().Seconds(), "transitions/s")
}
