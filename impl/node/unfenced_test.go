package node

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/spec"
)

func TestWorkWithoutALeaseNeedsConsent(t *testing.T) {
	config := Config{ID: 1, Peers: []Peer{{1, "127.0.0.1:1"}}, OnLeading: func(context.Context) {}}
	if _, err := New(config); !strings.Contains(fmt.Sprint(err), "Config.Unfenced") {
		t.Errorf("got %v", err)
	}
	config.Unfenced = true
	if _, err := New(config); err != nil {
		t.Error(err)
	}
}

// leadsAlone fails unless only the given node leads, for longer than a node remembers a rival.
func (c *cluster) leadsAlone(want spec.ID) {
	c.Helper()
	time.Sleep(2 * settling)
	c.unchangedBy(func() { time.Sleep(3 * yieldFor * DefaultTimeout) })
	for id, m := range c.up {
		if m.Status().Leading != (id == want) {
			c.Errorf("want the leader %d, and %d has %+v", want, id, m.Status())
		}
	}
}

func TestUnfencedSidesThatDifferHaveOneLeader(t *testing.T) {
	for _, odd := range upTo(3) {
		forEach(t, upTo(3), func(c *cluster) {
			c.configure = func(config *Config) {
				if config.ID == odd {
					config.Algorithm = Algorithms()[(slices.Index(Algorithms(), c.algorithm)+1)%len(Algorithms())]
				}
			}
			for _, id := range c.ids {
				c.start(id)
			}
			c.leadsAlone(3)
			c.expectWarning("gives way")
			c.stop(3)
			c.leadsAlone(2)
		})
	}
}

func TestUnfencedMembersChangeOneAtATimeUnderOneLeader(t *testing.T) {
	forEach(t, upTo(3), func(c *cluster) {
		c.boot()
		c.ids = []spec.ID{1, 2, 4}
		c.start(4)
		c.leadsAlone(3)
		c.stop(1)
		c.start(1)
		c.leadsAlone(2)
		c.stop(2)
		c.start(2)
		c.leadsAlone(4)
	})
}

func TestAnUnfencedNodeThatBacksOffLeadsOnlyAlone(t *testing.T) {
	const backoff = 300 * DefaultTimeout
	forEach(t, upTo(2), func(c *cluster) {
		c.start(1)
		c.configure = func(config *Config) { config.Backoff = backoff }
		c.start(2)
		c.leadsAlone(1)
		c.agreeOn(2, backoff)
		c.stop(2)
		c.start(2)
		c.leadsAlone(1)
		c.stop(1)
		c.agreeOn(2, 8*DefaultTimeout)
	})
}

func TestTheDrainOfAnUnfencedNodeSurvivesARestart(t *testing.T) {
	dir := t.TempDir()
	forEach(t, upTo(2), func(c *cluster) {
		c.configure = func(config *Config) { config.DataDir = filepath.Join(dir, c.algorithm, fmt.Sprint(config.ID)) }
		c.boot()
		if err := c.up[2].Drain(context.Background()); err != nil {
			c.Fatal(err)
		}
		c.stop(2)
		c.start(2)
		c.leadsAlone(1)
		c.up[2].Undrain()
		c.stop(2)
		c.start(2)
		c.leadsAlone(2)
	})
}
