package cluster

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/elect/elect/spec"
)

const (
	interval = 10 * time.Millisecond // between one answer and the next question
	bootTime = 10 * time.Second      // the least wait before a program is called mute
)

// A Phase is some faults and the calm after them.
type Phase struct {
	Faults    []string `json:"faults"`
	Leader    spec.ID  `json:"leader"` // whom all should name
	Converged bool     `json:"converged"`
	Millis    float64  `json:"ms"`       // if so, from the last fault until the agreement that lasted
	Relapses  int      `json:"relapses"` // agreements that did not last
}

// watch keeps asking a process whom it names, until unwatch.
func (c *Cluster) watch(id spec.ID) {
	m := c.members[id]
	ctx, stop := context.WithCancel(c.ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; ctx.Err() == nil; sleep(ctx, interval) {
			asked := time.Now()
			if answer, err := m.probe.Ask(ctx); ctx.Err() == nil {
				c.history.record(id, asked, time.Now(), answer, err)
			}
		}
	})
	m.stopWatching = func() { stop(); watcher.Wait() }
}

func (c *Cluster) unwatch(id spec.ID) {
	if m := c.members[id]; m.stopWatching != nil {
		m.stopWatching()
		m.stopWatching = nil
		c.history.forget(id)
	}
}

// Settle demands that all running processes come to name the highest of them,
// and keep to it. At least one must be running.
func (c *Cluster) Settle() { c.SettleAmong(c.IDs) }

// SettleAmong is Settle for one side of a cut.
func (c *Cluster) SettleAmong(side []spec.ID) {
	if c.ctx.Err() != nil {
		return
	}
	ids := slices.DeleteFunc(slices.Clone(side), func(id spec.ID) bool { return c.members[id].stopWatching == nil })
	phase := Phase{Faults: c.faults, Leader: slices.Max(ids)}
	defer func() { c.phases, c.faults = append(c.phases, phase), nil }()

	var began time.Time // of the agreement that is being timed
	for ; c.ctx.Err() == nil; c.Sleep(interval) {
		waited := time.Since(c.faultAt)
		from, lasted, agreed := c.history.agreement(ids, phase.Leader, c.faultAt)
		if !began.IsZero() && !from.Equal(began) {
			phase.Relapses++
			began = time.Time{}
		}
		if agreed && lasted > 0 {
			began = from
		}
		inTime := agreed && from.Sub(c.faultAt) <= c.Deadline
		switch heard := c.history.heard(c.IDs...); {
		case inTime && lasted >= c.Hold:
			phase.Converged, phase.Millis = true, millis(from.Sub(c.faultAt))
			return
		case inTime && waited < 2*c.Deadline+c.Hold: // it may yet last
		case heard && waited > c.Deadline:
			c.abort(&Failure{Reason: fmt.Sprintf("no lasting agreement on %d within %v: %s", phase.Leader, c.Deadline, c.describe(ids))})
		case waited > max(c.Deadline, bootTime):
			c.abort(&Failure{"no process has said whom it names: " + c.describe(ids[:1]) + c.members[ids[0]].lastWords(), true})
		}
	}
}

func (c *Cluster) describe(ids []spec.ID) string {
	var parts []string
	for _, id := range ids {
		parts = append(parts, c.history.describe(id))
	}
	return strings.Join(parts, ", ")
}

// lastWords returns a process's command and the end of its output, for an error.
func (m *member) lastWords() string {
	tail := make([]byte, 2000)
	size, _ := m.output.Seek(0, io.SeekEnd)
	n, _ := m.output.ReadAt(tail, max(0, size-int64(len(tail))))
	text := fmt.Sprintf("\ncommand: %q", m.args)
	for line := range strings.Lines(strings.ToValidUTF8(string(tail[:n]), "?")) {
		text += "\n| " + strings.TrimRight(line, "\r\n")
	}
	return text
}
