package linear

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

var picture = flag.String("picture", "", "where TestSplitBrain writes its picture: an absolute `path`")

var algorithms = []string{"bully", "ring"}

// simulate returns the history of a scenario that runs in virtual time.
func simulate(t *testing.T, algorithm string, n int, fenced bool, scenario func(*cluster)) *History {
	h := new(History)
	synctest.Test(t, func(t *testing.T) { scenario(newCluster(t, h, algorithm, n, fenced)) })
	return h
}

// A fault strikes the first of the ids, which come in a random order.
type fault struct {
	name   string
	inject func(c *cluster, ids []spec.ID, random *rand.Rand) (undo func())
}

// deposing is how many of the faults are sure to take a leader away.
const deposing = 4

var faults = []fault{
	{"kill", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() {
		c.kill(ids[0])
		return func() { c.start(ids[0]) }
	}},
	{"power off", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() {
		heal := c.cut(ids[:1], ids[1:])
		c.kill(ids[0])
		return func() { heal(); c.start(ids[0]) }
	}},
	{"pause", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() { return c.pause(ids[0]) }},
	{"isolate", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() { return c.cut(ids[:1], ids[1:]) }},
	{"stop", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() {
		c.stop(ids[0])
		return func() { c.start(ids[0]) }
	}},
	{"kill all", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() {
		c.kill(ids...)
		c.start(ids[1:]...)
		return func() { c.start(ids[0]) }
	}},
	{"split", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() {
		return c.cut(ids[:len(ids)/2], ids[len(ids)/2:])
	}},
	{"cut one link", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() { return c.cut(ids[:1], ids[1:2]) }},
	{"hold sends", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() { return c.hold(ids[:1], ids[1:]) }},
	{"hold receipts", func(c *cluster, ids []spec.ID, _ *rand.Rand) func() { return c.hold(ids[1:], ids[:1]) }},
	{"slow", func(c *cluster, ids []spec.ID, random *rand.Rand) func() {
		c.delay(ids[:1], func() time.Duration { return mostlyShort(random, 2*timeout) })
		return func() { c.jitter(random) }
	}},
}

func (c *cluster) delay(senders []spec.ID, by func() time.Duration) {
	for _, from := range senders {
		for _, to := range c.others(from) {
			c.network.Delay(fmt.Sprint(from), fmt.Sprint(to), by())
		}
	}
}

// jitter keeps a round trip within a round of the lease protocol.
func (c *cluster) jitter(random *rand.Rand) {
	c.delay(c.ids, func() time.Duration { return mostlyShort(random, timeout/10) })
}

func (c *cluster) inject(f fault, ids []spec.ID, random *rand.Rand) (undo func()) {
	c.history.Note(fmt.Sprint(f.name, " ", ids))
	end := f.inject(c, ids, random)
	return func() { c.history.Note(fmt.Sprint("undo ", f.name, " ", ids)); end() }
}

// maxWait is how long a run may go without the progress that it is owed.
const maxWait = 50 * timeout

// awaitWrite waits until a node has acknowledged one more write.
func (c *cluster) awaitWrite(id spec.ID) {
	c.t.Helper()
	before := c.history.Tally().Writes[id]
	for start := time.Now(); c.history.Tally().Writes[id] == before; time.Sleep(timeout / 4) {
		if time.Since(start) > maxWait {
			c.t.Fatalf("node %d acknowledges no write: %+v", id, c.history.Tally())
		}
	}
}

func (c *cluster) readEverywhere() {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), maxWait)
	defer cancel()
	if err := readEverywhere(ctx, c.history, c.members()); err != nil {
		c.t.Fatal(err)
	}
}

// storm deposes the first leader, and then keeps up to three faults going.
// After them the highest node must write again, and then all restart and read.
func (c *cluster) storm(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	ranked := slices.Clone(c.ids)
	slices.Reverse(ranked)
	c.jitter(random)
	stopWork := c.work(seed)
	c.awaitWrite(ranked[0])
	active := []func(){c.inject(faults[random.IntN(deposing)], ranked, random)}
	c.awaitWrite(ranked[1])
	for range 12 {
		if i := random.IntN(3); i < len(active) {
			active[i]()
			active = slices.Delete(active, i, i+1)
		} else {
			ids := slices.Clone(ranked)
			rest := ids[random.IntN(2):] // half of the time, the likely leader stays first
			random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
			active = append(active, c.inject(faults[random.IntN(len(faults))], ids, random))
		}
		time.Sleep(mostlyShort(random, 5*timeout))
	}
	for _, undo := range active {
		undo()
	}
	c.awaitWrite(ranked[0])
	stopWork()
	c.history.Note("restart all")
	c.kill(c.ids...)
	c.start(c.ids...)
	c.readEverywhere()
}

