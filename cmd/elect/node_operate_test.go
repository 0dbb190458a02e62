//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/node"
)

func TestAQueuedWriterKeepsTheLatestAndNeverBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		q := newQueuedWriter(writer)
		for n := range 5000 {
			fmt.Fprintln(q, n)
		}
		q.close()
		go func() { <-q.done; writer.Close() }()
		if got, _ := io.ReadAll(reader); !strings.Contains(string(got), "3976\n3977\n") || !strings.HasSuffix(string(got), "4998\n4999\n") {
			t.Errorf("got %.40q and %d bytes in all", got, len(got))
		}
	})
}

func TestAHealthCheckSaysWhyItFails(t *testing.T) {
	t.Setenv("ELECT_TOKEN", "an outer node's")
	for line, want := range map[string]string{
		"test 1 = 1":  "<nil>",
		"test 1 = 2":  "exit status 1",
		"sleep 600 &": "<nil>",
		`echo "$ELECT_ID,$ELECT_LEADING,$ELECT_TOKEN" >&2; seq 9999; exit 7`: "exit status 7: 4,1,",
		" ":                 "the command is blank",
		"no-such-program x": `exec: "no-such-program": executable file not found in $PATH`,
	} {
		check, err := healthCheck(line, func() node.Status { return node.Status{ID: 4, Leading: true} })
		if err == nil {
			err = check(t.Context())
		}
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestTheControlSocketReplacesOnlyADeadOne(t *testing.T) {
	t.Chdir(t.TempDir())
	os.WriteFile("notes", nil, 0o600)
	live, err := listenUnix("socket")
	if info, _ := os.Stat("socket"); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	for path, want := range map[string]string{"notes": "not a socket", "socket": "another process", strings.Repeat("x", 200): "about 100 bytes"} {
		if _, err := listenUnix(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	live.(*net.UnixListener).SetUnlinkOnClose(false)
	live.Close()
	if live, err = listenUnix("socket"); err != nil {
		t.Fatal(err)
	}
	live.Close()
}

func TestPlannedHandoversNeverRunTwoCommands(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	o := newOperator(t, `
fenced: true
unconfined: true # so that it runs on macOS too
data: data/@
cluster: ours
timeout: 600ms
grace: 20s
no-preempt: true
health: test -z "$ELECT_LEADING" || test ! -e @.sick
health-interval: 1s
health-failures: 1
command: [sh, -c, 'trap "sleep 1; printf %s- $ELECT_ID >> journal; exit" TERM; printf +%s $ELECT_ID >> journal; sleep 600 & wait']`)
	o.expect(1, "status", "2 ", "no node answers")
	nodes := map[int]*exec.Cmd{1: o.start(1, t.Output(), "--drained"), 2: o.start(2, t.Output())}
	o.expect(1, "ready", "0 ", `"drained":true`)
	o.awaitFile("journal", "+2")
	nodes[3] = o.start(3, t.Output())
	o.expect(3, "ready", "0 ", `"ready":true`)
	time.Sleep(2 * time.Second)
	o.expect(3, "resign", "1 ", "does not lead")
	o.expect(2, "resign", "0 ", `"leading":false`)
	o.awaitFile("journal", "+22-+3")
	o.expect(3, "drain", "0 ", `"leading":false`)
	o.awaitFile("journal", "+22-+33-+2")
	o.expect(1, "undrain", "0 ", `"ready":true,"drained":false`)
	o.write("2.sick", "")
	o.awaitFile("journal", "+22-+33-+22-+1")
	o.awaitStatus(2, `"unfit":"it has resigned"`)
	o.expect(3, "undrain", "0 ", "")
	nodes[1].Process.Signal(syscall.SIGTERM)
	o.awaitFile("journal", "+22-+33-+22-+11-+3")
}

func TestAnOperatorChoosesTheSuccessorAndWatches(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	o := newOperator(t, "fenced: true\ndata: data/@\ntimeout: 600ms")
	nodes := map[int]*exec.Cmd{}
	for id := 1; id <= 3; id++ {
		nodes[id] = o.start(id, t.Output())
	}
	o.awaitStatus(3, `"leading":true`)
	watcher := o.start(2, o.create("watched"), "watch")
	o.awaitFile("watched", fmt.Sprintf(`"leader_address":%q`, o.peers[2].Address))

	o.expect(2, "drain", "0 ", "")
	o.expect(3, "resign --to 2", "1 ", "it is drained")
	o.expect(3, "resign --to 9", "1 ", "not among the members")
	o.expect(3, "resign --to x", "2 ", `--to: "x" is not an id`)
	o.expect(3, "resign --to 1", "0 ", `"leader":1`)
	o.awaitFile("watched", fmt.Sprintf(`"leader_address":%q`, o.peers[0].Address))

	nodes[2].Process.Kill()
	nodes[2].Wait()
	if err := watcher.Wait(); fmt.Sprint(err) != "exit status 2" {
		t.Errorf("the watcher ended with %v", err)
	}
	o.awaitFile("watched", "the node has stopped")
	o.start(2, t.Output())
	o.expect(2, "ready", "0 ", `"drained":true`)
}

func TestFullPipesStallNeitherTheElectionNorTheExit(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	reader, full, _ := os.Pipe()
	defer reader.Close()
	defer full.Close()
	full.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	full.Write(make([]byte, 4<<20))
	o := newOperator(t, "unfenced: true\ncommand: [sh, -c, 'until [ -e @.done ]; do sleep 0.1; done; exit 1']")
	high := o.start(2, full)
	o.awaitStatus(2, `"leading":true`)
	o.start(1, full)
	o.awaitStatus(1, `"leader":2`)
	o.write("2.done", "")
	o.awaitStatus(1, `"leading":true`)
	defer time.AfterFunc(30*time.Second, func() { high.Process.Kill() }).Stop()
	if err := high.Wait(); fmt.Sprint(err) != "exit status 1" {
		t.Errorf("the node ended with %v", err)
	}
}

func TestLogsAndCertificatesChangeUnderRunningNodes(t *testing.T) {
	startsProcesses(t)
	o := newOperator(t, "tls-cert: @.pem\ntls-key: @.key\ntls-ca: ca.pem")
	other := t.TempDir()
	makeCertificates(t, other)
	makeCertificates(t, o.dir)
	t.Chdir(o.dir)
	low := o.start(1, o.create("warnings"))
	high := o.start(2, t.Output(), "--tls-cert", filepath.Join(other, "2.pem"), "--tls-key", filepath.Join(other, "2.key"), "--tls-ca", filepath.Join(other, "ca.pem"))
	o.awaitFile("warnings", "unknown authority")
	o.awaitStatus(1, `"leading":true`)
	os.Rename(filepath.Join(other, "1.pem"), "1.pem")
	o.awaitFile("warnings", "private key does not match")
	os.Rename(filepath.Join(other, "1.key"), "1.key")
	authority, _ := os.ReadFile(filepath.Join(other, "ca.pem"))
	os.WriteFile("ca.pem", authority, 0o600)
	o.awaitStatus(1, `"leader":2`)

	os.Rename("1.log", "1.old")
	low.Process.Signal(syscall.SIGHUP)
	o.awaitFile("1.log", "]}}\n{\"process\"")
	for _, cmd := range []*exec.Cmd{low, high} {
		cmd.Process.Signal(syscall.SIGTERM)
		cmd.Wait()
	}
	joined, _ := exec.Command("cat", "1.old", "1.log").Output()
	if stdout, stderr, status := elect(t.Context(), string(joined), "audit", "bully", "-", "2.log"); status != 0 || strings.Contains(stdout, "warning") {
		t.Errorf("the audit gave status %d\n%s%s", status, stdout, stderr)
	}
}
