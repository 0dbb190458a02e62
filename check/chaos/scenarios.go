package chaos

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/elect/elect/check/chaos/internal/cluster"
	"github.com/elect/elect/spec"
)

type scenario struct {
	name      string
	needsCuts bool
	play      func(*stage)
}

// A stage is a cluster with every process down, and what a scenario needs to drive it.
type stage struct {
	*cluster.Cluster
	top, second spec.ID
	random      *rand.Rand
	rounds      int
}

var scenarios = []scenario{
	{"kill-leader-twice", false, func(c *stage) {
		c.boot()
		c.Kill(c.top)
		c.Settle()
		c.Start(c.top)
		c.Settle()
		c.Kill(c.top)
		c.Settle()
	}},
	{"quick-restart", false, func(c *stage) {
		c.boot()
		c.Kill(c.top)
		c.Start(c.top)
		c.Settle()
	}},
	{"pause-leader", false, func(c *stage) {
		c.boot()
		c.Pause(c.top)
		c.Settle()
		c.Resume(c.top)
		c.Settle()
	}},
	{"frozen-successor", false, func(c *stage) {
		c.boot()
		c.Pause(c.second)
		c.Kill(c.top)
		c.Settle()
		c.Resume(c.second)
		c.Settle()
	}},
	{"split-and-heal", true, func(c *stage) {
		few := (len(c.IDs) - 1) / 2
		minority, majority := c.Ranked()[:few], c.Ranked()[few:]
		c.boot()
		c.Cut(minority, majority)
		c.SettleAmong(majority)
		c.Heal()
		c.Settle()
	}},
	{"start-order", false, func(c *stage) {
		for i, order := range c.orders() {
			if i > 0 {
				c.Kill(c.IDs...)
			}
			c.Start(order[0])
			for _, id := range order[1:] {
				c.Sleep(c.Hold)
				c.Start(id)
			}
			c.Settle()
		}
	}},
	{"random", false, func(c *stage) {
		down := map[spec.ID]func(){}
		c.boot()
		for range c.rounds {
			c.storm(down)
			c.Settle()
		}
	}},
}

func (c *stage) boot() {
	c.Start(c.IDs...)
	c.Settle()
}

func (c *stage) shuffled() []spec.ID {
	ids := slices.Clone(c.IDs)
	c.random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

// orders returns every order of up to four ids. Of more, it returns 24: falling,
// rising, and others at random.
func (c *stage) orders() [][]spec.ID {
	count := 24
	if len(c.IDs) == 3 {
		count = 6
	}
	orders := [][]spec.ID{c.Ranked(), slices.Sorted(slices.Values(c.IDs))}
	for len(orders) < count {
		order := c.shuffled()
		if !slices.ContainsFunc(orders, func(o []spec.ID) bool { return slices.Equal(o, order) }) {
			orders = append(orders, order)
		}
	}
	return orders
}

// storm injects a few faults, heals the network, and leaves at least one process
// running. down has the way back for each process that is dead or paused. The
// choices depend on the seed alone, never on what the processes do.
func (c *stage) storm(down map[spec.ID]func()) {
	cut := false
	for faults := 2 + c.random.IntN(4); faults > 0 || len(down) == len(c.IDs); faults-- {
		// Short gaps are the likeliest to land inside an election.
		c.Sleep(time.Duration(float64(c.Hold) * c.random.Float64() * c.random.Float64()))
		ids := c.shuffled()
		switch id, dice := ids[0], c.random.IntN(3); {
		case dice == 0 && c.Proxies:
			side := 1 + c.random.IntN(len(ids)-1)
			c.Cut(ids[:side], ids[side:])
			cut = true
		case down[id] != nil:
			down[id]()
			delete(down, id)
		case c.random.IntN(2) == 0:
			c.Pause(id)
			down[id] = func() { c.Resume(id) }
		default:
			c.Kill(id)
			down[id] = func() { c.Start(id) }
		}
	}
	if cut {
		c.Sleep(c.Hold)
		c.Heal()
	}
}
