package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

// playing starts elect play. It returns the address of its first page, and a function that stops it and gives its status.
func playing(t *testing.T, args ...string) (address string, stop func() int) {
	ctx, cancel := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- execute(ctx, append([]string{"play"}, args...), nil, stdout, stdout)
		stdout.Close()
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	go io.Copy(io.Discard, printed)
	address = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\S*`).FindString(line)
	if address == "" {
		t.Fatal(line)
	}
	stop = sync.OnceValue(func() int {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { stop() })
	return address, stop
}

func fetched(t *testing.T, address string) string {
	reply, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func TestPlayStepsThroughAProgram(t *testing.T) {
	python := testenv.NeedsProgram(t, "python3")
	for _, c := range []struct {
		args        []string
		events, say string
	}{
		{[]string{"--", python, "../../docs/examples/bully_probe.py"}, "&do=crash+3&do=tick+1", "Time passes, to 100 ms"},
		{[]string{"bully", "--", python, "../../docs/examples/bully.py"}, "&do=crash+3&do=timeout+2+silence", "sends ELECTION to 3"},
	} {
		address, stop := playing(t, c.args...)
		if page := fetched(t, address+c.events+"&search="); !strings.Contains(page, c.say) || !strings.Contains(page, "From here it fails") {
			t.Errorf("%v:\n%s", c.args, page[max(0, len(page)-2000):])
		}
		saved := fetched(t, address+c.events+"&save=")
		if out, stderr, status := elect(t.Context(), saved, "run", "-"); status != 0 || !strings.Contains(out, c.say) {
			t.Errorf("status %d for:\n%s%s%s", status, saved, out, stderr)
		}
		if stop() != 0 {
			t.Error("an interrupt is taken for an error")
		}
	}
	for args, want := range map[string]string{
		"--":                        "give your command after --",
		"lease -- " + python + " -": "lease is no election",
		"-- " + python + " -c 1":    "before it replied",
	} {
		if _, stderr, status := elect(t.Context(), "", strings.Fields("play "+args)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d\n%s", args, status, stderr)
		}
	}
}

func TestPlaySavesWhatRunAccepts(t *testing.T) {
	address, stop := playing(t, "Ring")
	saved := fetched(t, address+"&do=crash+3&do=timeout+1+silence&save=")
	if out, stderr, status := elect(t.Context(), saved, "run", "-"); status != 0 || !strings.Contains(out, "2. 1 notices that its leader 3 is down") {
		t.Errorf("status %d for:\n%s%s%s", status, saved, out, stderr)
	}
	if stop() != 0 {
		t.Error("an interrupt is taken for an error")
	}
	if _, stderr, status := elect(t.Context(), "", "play", "raft"); status != 2 || !strings.Contains(stderr, "unknown algorithm") {
		t.Errorf("status %d\n%s", status, stderr)
	}
}

func TestPlayServesItsAlgorithmAtTheBareAddressToo(t *testing.T) {
	address, _ := playing(t, "ring")
	bare, _, _ := strings.Cut(address, "?")
	if fetched(t, bare) != fetched(t, address) {
		t.Error("the two pages differ")
	}
}
