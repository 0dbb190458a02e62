//go:build unix

// Package upgrade takes a cluster of real processes from the last release to
// this one and back, one node at a time.
package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

const (
	release = "7146b70"
	root    = "../../.."
	timeout = 300 * time.Millisecond
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
}

// build returns the programs of the release and of this tree.
func build(t *testing.T) (old, current string) {
	testenv.NeedsDeep(t)
	dir := t.TempDir()
	if output, err := exec.Command("git", "-C", root, "archive", "-o", filepath.Join(dir, "old.tar"), release).CombinedOutput(); err != nil {
		testenv.Missing(t, "git, and the commit %s in the history: %v: %s", release, err, output)
	}
	old, current = filepath.Join(dir, "old"), filepath.Join(dir, "current")
	run(t, dir, "tar", "xf", "old.tar")
	run(t, dir, "go", "build", "-trimpath", "-buildvcs=false", "-o", old, "./cmd/elect")
	run(t, root, "go", "build", "-o", current, "./cmd/elect")
	return old, current
}

type cluster struct {
	*testing.T
	algorithm, dir string
	addresses      []string // of the nodes 1 to 3, and then of their status pages
	processes      map[int]*exec.Cmd
}

func (c *cluster) start(id int, program string) {
	c.processes[id] = exec.Command(program, "node", "--id", fmt.Sprint(id), "--algorithm", c.algorithm, "--timeout", timeout.String(),
		"--peers", fmt.Sprintf("1=%s,2=%s,3=%s", c.addresses[0], c.addresses[1], c.addresses[2]), "--http", c.addresses[2+id],
		"--fenced", "--data", fmt.Sprint(id), "--log", fmt.Sprint(id, ".log"))
	c.processes[id].Dir, c.processes[id].Stderr = c.dir, c.Output()
	if err := c.processes[id].Start(); err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) stop(id int) {
	if p := c.processes[id]; p != nil && p.Process != nil {
		p.Process.Signal(syscall.SIGTERM)
		p.Wait()
		delete(c.processes, id)
	}
}

func (c *cluster) status(id int) (status node.Status) {
	client := http.Client{Timeout: 5 * time.Second}
	if answer, err := client.Get("http://" + c.addresses[2+id] + "/status"); err == nil {
		defer answer.Body.Close()
		json.NewDecoder(answer.Body).Decode(&status)
	}
	return status
}

// watch asks one node after another for its token. With one holder at a time,
// the tokens that it sees never fall, and each has one holder.
func (c *cluster) watch(ctx context.Context) {
	var last node.Status
	for i := 0; ctx.Err() == nil; i++ {
		if status := c.status(i%3 + 1); status.Leading {
			if status.Token < last.Token || status.Token == last.Token && status.ID != last.ID {
				c.Errorf("%+v came after %+v", status, last)
			}
			last = status
		}
		time.Sleep(3 * time.Millisecond)
	}
}

// agree waits until every node that runs names the highest, which has the lease.
func (c *cluster) agree() {
	c.Helper()
	top := 3
	for c.processes[top] == nil {
		top--
	}
	for began := time.Now(); ; time.Sleep(timeout / 10) {
		agreed := c.status(top).Leading
		for id := range c.processes {
			agreed = agreed && c.status(id).Leader.Is(spec.ID(top))
		}
		if agreed {
			return
		} else if time.Since(began) > time.Minute {
			c.Fatalf("%d does not lead: %+v, %+v, %+v", top, c.status(1), c.status(2), c.status(3))
		}
	}
}

func TestARollingUpgradeAndItsReversal(t *testing.T) {
	old, current := build(t)
	for _, algorithm := range []string{"bully", "ring"} {
		for _, order := range [][]int{{1, 2, 3}, {3, 2, 1}} {
			t.Run(fmt.Sprint(algorithm, order), func(t *testing.T) {
				t.Parallel()
				c := &cluster{T: t, algorithm: algorithm, dir: t.TempDir(), processes: map[int]*exec.Cmd{}, addresses: freeAddresses(t, 6)}
				ctx, cancel := context.WithCancel(t.Context())
				watched := make(chan struct{})
				go func() { defer close(watched); c.watch(ctx) }()
				stopAll := func() { c.stop(1); c.stop(2); c.stop(3) }
				defer func() { cancel(); <-watched; stopAll() }()

				for _, id := range order {
					c.start(id, old)
				}
				c.agree()
				for _, program := range []string{current, old} {
					for _, id := range order {
						c.stop(id)
						c.agree() // so each mixture elects, and does not only follow
						c.start(id, program)
						c.agree()
					}
				}
				stopAll()
				run(t, c.dir, current, "audit", algorithm, "1.log", "2.log", "3.log")
			})
		}
	}
}

func freeAddresses(t *testing.T, n int) (addresses []string) {
	ports, claim, err := host.ClaimPorts(n)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { claim.Close() })
	for _, port := range ports {
		addresses = append(addresses, host.Address(port))
	}
	return addresses
}
