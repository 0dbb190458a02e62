//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/elect/elect/internal/child"
)

// A cluster is a set of child processes. After an error it does nothing more.
type cluster struct {
	system    string
	timeout   time.Duration
	folder    string // where its processes run
	remove    func() // the folder
	addresses []string
	processes []*process
	err       error
}

type process struct {
	*child.Child
	kill     context.CancelFunc
	stdin    io.Writer
	counters chan counters // closed once the process has ended
	running  bool

	mu      sync.Mutex
	latest  report
	named   int // the last leader that it named
	changes int // how often it has ceased to lead, or has named another leader
}

// note does not count it as a change if a follower names nobody for a while.
func (p *process) note(self int, r report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest.Leader == self || r.Leader != nobody && p.named != nobody && r.Leader != p.named {
		p.changes++
	}
	if r.Leader != nobody {
		p.named = r.Leader
	}
	p.latest = r
}

func newCluster(system string, size int, timeout time.Duration) (*cluster, error) {
	c := &cluster{system: system, timeout: timeout, processes: make([]*process, size)}
	for range size {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		c.addresses = append(c.addresses, listener.Addr().String())
	}
	var err error
	c.folder, c.remove, err = child.TempDir("elect-bench")
	return c, err
}

// calm is how long an agreement must last. It is longer than any node's timer.
func (c *cluster) calm() time.Duration { return 5 * c.timeout / 2 }

func (c *cluster) boot() {
	c.measure(func() {
		for id := range c.processes {
			c.start(id)
		}
	})
}

// victim returns the leader, at a random moment between its heartbeats.
func (c *cluster) victim() int {
	c.leader()
	time.Sleep(rand.N(c.timeout / 2))
	return c.leader()
}

// freeze measures a failover from a frozen leader, and then resumes that.
func (c *cluster) freeze() outcome {
	victim := c.victim()
	o := c.measure(func() { c.pause(victim) })
	c.measure(func() { c.resume(victim) })
	return o
}

func (c *cluster) start(id int) {
	if c.err != nil {
		return
	}
	cmd := exec.Command(must(os.Executable()), append([]string{"member", c.system, c.timeout.String(), fmt.Sprint(id)}, c.addresses...)...)
	cmd.Dir, cmd.Stderr = c.folder, os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	c.err = cmp.Or(inErr, outErr)
	if c.err != nil {
		return
	}
	alive, kill := context.WithCancel(context.Background())
	p := &process{kill: kill, stdin: stdin, counters: make(chan counters), running: true, latest: report{Leader: nobody}, named: nobody}
	p.Child, c.err = child.Start(alive, cmd)
	if c.err != nil {
		return
	}
	c.processes[id] = p
	go func() {
		defer close(p.counters)
		defer p.Wait()
		for lines := json.NewDecoder(stdout); ; {
			var r report
			if lines.Decode(&r) != nil {
				return
			}
			if r.Counters != nil {
				p.counters <- *r.Counters
				continue
			}
			p.note(id, r)
		}
	}()
}

func (c *cluster) pause(id int) {
	c.processes[id].running = false
	c.processes[id].Pause()
}

func (c *cluster) resume(id int) {
	c.processes[id].running = true
	c.processes[id].Resume()
}

func (c *cluster) crash(id int) {
	c.processes[id].running = false
	c.processes[id].kill()
}

// kill returns once the process is gone, and the others have had time to notice.
func (c *cluster) kill(id int) {
	if c.err == nil {
		c.crash(id)
		<-c.processes[id].counters
		time.Sleep(c.timeout)
	}
}

func (c *cluster) close() {
	for _, p := range c.processes {
		if p != nil {
			p.kill()
			<-p.counters
		}
	}
	c.remove()
}

// changes sums the changes of leader that the processes have seen.
func changes(processes ...*process) (n int) {
	for _, p := range processes {
		p.mu.Lock()
		n += p.changes
		p.mu.Unlock()
	}
	return n
}

// agreement returns the running process that all running ones name, or nobody,
// and when the last of them came to name it.
func (c *cluster) agreement() (leader int, since time.Time) {
	named := map[int]bool{}
	for _, p := range c.processes {
		if p != nil && p.running {
			p.mu.Lock()
			leader, named[p.latest.Leader] = p.latest.Leader, true
			if p.latest.At.After(since) {
				since = p.latest.At
			}
			p.mu.Unlock()
		}
	}
	if len(named) != 1 || leader == nobody || !c.processes[leader].running {
		return nobody, since
	}
	return leader, since
}

// leader waits for a lasting agreement.
func (c *cluster) leader() int {
	for began := time.Now(); c.err == nil; time.Sleep(2 * time.Millisecond) {
		if leader, since := c.agreement(); leader != nobody && time.Since(since) >= c.calm() {
			return leader
		}
		if time.Since(began) > 30*time.Second {
			c.err = c.disagreement()
		}
	}
	return nobody
}

// disagreement says whom each running process names.
func (c *cluster) disagreement() error {
	named := map[int]int{}
	for id, p := range c.processes {
		if p.running {
			p.mu.Lock()
			named[id] = p.latest.Leader
			p.mu.Unlock()
		}
	}
	return fmt.Errorf("no lasting agreement within 30 s: the nodes name %v, where %d is nobody", named, nobody)
}

// measure causes a fault, and waits for the first agreement that lasts.
func (c *cluster) measure(fault func()) (o outcome) {
	if c.err != nil {
		return o
	}
	before, began := c.counters(), time.Now()
	fault()
	for counted := (time.Time{}); c.err == nil; time.Sleep(2 * time.Millisecond) {
		leader, since := c.agreement()
		switch {
		case time.Since(began) > 30*time.Second:
			c.err = c.disagreement()
		case leader == nobody:
		case !since.Equal(counted):
			o, counted = outcome{since.Sub(began), c.counters().since(before).Messages}, since
		case min(time.Since(since), time.Since(began)) >= c.calm():
			return o
		}
	}
	return o
}

// A census is the counters of each running process.
type census map[*process]counters

func (c *cluster) counters() census {
	all := census{}
	for _, p := range c.processes {
		if p != nil && p.running {
			fmt.Fprintln(p.stdin)
			all[p] = counters{}
		}
	}
	for p := range all {
		all[p] = <-p.counters
	}
	return all
}

func (now census) since(before census) (total counters) {
	for p, c := range now {
		total.Bytes += c.Bytes - before[p].Bytes
		total.Messages += c.Messages - before[p].Messages
	}
	return total
}
