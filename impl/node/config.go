package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/election"
	"github.com/elect/elect/spec"
)

// DefaultTimeout is the Timeout of a Config that gives none.
const DefaultTimeout = 200 * time.Millisecond

const (
	minTimeout = 10 * time.Millisecond
	maxTimeout = time.Hour
	maxPeers   = 256
	maxCluster = 256
)

// A Peer is a member of the cluster.
type Peer struct {
	ID      spec.ID
	Address string // where this node reaches it; other nodes may use another address
}

// A Config describes a node. Only ID and Peers are required.
type Config struct {
	ID spec.ID

	// Peers lists every member, this node too. All members must list the same
	// ids, and for a ring in the same order, which is the ring's.
	Peers []Peer

	// Cluster names the cluster. Peers with another name, or none, are refused.
	Cluster string

	// Algorithm is "bully", the default, "ring" or "bully-halt". Under the last, a
	// higher node that restarts does not lead until the old leader has stopped.
	Algorithm string

	// Timeout is how long a follower waits to hear from its leader. The other
	// timers derive from it. Give every member the same.
	Timeout time.Duration

	// Fenced makes the election only nominate. The nominee leads while a majority
	// grants it a lease, so there is at most one leader, and it has a Token. Peers
	// that differ in Fenced, or are fenced and differ in Timeout, are refused.
	Fenced bool

	// Unfenced accepts that two nodes can be in OnLeading at once, after a pause, a
	// partition or a restart. OnLeading needs either this or Fenced.
	Unfenced bool

	// NoPreempt keeps a higher node from unseating a Fenced leader that is fit.
	// It is enough for either of the two to set it.
	NoPreempt bool

	// DataDir is the folder in which a Fenced node keeps its term. It must be
	// this node's alone, and must outlast restarts. It is made if it is missing.
	// An Unfenced node may have one, to stay drained after a restart.
	DataDir string

	// OnLeading is called each time this node comes to lead, with a context that
	// ends when it no longer does. Calls never overlap, and Run waits for the
	// last. To return early is not to resign: for that, call Resign.
	OnLeading func(ctx context.Context)

	// Grace bounds a planned handover: OnLeading's context ends, and the node
	// keeps the lease until OnLeading returns or Grace has passed. Zero means
	// five timeouts. A node that is not Fenced cannot make a higher one wait.
	Grace time.Duration

	// Health is called on every member, leader or not, once in each
	// HealthInterval, which is five timeouts if zero. Calls never overlap. A node
	// stands for leader from the first call that returns nil within the interval,
	// until HealthFailures intervals in a row, three if zero, have had no such call.
	Health         func(ctx context.Context) error
	HealthInterval time.Duration
	HealthFailures int

	// Backoff is for a node that restarts because its work failed. For this long
	// after its start, it stands only if nobody has led for five timeouts. A node
	// that is not Fenced knows that only when all its peers are down.
	Backoff time.Duration

	// OnChange is called with each change of leader or token, in order, from a
	// goroutine of its own. If it falls 1,024 changes behind, it misses the oldest.
	OnChange func(Status)

	// Listen is the address to listen at, if not this node's own in Peers. If
	// that is a name which resolves to loopback, the default is all interfaces.
	Listen string

	// TLS turns on mutual TLS. It needs RootCAs, and a certificate that lists
	// the DNS name "elect-ID", such as elect-2, for both client and server use.
	TLS *tls.Config

	// Insecure allows TCP without TLS beyond loopback, and with other users of this
	// machine. Anyone who can connect can then choose the leader.
	Insecure bool

	// LogFile is a file to which every step is appended, for "elect audit".
	LogFile string

	// Logger is slog.Default() if nil. Like LogFile, it never delays the election.
	Logger *slog.Logger

	Transport Transport // nil means TCP
}

// Algorithms lists the algorithms that a node runs, the default first.
func Algorithms() (names []string) {
	for _, a := range core.Algorithms() {
		if a.Flaw == "" {
			names = append(names, a.Name)
		}
	}
	return names
}

