package mesh

import (
	"context"
	"time"

	"github.com/elect/elect/spec"
)

// A countdown waits in short ticks, each set when the last is seen. A pause of
// this process, however long, costs one tick, and so is not blamed on a peer.
type countdown struct {
	step, left time.Duration
	tick       <-chan time.Time
}

func (m *Mesh) countdown(total time.Duration) countdown {
	step := max(m.config.Retry/8, total/16)
	return countdown{step, total, time.After(step)}
}

// Leads tells the mesh whom its owner last named.
func (m *Mesh) Leads(id spec.ID) { m.leader.Store(&id) }

// answered notes that a peer which was taken for dead is alive. Each such mistake
// doubles a ring's messages, so that under overload they would feed on each other.
// A mistake about the leader does not count: its next freeze must be noticed as fast.
func (l *link) answered() {
	if now := time.Now(); !l.led {
		l.mesh.lastOverload.Store(&now)
	}
}

// ackTimeout is longer for a while after a sign of overload.
func (m *Mesh) ackTimeout() countdown {
	if last := m.lastOverload.Load(); last != nil && time.Since(*last) < 2*m.config.Limit {
		return m.countdown(m.config.Limit)
	}
	return m.countdown(m.config.AckTimeout)
}

// count takes a tick.
func (c *countdown) count() { c.left, c.tick = c.left-c.step, time.After(c.step) }

func (c *countdown) over() bool { return c.left <= 0 }

// limited returns a context that ends after a countdown of Limit. The caller
// must cancel it.
func (m *Mesh) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	m.group.Go(func() {
		for wait := m.countdown(m.config.Limit); ; {
			select {
			case <-ctx.Done():
				return
			case <-wait.tick:
				wait.count()
				if wait.over() {
					cancel()
				}
			}
		}
	})
	return ctx, cancel
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
