package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/internal/leasefile"
	"github.com/elect/elect/impl/internal/steplog"
	"github.com/elect/elect/spec"
)

// withDisks gives test a fenced cluster of three, and the time that a write takes at each node.
func withDisks(t *testing.T, test func(c *cluster, write *[4]atomic.Int64)) {
	dir := t.TempDir()
	forEach(t, upTo(3), func(c *cluster) {
		var write [4]atomic.Int64
		c.configure = func(config *Config) {
			config.Fenced, config.DataDir = true, filepath.Join(dir, c.algorithm, fmt.Sprint(config.ID))
		}
		c.prepare = func(n *Node) {
			n.save = func(*leasefile.File) error { time.Sleep(time.Duration(write[n.config.ID].Load())); return nil }
		}
		test(c, &write)
	})
}

// holds returns the token of id, which it must have after the wait.
func (c *cluster) holds(id spec.ID, wait time.Duration) uint64 {
	c.Helper()
	time.Sleep(wait)
	token, held := c.up[id].Token()
	if !held {
		c.Fatalf("%d does not hold the lease: %+v, %+v", id, c.up[id].Status(), c.up[id].Details())
	}
	return token
}

func TestANodeWithASlowDiskStandsOnlyOnceThatIsFast(t *testing.T) {
	withDisks(t, func(c *cluster, write *[4]atomic.Int64) {
		c.start(1)
		c.start(2)
		token := c.holds(2, 2*DefaultTimeout)
		write[3].Store(int64(8 * DefaultTimeout / 5))
		c.start(3)
		if c.holds(2, 2*settling) != token {
			c.Errorf("the healthy holder was deposed")
		}
		c.agreeOn(2, 0)
		c.expectWarning("a write to its data folder takes longer than the timeout")
		write[3].Store(0)
		c.holds(3, 8*DefaultTimeout)
	})
}

func TestANomineeWhoseDiskHangsGivesWay(t *testing.T) {
	withDisks(t, func(c *cluster, write *[4]atomic.Int64) {
		c.boot()
		c.up[3].Drain(context.Background())
		c.holds(2, DefaultTimeout)
		write[3].Store(int64(time.Minute))
		c.up[3].Undrain()
		c.holds(2, 3*DefaultTimeout)
		c.expectWarning("a write to its data folder has not finished")
	})
}

func TestWhenEveryDiskIsSlowOneNodeLeadsAllTheSame(t *testing.T) {
	withDisks(t, func(c *cluster, write *[4]atomic.Int64) {
		for _, id := range c.ids {
			write[id].Store(int64(3 * DefaultTimeout / 2))
			c.start(id)
		}
		if token := c.holds(3, settling); c.holds(3, settling) != token {
			c.Errorf("the token has changed")
		}
	})
}

type blockedWriter chan struct{}

func (w blockedWriter) Write(p []byte) (int, error) { <-w; return len(p), nil }

func TestOutputThatBlocksDelaysNoElection(t *testing.T) {
	dir := t.TempDir()
	forEach(t, upTo(3), func(c *cluster) {
		blocked := make(blockedWriter)
		c.configure = func(config *Config) {
			config.Logger, config.LogFile = slog.New(slog.NewTextHandler(blocked, nil)), filepath.Join(dir, fmt.Sprint(c.algorithm, config.ID))
		}
		c.prepare = func(n *Node) {
			n.appendStep = func(log *steplog.Log, entry spec.LogEntry) error { <-blocked; return log.Append(entry) }
		}
		c.boot()
		for range 2 {
			c.split(c.Cut, 3)
			time.Sleep(6 * DefaultTimeout) // long enough for each link to warn
			c.agreeOn(2, 0, 1, 2)
			c.split(c.Heal, 3)
			c.agreeOn(3, 3*DefaultTimeout)
		}
		close(blocked)
		c.close()
		if text, _ := os.ReadFile(filepath.Join(dir, c.algorithm+"1")); !strings.Contains(string(text), `"leader":2`) {
			c.Errorf("the log has not caught up:\n%s", text)
		}
	})
}

func TestAQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queue
		release, done := make(chan struct{}), 0
		for q.add(func() { <-release; done++ }) {
		}
		idle := q.wait(time.Second)
		close(release)
		if idle || !q.wait(time.Second) || done != maxQueued {
			t.Errorf("%d jobs were done", done)
		}
	})
}

func TestSlowDNSDelaysOnlyTheFirstDial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := []error{nil, errors.New("timeout"), &net.DNSError{IsNotFound: true}}
		transport := newTCP(DefaultTimeout)
		defer transport.close()
		transport.lookup = func(ctx context.Context, _ string) ([]string, error) {
			if !pause(ctx, 3*time.Second) {
				return nil, ctx.Err()
			}
			err := answers[0]
			answers = answers[1:]
			if err != nil {
				return nil, err
			}
			return []string{"127.0.0.1"}, nil
		}
		for i, want := range []int{0, 1, 1, 0} { // too soon, answered, kept through a failure, gone
			ctx, cancel := context.WithTimeout(t.Context(), DefaultTimeout/4)
			if ips, err := transport.resolve(ctx, "peer"); len(ips) != want || (err == nil) != (want == 1) {
				t.Errorf("dial %d gets %v, %v", i+1, ips, err)
			}
			cancel()
			if i < 3 {
				time.Sleep(4 * time.Second)
			}
		}
	})
}

func TestANameThatResolvesToLoopbackListensEverywhere(t *testing.T) {
	transport := newTCP(time.Minute)
	defer transport.close()
	transport.lookup = func(_ context.Context, host string) ([]string, error) {
		return map[string][]string{"here": {"127.0.1.1", "::1"}, "alias": {"127.0.1.2"}, "public": {"192.0.2.1"}}[host], nil
	}
	for _, c := range [][3]string{ // its own entry, a peer's, and where it listens
		{"here:7001", "public:7001", ":7001"},
		{"here:7001", "alias:7002", ":7001"},
		{"here:7001", "alias:7001", "here:7001"},
		{"public:7001", "here:7001", "public:7001"},
		{"localhost:7001", "public:7001", "localhost:7001"},
		{"127.0.0.1:7001", "public:7001", "127.0.0.1:7001"},
	} {
		if got := transport.listenAddress(t.Context(), c[0], []Peer{{1, c[0]}, {2, c[1]}}); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestADialTriesEachAddressOfAName(t *testing.T) {
	transport := newTCP(time.Minute)
	defer transport.close()
	transport.lookup = func(context.Context, string) ([]string, error) { return []string{"::1", "127.0.0.1"}, nil }
	listener, err := transport.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := transport.Dial(t.Context(), fmt.Sprint("peer:", listener.Addr().(*net.TCPAddr).Port))
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}
