package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/testenv"
)

// elect runs the command in this process.
func elect(ctx context.Context, stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = execute(ctx, args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

func TestExitStatusFollowsTheVerdict(t *testing.T) {
	for args, want := range map[string]int{
		"check BULLY --ids 1,5,11,0":                   0,
		"check ring --safety-only":                     0,
		"check bully --recoveries 1":                   1,
		"check bully -n 5 --max-states 100":            3,
		"check ring -n 64 --max-states 100":            3,
		"check bully --max-memory 1kB":                 3,
		"check bully-halt --messages":                  0,
		"check bully -n 5 --messages --max-states 100": 3,
		"check bully --max-time 1ns":                   3,
	} {
		stdout, stderr, status := elect(t.Context(), "", strings.Fields(args)...)
		if status != want || stderr != "" || status == 3 && strings.Contains(stdout, "holds") {
			t.Errorf("%s: status %d, want %d\n%s%s", args, status, want, stdout, stderr)
		}
	}
}

func TestAnInterruptGivesUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{{"check"}, {"check", "ring"}} {
		if stdout, _, status := elect(ctx, "", args...); status != 3 || strings.Contains(stdout, "holds") {
			t.Errorf("%v: status %d\n%s", args, status, stdout)
		}
	}
}

func TestAnInterruptEndsTheWaitForInput(t *testing.T) {
	for args, want := range map[string]int{"run -": 3, "audit bully -": 3, "show -": 2} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			stdin, keyboard := io.Pipe()
			defer keyboard.Close()
			var output strings.Builder
			if status := execute(ctx, strings.Fields(args), stdin, &output, &output); status != want || !strings.Contains(output.String(), "interrupt") {
				t.Errorf("%s: status %d, want %d\n%s", args, status, want, &output)
			}
		})
	}
}

func TestBadUsageGetsOneLineThatNamesIt(t *testing.T) {
	for args, want := range map[string]string{
		"check paxos":                        `unknown algorithm "paxos": the algorithms are bully, bully-halt, ring, `,
		"check bully-probe --blind":          "has no blind",
		"check ring -n 9 --messages":         "too many orders",
		"check ring --heartbeats --messages": "cannot be counted with heartbeats",
		"check lease --messages":             "counted in the untimed elections",
		"check bully --messages --diagrams":  "does not go with --messages",
		"check ring --ids 1,7,7":             "id 7 is given twice",
		"check ring --ids 1,x":               `"x" is not an id`,
		"check ring --ids ,":                 "no ids",
		"check ring --ids 1 -n 1":            "not both",
		"check ring -n 0":                    "-n is 0",
		"check ring --drops -1":              "drops is -1",
		"check ring --max-memory lots":       `"lots" is not a size`,
		"check ring --workers -1":            "--workers is -1",
		"check ring-active --heartbeats":     "no heartbeats",
		"check --crashes 2":                  "--crashes needs an algorithm",
		"check bully --fast":                 "--fast",
		"check ring --ids 3 2 1":             `unexpected "2": give one algorithm`,
		"check ring --save -":                "--save needs the name of a file",
		"demo ring":                          "--algorithm ring",
		"run":                                "give one script or trace",
		"run missing.txt":                    "missing.txt",
		"vote":                               `"vote"`,
	} {
		stdout, stderr, status := elect(t.Context(), "", strings.Fields(args)...)
		if status != 2 || stdout != "" || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%s: status %d, and %q lacks %q", args, status, stderr, want)
		}
	}
}

func TestACounterexampleInJSONRunsAsAScript(t *testing.T) {
	stdout, _, _ := elect(t.Context(), "", "check", "bully", "--recoveries", "1", "--json")
	var report struct {
		States     int
		Complete   bool
		Properties map[string]struct {
			Verdict string
			Steps   int
			Events  []string
		}
	}
	err := json.Unmarshal([]byte(stdout), &report)
	single := report.Properties["single-coordinator"]
	if err != nil || report.States != 148 || !report.Complete || single.Verdict != "fails" || single.Steps != 4 || report.Properties["converges"].Verdict != "holds" {
		t.Fatalf("%v in %s", err, stdout)
	}
	script := "algorithm bully\nids 1 2 3\n" + strings.Join(single.Events, "\n")
	for ending, want := range map[string]int{"": 0, "\nexpect 3": 1, "\nrecover 3": 2} {
		if stdout, _, status := elect(t.Context(), script+ending, "run", "-"); status != want || !strings.Contains(stdout, "Step 4 breaks single-coordinator") {
			t.Errorf("%q: status %d\n%s", ending, status, stdout)
		}
	}
}

func TestOneTransitionIsSingular(t *testing.T) {
	requireOutput(t, "check bully -n 1", 0, "2 states and 1 transition.")
}

func TestProgressDrawsTheQueue(t *testing.T) {
	var m meter
	var line string
	for _, waiting := range []int64{0, 4000, 8000, 2000} {
		line = m.line(check.Progress{States: 3_000_000, Waiting: waiting, Depth: 7, Memory: 50e6, Elapsed: 2e9})
	}
	if want := "2s  3,000,000 states  50 MB  1.5M/s  depth 7  queue ▁▄█▂ 2k"; line != want {
		t.Errorf("got  %s\nwant %s", line, want)
	}
}

func mustRead(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func overwrite(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func startsProcesses(t *testing.T) {
	testenv.NeedsDeep(t)
}
