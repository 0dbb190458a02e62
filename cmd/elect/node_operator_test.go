//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
)

// An operator runs real nodes in a folder of its own, each with the file ID.yaml.
type operator struct {
	*testing.T
	dir   string
	peers []node.Peer
}

var operators atomic.Int64 // so far

// newOperator puts each node's id in the place of @ in the settings.
func newOperator(t *testing.T, settings string) operator {
	dir, err := os.MkdirTemp("", "elect") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	peers, err := demoPeers(3)
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS == "linux" { // with an address of its own, no other test can take a port that is free for now
		host := fmt.Sprintf("127.1.%d.%d", os.Getpid()%256, operators.Add(1)%256)
		for i := range peers {
			peers[i].Address = strings.Replace(peers[i].Address, "127.0.0.1", host, 1)
		}
	}
	o := operator{t, dir, peers}
	for id := 1; id <= 3; id++ {
		file := fmt.Sprintf("id: @\ncontrol: %s\nlog: @.log\npeers: 1=%s,2=%s,3=%s\n", o.path("@.socket"), peers[0].Address, peers[1].Address, peers[2].Address)
		o.write(fmt.Sprint(id, ".yaml"), strings.ReplaceAll(file+settings, "@", fmt.Sprint(id)))
	}
	return o
}

func (o operator) path(name string) string { return filepath.Join(o.dir, name) }

func (o operator) read(name string) string {
	text, _ := os.ReadFile(o.path(name))
	return string(text)
}

func (o operator) write(name, text string) {
	if err := os.WriteFile(o.path(name), []byte(text), 0o600); err != nil {
		o.Fatal(err)
	}
}

func (o operator) create(name string) *os.File {
	file, err := os.Create(o.path(name))
	if err != nil {
		o.Fatal(err)
	}
	o.Cleanup(func() { file.Close() })
	return file
}

func (o operator) command(id int, output io.Writer, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.CommandContext(o.Context(), self, append([]string{"node"}, args...)...)
	cmd.Env = append(os.Environ(), asCommand+"=1", fmt.Sprintf("ELECT_CONFIG=%d.yaml", id))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = o.dir, output, output, 10*time.Second
	return cmd
}

func (o operator) run(cmd *exec.Cmd) *exec.Cmd {
	if err := cmd.Start(); err != nil {
		o.Fatal(err)
	}
	o.Cleanup(func() { cmd.Wait() })
	return cmd
}

func (o operator) start(id int, output io.Writer, args ...string) *exec.Cmd {
	return o.run(o.command(id, output, args...))
}

func (o operator) tell(id int, command string) string {
	args := append([]string{"node", "--config", o.path(fmt.Sprint(id, ".yaml"))}, strings.Fields(command)...)
	stdout, stderr, status := elect(o.Context(), "", args...)
	return fmt.Sprintf("%d %s%s", status, stdout, stderr)
}

// await repeats look until what it sees contains want.
func (o operator) await(want string, look func() string) {
	o.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if got := look(); strings.Contains(got, want) {
			return
		} else if time.Now().After(deadline) {
			o.Fatalf("want %s in %s", want, got)
		}
	}
}

func (o operator) awaitStatus(id int, want string) {
	o.Helper()
	o.await(want, func() string { return o.tell(id, "status") })
}

func (o operator) awaitFile(path, want string) {
	o.Helper()
	o.await(want, func() string { return o.read(path) })
}

func (o operator) expect(id int, command, start, want string) {
	o.Helper()
	if got := o.tell(id, command); !strings.HasPrefix(got, start) || !strings.Contains(got, want) {
		o.Fatalf("%s on %d: want %s and %s in %s", command, id, start, want, got)
	}
}
