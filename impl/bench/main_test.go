//go:build unix

package main

import (
	"os"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "member" {
		main()
		return
	}
	m.Run()
}

func TestATrialMeasuresEachFault(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, system := range []string{"raft", "bully", "fenced-ring"} {
		var r results
		if err := r.trial(system, 3); err != nil {
			t.Fatalf("%s: %v", system, err)
		}
		if r.killed[0].took <= 0 || r.frozen[0].took <= 0 || r.frozenAgain[0].took <= 0 || r.idle[0] <= 0 || system != "raft" && r.restarted[0].messages == 0 {
			t.Errorf("%s: %+v", system, r)
		}
		if system == "fenced-ring" && r.killed[0].took < timeout/4 {
			t.Errorf("%v is too soon for a lease to run out, so a mere nominee was counted", r.killed[0].took)
		}
	}
}

func TestACellGivesTheMedianAndTheWorst(t *testing.T) {
	all := outcomes{{90 * time.Millisecond, 1}, {10 * time.Millisecond, 50}, {20 * time.Millisecond, 7}}
	if got, want := all.String(), "20 ms (90), 7 msgs"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
