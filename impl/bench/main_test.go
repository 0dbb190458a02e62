//go:build unix

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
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
		if system == "fenced-ring" && r.killed[0].took < node.DefaultTimeout/4 {
			t.Errorf("%v is too soon for a lease to run out, so a mere nominee was counted", r.killed[0].took)
		}
	}
}

func TestTheComparisonHasARowForEachSystemAndTimeout(t *testing.T) {
	testenv.NeedsDeep(t)
	var table strings.Builder
	if err := compare(&table, 0); err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(?m)^\| [12]00ms \| [a-z-]+ \| 1 \| [1-9]\d+ ms .*$`).FindAllString(table.String(), -1)
	if len(rows) != 6 || !strings.Contains(rows[0], "| raft |") || !strings.Contains(rows[0], "| 1.00 |") {
		t.Errorf("the table is\n%s", &table)
	}
}

func TestALongPauseCountsAsAChangeOfLeader(t *testing.T) {
	testenv.NeedsDeep(t)
	c, err := newCluster("fenced-bully", 3, node.DefaultTimeout)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	c.boot()
	breaks := c.breaks(2 * c.timeout)
	if breaks != 1 || c.err != nil {
		t.Errorf("%d breaks, %v", breaks, c.err)
	}
}

func TestACellGivesTheMedianAndTheWorst(t *testing.T) {
	all := outcomes{{90 * time.Millisecond, 1}, {10 * time.Millisecond, 50}, {20 * time.Millisecond, 7}}
	if got, want := all.String(), "20 ms (90), 7 msgs"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
