// Package cluster runs real processes, injects faults, and watches whom they name.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/elect/elect/check/chaos/internal/host"
	"github.com/elect/elect/check/chaos/internal/probe"
	"github.com/elect/elect/check/chaos/internal/proxy"
	"github.com/elect/elect/check/chaos/internal/template"
	"github.com/elect/elect/spec"
)

// A Config describes a cluster.
type Config struct {
	template.Template
	IDs     []spec.ID
	Field   string         // of the JSON at the status URL
	Pattern *regexp.Regexp // in the output, if there is no status URL
	Proxies bool
	Dir     string

	Deadline time.Duration // for agreement to begin
	Hold     time.Duration // for which it must last
}

// A Failure is the fault of the program under test.
type Failure struct {
	Reason string
	Unborn bool // the program may never have worked at all
}

func (f *Failure) Error() string { return f.Reason }

// ErrBypassed ends a scenario whose cut would have changed nothing.
var ErrBypassed = errors.New("it needs cuts, and no connection has gone through the proxies")

// A Cluster is driven by one goroutine. After the first error, which Close
// returns, its methods do nothing, so a scenario is a plain list of calls.
type Cluster struct {
	Config
	ctx     context.Context
	abort   context.CancelCauseFunc
	claim   io.Closer
	members map[spec.ID]*member
	links   map[[2]spec.ID]*proxy.Link // by dialler and target
	history *history
	phases  []Phase
	faults  []string // since the last phase
	faultAt time.Time
}

type member struct {
	args         []string
	output       *os.File
	probe        probe.Probe
	child        *host.Child // nil while it is down
	destroy      func()      // kills the child, and waits until it is gone
	stopWatching func()      // nil while it is down or paused
}

// New prepares a cluster in which every process is down.
func New(ctx context.Context, config Config) *Cluster {
	c := &Cluster{Config: config, history: newHistory(), members: map[spec.ID]*member{}, links: map[[2]spec.ID]*proxy.Link{}}
	c.ctx, c.abort = context.WithCancelCause(ctx)
	c.check(c.prepare())
	return c
}

func (c *Cluster) prepare() (err error) {
	n := len(c.IDs)
	var ports []int // a row for each process: where it reaches each one, then its status port
	if ports, c.claim, err = host.ClaimPorts(n * (n + 1)); err != nil {
		return err
	}
	port := func(row, column int) int { return ports[row*(n+1)+column] }
	for i, id := range c.IDs {
		v := template.Values{Self: template.Peer{ID: id, Port: port(i, i)}, StatusPort: port(i, n), Dir: filepath.Join(c.Dir, fmt.Sprint(id))}
		for j, other := range c.IDs {
			peer := template.Peer{ID: other, Port: port(j, j)}
			if c.Proxies && other != id {
				c.links[[2]spec.ID{id, other}] = proxy.New(host.Address(port(i, j)), host.Address(peer.Port))
				peer.Port = port(i, j)
			}
			v.Peers = append(v.Peers, peer)
		}
		m, status := &member{}, ""
		if m.args, status, err = c.Expand(v); err != nil {
			return err
		}
		if c.Pattern == nil {
			if m.probe, err = probe.Status(status, c.Field); err != nil {
				return err
			}
		}
		if err := os.MkdirAll(v.Dir, 0o777); err != nil {
			return err
		}
		if m.output, err = os.OpenFile(v.Dir+".out", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return err
		}
		c.members[id] = m
	}
	return nil
}

// Close kills every process, and returns what was seen and the first error.
func (c *Cluster) Close() ([]Phase, []Overlap, error) {
	err := context.Cause(c.ctx)
	c.abort(nil)
	for id, m := range c.members {
		c.kill(id)
		m.output.Close()
	}
	for _, link := range c.links {
		link.Close()
	}
	if c.claim != nil {
		c.claim.Close()
	}
	return c.phases, c.history.overlaps(), err
}

func (c *Cluster) check(err error) (ok bool) {
	if err != nil {
		c.abort(err)
	}
	return err == nil
}

// note records a fault that is about to happen, unless the scenario is over.
func (c *Cluster) note(format string, args ...any) (ok bool) {
	if c.ctx.Err() != nil {
		return false
	}
	fault := fmt.Sprintf(format, args...)
	c.faults, c.faultAt = append(c.faults, fault), time.Now()
	c.history.faults = append(c.history.faults, event{fault, c.faultAt})
	return true
}

// Ranked returns the ids from the highest down.
func (c *Cluster) Ranked() []spec.ID {
	ids := slices.Sorted(slices.Values(c.IDs))
	slices.Reverse(ids)
	return ids
}

// Start starts processes that are down. Each finds its folder as it left it.
func (c *Cluster) Start(ids ...spec.ID) {
	for _, id := range ids {
		if c.note("start %d", id) {
			c.check(c.start(id))
		}
	}
}

func (c *Cluster) start(id spec.ID) error {
	m := c.members[id]
	offset, err := m.output.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if c.Pattern != nil {
		m.probe = probe.Output(m.output, offset, c.Pattern)
	}
	c.route(id, true)
	child, err := host.Start(m.args, m.output)
	if err != nil {
		return err
	}
	var waiter sync.WaitGroup
	alive, killed := context.WithCancel(c.ctx)
	waiter.Go(func() {
		if how := child.Wait(); alive.Err() == nil {
			c.abort(&Failure{fmt.Sprintf("process %d ended by itself (%s)%s", id, how, m.lastWords()), !c.history.heard(id)})
		}
	})
	m.child, m.destroy = child, func() { killed(); child.Kill(); c.route(id, false); waiter.Wait() }
	c.watch(id)
	return nil
}

// route tells the links into a process whether it is up.
func (c *Cluster) route(id spec.ID, up bool) {
	for ends, link := range c.links {
		if ends[1] == id {
			c.check(link.SetUp(up))
		}
	}
}

// Kill kills processes, paused or not, and waits until they are gone.
func (c *Cluster) Kill(ids ...spec.ID) {
	for _, id := range ids {
		if c.note("kill %d", id) {
			c.kill(id)
		}
	}
}

func (c *Cluster) kill(id spec.ID) {
	if m := c.members[id]; m.child != nil {
		c.unwatch(id)
		m.destroy()
		m.child = nil
	}
}

// Pause freezes a running process.
func (c *Cluster) Pause(id spec.ID) {
	if c.note("pause %d", id) {
		c.unwatch(id)
		c.members[id].probe.Paused()
		c.members[id].child.Pause()
	}
}

// Resume wakes a paused process.
func (c *Cluster) Resume(id spec.ID) {
	if c.note("resume %d", id) {
		c.members[id].child.Resume()
		c.watch(id)
	}
}

// Cut silences the links, both ways, between each of some processes and each of others.
func (c *Cluster) Cut(some, others []spec.ID) {
	used := false
	for _, link := range c.links {
		used = used || link.Used()
	}
	if !used {
		c.abort(ErrBypassed)
	}
	if !c.note("cut %v from %v", some, others) {
		return
	}
	for _, a := range some {
		for _, b := range others {
			c.check(c.links[[2]spec.ID{a, b}].SetCut(true))
			c.check(c.links[[2]spec.ID{b, a}].SetCut(true))
		}
	}
}

// Heal undoes every cut.
func (c *Cluster) Heal() {
	if c.note("heal") {
		for _, link := range c.links {
			c.check(link.SetCut(false))
		}
	}
}

// Sleep lets time pass.
func (c *Cluster) Sleep(d time.Duration) { sleep(c.ctx, d) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
