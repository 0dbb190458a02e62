//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
)

// With this variable set, the test binary is the command, so that it can start itself.
const asCommand = "ELECT_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	serveHelpers()
	m.Run()
}

func TestNodeAndDemoNameWhatIsWrong(t *testing.T) {
	const lone = "node --id 1 --peers 1=127.0.0.1:1 --listen 127.0.0.1:0 "
	t.Chdir(t.TempDir())
	os.WriteFile("notes", []byte("not a log\n"), 0o600)
	for args, want := range map[string]string{
		"node":                           `"id", "peers" not set`,
		lone + "--id null":               `--id: "null" is not an id`,
		lone + "--peers 127.0.0.1:1":     "is not ID=HOST:PORT",
		lone + "--peers 1=a:1;2=b:2":     "with a comma before the next",
		lone + "--peers x=127.0.0.1:1":   `--peers: "x" is not an id`,
		lone + "--algorithm ring-active": "may never settle after a restart",
		lone + "--timeout 0":             "must be above zero",
		lone + "-- true":                 "accept that with --unfenced",
		lone + "--fenced --unfenced":     "contradict each other",
		lone + "--health-failures 0":     "at least 1",
		lone + "--no-preempt":            "add --fenced",
		lone + "--health-interval 1ms":   "at least 10ms",
		lone + "--control notes":         "--control: notes exists, and is not a socket",
		lone + "--config notes":          "notes:1: ",
		"node drain":                     `"control" not set`,
		lone + "--listen :0":             "--insecure",
		lone + "--http :0":               "--insecure",
		lone + "--log notes":             "cannot append to notes",
		lone + "--tls-cert notes":        "missing [tls-ca tls-key]",
		lone + "--tls-cert notes --tls-key absent --tls-ca notes": "--tls-key: open absent",
		lone + "--tls-cert notes --tls-key notes --tls-ca notes":  "any PEM data",
		"demo -n 1":                    "from 2 to 16",
		"demo --algorithm ring-active": "may never settle after a restart",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		if stdout, stderr, status := elect(ctx, "", strings.Fields(args)...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, want 2 and %q in\n%s%s", args, status, want, stdout, stderr)
		}
		cancel()
	}
}

func TestPeersMayBePastedFromAFile(t *testing.T) {
	got, err := parsePeers("\ufeff0 = a:1,\r\n\r\n 7=[::1]:2 ,\r\n")
	if want := []node.Peer{{ID: 0, Address: "a:1"}, {ID: 7, Address: "[::1]:2"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
}

// makeCertificates runs the recipe that the docs give.
func makeCertificates(t *testing.T, dir string) {
	page, _ := os.ReadFile("../../docs/reference/operating.md")
	if version, _ := exec.Command("openssl", "version").Output(); !regexp.MustCompile(`^OpenSSL [3-9]`).Match(version) {
		testenv.Missing(t, "OpenSSL 3")
	}
	recipe := exec.Command("sh", "-ec", string(regexp.MustCompile("(?m)^openssl [^`]*").Find(page)))
	recipe.Dir = dir
	if output, err := recipe.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// No timer of this cluster fires within the test, so the handover rests on the shutdown alone.
func TestNodesOverTLSHandOverOnSIGTERM(t *testing.T) {
	startsProcesses(t)
	dir := t.TempDir()
	makeCertificates(t, dir)
	t.Chdir(dir)
	ports, err := demoPeers(3)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	start := func(id int, more ...string) (cmd *exec.Cmd, await func(string)) {
		args := fmt.Sprintf("node --id %d --peers 1=%s,2=%s --algorithm ring --timeout 1h --log %[1]d.log --tls-cert %[1]d.pem --tls-key %[1]d.key --tls-ca ca.pem",
			id, ports[0].Address, ports[1].Address)
		self, _ := os.Executable()
		cmd = exec.CommandContext(ctx, self, append(strings.Fields(args), more...)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), asCommand+"=1"), t.Output()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { cmd.Wait() })
		lines := bufio.NewScanner(stdout)
		return cmd, func(prefix string) {
			for lines.Scan() {
				if strings.HasPrefix(lines.Text(), prefix) {
					return
				}
			}
			t.Fatalf("node %d never printed %s", id, prefix)
		}
	}
	expectHealth := func(want int) {
		response, err := http.Get("http://" + ports[2].Address + "/leader")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != want {
			t.Errorf("/leader gave %s, want %d: %s", response.Status, want, body)
		}
	}

	_, awaitLow := start(1, "--http", ports[2].Address)
	awaitLow(`{"id":1,"leader":1,"leading":true,`)
	high, awaitHigh := start(2)
	awaitLow(`{"id":1,"leader":2,"leading":false,`)
	expectHealth(http.StatusServiceUnavailable)

	high.Process.Signal(syscall.SIGTERM)
	awaitHigh(`{"id":2,"leader":null,"leading":false,`)
	if err := high.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
	awaitLow(`{"id":1,"leader":1,"leading":true,`)
	expectHealth(http.StatusOK)

	if stdout, stderr, status := elect(ctx, "", "audit", "ring", "1.log", "2.log"); status != 0 {
		t.Errorf("the audit gave status %d\n%s%s", status, stdout, stderr)
	}
}

func TestTheDemoNarratesAFailoverAndAReturn(t *testing.T) {
	startsProcesses(t)
	t.Setenv(asCommand, "1")
	story := regexp.MustCompile(`(?s)All agree on 3\.\s+Killing node 3.*node 2 leads.*All agree on 2\.\s+Restarting node 3.*node 1 follows 3.*All agree on 3\.`)
	for _, algorithm := range []string{"bully", "ring"} {
		if stdout, stderr, status := elect(t.Context(), "", "demo", "--algorithm", algorithm); status != 0 || !story.MatchString(stdout) {
			t.Errorf("status %d\n%s%s", status, stdout, stderr)
		}
	}
}
