package node

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// checkClusters gives property random clusters of each algorithm, in virtual
// time. The flags -rapid.seed and -rapid.checks override its defaults.
func checkClusters(t *testing.T, cases int, slowest time.Duration, property func(*rapid.T, *cluster)) {
	cases *= testenv.ByTier(1, 3, 12)
	for name, value := range map[string]any{"rapid.seed": 1, "rapid.checks": cases, "rapid.nofailfile": true} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue && os.Getenv(strings.ToUpper(strings.ReplaceAll(name, ".", "_"))) == "" {
			f.Value.Set(fmt.Sprint(value))
			defer f.Value.Set(f.DefValue)
		}
	}
	for _, algorithm := range Algorithms() {
		t.Run(algorithm, rapid.MakeCheck(func(t *rapid.T) {
			rapid.SyncTest(t, func(t *rapid.T) {
				pool := rapid.Permutation([]spec.ID{0, 2, 9, 10, 31, 100}).Draw(t, "ids")
				latency := rapid.SampledFrom([]time.Duration{slowest / 20, 0, slowest / 4, slowest}).Draw(t, "latency")
				c := newCluster(t, algorithm, latency, pool[rapid.IntRange(0, 4).Draw(t, "unused ids"):]...)
				defer c.close()
				property(t, c)
			})
		}))
	}
}

// drawPause favours the short gaps at which faults meet an election under way.
func drawPause(t *rapid.T) time.Duration {
	longest := rapid.SampledFrom([]int{300, 20, 1500}).Draw(t, "longest pause")
	return time.Duration(longest-rapid.IntRange(0, longest).Draw(t, "less")) * time.Millisecond
}

func TestAnyFaultsEndInTheHighestLeading(t *testing.T) {
	checkClusters(t, 24, 40*time.Millisecond, func(t *rapid.T, c *cluster) {
		c.boot()
		for range 12 - rapid.IntRange(0, 11).Draw(t, "faults spared") {
			c.injectFault(t)
			time.Sleep(drawPause(t))
		}
		c.endFaults()
		c.checkSettles()
		c.checkLinksAreFIFO()
	})
}

// The model says that crashes alone never give two leaders, provided that no
// timer fires early. This is the test that the node's timing keeps that promise.
func TestCrashesAloneNeverGiveTwoLeaders(t *testing.T) {
	checkClusters(t, 20, 20*time.Millisecond, func(t *rapid.T, c *cluster) {
		c.boot()
		for range rapid.IntRange(1, len(c.ids)-1).Draw(t, "crashes") {
			up := slices.Sorted(maps.Keys(c.up))
			slices.Reverse(up)
			c.stop(rapid.SampledFrom(up).Draw(t, "victim"))
			time.Sleep(drawPause(t) / 10)
		}
		c.checkSettles()
		c.close()
		if c.mostLeaders > 1 {
			t.Fatalf("%d led at once", c.mostLeaders)
		}
	})
}

// Bully and Ring do give two here, which shows that the test can tell.
func TestOnlyHaltingKeepsOneLeaderThroughRestarts(t *testing.T) {
	forEach(t, upTo(4), func(c *cluster) {
		c.boot()
		random := rand.New(rand.NewPCG(1, 1))
		for range 40 {
			if id := spec.ID(2 + random.IntN(3)); c.up[id] == nil {
				c.start(id)
			} else {
				c.stop(id)
			}
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		}
		c.checkSettles()
		c.close()
		if (c.mostLeaders == 1) != (c.algorithm == "bully-halt") {
			c.Errorf("%d led at once", c.mostLeaders)
		}
	})
}

func (c *cluster) injectFault(t *rapid.T) {
	order := rapid.Permutation(c.ids).Draw(t, "nodes")
	id, from, to := order[0], addressOf(order[0]), addressOf(order[1])
	m := c.up[id]
	if m == nil {
		c.start(id)
		return
	}
	faults := map[string]func(){
		"partition": func() { c.split(c.Cut, order[:rapid.IntRange(1, len(order)-1).Draw(t, "side")]...) },
		"cut":       func() { c.Cut(from, to) },
		"delay":     func() { c.Delay(from, to, drawPause(t)) },
		"rejoin":    func() { c.split(c.Heal, id) },
		"pause":     m.pause,
		"resume":    m.resume,
		"kill":      func() { c.stop(id) },
		"restart":   func() { c.stop(id); c.start(id) },
		"unplug":    func() { c.split(c.Cut, id); c.stop(id) },
	}
	kinds := rapid.Permutation(slices.Sorted(maps.Keys(faults))).Draw(t, "faults, of which the first happens")
	faults[kinds[0]]()
}

func (c *cluster) endFaults() {
	for _, id := range c.ids {
		c.split(c.Heal, id)
		c.split(func(from, to string) { c.Delay(from, to, 0) }, id)
	}
	for _, m := range c.up {
		m.resume()
	}
	if len(c.up) == 0 {
		c.start(c.ids[0])
	}
}

func (c *cluster) checkSettles() {
	time.Sleep(settling)
	c.agreeOn(slices.Max(slices.Collect(maps.Keys(c.up))), 0)
	c.unchangedBy(func() {})
	c.locked(func() {
		if leaders := c.leaders(); leaders != 1 {
			c.Fatalf("%d calls of OnLeading are under way", leaders)
		}
	})
	for id, m := range c.up {
		if rejected := m.metrics.rejected.Load(); rejected > 0 {
			c.Fatalf("node %d rejected %d of its peers' messages", id, rejected)
		}
	}
}

// checkLinksAreFIFO requires what each core got to be what was sent to it, with gaps at most.
func (c *cluster) checkLinksAreFIFO() {
	c.close()
	for link, received := range c.received {
		sent := c.sent[link]
		for _, message := range received {
			i := slices.IndexFunc(sent, message.Equal)
			if i < 0 {
				c.Fatalf("%v from %d to %d is doubled, invented or out of order", message, link[0], link[1])
			}
			sent = sent[i+1:]
		}
	}
}
