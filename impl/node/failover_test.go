package node

import (
	"context"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/spec"
)

func TestAStoppedLeaderIsReplacedWithoutATimeout(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		for leader := spec.ID(5); leader > 1; leader-- {
			c.stop(leader)
			c.agreeOn(leader-1, DefaultTimeout/10)
			time.Sleep(DefaultTimeout)
		}
	})
}

func TestAFrozenLeaderIsReplacedAndComesBack(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		c.up[5].pause()
		time.Sleep(DefaultTimeout / 2)
		c.agreeOn(5, 0)
		c.agreeOn(4, 5*DefaultTimeout/4)
		c.up[5].resume()
		c.agreeOn(5, 2*DefaultTimeout)
	})
}

func TestAFrozenHeirDoesNotHoldUpTheElection(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		c.up[4].pause()
		c.stop(5)
		c.agreeOn(3, 2*DefaultTimeout)
	})
}

// On the ring, the leader's heartbeats reach 3 and 4 only if 1 skips 2.
func TestAFrozenFollowerDisturbsNobody(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		c.unchangedBy(func() {
			c.up[2].pause()
			time.Sleep(settling)
		})
		if skips := c.up[1].metrics.undeliverable.Load(); (skips > 0) != (c.algorithm == "ring") {
			c.Errorf("node 1 skipped its successor %d times", skips)
		}
	})
}

func TestAPartitionGivesTwoLeadersUntilItHeals(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		c.split(c.Cut, 1, 2)
		time.Sleep(settling)
		c.agreeOn(2, 0, 1, 2)
		c.agreeOn(5, 0, 3, 4, 5)
		c.split(c.Heal, 1, 2)
		c.checkSettles()
		c.close()
		if c.mostLeaders != 2 {
			c.Errorf("%d led at once, want 2", c.mostLeaders)
		}
	})
}

func TestARestartedLeaderIsWatchedAgain(t *testing.T) {
	forEach(t, upTo(3), func(c *cluster) {
		c.boot()
		for range 3 {
			c.stop(3)
			c.agreeOn(2, DefaultTimeout/10)
			c.start(3)
			c.agreeOn(3, DefaultTimeout)
			time.Sleep(DefaultTimeout)
		}
	})
}

// Unchecked, Bully's cascade can double its messages with each member.
func TestALowRestartCausesNoStorm(t *testing.T) {
	const size = 16
	forEach(t, upTo(size), func(c *cluster) {
		c.boot()
		random := rand.New(rand.NewPCG(1, 1))
		for _, id := range c.ids { // over equal links, all ELECTIONs would come before any result
			c.split(func(from, to string) { c.Delay(from, to, time.Duration(random.IntN(8000))*time.Microsecond) }, id)
		}
		time.Sleep(DefaultTimeout)
		c.stop(1)
		leader := c.up[size].Status()
		c.locked(func() { clear(c.sent) })
		c.start(1)
		time.Sleep(2 * DefaultTimeout)
		c.agreeOn(size, 0)
		if c.up[size].Status() != leader {
			c.Errorf("the leader was interrupted")
		}
		c.close()
		messages := 0
		for _, sent := range c.sent {
			messages += len(sent)
		}
		if limit := size*size + 10*size; messages > limit { // an ELECTION and an OK for each pair, and heartbeats
			c.Errorf("%d messages, want at most %d", messages, limit)
		}
	})
}

// Here a handshake takes longer than a ring waits for a silent peer.
func TestASlowNetworkSettles(t *testing.T) {
	forEach(t, upTo(4), func(c *cluster) {
		for _, id := range c.ids {
			c.split(func(from, to string) { c.Delay(from, to, DefaultTimeout/5) }, id)
		}
		c.boot()
		c.stop(4)
		c.checkSettles()
	})
}

func TestEachFreezeCostsWhatTheFirstDoes(t *testing.T) {
	forEach(t, upTo(5), func(c *cluster) {
		c.boot()
		for range 4 {
			c.up[5].pause()
			c.agreeOn(4, 7*DefaultTimeout/4)
			c.up[5].resume()
			time.Sleep(5 * DefaultTimeout / 2)
			c.agreeOn(5, 0)
		}
	})
}

// The top node's old connections stay silent for ever, and it comes back on new ones.
func TestANodeThatVanishedIsReachedAsSoonAsItReturns(t *testing.T) {
	for _, away := range []time.Duration{DefaultTimeout / 2, 2 * DefaultTimeout, 7 * DefaultTimeout} {
		forEach(t, upTo(3), func(c *cluster) {
			var address atomic.Value
			address.Store(addressOf(3))
			c.configure = func(config *Config) {
				config.Transport = (movingTransport{config.Transport, &address})
				if config.ID == 3 {
					config.Transport, config.Listen = c.Transport(address.Load().(string)), address.Load().(string)
				}
			}
			c.boot()
			c.split(c.Cut, 3)
			c.stop(3)
			time.Sleep(away)
			address.Store("elsewhere")
			c.start(3)
			time.Sleep(DefaultTimeout / 2)
			for _, id := range []spec.ID{1, 2} {
				c.up[id].mesh.Send(3, []byte("?"))
			}
			time.Sleep(DefaultTimeout / 10)
			if c.up[3].metrics.rejected.Load() != 2 {
				c.Errorf("after %v away, its peers cannot send to it", away)
			}
		})
	}
}

// A movingTransport dials node 3 wherever it now is.
type movingTransport struct {
	Transport
	address *atomic.Value
}

func (t movingTransport) Dial(ctx context.Context, address string) (net.Conn, error) {
	if address == addressOf(3) {
		address = t.address.Load().(string)
	}
	return t.Transport.Dial(ctx, address)
}

func TestADrainedLeaderIsReplacedWithoutATimeout(t *testing.T) {
	forEach(t, upTo(4), func(c *cluster) {
		c.boot()
		c.up[3].Drain(context.Background())
		if err := c.up[4].Resign(context.Background()); err == nil {
			c.Errorf("a node that is not fenced has resigned")
		}
		c.up[4].Drain(context.Background())
		c.agreeOn(2, DefaultTimeout/4, 1, 2)
		c.unchangedBy(func() {})
		c.up[4].Undrain()
		c.agreeOn(4, DefaultTimeout/4, 1, 2, 4)
	})
}
