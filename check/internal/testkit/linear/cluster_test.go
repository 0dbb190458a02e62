package linear

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/example/register"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

// A cluster is registers on a memory network, with real files, inside a
// synctest bubble. One goroutine injects its faults.
type cluster struct {
	t       *testing.T
	history *History
	ids     []spec.ID
	hosts   map[spec.ID]*host
	network *node.MemoryNetwork
	cuts    map[[2]spec.ID]int // how many faults hold each link
}

// A host outlives the processes that run on it.
type host struct {
	config  node.Config
	process atomic.Pointer[process] // nil while it is down
	pauses  atomic.Int32
}

type process struct {
	*register.Register
	mute atomic.Bool
	stop func()
}

// newCluster starts the nodes 1 to n.
func newCluster(t *testing.T, h *History, algorithm string, n int, fenced bool) *cluster {
	c := &cluster{t, h, fixture.Ascending(n), map[spec.ID]*host{}, node.NewMemoryNetwork(time.Millisecond), map[[2]spec.ID]int{}}
	config := node.Config{Algorithm: algorithm, Timeout: timeout, Fenced: fenced, Unfenced: !fenced, Logger: slog.New(slog.DiscardHandler)}
	for _, id := range c.ids {
		config.Peers = append(config.Peers, node.Peer{ID: id, Address: fmt.Sprint(id)})
	}
	// Any overlap begins as some node comes to lead, so ask it and then the others.
	config.OnChange = func(status node.Status) {
		if status.Leading {
			for _, id := range append([]spec.ID{status.ID}, c.ids...) {
				h.Sight(id, func() (uint64, bool) { return c.hosts[id].token(context.Background()) })
			}
		}
	}
	root := scratch(t)
	for _, config.ID = range c.ids {
		if fenced {
			config.DataDir = filepath.Join(root, fmt.Sprint(config.ID))
		}
		c.hosts[config.ID] = &host{config: config}
	}
	c.start(c.ids...)
	t.Cleanup(func() { c.kill(c.ids...) })
	return c
}

// scratch prefers memory, where the many syncs of a run cost nothing.
func scratch(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "elect-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (c *cluster) members() map[spec.ID]member {
	members := map[spec.ID]member{}
	for id, host := range c.hosts {
		members[id] = host
	}
	return members
}

// work runs the workload until stop is called.
func (c *cluster) work(seed uint64) (stop func()) {
	stop = background(func(ctx context.Context) { work(ctx, c.history, c.members(), seed, 3*timeout) })
	c.t.Cleanup(stop)
	return stop
}

func background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() { cancel(); running.Wait() }
}

func (c *cluster) others(ids ...spec.ID) []spec.ID {
	return slices.DeleteFunc(slices.Clone(c.ids), func(id spec.ID) bool { return slices.Contains(ids, id) })
}

// start starts those that are down.
func (c *cluster) start(ids ...spec.ID) {
	for _, id := range ids {
		if c.hosts[id].process.Load() != nil {
			continue
		}
		p, config := new(process), c.hosts[id].config
		config.Transport = mutable{c.network.Transport(fmt.Sprint(id)), &p.mute}
		var err error
		if p.Register, err = register.New(config); err != nil {
			c.t.Fatal(err)
		}
		c.hosts[id].process.Store(p)
		p.stop = background(func(ctx context.Context) {
			if err := p.Run(ctx); err != nil {
				c.t.Error(err)
			}
		})
	}
}

// kill lets nothing more out but hang-ups: no reply, and no release of the lease.
func (c *cluster) kill(ids ...spec.ID) {
	for _, id := range ids {
		if p := c.hosts[id].process.Load(); p != nil {
			p.mute.Store(true)
		}
	}
	c.stop(ids...)
}

func (c *cluster) stop(ids ...spec.ID) {
	for _, id := range ids {
		if p := c.hosts[id].process.Load(); p != nil {
			p.stop()
			c.hosts[id].process.Store(nil)
		}
	}
}

// hold holds up all that some nodes send to others.
func (c *cluster) hold(senders, receivers []spec.ID) (undo func()) {
	change := func(by int) {
		for _, from := range senders {
			for _, to := range receivers {
				c.cuts[[2]spec.ID{from, to}] += by
				if c.cuts[[2]spec.ID{from, to}] > 0 {
					c.network.Cut(fmt.Sprint(from), fmt.Sprint(to))
				} else {
					c.network.Heal(fmt.Sprint(from), fmt.Sprint(to))
				}
			}
		}
	}
	change(1)
	return func() { change(-1) }
}

func (c *cluster) cut(some, others []spec.ID) (undo func()) {
	out, back := c.hold(some, others), c.hold(others, some)
	return func() { out(); back() }
}

// pause is a pause as the world sees it: nothing gets in or out, for clients
// neither, and then it all arrives late. Goroutines cannot be frozen, so the
// node's timers run on. The tests of real processes freeze those too.
func (c *cluster) pause(id spec.ID) (undo func()) {
	c.hosts[id].pauses.Add(1)
	heal := c.cut([]spec.ID{id}, c.others(id))
	return func() { heal(); c.hosts[id].pauses.Add(-1) }
}

// reach waits out a pause, and returns nil if no process can be reached.
func (h *host) reach(ctx context.Context) *process {
	for h.pauses.Load() > 0 {
		if !sleep(ctx, timeout/10) {
			return nil
		}
	}
	return h.process.Load()
}

func (h *host) write(ctx context.Context, value string) Outcome {
	p := h.reach(ctx)
	if p == nil {
		return Refused
	}
	switch p.Write(ctx, value) {
	case nil:
		return Acknowledged
	case register.ErrNotLeader:
		return Refused
	}
	return Unknown
}

func (h *host) read(ctx context.Context) (string, error) {
	if p := h.reach(ctx); p != nil {
		return p.Read(ctx)
	}
	return "", net.ErrClosed
}

// token sees through a pause. Without fencing it makes up the best of tokens,
// the time at which the node came to lead, so that only an overlap is illegal.
func (h *host) token(context.Context) (uint64, bool) {
	p := h.process.Load()
	if p == nil {
		return 0, false
	} else if h.config.Fenced {
		return p.Node().Token()
	}
	status := p.Node().Status()
	return uint64(status.Since.UnixNano()), status.Leading
}

// A mutable transport sends nothing once it is mute.
type mutable struct {
	node.Transport
	mute *atomic.Bool
}

type mutableListener struct {
	net.Listener
	mute *atomic.Bool
}

type mutableConn struct {
	net.Conn
	mute *atomic.Bool
}

func (m mutable) Listen(address string) (net.Listener, error) {
	listener, err := m.Transport.Listen(address)
	return mutableListener{listener, m.mute}, err
}

func (m mutable) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := m.Transport.Dial(ctx, address)
	return mutableConn{conn, m.mute}, err
}

func (m mutableListener) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	return mutableConn{conn, m.mute}, err
}

func (m mutableConn) Write(p []byte) (int, error) {
	if m.mute.Load() {
		return 0, net.ErrClosed
	}
	return m.Conn.Write(p)
}
