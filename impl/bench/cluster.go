//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// calm is how long an agreement must last. It is longer than any node's timer.
const calm = 5 * timeout / 2

// A cluster is a set of child processes. After an error it does nothing more.
type cluster struct {
	system    string
	folder    string // where its processes run
	addresses []string
	children  []*child
	err       error
}

type child struct {
	process  *os.Process
	stdin    io.Writer
	counters chan counters // closed once the process has ended
	running  bool

	mu      sync.Mutex
	latest  report
	changes int
}

func newCluster(system string, size int) (*cluster, error) {
	c := &cluster{system: system, children: make([]*child, size)}
	for range size {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		c.addresses = append(c.addresses, listener.Addr().String())
	}
	var err error
	c.folder, err = os.MkdirTemp("", "elect-bench")
	return c, err
}

func (c *cluster) start(id int) {
	if c.err != nil {
		return
	}
	cmd := exec.Command(must(os.Executable()), append([]string{"member", c.system, fmt.Sprint(id)}, c.addresses...)...)
	cmd.Dir, cmd.Stderr = c.folder, os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if c.err = cmp.Or(inErr, outErr, cmd.Start()); c.err != nil {
		return
	}
	ch := &child{process: cmd.Process, stdin: stdin, counters: make(chan counters), running: true, latest: report{Leader: nobody}}
	c.children[id] = ch
	go func() {
		defer close(ch.counters)
		defer cmd.Wait()
		for lines := json.NewDecoder(stdout); ; {
			var r report
			if lines.Decode(&r) != nil {
				return
			}
			if r.Counters != nil {
				ch.counters <- *r.Counters
				continue
			}
			ch.mu.Lock()
			ch.latest, ch.changes = r, ch.changes+1
			ch.mu.Unlock()
		}
	}()
}

func (c *cluster) signal(id int, signal syscall.Signal) {
	c.children[id].running = signal == syscall.SIGCONT
	c.err = c.children[id].process.Signal(signal)
}

// kill returns once the process is gone, and the others have had time to notice.
func (c *cluster) kill(id int) {
	if c.err == nil {
		c.signal(id, syscall.SIGKILL)
		<-c.children[id].counters
		time.Sleep(timeout)
	}
}

func (c *cluster) close() {
	for _, ch := range c.children {
		if ch != nil {
			ch.process.Kill()
			<-ch.counters
		}
	}
	os.RemoveAll(c.folder)
}

func (c *cluster) changes(id int) int {
	if c.err != nil {
		return 0
	}
	c.children[id].mu.Lock()
	defer c.children[id].mu.Unlock()
	return c.children[id].changes
}

// agreement returns the running process that all running ones name, or nobody,
// and when the last of them came to name it.
func (c *cluster) agreement() (leader int, since time.Time) {
	named := map[int]bool{}
	for _, ch := range c.children {
		if ch != nil && ch.running {
			ch.mu.Lock()
			leader, named[ch.latest.Leader] = ch.latest.Leader, true
			if ch.latest.At.After(since) {
				since = ch.latest.At
			}
			ch.mu.Unlock()
		}
	}
	if len(named) != 1 || leader == nobody || !c.children[leader].running {
		return nobody, since
	}
	return leader, since
}

// leader waits for a lasting agreement.
func (c *cluster) leader() int {
	for began := time.Now(); c.err == nil; time.Sleep(2 * time.Millisecond) {
		if leader, since := c.agreement(); leader != nobody && time.Since(since) >= calm {
			return leader
		}
		if time.Since(began) > 30*time.Second {
			c.err = errors.New("no lasting agreement within 30 s")
		}
	}
	return nobody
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
			c.err = errors.New("no lasting agreement within 30 s")
		case leader == nobody:
		case !since.Equal(counted):
			o, counted = outcome{since.Sub(began), c.counters().since(before).Messages}, since
		case min(time.Since(since), time.Since(began)) >= calm:
			return o
		}
	}
	return o
}

// A census is the counters of each running process.
type census map[*child]counters

func (c *cluster) counters() census {
	all := census{}
	for _, ch := range c.children {
		if ch != nil && ch.running {
			fmt.Fprintln(ch.stdin)
			all[ch] = counters{}
		}
	}
	for ch := range all {
		all[ch] = <-ch.counters
	}
	return all
}

func (now census) since(before census) (total counters) {
	for ch, c := range now {
		total.Bytes += c.Bytes - before[ch].Bytes
		total.Messages += c.Messages - before[ch].Messages
	}
	return total
}
