package node

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/spec"
)

// settling is ample time for a cluster to agree once its faults have stopped.
const settling = 15 * DefaultTimeout

// A cluster is whole nodes on a memory network, inside a synctest bubble. A
// bubble cannot end while a goroutine is left, so each test also looks for leaks.
type cluster struct {
	rapid.TB
	*MemoryNetwork
	algorithm string
	ids       []spec.ID
	up        map[spec.ID]*member
	configure func(*Config) // or nil
	prepare   func(*Node)   // or nil

	mu             sync.Mutex
	warnings       strings.Builder
	sent, received map[[2]spec.ID][]spec.Message
	terms          []context.Context // those given to OnLeading that had not ended at the last look
	mostLeaders    int
	changes        int
}

type member struct {
	*Node
	gate
	stop func()
}

func newCluster(t rapid.TB, algorithm string, latency time.Duration, ids ...spec.ID) *cluster {
	return &cluster{
		TB: t, MemoryNetwork: NewMemoryNetwork(latency), algorithm: algorithm, ids: ids, up: map[spec.ID]*member{},
		sent: map[[2]spec.ID][]spec.Message{}, received: map[[2]spec.ID][]spec.Message{},
	}
}

// forEach gives test a cluster of each algorithm, none of whose nodes has started.
func forEach(t *testing.T, ids []spec.ID, test func(*cluster)) {
	for _, algorithm := range Algorithms() {
		t.Run(algorithm, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t, algorithm, time.Millisecond, ids...)
				defer c.close()
				test(c)
			})
		})
	}
}

func upTo(n int) (ids []spec.ID) {
	for id := 1; id <= n; id++ {
		ids = append(ids, spec.ID(id))
	}
	return ids
}

func addressOf(id spec.ID) string { return fmt.Sprint("host-", id) }

func (c *cluster) start(id spec.ID) {
	c.Helper()
	m := &member{}
	config := Config{
		ID: id, Algorithm: c.algorithm, Transport: gatedTransport{c.Transport(addressOf(id)), &m.gate},
		Logger:    slog.New(slog.NewTextHandler(c, nil)),
		OnLeading: c.lead,
		OnChange:  func(Status) { c.locked(func() { c.changes++ }) },
	}
	for _, peer := range c.ids {
		config.Peers = append(config.Peers, Peer{peer, addressOf(peer)})
	}
	if c.configure != nil {
		c.configure(&config)
	}
	config.Unfenced = !config.Fenced
	var err error
	if m.Node, err = New(config); err != nil {
		c.Fatalf("node %d: %v", id, err)
	}
	m.beforeStep, m.afterStep = m.wait, c.watch
	if c.prepare != nil {
		c.prepare(m.Node)
	}
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- m.Run(ctx) }()
	m.stop = func() {
		cancel()
		m.resume()
		if err := <-result; err != nil {
			c.Errorf("node %d: Run returned %v", id, err)
		}
	}
	c.up[id] = m
}

// boot starts every node, waits for them to agree, and forgets how they got there.
func (c *cluster) boot() {
	c.Helper()
	for _, id := range c.ids {
		c.start(id)
	}
	c.agreeOn(slices.Max(c.ids), settling)
	time.Sleep(2 * DefaultTimeout)
	c.locked(func() { c.mostLeaders, c.changes = 0, 0 })
}

func (c *cluster) stop(id spec.ID) {
	c.up[id].stop()
	delete(c.up, id)
}

func (c *cluster) close() {
	for id := range c.up {
		c.stop(id)
	}
}

// split applies Cut or Heal to each link between side and the rest.
func (c *cluster) split(change func(from, to string), side ...spec.ID) {
	for _, a := range side {
		for _, b := range c.ids {
			if !slices.Contains(side, b) {
				change(addressOf(a), addressOf(b))
				change(addressOf(b), addressOf(a))
			}
		}
	}
}

