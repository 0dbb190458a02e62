//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// loneNode gives the arguments of a fenced cluster of one. It reaches no peer,
// so its own address is never dialled.
func loneNode(t *testing.T, more ...string) []string {
	args := strings.Fields("node --id 7 --peers 7=127.0.0.1:1 --listen 127.0.0.1:0 --fenced")
	if runtime.GOOS != "linux" {
		args = append(args, "--unconfined")
	}
	return slices.Concat(args, []string{"--data", t.TempDir()}, more)
}

func TestACommandThatEndsTakesTheNodeWithIt(t *testing.T) {
	startsProcesses(t)
	notAProgram := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(notAProgram, []byte("text"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"--", "sh", "-c", `[ "$ELECT_ID $1" = '7 $a; b' ] && [ "$ELECT_TOKEN" -gt 0 ]`, "sh", "$a; b"}, 0, "has finished"},
		{[]string{"--", "sh", "-c", "exit 9"}, 1, "exit status 9"},
		{[]string{"--", notAProgram}, 2, "cannot start the command"},
		{[]string{"--", notAProgram + "-missing"}, 2, "cannot start the command"},
		{[]string{"true"}, 2, `goes after "--"`},
		{[]string{"--"}, 2, "there is no command"},
		{[]string{"--grace", "-1s", "--", "true"}, 2, "negative"},
		{[]string{"--data", ""}, 2, "give --data"},
		{[]string{"--fenced=false"}, 2, "add --fenced"},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if _, stderr, status := elect(ctx, "", loneNode(t, c.args...)...); status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("%q: status %d, want %d and %q in\n%s", c.args, status, c.status, c.want, stderr)
		}
		cancel()
	}
}

// startLeader runs a script under a node that is a process of its own. It returns
// once the script has printed a token. Next gives the script's next line, or ""
// when the node and all that it started have gone.
func startLeader(t *testing.T, script string) (node *os.Process, token int, next func() string) {
	startsProcesses(t)
	t.Parallel()
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	cmd := exec.CommandContext(t.Context(), os.Args[0], loneNode(t, "--timeout", "600ms", "--grace", "500ms", "--", "sh", "-c", script)...)
	cmd.Env, cmd.Stdout = append(os.Environ(), asCommand+"=1"), input
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait(); output.Close() })
	output.SetReadDeadline(time.Now().Add(30 * time.Second))
	lines := bufio.NewScanner(output)
	next = func() string {
		for lines.Scan() {
			if !strings.HasPrefix(lines.Text(), "{") {
				return lines.Text()
			}
		}
		if lines.Err() != nil {
			t.Fatal("something still runs: ", lines.Err())
		}
		return ""
	}
	if token, err = strconv.Atoi(next()); err != nil {
		t.Fatal(err)
	}
	return cmd.Process, token, next
}

func TestNothingOfTheCommandOutlivesItsNode(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			node, _, next := startLeader(t, `(trap "" TERM; sleep 0.2; echo $ELECT_TOKEN; sleep 60) & wait`)
			node.Signal(signal)
			for next() != "" {
			}
		})
	}
}

func TestAfterAPauseTheCommandRestartsWithANewToken(t *testing.T) {
	node, first, next := startLeader(t, `trap "echo asked to stop; exit 1" TERM; echo $ELECT_TOKEN; sleep 60 & wait`)
	node.Signal(syscall.SIGSTOP)
	if line := next(); line != "asked to stop" {
		t.Fatalf("got %q", line)
	}
	time.Sleep(600 * time.Millisecond) // the rest of the lease
	node.Signal(syscall.SIGCONT)
	if second, err := strconv.Atoi(next()); second <= first {
		t.Errorf("token %d follows %d: %v", second, first, err)
	}
}

// The node wakes when the command has been warned, and in time to renew its lease.
func TestACommandThatWasStoppedForNothingStartsAgain(t *testing.T) {
	node, _, next := startLeader(t, `trap "echo asked to stop; exit 1" TERM; echo $ELECT_TOKEN; sleep 60 & wait`)
	node.Signal(syscall.SIGSTOP)
	next()
	node.Signal(syscall.SIGCONT)
	if _, err := strconv.Atoi(next()); err != nil {
		t.Errorf("it did not start again: %v", err)
	}
}
