package fenced

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

func (c *cluster) expectUnfit(t *testing.T, id spec.ID, want string) {
	t.Helper()
	if details := c.members[id].Details(); !strings.Contains(details.Unfit, want) {
		t.Errorf("%d has %+v, want %q", id, details, want)
	}
}

// The work goes on for as long as LeaseLeft allows, which the judge must find safe.
func TestWorkThatKeepsToLeaseLeftNeverOverlaps(t *testing.T) {
	for name, fault := range map[string]func(*cluster){
		"it is cut off": func(c *cluster) { c.split(3) },
		"it is drained": func(c *cluster) { c.members[3].Drain(context.Background()) },
		"it is stopped": func(c *cluster) { c.stop(3) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(t *testing.T, c *cluster) {
				c.untilLeaseEnds.Store(true)
				fault(c)
				c.await(t, 2, 15*timeout)
				c.untilLeaseEnds.Store(false)
				if left, _ := node.LeaseLeft(c.history()[0].ctx); left != 0 {
					t.Errorf("the old lease has %v left", left)
				}
			})
		})
	}
}

func TestANodeIsUnfitUntilItsLastCallReturns(t *testing.T) {
	simulate(t, "bully", three, func(t *testing.T, c *cluster) {
		c.start(three...)
		c.await(t, 3, 2*timeout)
		c.linger.Store(int64(30 * timeout))
		c.split(3)
		token := c.await(t, 2, 2*timeout)
		c.linger.Store(0)
		c.split()
		time.Sleep(20 * timeout)
		if c.holders()[2] != token {
			t.Errorf("the leaders were %v", c.history())
		}
		c.expectUnfit(t, 3, "OnLeading has not returned")
		c.await(t, 3, 12*timeout)
	})
}

func TestAnUnfencedNodeDoesNotLeadBesideFencedPeers(t *testing.T) {
	for _, id := range []spec.ID{1, 3} {
		tell(t, func(t *testing.T, c *cluster) {
			c.stop(id)
			c.config.Fenced = false
			c.start(id)
			time.Sleep(10 * timeout)
			c.expectUnfit(t, id, "is fenced, and this one is not")
			c.split(id) // it does not forget them
			time.Sleep(10 * timeout)
			c.split()
			if last := c.history()[len(c.history())-1]; last.id == id {
				t.Errorf("the leaders were %v", c.history())
			}
			for _, other := range three { // now it was no mistake
				if other != id {
					c.stop(other)
					c.start(other)
				}
			}
			time.Sleep(15 * timeout)
			if details := c.members[id].Details(); details.Unfit != "" || !c.members[3].Status().Leading {
				t.Errorf("%d has %+v, and 3 has %+v", id, details, c.members[3].Status())
			}
			c.forget() // unfenced leaders may overlap
		})
	}
}

func TestALeaderResignsToTheNodeThatItNames(t *testing.T) {
	for _, algorithm := range algorithms() {
		must(t, judge(simulate(t, algorithm, five, func(t *testing.T, c *cluster) {
			c.start(five...)
			c.await(t, 5, 2*timeout)
			time.Sleep(timeout)
			leader := spec.ID(5)
			for _, successor := range []spec.ID{2, 4, 1, 5, 3} {
				must(t, c.members[leader].ResignTo(t.Context(), successor))
				token := c.await(t, successor, timeout/2)
				time.Sleep(7 * timeout)
				if c.holders()[successor] != token {
					t.Fatalf("%s: the leaders were %v", algorithm, c.history())
				}
				leader = successor
			}
			c.stop(3)
			c.await(t, 5, 2*timeout)
		})))
	}
}

func TestALeaderDoesNotResignToANodeThatCannotLead(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		must(t, c.members[1].Drain(t.Context()))
		wantError(t, c.members[2].ResignTo(t.Context(), 1), "does not lead")
		c.stop(2)
		for successor, want := range map[spec.ID]string{1: "it is drained", 2: "does not answer", 3: "leads already", 4: "not among the members"} {
			wantError(t, c.members[3].ResignTo(t.Context(), successor), want)
		}
		if len(c.history()) != 1 || c.holders()[3] == 0 {
			t.Errorf("the leaders were %v", c.history())
		}
	})
}

func TestADrainOutlastsARestart(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		must(t, c.members[3].Drain(t.Context()))
		c.restart(3)
		time.Sleep(5 * timeout)
		c.expectUnfit(t, 3, "it is drained")
		c.members[3].Undrain()
		c.restart(3)
		c.await(t, 3, 3*timeout)
	})
}

// A folder in the place of the temporary file fails each write, as a full disk does.
func TestAFollowerFindsThatItCannotWriteBeforeItMust(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		obstacle := filepath.Join(c.folder(2), "term.new")
		must(t, os.MkdirAll(filepath.Join(obstacle, "full"), 0o700))
		time.Sleep(5 * timeout)
		if details := c.members[2].Details(); details.Ready || !strings.Contains(details.DiskError, "term.new") {
			t.Errorf("2 has %+v", details)
		}
		c.expectUnfit(t, 2, "its data folder takes no writes")
		wantError(t, c.members[2].Drain(t.Context()), "a restart may undo it")
		must(t, os.RemoveAll(obstacle))
		c.members[2].Undrain()
		time.Sleep(6 * timeout)
		if details := c.members[2].Details(); !details.Ready || details.Unfit != "" || details.DiskError != "" {
			t.Errorf("2 has %+v", details)
		}
	})
}