// agreeOn waits until the given nodes, or else all that are up and not paused, name leader.
func (c *cluster) agreeOn(leader spec.ID, limit time.Duration, among ...spec.ID) {
	c.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Millisecond) {
		synctest.Wait()
		dissent := map[spec.ID]spec.Name{}
		for id, m := range c.up {
			if name := m.Status().Leader; !name.Is(leader) && !m.paused() && (among == nil || slices.Contains(among, id)) {
				dissent[id] = name
			}
		}
		if len(dissent) == 0 {
			return
		} else if !time.Now().Before(deadline) {
			c.Fatalf("after %v, these do not name %d: %v", limit, leader, dissent)
		}
	}
}

// unchangedBy fails if any node changes its leader during action, or soon after.
func (c *cluster) unchangedBy(action func()) {
	c.Helper()
	synctest.Wait()
	c.locked(func() { c.changes = 0 })
	action()
	time.Sleep(6 * DefaultTimeout)
	c.locked(func() {
		if c.changes > 0 {
			c.Errorf("a leader changed %d times", c.changes)
		}
	})
}

func (c *cluster) expectWarning(text string) {
	c.Helper()
	var warnings string
	synctest.Wait()
	c.locked(func() { warnings = c.warnings.String() })
	if !strings.Contains(warnings, text) {
		c.Errorf("no warning says %q:\n%s", text, warnings)
	}
}

func (c *cluster) locked(action func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	action()
}

func (c *cluster) Write(line []byte) (n int, err error) {
	c.locked(func() { n, err = c.warnings.Write(line) })
	return n, err
}

func (c *cluster) lead(term context.Context) {
	c.locked(func() {
		c.terms = append(c.terms, term)
		c.mostLeaders = max(c.mostLeaders, c.leaders())
	})
	<-term.Done()
}

// leaders counts the terms that have not ended. The caller holds the lock.
func (c *cluster) leaders() int {
	c.terms = slices.DeleteFunc(c.terms, func(term context.Context) bool { return term.Err() != nil })
	return len(c.terms)
}

// watch records the messages of a step.
func (c *cluster) watch(step spec.LogEntry) {
	self, in, out := step.Process, step.Input, step.Output
	c.locked(func() {
		if link := [2]spec.ID{in.From, self}; in.Op == spec.OpReceive {
			c.received[link] = append(c.received[link], in.Message)
		}
		for _, send := range out.Send {
			link := [2]spec.ID{self, send.To}
			c.sent[link] = append(c.sent[link], send.Message)
		}
	})
}

// A gate pauses a node: its core and its connections stand still, and stay
// open. Its timers run on, which is harsher than a real pause.
type gate struct {
	mu     sync.Mutex
	opened chan struct{} // nil unless paused
}

func (g *gate) swap(next chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened != nil {
		close(g.opened)
	}
	g.opened = next
}

func (g *gate) current() chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.opened
}

func (g *gate) pause()       { g.swap(make(chan struct{})) }
func (g *gate) resume()      { g.swap(nil) }
func (g *gate) paused() bool { return g.current() != nil }

func (g *gate) wait() {
	for opened := g.current(); opened != nil; opened = g.current() {
		<-opened
	}
}

type (
	gatedTransport struct {
		Transport
		*gate
	}
	gatedListener struct {
		net.Listener
		*gate
	}
	gatedConn struct {
		net.Conn
		*gate
	}
)

func (t gatedTransport) Listen(address string) (net.Listener, error) {
	listener, err := t.Transport.Listen(address)
	return gatedListener{listener, t.gate}, err
}

func (t gatedTransport) Dial(ctx context.Context, address string) (net.Conn, error) {
	t.wait()
	conn, err := t.Transport.Dial(ctx, address)
	return gatedConn{conn, t.gate}, err
}

func (l gatedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return gatedConn{conn, l.gate}, err
}

func (c gatedConn) Read(p []byte) (int, error)  { defer c.wait(); return c.Conn.Read(p) }
func (c gatedConn) Write(p []byte) (int, error) { c.wait(); return c.Conn.Write(p) }
func (c gatedConn) Close() error                { c.wait(); return c.Conn.Close() }