func TestFencedInVirtualTime(t *testing.T) {
	t.Parallel()
	runs := testenv.ByTier[uint64](5, 100, 1000)
	for _, algorithm := range algorithms {
		var played, reads, writes, unknown, observed, handovers int
		for seed := range runs {
			t.Run(fmt.Sprintf("%s/%d", algorithm, seed), func(t *testing.T) {
				h := simulate(t, algorithm, []int{3, 3, 5, 3, 4}[seed%5], true, func(c *cluster) { c.storm(seed) })
				requireLegal(t, h, 2)
				tally := h.Tally()
				played, reads, handovers = played+1, reads+tally.Reads, handovers+tally.Handovers
				unknown, observed = unknown+tally.Unknown, observed+tally.Observed
				for _, count := range tally.Writes {
					writes += count
				}
			})
		}
		if played == 0 {
			continue // -run left it out
		}
		t.Logf("%s: %d runs, %d handovers, %d reads, %d acknowledged writes, %d of unknown outcome, of which %d were read",
			algorithm, played, handovers, reads, writes, unknown, observed)
		if played == int(runs) && observed == 0 {
			t.Errorf("%s: no write of unknown outcome took effect", algorithm)
		}
	}
}

func verdicts(h *History) [2]error {
	return [2]error{h.Register().Judge(time.Minute), h.Lock().Judge(time.Minute)}
}

var legal, illegal = [2]error{}, [2]error{ErrIllegal, ErrIllegal}

// TestSplitBrain gives one workload and one partition to both modes.
func TestSplitBrain(t *testing.T) {
	for _, algorithm := range algorithms {
		for _, mode := range []struct {
			name        string
			fenced, cut bool
			want        [2]error
		}{{"unfenced-whole", false, false, legal}, {"unfenced-split", false, true, illegal}, {"fenced-split", true, true, legal}} {
			t.Run(algorithm+"/"+mode.name, func(t *testing.T) {
				h := simulate(t, algorithm, 3, mode.fenced, func(c *cluster) {
					time.Sleep(3 * timeout)
					c.work(1)
					c.awaitWrite(3)
					if mode.cut {
						c.history.Note("cut 3 from 1 and 2")
						c.cut([]spec.ID{3}, []spec.ID{1, 2})
						c.awaitWrite(2)
					}
					time.Sleep(3 * timeout)
				})
				if got := verdicts(h); got != mode.want || h.Tally().Reads == 0 {
					t.Errorf("the register and the lock are %v, want %v, after %+v", got, mode.want, h.Tally())
				}
				if algorithm == "bully" && mode.want == illegal {
					draw(t, h.Register())
				}
			})
		}
	}
}

func draw(t *testing.T, c Case) {
	path := *picture
	if path == "" {
		path = filepath.Join(t.TempDir(), "picture.html")
	}
	if err := c.Draw(path, time.Minute); err != nil {
		t.Fatal(err)
	}
	if page, _ := os.ReadFile(path); !strings.Contains(string(page), "node 2: write") {
		t.Errorf("%s does not show the second leader's write", path)
	}
}

// The register needs its disks, and the tokens have the clock to fall back on.
func TestLostDisksLoseWritesButNoTokens(t *testing.T) {
	h := simulate(t, "bully", 3, true, func(c *cluster) {
		stopWork := c.work(1)
		c.awaitWrite(3)
		c.kill(3)
		c.awaitWrite(2)
		stopWork()
		c.kill(c.ids...)
		for _, host := range c.hosts {
			os.RemoveAll(host.config.DataDir)
		}
		c.start(c.ids...)
		c.readEverywhere()
		c.work(2)
		c.awaitWrite(3)
	})
	if got, want := verdicts(h), [2]error{ErrIllegal, nil}; got != want {
		t.Errorf("the register and the lock are %v, want %v", got, want)
	}
}
