//go:build unix

package main

import (
	"errors"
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
	if err := compare(&table, 0, []int{1}); err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(?m)^\| 1 \| [12]00ms \| [a-z-]+ \| 1 \| [1-9]\d+ ms .*$`).FindAllString(table.String(), -1)
	if len(rows) != 6 || !strings.Contains(rows[0], "| raft |") || !strings.Contains(rows[0], "| 1.00 |") {
		t.Errorf("the table is\n%s", &table)
	}
}

func TestALongPauseCountsAsAChangeOfLeader(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, system := range compared {
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			c, err := newCluster(system, 3, node.DefaultTimeout)
			if err != nil {
				t.Fatal(err)
			}
			defer c.close()
			c.boot()
			breaks := c.breaks(4 * c.timeout)
			if breaks != 1 || c.err != nil {
				t.Errorf("%d breaks, %v", breaks, c.err)
			}
		})
	}
}

func TestWhatCountsAsAChangeOfLeader(t *testing.T) {
	for _, c := range []struct {
		names []int // by process 0
		want  int
	}{
		{[]int{2, nobody, 2}, 0},
		{[]int{2, nobody, 1}, 1},
		{[]int{2, 0}, 1},
		{[]int{0, nobody, 0}, 1},
	} {
		p := &process{latest: report{Leader: nobody}, named: nobody}
		for _, leader := range c.names {
			p.note(0, report{Leader: leader})
		}
		if got := changes(p); got != c.want {
			t.Errorf("%v has %d changes, want %d", c.names, got, c.want)
		}
	}
}

func TestAFailureGivesNoFigure(t *testing.T) {
	failed := &contender{system: "raft", timeout: time.Second, freezes: []float64{7}, err: errors.New("no agreement")}
	sound := &contender{system: "bully", timeout: time.Second, freezes: []float64{5}}
	if got, want := failed.row(failed), "| 1s | raft | failed | – | – | – | – | – |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := sound.row(failed), "| 1s | bully | 1 | 5 ms | 5 ms | – | 0 | 0 |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACellGivesTheMedianAndTheWorst(t *testing.T) {
	all := outcomes{{90 * time.Millisecond, 1}, {10 * time.Millisecond, 50}, {20 * time.Millisecond, 7}}
	if got, want := all.String(), "20 ms (90), 7 msgs"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
