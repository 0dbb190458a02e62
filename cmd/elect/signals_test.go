//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestASignalIgnoredAtTheStartStaysIgnored(t *testing.T) {
	startsProcesses(t)
	for name, args := range map[string]string{
		"verify": "verify bully --reply-timeout 1h --",
		"chaos":  "chaos --clock real --deadline 1h --pattern (.) --",
		"node":   "node --id 1 --peers 1=127.0.0.1:1 --listen 127.0.0.1:0 --unfenced --",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-c", `trap '' HUP INT; exec "$@"`, "sh", os.Args[0])
			cmd.Args = append(append(cmd.Args, strings.Fields(args)...), "sh", "-c", `exec 3>"$0"; echo >&3; exec sleep 600`, path)
			cmd.Env = append(os.Environ(), asCommand+"=1")
			pipe, err := os.OpenFile(path, os.O_RDWR, 0)
			if err != nil || cmd.Start() != nil {
				t.Fatal("cannot start: ", err)
			}
			defer pipe.Close()
			pipe.SetDeadline(time.Now().Add(time.Minute))
			if !bufio.NewScanner(pipe).Scan() {
				t.Fatal("the program was not started")
			}
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			cmd.Process.Signal(syscall.SIGHUP)
			cmd.Process.Signal(syscall.SIGINT)
			select {
			case err := <-ended:
				t.Fatal("it ended: ", err)
			case <-time.After(time.Second):
			}
			cmd.Process.Signal(syscall.SIGTERM)
			<-ended
		})
	}
}
