package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// ErrNoEffect ends a scenario in which the program may get round a cut.
var ErrNoEffect = errors.New("a fault of the network had no effect")

// A fault is one of the network.
type fault struct {
	network.Fault
	since time.Time
	hits  func() int
}

// An Effect says how many packets a fault of the network met. Behind proxies, it
// counts reads and attempts to connect.
type Effect struct {
	Fault   string `json:"fault"`
	Packets int    `json:"packets"`
}

// Apply keeps a fault of the network in force until Heal.
func (c *Cluster) Apply(f network.Fault) error {
	if !c.anyPair(f.Covers) {
		return fmt.Errorf("%q is on no link", f)
	}
	c.note(timeline.Entry{Text: f.String()})
	hits, err := c.network.Apply(f)
	c.check(err)
	c.inForce = append(c.inForce, fault{f, c.clock.Now(), hits})
	return nil
}

func (c *Cluster) anyPair(f func(a, b spec.ID) bool) bool {
	return slices.ContainsFunc(c.IDs, func(a spec.ID) bool {
		return slices.ContainsFunc(c.IDs, func(b spec.ID) bool { return f(a, b) })
	})
}

// Heal ends every fault of the network.
func (c *Cluster) Heal() error {
	if c.inForce == nil {
		return errors.New("there is nothing to heal")
	}
	c.backoff = max(c.backoff, c.clock.Now().Sub(c.inForce[0].since))
	c.countEffects()
	c.note(timeline.Entry{Text: "heal"})
	c.check(c.network.Heal())
	return nil
}

// Recover heals the network, resumes the paused processes, and starts those that are down.
func (c *Cluster) Recover() error {
	if c.inForce != nil {
		c.Heal()
	}
	return errors.Join(c.Do("resume", c.In(Paused)), c.Do("start", c.In(Down)))
}

func (c *Cluster) countEffects() {
	for _, f := range c.inForce {
		e := Effect{f.String(), f.hits()}
		c.found.Effects = append(c.found.Effects, e)
		if c.idle(f) {
			c.found.Idle = append(c.found.Idle, e.Fault)
		}
		c.history.log(timeline.Entry{Kind: timeline.Note, Text: fmt.Sprintf("packets met by %s: %d", e.Fault, e.Packets)})
	}
	c.inForce = nil
}

func (c *Cluster) idle(f fault) bool {
	return f.hits() == 0 && !slices.ContainsFunc(c.inForce, func(g fault) bool {
		return g.Kind == f.Kind && g.hits() > 0 && !c.anyPair(func(a, b spec.ID) bool { return f.Covers(a, b) != g.Covers(b, a) })
	})
}

// reaches reports whether what a sends can get to b.
func (c *Cluster) reaches(a, b spec.ID) bool {
	return !slices.ContainsFunc(c.inForce, func(f fault) bool { return f.Kind.Separates() && f.Covers(a, b) })
}

// doubtfulCut returns an error if nothing shows that a cut in force lies in the program's way.
func (c *Cluster) doubtfulCut() error {
	for _, f := range c.inForce {
		if f.Kind.Separates() && c.idle(f) && !c.anyPair(func(a, b spec.ID) bool { return f.Covers(a, b) && (c.network.Carries(a, b) || c.network.Carries(b, a)) }) {
			return NoEffect(f.String())
		}
	}
	return nil
}

// NoEffect returns ErrNoEffect for one fault.
func NoEffect(fault string) error {
	return fmt.Errorf("%w: %q met no traffic, so the program sent nothing there, or has another way", ErrNoEffect, fault)
}
