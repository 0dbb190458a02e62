package fenced

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// change is the step in docs/guide/members.md. A
// node that leaves gets the addresses of the new members.
func (c *cluster) change(t *testing.T, id spec.ID, list ...spec.ID) {
	t.Helper()
	c.changeBy(t, node.SetPreparedMembers, id, list)
}

func (c *cluster) changeAll(t *testing.T, ids []spec.ID, list ...spec.ID) {
	t.Helper()
	for _, id := range ids {
		c.change(t, id, list...)
	}
}

// replace restarts a node on an empty folder.
func (c *cluster) replace(id spec.ID) {
	c.stop(id)
	os.RemoveAll(c.folder(id))
	c.start(id)
}

func (c *cluster) expectExit(t *testing.T, id spec.ID) {
	t.Helper()
	time.Sleep(3 * timeout)
	if len(c.members[id].done) == 0 {
		t.Fatalf("%d still runs, with %+v", id, c.members[id].Details())
	}
	wantError(t, c.outcome(id), "has left the cluster")
}

type setter func([]spec.ID, map[spec.ID]string, uint64) (uint64, error)

func (c *cluster) changeBy(t *testing.T, set setter, id spec.ID, list []spec.ID) {
	t.Helper()
	c.stop(id)
	if _, err := set(list, map[spec.ID]string{id: c.folder(id)}, 0); err != nil {
		t.Fatal(err)
	}
	c.lists[id] = list
	if !slices.Contains(list, id) {
		c.lists[id] = append(slices.Clone(list), id)
	}
	c.start(id)
}

func (c *cluster) expectHolder(t *testing.T, id spec.ID) {
	t.Helper()
	time.Sleep(4 * timeout)
	if holders := c.holders(); len(holders) != 1 || holders[id] == 0 {
		t.Fatalf("the holders are %v, want %d", holders, id)
	}
}

func TestAChangeCostsAboutOneFailover(t *testing.T) {
	for name, c := range map[string]struct{ list, order []spec.ID }{
		"grow":                     {five, []spec.ID{4, 5, 1, 2, 3}},
		"grow, the leader first":   {five, []spec.ID{3, 5, 4, 2, 1}},
		"swap one":                 {[]spec.ID{1, 2, 4}, []spec.ID{4, 1, 2, 3}},
		"swap one that goes first": {[]spec.ID{1, 2, 4}, []spec.ID{3, 4, 1, 2}},
		"shrink to one":            {[]spec.ID{1}, []spec.ID{1, 2, 3}},
		"swap all":                 {[]spec.ID{6, 4, 5}, []spec.ID{4, 5, 6, 1, 2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			list, order := c.list, c.order
			tell(t, func(t *testing.T, c *cluster) {
				for _, id := range order {
					c.change(t, id, list...)
					time.Sleep(3 * timeout)
					if details := c.members[id].Details(); slices.Contains(list, id) && !details.Ready {
						t.Errorf("%d is not ready: %+v", id, details)
					}
				}
				c.expectHolder(t, slices.Max(list))
				var idle time.Duration
				for history, i := c.history(), 1; i < len(history); i++ {
					idle += history[i].from.Sub(history[i-1].to)
				}
				if idle > 7*timeout/4 {
					t.Errorf("nobody led for %v: %v", idle, c.history())
				}
				for _, id := range order {
					if !slices.Contains(list, id) {
						wantError(t, c.outcome(id), "has left the cluster")
						c.start(id)
						wantError(t, c.outcome(id), "has left the cluster")
					}
				}
			})
		})
	}
}

// The new nodes start on empty folders, which nobody has prepared.
func TestNewMembersWaitWhileTheOldAreAMajority(t *testing.T) {
	for _, list := range [][]spec.ID{five, fixture.Ascending(7)} {
		tell(t, func(t *testing.T, c *cluster) {
			for _, id := range list[3:] {
				c.lists[id] = list
				c.start(id)
			}
			c.expectHolder(t, 3)
			c.expectUnfit(t, 4, "its data folder is new, and node 1 has other members")
			c.change(t, 3, list...)
			c.expectHolder(t, 2)
			c.expectUnfit(t, 3, fmt.Sprintf("it waits for more nodes to take the list %v: run set-members for the nodes [1 2], and start them", list))
			c.expectUnfit(t, 4, "run set-members for the nodes [1 2]")
			c.change(t, 1, list...)
			c.expectHolder(t, slices.Max(list))
		})
	}
}

func TestGoingBack(t *testing.T) {
	t.Run("before the change is complete, from a list that never had a majority", func(t *testing.T) {
		tell(t, func(t *testing.T, c *cluster) {
			c.change(t, 3, 3, 10, 20)
			c.expectHolder(t, 2)
			c.change(t, 3, three...)
			c.expectHolder(t, 3)
		})
	})
	t.Run("after it, with one node that never changed", func(t *testing.T) {
		tell(t, func(t *testing.T, c *cluster) {
			for _, id := range []spec.ID{4, 5, 2, 3} {
				c.change(t, id, five...)
			}
			c.expectHolder(t, 5)
			c.change(t, 3, three...) // 1 and 3 would be a majority of the old list
			c.expectHolder(t, 5)
			c.change(t, 2, three...)
			c.expectHolder(t, 3)
		})
	})
}