// complete fills in the defaults, and returns the ids as the core gets them.
func (c *Config) complete() ([]spec.ID, error) {
	if err := c.completeElection(); err != nil {
		return nil, err
	}
	if err := c.checkFencing(); err != nil {
		return nil, err
	}
	c.Grace, c.HealthInterval = cmp.Or(c.Grace, 5*c.Timeout), cmp.Or(c.HealthInterval, 5*c.Timeout)
	c.HealthFailures = cmp.Or(c.HealthFailures, DefaultHealthFailures)
	c.Cluster = strings.TrimSpace(c.Cluster)
	c.Logger = cmp.Or(c.Logger, slog.Default()).With("node", c.ID)
	switch {
	case min(c.Grace, c.HealthInterval, c.Backoff) < 0 || c.HealthFailures < 0:
		return nil, errors.New("none of Grace, HealthInterval, HealthFailures and Backoff can be negative")
	case len(c.Cluster) > maxCluster || !utf8.ValidString(c.Cluster):
		return nil, fmt.Errorf("a cluster's name is UTF-8 of at most %d bytes, not %.80q", maxCluster, c.Cluster)
	case len(c.Peers) > maxPeers:
		return nil, fmt.Errorf("%d peers are over the limit of %d", len(c.Peers), maxPeers)
	}
	var ids []spec.ID
	for _, peer := range c.Peers {
		ids = append(ids, peer.ID)
	}
	if err := spec.CheckIDs(ids); err != nil {
		return nil, err
	}
	own := slices.Index(ids, c.ID)
	if own < 0 {
		return nil, fmt.Errorf("this node's id, %d, is not among the peers %v", c.ID, ids)
	}
	c.Listen = cmp.Or(c.Listen, c.Peers[own].Address)
	if !c.algorithm().Ring {
		slices.Sort(ids) // the order means nothing, so members need not agree on it
	}
	if c.Transport == nil {
		transport := newTCP(c.Timeout)
		transport.sameUser = c.TLS == nil && !c.Insecure
		c.Transport = transport
		return ids, c.checkTCP()
	}
	return ids, nil
}

func (c *Config) checkFencing() error {
	switch {
	case c.Fenced && c.Unfenced:
		return errors.New("--fenced and --unfenced (Config.Fenced and Config.Unfenced) contradict each other: give one")
	case c.Fenced && c.DataDir == "":
		return errors.New("a fenced node needs a folder for its term: give --data DIR (Config.DataDir)")
	case c.Fenced || c.Unfenced:
		return nil
	case c.OnLeading != nil:
		return errors.New("without a lease, two nodes can work at once: add --fenced --data DIR (Config.Fenced, Config.DataDir) on every node, or accept that with --unfenced (Config.Unfenced)")
	case c.DataDir != "":
		return errors.New("a data folder does not fence a node: add --fenced (Config.Fenced), or else --unfenced (Config.Unfenced)")
	}
	return nil
}

// completeElection does the same for the fields that the step function reads.
func (c *Config) completeElection() error {
	c.Algorithm = cmp.Or(strings.ToLower(strings.TrimSpace(c.Algorithm)), Algorithms()[0])
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	switch a, choice := c.algorithm(), strings.Join(Algorithms(), " or "); {
	case a.Flaw != "":
		return fmt.Errorf("a node cannot run %s, which %s: use %s", a.Name, a.Flaw, choice)
	case a.Name == "":
		return fmt.Errorf("unknown algorithm %.40q: a node runs %s", c.Algorithm, choice)
	case c.Timeout < minTimeout || c.Timeout > maxTimeout:
		return fmt.Errorf("the timeout must be from %v to %v, not %v", minTimeout, maxTimeout, c.Timeout)
	case c.NoPreempt && !c.Fenced:
		return errors.New("only a fenced leader can keep its place from a higher node: add --fenced (Config.Fenced)")
	}
	return nil
}

func (c *Config) election() election.Config {
	return election.Config{Algorithm: c.algorithm(), Timeout: c.Timeout, Fenced: c.Fenced, NoPreempt: c.NoPreempt}
}

func (c *Config) addresses() map[spec.ID]string {
	addresses := map[spec.ID]string{}
	for _, peer := range c.Peers {
		addresses[peer.ID] = peer.Address
	}
	return addresses
}

func (c *Config) algorithm() core.Algorithm {
	for _, a := range core.Algorithms() {
		if a.Name == c.Algorithm {
			return a
		}
	}
	return core.Algorithm{}
}

func (c *Config) checkTCP() error {
	for i, peer := range c.Peers {
		_, port, _ := net.SplitHostPort(peer.Address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return fmt.Errorf("the address of peer %d must be HOST:PORT with a port from 1 to 65535, not %.80q", peer.ID, peer.Address)
		}
		if j := slices.IndexFunc(c.Peers[:i], func(p Peer) bool { return p.Address == peer.Address }); j >= 0 {
			return fmt.Errorf("peers %d and %d have the same address, %s", c.Peers[j].ID, peer.ID, peer.Address)
		}
	}
	host, _, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen: %w", err)
	}
	ip, _ := netip.ParseAddr(host)
	if c.TLS == nil && !c.Insecure && !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return fmt.Errorf("%s is beyond loopback, where anyone who can connect could choose the leader: set up TLS, or accept that with --insecure (Config.Insecure)", c.Listen)
	}
	return nil
}
