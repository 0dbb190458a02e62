package main

import (
	"strings"
	"testing"
)

func TestCheckLease(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"LEASE -n 2", 0, "lease, ids 1,2, 1 crash, 2 nominations, 1 resignation\nSearched all 817 states"},
		{"lease --ids 9,0 --json", 0, `"states":817,`},
		{"lease -n 2 --safety-only", 0, "gets-leader    not checked"},
		{"lease --crashes 0 --resignations 0 --early 1", 1, "Now 1 leads with token 1, and 2 leads with token 2."},
		{"lease --max-states 50", 3, "single-holder  unknown"},
		{"lease --stalls -1", 2, "stalls is -1"},
		{"lease --ids 1,1", 2, "id 1 is given twice"},
		{"lease --heartbeats", 2, "lease has no heartbeats"},
		{"bully --stalls 1", 2, "bully has no stalls"},
	} {
		var out strings.Builder
		status := execute(t.Context(), strings.Fields("check "+c.args), nil, &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("check %s: status %d, want %d with %q:\n%s", c.args, status, c.status, c.want, &out)
		}
	}
}

func TestALeaseCounterexampleIsSavedReplayedAndDrawn(t *testing.T) {
	t.Chdir(t.TempDir())
	const ending = "Now 1 leads with token 1, and 2 leads with token 2."
	for _, args := range []string{"check lease --crashes 0 --resignations 0 --early 1 --save f.jsonl --show f.html", "run f.jsonl"} {
		if stdout, stderr, status := elect(t.Context(), "", strings.Fields(args)...); status != 1 || !strings.Contains(stdout, ending) {
			t.Fatalf("%s: status %d:\n%s%s", args, status, stdout, stderr)
		}
	}
	if page := mustRead(t, "f.html"); !strings.Contains(page, ending) || !strings.Contains(page, "ASK(2, 1)") {
		t.Error("the page lacks the ending or a message")
	}
	forged := strings.Replace(mustRead(t, "f.jsonl"), `"term":2`, `"term":3`, 1)
	if _, stderr, status := elect(t.Context(), forged, "run", "-"); status != 2 || !strings.Contains(stderr, "another output") {
		t.Errorf("a forged trace gives status %d: %s", status, stderr)
	}
}
