// Package fenced tests whole fenced nodes, through the public API alone, in
// virtual time and with real data folders.
package fenced

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

const (
	timeout = node.DefaultTimeout
	latency = time.Millisecond
)

// A cluster is nodes on one memory network, with a record of who has led.
type cluster struct {
	config  node.Config // what its nodes share; DataDir is the parent of theirs
	ids     []spec.ID
	network *node.MemoryNetwork
	members map[spec.ID]*member // those that were started and not stopped

	lists     map[spec.ID][]spec.ID // the peers of the nodes that do not have ids
	configure func(*node.Config)    // or nil
	moved     sync.Map              // the addresses that now lead to another
	linger    atomic.Int64          // how long OnLeading takes to stop

	untilLeaseEnds atomic.Bool // OnLeading stops only when LeaseLeft says that it must

	log         strings.Builder
	mu          sync.Mutex
	leaderships []*leadership // in order of their start
}

type member struct {
	*node.Node
	power  *power
	cancel context.CancelFunc
	done   chan error
}

// A leadership is one call of OnLeading. Until it ends, to is zero.
type leadership struct {
	id       spec.ID
	token    uint64
	from, to time.Time
	ctx      context.Context
}

func (s *leadership) String() string {
	return fmt.Sprintf("%d with token %d from %s to %s", s.id, s.token, s.from.Format("05.000"), s.to.Format("05.000"))
}

// simulate runs a story in virtual time, on a cluster that is not yet started,
// and returns its leaderships.
func simulate(t *testing.T, algorithm string, ids []spec.ID, story func(*testing.T, *cluster)) (leaderships []*leadership) {
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{ids: ids, network: node.NewMemoryNetwork(latency), members: map[spec.ID]*member{}, lists: map[spec.ID][]spec.ID{}}
		c.config = node.Config{Algorithm: algorithm, Fenced: true, DataDir: dir, Logger: slog.New(slog.NewTextHandler(c, nil))}
		c.config.Peers = peers(ids)
		defer func() { c.stop(slices.Sorted(maps.Keys(c.members))...); leaderships = c.leaderships }()
		story(t, c)
	})
	return leaderships
}

func peers(ids []spec.ID) (list []node.Peer) {
	for _, id := range ids {
		list = append(list, node.Peer{ID: id, Address: fmt.Sprint(id)})
	}
	return list
}

func (c *cluster) folder(id spec.ID) string { return filepath.Join(c.config.DataDir, fmt.Sprint(id)) }

func (c *cluster) start(ids ...spec.ID) {
	for _, id := range ids {
		if c.members[id] == nil {
			c.members[id] = c.launch(id, c.folder(id))
		}
	}
}

func (c *cluster) launch(id spec.ID, folder string, changes ...func(*node.Config)) *member {
	m := &member{power: &power{Transport: c.network.Transport(fmt.Sprint(id)), moved: &c.moved}, done: make(chan error, 1)}
	m.power.on, m.power.cut = context.WithCancel(context.Background())
	config := c.config
	config.ID, config.Transport, config.DataDir = id, m.power, ""
	if config.Fenced {
		config.DataDir = folder
	}
	config.Unfenced = !config.Fenced
	if list := c.lists[id]; list != nil {
		config.Peers = peers(list)
	}
	config.OnLeading = func(ctx context.Context) {
		s := &leadership{id: id, from: time.Now(), ctx: ctx}
		var held bool
		s.token, held = node.TokenFrom(ctx)
		if !held && config.Fenced {
			return
		}
		c.mu.Lock()
		c.leaderships = append(c.leaderships, s)
		c.mu.Unlock()
		<-ctx.Done()
		time.Sleep(time.Duration(c.linger.Load()))
		for left, _ := node.LeaseLeft(ctx); left > 0 && c.untilLeaseEnds.Load(); left, _ = node.LeaseLeft(ctx) {
			time.Sleep(left)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		s.to = time.Now()
	}
	for _, change := range append(changes, c.configure) {
		if change != nil {
			change(&config)
		}
	}
	var err error
	if m.Node, err = node.New(config); err != nil {
		panic(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.cancel = cancel
	go func() { m.done <- m.Run(ctx) }()
	return m
}

// stop is a clean shutdown, of nodes that must not have failed.
func (c *cluster) stop(ids ...spec.ID) {
	for _, id := range ids {
		if m := c.members[id]; m != nil {
			m.cancel()
			err := c.outcome(id)
			if err != nil && !strings.Contains(err.Error(), "has left the cluster") {
				panic(err)
			}
		}
	}
}

// outcome waits for a node's Run to return.
func (c *cluster) outcome(id spec.ID) error {
	defer delete(c.members, id)
	return <-c.members[id].done
}

// kill stops a node that can send nothing more, not even a RELEASE.
func (c *cluster) kill(id spec.ID) {
	if m := c.members[id]; m != nil {
		m.power.cut()
		synctest.Wait()
		c.stop(id)
	}
}

// split cuts the given nodes off from the rest, and mends every other link.
func (c *cluster) split(side ...spec.ID) {
	for _, p := range c.ids {
		for _, q := range c.ids {
			from, to := fmt.Sprint(p), fmt.Sprint(q)
			c.network.Delay(from, to, 0)
			if slices.Contains(side, p) == slices.Contains(side, q) {
				c.network.Heal(from, to)
			} else {
				c.network.Cut(from, to)
			}
		}
	}
}

// holders returns the token of each node that has one.
func (c *cluster) holders() map[spec.ID]uint64 {
	synctest.Wait()
	tokens := map[spec.ID]uint64{}
	for id, m := range c.members {
		if token, held := m.Token(); held {
			tokens[id] = token
		}
	}
	return tokens
}

// await returns the token of id, which must come to lead within the limit.
func (c *cluster) await(t *testing.T, id spec.ID, limit time.Duration) uint64 {
	t.Helper()
	for deadline := time.Now().Add(limit); c.holders()[id] == 0; time.Sleep(latency) {
		if time.Now().After(deadline) {
			t.Fatalf("%d does not lead within %v: the holders are %v", id, limit, c.holders())
		}
	}
	return c.holders()[id]
}

// history returns a copy of the leaderships so far.
func (c *cluster) history() (copies []*leadership) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.leaderships {
		copies = append(copies, new(*l))
	}
	return copies
}

// forget hides the leaderships so far from the judge.
func (c *cluster) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leaderships = nil
}

func (c *cluster) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(line)
}

func (c *cluster) expectLogged(t *testing.T, text string) {
	t.Helper()
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !strings.Contains(c.log.String(), text) {
		t.Errorf("the log lacks %q:\n%s", text, &c.log)
	}
}

// judge finds two leaders at once, or a token that does not rise.
func judge(leaderships []*leadership) error {
	for i := 1; i < len(leaderships); i++ {
		if last, next := leaderships[i-1], leaderships[i]; last.to.After(next.from) {
			return fmt.Errorf("two leaders: %v, and %v", last, next)
		} else if next.token != 0 && next.token <= last.token {
			return fmt.Errorf("the token does not rise: %v, then %v", last, next)
		}
	}
	return nil
}

// power is a transport that dies as a killed process's sockets do.
type power struct {
	node.Transport
	on    context.Context
	cut   context.CancelFunc
	moved *sync.Map
}

func (p *power) Dial(ctx context.Context, address string) (net.Conn, error) {
	if to, moved := p.moved.Load(address); moved {
		address = to.(string)
	}
	conn, err := p.Transport.Dial(ctx, address)
	if err == nil {
		context.AfterFunc(p.on, func() { conn.Close() })
	}
	return conn, err
}
