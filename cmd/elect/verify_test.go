//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// terminal moves to an empty folder, with elect on the PATH.
func terminal(t *testing.T) {
	bin := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(bin, "elect"))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv(asCommand, "1")
	t.Chdir(t.TempDir())
}

// paste runs a line as a user's shell would.
func paste(t *testing.T, line string) (output string, status int) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

// silent is a program that never sends, as a shell spells it.
const silent = `sh -c 'while read r; do echo "{\"leader\":null,\"timers\":[],\"state\":0}"; done' 'it'\''s $HOME; *'`

func TestThePrintedReplayCommandWorksInAShell(t *testing.T) {
	terminal(t)
	for _, flags := range []string{"", "--strict", "--ids 7,0"} {
		found, status := paste(t, `elect verify Bully --reply-timeout 1m --save-dir '-a "b" $c' `+flags+" -- "+silent)
		story, command, _ := strings.Cut(found, "To replay it:\n")
		if status != 1 || !strings.Contains(command, "--reply-timeout 1m") {
			t.Fatalf("%s: status %d\n%s", flags, status, found)
		}
		story = story[strings.Index(story, "Fails"):strings.Index(story, "\nThe run is saved")]
		if again, status := paste(t, command); status != 1 || again != story {
			t.Errorf("%s gave status %d and:\n%s\nwant:\n%s", command, status, again, story)
		}
	}
	if saved, _ := os.ReadDir(`-a "b" $c`); len(saved) != 3 {
		t.Errorf("three failures were saved as %v", saved)
	}
}

func TestVerifyGivesTheStatusOfItsVerdict(t *testing.T) {
	terminal(t)
	const stateless = `sh -c 'while read r; do echo "{\"leader\":1,\"timers\":[]}"; done'`
	for _, c := range []struct {
		line, verdict string
		status        int
	}{
		{"ring --crashes 1 -- elect adapter ring", "holds", 0},
		{"ring --strict -- elect adapter ring-active", "fails", 1},
		{"bully-probe --strict -- elect adapter bully-probe", "holds", 0},
		{"ring -- " + silent, "fails", 1},
		{"ring -n 1 -- " + stateless, "unknown", 3},
		{"ring -n 5 --max-states 100 -- elect adapter ring", "unknown", 3},
	} {
		var report struct{ Verdict string }
		output, status := paste(t, "elect verify --json --save-dir= --reply-timeout 1m "+c.line)
		if err := json.Unmarshal([]byte(output), &report); err != nil || status != c.status || report.Verdict != c.verdict {
			t.Errorf("%s: status %d, %v\n%s", c.line, status, err, output)
		}
	}
	if saved, _ := os.ReadDir("."); len(saved) > 0 {
		t.Errorf("it saved %v", saved)
	}
}

func TestVerifyNamesBadUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"verify bully true":                       "then --, then your command",
		"verify bully --":                         "then --, then your command",
		"verify paxos -- true":                    `unknown algorithm "paxos"`,
		"verify bully -- ./absent":                "cannot start the program",
		"verify bully -- true":                    "before it replied",
		"verify bully --ids , -- true":            "--ids is empty",
		"verify bully --strict -n 4 -- true":      "does not go with --strict",
		"verify bully --replay x -n 4 -- true":    "does not go with --replay",
		"verify bully --reply-timeout 0s -- true": "must be positive",
		"adapter paxos":                           `unknown algorithm "paxos"`,
	} {
		if stdout, stderr, status := elect(t.Context(), "", strings.Fields(args)...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, and %q lacks %q", args, status, stderr, want)
		}
	}
}

func TestASignalEndsVerifyAndAllThatItStarted(t *testing.T) {
	terminal(t)
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP) // or under nohup, elect would inherit that it is ignored
	defer stop()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// The program and its child inherit this pipe, which ends when the last of them does.
		alive, held, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer alive.Close()
		var output bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "elect", "verify", "ring", "--reply-timeout", "1m", "--",
			"sh", "-c", `trap "" INT TERM HUP QUIT; sleep 120 & echo >&3; wait`)
		cmd.Stdout, cmd.ExtraFiles = &output, []*os.File{held}
		err = cmd.Start()
		held.Close()
		if err != nil {
			t.Fatal(err)
		}
		_ = alive.SetDeadline(time.Now().Add(time.Minute)) // without one, the sleep ends the wait
		if _, err := alive.Read(make([]byte, 1)); err != nil || cmd.Process.Signal(signal) != nil {
			t.Fatal("the program did not start: ", err)
		}
		if _, err := io.ReadAll(alive); err != nil {
			t.Errorf("%v left a process behind: %v", signal, err)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 3 || !strings.Contains(output.String(), "interrupted") {
			t.Errorf("%v: %v\n%s", signal, err, &output)
		}
	}
}