func TestASecondChangeOvertakesTheFirst(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.change(t, 4, 1, 2, 4)
		c.change(t, 1, 1, 2, 4)
		c.expectHolder(t, 3)
		c.change(t, 5, 1, 2, 5)
		c.change(t, 1, 1, 2, 5)
		c.expectHolder(t, 3)
		c.change(t, 2, 1, 2, 5)
		c.expectHolder(t, 5)
	})
}

// Node 3 has run with a list that never took effect, and so is an epoch ahead.
func TestANodeThatLeavesLateStillExits(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.change(t, 3, 2, 3, 5)
		for _, id := range []spec.ID{5, 2, 1} {
			c.change(t, id, 1, 2, 5)
		}
		c.expectHolder(t, 5)
		c.change(t, 3, 1, 2, 5)
		c.expectExit(t, 3)
	})
}

// Nodes 1 and 2 have only met the first folder of 3, and need the report of the second.
func TestNodesReturnAfterAFolderWasReplacedInTheirAbsence(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		for _, id := range three {
			c.change(t, id, 3)
		}
		c.expectHolder(t, 3)
		wantError(t, c.outcome(1), "has left the cluster")
		wantError(t, c.outcome(2), "has left the cluster")
		c.replace(3)
		c.change(t, 1, 1, 2)
		c.change(t, 2, 1, 2)
		c.expectHolder(t, 3)
		c.change(t, 3, 1, 2)
		c.expectHolder(t, 2)
	})
}

// The lists that node 1 knows have no node left. If it is stopped before it
// exits, it has also met the folder that 3 has lost since.
func TestANodeReturnsLongAfterItLeft(t *testing.T) {
	for _, exits := range []bool{true, false} {
		tell(t, func(t *testing.T, c *cluster) {
			c.change(t, 1, 2, 3)
			if !exits {
				time.Sleep(2 * timeout)
				c.stop(1)
			}
			c.changeAll(t, []spec.ID{2, 3}, 2, 3)
			c.expectHolder(t, 3)
			c.replace(3)
			c.expectHolder(t, 3)
			c.changeAll(t, three[1:], 3)
			c.expectHolder(t, 3)
			c.stop(2)
			c.changeAll(t, []spec.ID{1, 3}, 1, 3)
			c.expectHolder(t, 3)
		})
	}
}

// Node 1 has run with a mistaken list, so its epoch is ahead and its report is needed.
func TestANodeThatWaitsNamesTheNodesToChange(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.changeAll(t, three, 3)
		c.expectHolder(t, 3)
		c.changeAll(t, []spec.ID{4, 3}, 4)
		c.expectHolder(t, 4)
		for _, mistaken := range []spec.ID{3, 5} {
			c.change(t, 1, 1, 4, mistaken)
			time.Sleep(2 * timeout)
		}
		c.changeAll(t, []spec.ID{1, 4}, 1, 4)
		time.Sleep(4 * timeout)
		for _, id := range []spec.ID{1, 4} {
			c.expectUnfit(t, id, "run set-members for the nodes [3], and start them")
		}
		c.change(t, 3, 1, 4)
		c.expectHolder(t, 4)
	})
}

func TestAMemberThatHasNotMetAReplacementSaysToGoBack(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(1, 2)
		c.replace(3)
		c.changeAll(t, []spec.ID{3, 1}, 1)
		time.Sleep(4 * timeout)
		c.expectUnfit(t, 1, "ignores node 3, whose new data folder it has not met: if this lasts, go back")
		c.changeAll(t, three, three...)
		time.Sleep(4 * timeout)
		c.expectHolder(t, 3)
		c.changeAll(t, []spec.ID{3, 1}, 1)
		c.expectHolder(t, 1)
	})
}

// Node 1 has met only the first folder of 3, whose word it needs.
func TestANodeThatLeavesExitsThoughAFolderWasReplaced(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(1)
		c.changeAll(t, three[1:], 2, 3)
		c.expectHolder(t, 3)
		c.replace(3)
		c.expectHolder(t, 3)
		c.change(t, 1, 2, 3)
		c.expectExit(t, 1)
	})
}

// Nodes 4 and 5 start on empty folders and meet nobody, so they take themselves for founders.
func TestEmptyFoldersThatAreNoMajorityAreSafe(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.ids = five
		c.split(4, 5)
		c.lists[4], c.lists[5] = five, five
		c.start(4, 5)
		c.expectHolder(t, 3)
		c.split(3, 4, 5)
		c.changeBy(t, node.SetMembers, 3, five)
		c.expectHolder(t, 2)
		c.split()
		c.changeBy(t, node.SetMembers, 1, five)
		c.changeBy(t, node.SetMembers, 2, five)
		time.Sleep(10 * timeout)
		c.expectHolder(t, 5)
	})
}

