package node

import (
	"sync/atomic"
	"testing"
	"time"
)

// The last heartbeat or renewal can be T/4 old when the pause begins.
func TestALeaderBearsAPauseOfAlmostThreeQuartersOfTheTimeout(t *testing.T) {
	test := func(c *cluster) {
		c.boot()
		length := 7 * DefaultTimeout / 10
		if c.algorithm == "ring" { // the gate lets its wait of T/2 for acknowledgements run on, as a real pause does not
			length = 4 * DefaultTimeout / 10
		}
		for phase := time.Duration(0); phase < DefaultTimeout/4; phase += 12 * time.Millisecond {
			c.unchangedBy(func() {
				time.Sleep(phase)
				c.up[3].pause()
				time.Sleep(length)
				c.up[3].resume()
			})
		}
	}
	t.Run("plain", func(t *testing.T) { forEach(t, upTo(3), test) })
	t.Run("fenced", func(t *testing.T) { withDisks(t, func(c *cluster, _ *[4]atomic.Int64) { test(c) }) })
}

// The whole machine stalls, and the followers wake first. A fenced leader's lease would run out.
func TestAFollowerDoesNotBlameTheLeaderForItsOwnPause(t *testing.T) {
	forEach(t, upTo(3), func(c *cluster) {
		c.boot()
		c.unchangedBy(func() {
			for _, id := range c.ids {
				c.up[id].pause()
			}
			time.Sleep(2 * DefaultTimeout)
			for _, id := range c.ids {
				c.up[id].resume()
				time.Sleep(DefaultTimeout / 20)
			}
		})
	})
}

func TestRenewalsWaitForNoDisk(t *testing.T) {
	withDisks(t, func(c *cluster, write *[4]atomic.Int64) {
		c.boot()
		c.unchangedBy(func() {
			for _, id := range c.ids {
				write[id].Store(int64(settling))
			}
			time.Sleep(settling)
		})
	})
}
