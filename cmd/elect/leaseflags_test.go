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
		{"LEASE -n 2", 0, "lease, ids 1,2, 1 crash, 0 stalls, 2 nominations, 1 resignation\nSearched all 817 states"},
		{"lease --ids 9,0 --json", 0, `"states":817,`},
		{"lease -n 2 --safety-only", 0, "gets-leader    not checked"},
		{"lease --crashes 0 --resignations 0 --early 1", 1, "Now 1 leads with token 1, and 2 leads with token 2."},
		{"lease --max-states 50", 3, "single-holder  unknown"},
		{"lease --stalls -1", 2, "stalls is -1"},
		{"lease --ids 1,1", 2, "id 1 is given twice"},
		{"lease --heartbeats", 2, "--heartbeats is for elections"},
		{"bully --stalls 1", 2, "--stalls is only for lease"},
	} {
		var out strings.Builder
		status := execute(t.Context(), strings.Fields("check "+c.args), nil, &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("check %s: status %d, want %d with %q:\n%s", c.args, status, c.status, c.want, &out)
		}
	}
}