// Nothing can tell this from a first start with node 3 down, until they meet it.
func TestAMajorityOfEmptyFoldersGivesWayOnceItMeetsTheCluster(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		list := []spec.ID{3, 4, 5}
		c.ids = five
		c.split(4, 5)
		c.lists[4], c.lists[5] = list, list
		c.start(4, 5)
		c.await(t, 5, 4*timeout)
		c.split()
		time.Sleep(10 * timeout)
		c.expectHolder(t, 3)
		c.expectUnfit(t, 5, "its data folder is new, and node 3 has other members")
		c.forget()
	})
}

// The terms are ahead of the clock, so only the reports can carry them.
func TestNewMembersLearnTheTerms(t *testing.T) {
	must(t, judge(simulate(t, "bully", three, func(t *testing.T, c *cluster) {
		_, err := node.ForceMembers(three, map[spec.ID]string{1: c.folder(1), 2: c.folder(2), 3: c.folder(3)}, 1<<50)
		must(t, err)
		c.start(three...)
		c.expectHolder(t, 3)
		for _, id := range []spec.ID{4, 1, 2} {
			c.change(t, id, 4)
		}
		c.expectHolder(t, 4)
	})))
}

// A plan is any series of changes of single nodes, crashes and cuts.
type plan []struct {
	Kind string
	Node spec.ID
	List int
	Wait time.Duration
}

var planLists = [][]spec.ID{three, five, {3, 4, 5}, {1, 2}}

var plans = rapid.Custom(func(t *rapid.T) plan {
	p := make(plan, rapid.IntRange(6, 18).Draw(t, "steps"))
	list := 0
	for i := range p {
		if rapid.IntRange(0, 4).Draw(t, "another list") == 0 || i == 0 {
			list = (list + rapid.IntRange(1, 3).Draw(t, "list")) % len(planLists)
		}
		p[i].Kind = rapid.SampledFrom([]string{"change", "change", "change", "change", "restart", "isolate", "heal"}).Draw(t, "kind")
		p[i].Node, p[i].List = five[(i+rapid.IntRange(0, 4).Draw(t, "node"))%5], list
		p[i].Wait = time.Duration(12-rapid.IntRange(0, 12).Draw(t, "wait")) * timeout / 4
	}
	return p
})

// run judges a plan, and reports whether a node outside the first list has led.
func (p plan) run(t *testing.T, set setter) (moved bool, err error) {
	leaderships := simulate(t, "bully", five, func(t *testing.T, c *cluster) {
		ranWith := map[spec.ID]int{}
		for _, id := range three {
			c.lists[id] = three
			c.start(id)
		}
		c.await(t, 3, 2*timeout)
		for _, step := range p {
			list, exists := planLists[step.List], c.lists[step.Node] != nil
			switch {
			case step.Kind == "change" && (exists || slices.Contains(list, step.Node)) && ranWith[step.Node] < 3:
				c.kill(step.Node)
				c.changeBy(t, set, step.Node, list)
				ranWith[step.Node]++
			case step.Kind == "restart" && exists:
				c.restart(step.Node)
			case step.Kind == "isolate":
				c.split(step.Node)
			case step.Kind == "heal":
				c.split()
			}
			time.Sleep(step.Wait)
		}
		c.split()
		for _, id := range slices.Sorted(maps.Keys(c.members)) {
			c.kill(id)
		}
		// However it stands, one list for all gets a leader.
		folders := map[spec.ID]string{}
		for _, id := range five {
			folders[id], c.lists[id] = c.folder(id), five
		}
		moved = slices.ContainsFunc(c.history(), func(l *leadership) bool { return l.id > 3 })
		for id, folder := range folders {
			_, failed := set(five, map[spec.ID]string{id: folder}, 0)
			must(t, failed)
		}
		c.start(five...)
		time.Sleep(8 * timeout)
		if holders := c.holders(); holders[5] == 0 {
			err = fmt.Errorf("in the end the holders are %v, and 5 has %+v", holders, c.members[5].Details())
		}
	})
	if unsafe := judge(leaderships); unsafe != nil {
		return moved, unsafe
	}
	return moved, err
}

func TestAnyPlanOfChangesIsSafeAndCanBeCompleted(t *testing.T) {
	runs, moves := 0, 0
	testenv.Rapid(t, 4, func(r *rapid.T) {
		moved, err := plans.Draw(r, "plan").run(t, node.SetPreparedMembers)
		if err != nil {
			r.Fatal(err)
		}
		runs++
		if moved {
			moves++
		}
	})
	t.Logf("a new member led in %d of %d plans", moves, runs)
	if moves == 0 {
		t.Error("no change was ever completed")
	}
}

func TestAChangeThatDoesNotWaitGivesTwoLeaders(t *testing.T) {
	grow := plan{{"change", 3, 1, timeout}, {"change", 4, 1, 0}, {"change", 5, 1, 3 * timeout}}
	force := func(list []spec.ID, folders map[spec.ID]string, _ uint64) (uint64, error) {
		return node.ForceMembers(list, folders, 1) // a folder with no term would still wait
	}
	if _, err := grow.run(t, force); err == nil || !strings.Contains(err.Error(), "two leaders") {
		t.Errorf("got %v", err)
	}
}
