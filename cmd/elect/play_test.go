package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestPlaySavesWhatRunAccepts(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- execute(ctx, []string{"play", "Ring"}, nil, stdout, stdout)
		stdout.Close()
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/\?algorithm=ring`).FindString(line)
	reply, err := http.Get(address + "&do=crash+3&do=timeout+1+silence&save=")
	if err != nil {
		t.Fatal(line, err)
	}
	defer reply.Body.Close()
	saved, _ := io.ReadAll(reply.Body)
	if out, stderr, status := elect(ctx, string(saved), "run", "-"); status != 0 || !strings.Contains(out, "2. 1 notices that its leader 3 is down") {
		t.Errorf("status %d for:\n%s%s%s", status, saved, out, stderr)
	}
	stop()
	if <-ended != 0 {
		t.Error("an interrupt is taken for an error")
	}
	if _, stderr, status := elect(t.Context(), "", "play", "raft"); status != 2 || !strings.Contains(stderr, "unknown algorithm") {
		t.Errorf("status %d\n%s", status, stderr)
	}
}
