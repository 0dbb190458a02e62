package steplog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/spec"
)

const (
	header = `{"format":"elect-log","version":1,"algorithm":"bully"}` + "\n"
	step   = `{"process":0,"input":{"op":"start","id":0,"ids":[0]},"output":{"send":[],"leader":0,"timers":["heartbeat"]}}` + "\n"
)

// restart opens a file that holds before, writes step, and returns what the file then holds.
func restart(t *testing.T, before string) (string, error) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := Open(path, "bully")
	if err == nil {
		defer log.Close()
		err = log.Append(spec.LogEntry{
			Input:  spec.Input{Op: spec.OpStart, IDs: []spec.ID{0}},
			Output: spec.Output{Leader: spec.Named(0), Timers: spec.Armed(spec.Heartbeat)},
		})
	}
	after, _ := os.ReadFile(path)
	return string(after), err
}

func TestARestartKeepsEveryWholeLineWhereverAKillFell(t *testing.T) {
	const run = header + step
	for size := range 2*len(run) + 1 {
		before := (run + run)[:size]
		kept := (run + run + "x")[:size+1] // a line that lacks only its end counts as whole
		kept = kept[:strings.LastIndex(kept, "\n")+1]
		if after, err := restart(t, before); err != nil || after != kept+run {
			t.Fatalf("%q became %q, with the error %v", before, after, err)
		}
	}
}

func TestALogThatAnEditorSavedIsContinued(t *testing.T) {
	for _, before := range []string{
		"\ufeff" + header + step,
		strings.ReplaceAll(header+step, "\n", "\r\n"),
		"\n \r\n" + header + "\n" + step + "\n",
	} {
		if after, err := restart(t, before); err != nil || after != before+header+step {
			t.Errorf("%q became %q, with the error %v", before, after, err)
		}
	}
}

func TestAnyOtherFileIsRefusedAndLeftAlone(t *testing.T) {
	for before, want := range map[string]string{
		"my notes":                                  "not an elect-log header",
		"\nmy notes":                                "not an elect-log header",
		`{"format":"elect-trace"}` + "\n":           "not an elect-log header",
		strings.Replace(header, "1", "2", 1):        "a log of version 2",
		strings.Replace(header, "bully", "ring", 1): `a log of "ring", and this node runs "bully"`,
		header + strings.Repeat("x", maxLine):       "too long",
	} {
		if after, err := restart(t, before); err == nil || !strings.Contains(err.Error(), want) || after != before {
			t.Errorf("%.80q became %.80q, with the error %v, want %q", before, after, err, want)
		}
	}
}
