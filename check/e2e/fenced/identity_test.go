package fenced

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

// pointing gives a node another address for one id.
func pointing(id spec.ID, address string) func(*node.Config) {
	return func(config *node.Config) {
		config.Peers = slices.Clone(config.Peers)
		config.Peers[id-1].Address = address
	}
}

// startAs starts a node at an address and in a folder of its own, and knows it by the key.
func (c *cluster) startAs(key spec.ID, id spec.ID, changes ...func(*node.Config)) {
	c.members[key] = c.launch(key, c.folder(key), append(changes, pointing(id, fmt.Sprint(key)), func(config *node.Config) { config.ID = id })...)
}

func (c *cluster) restart(id spec.ID, changes ...func(*node.Config)) {
	c.kill(id)
	c.members[id] = c.launch(id, c.folder(id), changes...)
}

// In these stories, 13 is a second node with the id 3.
func TestAReplacementIsRefusedWhileTheOldNodeCanLead(t *testing.T) {
	for name, cuts := range map[string][][2]string{
		"all links work":               nil,
		"1 never sees the old node":    {{"1", "3"}},
		"the halves never meet at all": {{"1", "3"}, {"1", "2"}, {"13", "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(t *testing.T, c *cluster) {
				for _, link := range cuts {
					c.network.Cut(link[0], link[1])
					c.network.Cut(link[1], link[0])
				}
				c.startAs(13, 3)
				c.restart(1, pointing(3, "13"))
				if holder := c.settle(t); holder != 3 {
					t.Errorf("%d holds the lease", holder)
				}
				c.expectLogged(t, "node 3 has another data folder than before")
			})
		})
	}
}

// The old node's last lease, from the vote of 2, must end before the new one's begins.
func TestAReplacementTakesOverOnceTheOthersTurnToIt(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.startAs(13, 3)
		c.restart(1, pointing(3, "13"))
		time.Sleep(3 * timeout)
		c.restart(2, pointing(3, "13"))
		if holder := c.settle(t); holder != 13 {
			t.Errorf("%d holds the lease", holder)
		}
		c.expectLogged(t, "another process answers at the address that node 1 has for node 3")
	})
}

// The address of 3 passes to the new node, as a name in DNS can, with no restart of the voters.
func TestAReplacementWaitsOutTheOldNodesLease(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.moved.Store("3", "13")
		c.startAs(13, 3)
		c.await(t, 13, 5*timeout)
	})
}

// Nodes 11 to 13 are another cluster with the ids 1 to 3, in which 11 has the
// address of our 3. Its grants for its own leader would count for ours.
func TestAStrangerAtAStaleAddressGivesNoVote(t *testing.T) {
	for _, mutual := range []bool{false, true} {
		tell(t, func(t *testing.T, c *cluster) {
			theirs := []func(*node.Config){pointing(1, "11"), pointing(2, "12"), pointing(3, "13"), func(config *node.Config) { config.OnLeading = nil }}
			c.startAs(12, 2, theirs...)
			c.startAs(13, 3, theirs...)
			c.startAs(11, 1, append(theirs, pointing(3, "3"))...)
			c.split(3)
			if mutual {
				c.restart(3, pointing(1, "11"))
			}
			time.Sleep(10 * timeout)
			if status := c.members[3].Status(); status.Leader.Is(3) {
				t.Errorf("a stranger backs %+v", status)
			}
			c.stop(11, 12, 13)
			if holder := c.settle(t); holder != 2 {
				t.Errorf("%d holds the lease", holder)
			}
			for _, l := range c.history()[1:] {
				if l.id != 2 {
					t.Errorf("%v, with a stranger's vote", l)
				}
			}
		})
	}
}

func TestAStrangerDoesNotDisturbALinkThatWorks(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(2)
		c.startAs(11, 1, pointing(2, "12"))
		time.Sleep(20 * timeout)
		if len(c.history()) != 1 || c.holders()[3] == 0 {
			t.Errorf("the leaders were %v", c.history())
		}
	})
}

// This is the procedure under "Replacing a node" in docs/guide/fencing.md.
func TestANodeReturnsAfterALostDisk(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.kill(3)
		os.RemoveAll(c.folder(3))
		time.Sleep(2 * timeout)
		c.await(t, 2, timeout)
		c.start(3)
		c.await(t, 3, timeout)
		c.stop(2) // from now on it is a member like any other
		c.restart(1)
		c.restart(3)
		c.await(t, 3, 3*timeout)
	})
}
