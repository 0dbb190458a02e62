package register

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

// A trio is the fenced members 1, 2 and 3, of which 3 leads.
type trio struct {
	*testing.T
	*node.MemoryNetwork
	dir    string
	at     [4]*Register
	finish [4]func() error
}

func withTrio(t *testing.T, test func(*trio)) {
	synctest.Test(t, func(t *testing.T) {
		c := &trio{T: t, MemoryNetwork: node.NewMemoryNetwork(time.Millisecond), dir: t.TempDir()}
		c.start(1, 2, 3)
		test(c)
	})
}

func (c *trio) start(ids ...spec.ID) {
	for _, id := range ids {
		r, err := New(node.Config{
			ID: id, Peers: []node.Peer{{ID: 1, Address: "1"}, {ID: 2, Address: "2"}, {ID: 3, Address: "3"}},
			Fenced: true, DataDir: filepath.Join(c.dir, fmt.Sprint(id)),
			Transport: c.Transport(fmt.Sprint(id)), Logger: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			c.Fatal(err)
		}
		ctx, cancel := context.WithCancel(c.Context())
		done := make(chan error, 1)
		go func() { done <- r.Run(ctx); close(done) }()
		finish := func() error { cancel(); return <-done }
		c.at[id], c.finish[id] = r, finish
		c.Cleanup(func() { finish() })
	}
	time.Sleep(2 * time.Second)
}

func (c *trio) write(id int, value string, want error) {
	c.Helper()
	if err := c.at[id].Write(c.Context(), value); err != want {
		c.Fatalf("writing %.20q at %d: got %v, want %v", value, id, err, want)
	}
}

func (c *trio) read(id int, want string) {
	c.Helper()
	if got, err := c.at[id].Read(c.Context()); got != want || err != nil {
		c.Fatalf("reading at %d: got %.20q and %v, want %.20q", id, got, err, want)
	}
}

func (c *trio) readStale(id int, want string) {
	c.Helper()
	if got, err := c.at[id].ReadStale(); got != want || err != nil {
		c.Fatalf("the copy at %d is %q and %v, want %q", id, got, err, want)
	}
}

func TestOnlyTheLeaderWrites(t *testing.T) {
	withTrio(t, func(c *trio) {
		longest := strings.Repeat("\x00", MaxSize)
		c.read(1, "")
		c.write(3, longest, nil)
		c.write(3, longest+"!", ErrBadValue)
		c.write(3, "\xff", ErrBadValue)
		c.write(2, "refused", ErrNotLeader)
		c.read(1, longest)
		c.write(3, "é\r\n", nil)
		time.Sleep(time.Second)
		c.readStale(1, "é\r\n")
		c.readStale(2, "é\r\n")
	})
}

func TestMinorityHasOnlyItsCopy(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.write(3, "old", nil)
		time.Sleep(time.Second)
		c.Cut("2", "1")
		c.Cut("3", "1")
		c.write(3, "new", nil)
		c.readStale(1, "old")
		if value, err := c.at[1].Read(c.Context()); err == nil {
			c.Errorf("a minority read %q", value)
		}
	})
}

// A new leader recovers nothing: its token alone puts its writes last.
func TestNewLeaderThatMissedWrites(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.finish[2]()
		c.write(3, "a", nil)
		c.write(3, "b", nil)
		c.finish[3]()
		c.finish[1]()
		c.start(1, 2)
		c.readStale(2, "")
		c.write(2, "c", nil)
		c.read(1, "c")
	})
}

func TestReadWritesBack(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.finish[2]()
		c.at[3].own.offer(record{1, 1, "reached one replica"})
		c.read(3, "reached one replica")
		c.finish[3]()
		c.start(2)
		c.read(2, "reached one replica")
	})
}

// Of the two that have the write, one is down and the other has lost its disk.
func TestALostDiskLosesNoWrite(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.finish[1]()
		c.write(3, "acknowledged", nil)
		c.finish[2]()
		c.finish[3]()
		os.Remove(c.at[2].own.path)
		c.start(1, 2)
		for id := 1; id <= 2; id++ {
			if value, err := c.at[id].Read(c.Context()); err == nil {
				c.Errorf("%d read %q", id, value)
			}
		}
		c.start(3)
		c.finish[3]()
		c.read(1, "acknowledged")
	})
}

// laterToken is above any that the clock gives.
const laterToken = 1 << 52

// The leader's lease still runs, as if its clock had stood still while another wrote.
func TestOutdatedLeaderIsRefused(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.at[1].own.offer(record{laterToken, 1, "newer"})
		c.at[2].own.offer(record{laterToken, 1, "newer"})
		if err := c.at[3].Write(c.Context(), "outdated"); err == nil || err == ErrNotLeader {
			c.Errorf("got %v, want an unknown outcome", err)
		}
		c.read(3, "newer")
		c.write(3, "outdated", ErrNotLeader)
	})
}

// Were this read to return the outdated write, which began after the newer one
// had ended, the next read would go back to the newer one.
func TestOutdatedWriteBackIsRefused(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.Delay("1", "3", time.Second)
		c.Delay("2", "3", 20*time.Millisecond)
		time.AfterFunc(33*time.Millisecond, func() { // 2 has answered the read, and the answer is on its way
			c.at[1].own.offer(record{laterToken, 1, "newer"})
			c.at[2].own.offer(record{laterToken, 1, "newer"})
		})
		token, _ := c.at[3].Node().Token()
		c.at[2].own.offer(record{token, 1, "outdated"})
		c.read(3, "newer")
	})
}

func TestDamagedFileStopsTheNode(t *testing.T) {
	withTrio(t, func(c *trio) {
		c.write(3, "kept", nil)
		c.finish[3]()
		path := c.at[3].own.path
		sound, _ := os.ReadFile(path)
		for _, damage := range [][3]string{
			{string(sound), "", "is damaged"},
			{"}", "", "is damaged"},
			{"kept", "kelt", "checksum"},
			{`"count":1`, `"count":2`, "checksum"},
			{`"version":1`, `"version":2`, "version 2"},
		} {
			damaged := strings.Replace(string(sound), damage[0], damage[1], 1)
			os.WriteFile(path, []byte(damaged), 0o600)
			c.start(3)
			if err := fmt.Sprint(c.finish[3]()); !strings.Contains(err, damage[2]) || !strings.Contains(err, path) {
				c.Errorf("%q gives %s", damaged, err)
			}
			if left, _ := os.ReadFile(path); string(left) != damaged {
				c.Errorf("%q became %q", damaged, left)
			}
		}
		os.WriteFile(path, fmt.Appendf(nil, "\ufeff%s\r\n", sound), 0o600) // as an editor saves it
		c.start(3)
		c.readStale(3, "kept")
	})
}

func TestUnwritableFileStopsTheNode(t *testing.T) {
	withTrio(t, func(c *trio) {
		os.Remove(c.at[3].own.path)
		os.Mkdir(c.at[3].own.path, 0o700)
		if c.at[3].Write(c.Context(), "lost") == nil {
			c.Error("the write was acknowledged")
		}
		time.Sleep(2 * time.Second)
		c.write(2, "next", nil)
		if c.finish[3]() == nil {
			c.Error("Run returned no error")
		}
	})
}

func TestUnprotectedTrafficStaysOnLoopback(t *testing.T) {
	for want, config := range map[string]node.Config{
		"no TLS":          {Peers: []node.Peer{{Address: "127.0.0.1:7001"}}, TLS: new(tls.Config)},
		"beyond loopback": {Peers: []node.Peer{{Address: ":7001"}}, Unfenced: true},
	} {
		if _, err := New(config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
