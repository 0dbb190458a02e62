package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxFirstLookup bounds the wait for the peers' addresses before an election.
const maxFirstLookup = 5 * time.Second

// tcp is the default Transport. It looks a host up at each dial, but while the
// answer is slow to come it uses the last, and the lookup outlasts the dial.
type tcp struct {
	timeout  time.Duration
	sameUser bool // it deals with no other user of this machine
	lookup   func(ctx context.Context, host string) ([]string, error)

	life    context.Context // of the lookups
	end     context.CancelFunc
	lookups sync.WaitGroup

	mu    sync.Mutex
	hosts map[string]*hostRecord
}

type hostRecord struct {
	ips     []string
	err     error
	pending chan struct{} // closed when the lookup under way ends; nil if there is none
}

func newTCP(timeout time.Duration) *tcp {
	t := &tcp{timeout: timeout, lookup: net.DefaultResolver.LookupHost, hosts: map[string]*hostRecord{}}
	t.life, t.end = context.WithCancel(context.Background())
	return t
}

func (t *tcp) close() {
	t.end()
	t.lookups.Wait()
}

func (t *tcp) Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err == nil && t.sameUser {
		return sameUserListener{listener}, nil
	}
	return listener, err
}

func (t *tcp) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	ips, err := t.resolve(ctx, host)
	for i, ip := range ips {
		var dialer net.Dialer
		if i < len(ips)-1 {
			dialer.Timeout = t.timeout
		}
		conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(ip, port))
		if err == nil {
			break
		}
	}
	if err == nil && t.sameUser {
		return &sameUserConn{Conn: conn, dialled: true}, nil
	}
	return conn, err
}

// awaitName waits until the host of an address resolves, as the name of a new
// container may only after a while. It reports false if ctx ends first.
func (t *tcp) awaitName(ctx context.Context, address string, logger *slog.Logger) bool {
	host, _, _ := net.SplitHostPort(address)
	for tries := 1; ; tries++ {
		_, err := t.resolve(ctx, host)
		if err == nil {
			return true
		}
		if tries%60 == 1 && ctx.Err() == nil {
			logger.Warn("this node waits for its own name to resolve", "reason", err)
		}
		if !pause(ctx, time.Second) {
			return false
		}
	}
}

func isName(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && host != ""
}

func (t *tcp) resolve(ctx context.Context, host string) ([]string, error) {
	if !isName(host) {
		return []string{host}, nil
	}
	t.mu.Lock()
	h := t.hosts[host]
	if h == nil {
		h = &hostRecord{}
		t.hosts[host] = h
	}
	if h.pending == nil {
		h.pending = make(chan struct{})
		t.lookups.Go(func() { t.refresh(host, h) })
	}
	pending := h.pending
	var enough <-chan time.Time
	if h.ips != nil {
		enough = time.After(t.timeout / 8)
	}
	t.mu.Unlock()
	select {
	case <-pending:
	case <-enough:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return h.ips, h.err
}

// refresh keeps the last addresses unless DNS says that there are none.
func (t *tcp) refresh(host string, h *hostRecord) {
	ips, err := t.lookup(t.life, host)
	t.mu.Lock()
	defer t.mu.Unlock()
	if failure, _ := errors.AsType[*net.DNSError](err); err == nil || h.ips == nil || failure != nil && failure.IsNotFound {
		h.ips, h.err = ips, err
	}
	close(h.pending)
	h.pending = nil
}

// resolveAll returns the addresses of each peer, as far as they come in time.
func (t *tcp) resolveAll(ctx context.Context, peers []Peer) [][]string {
	ctx, cancel := context.WithTimeout(ctx, maxFirstLookup)
	defer cancel()
	ips := make([][]string, len(peers))
	var group sync.WaitGroup
	for i, peer := range peers {
		host, _, _ := net.SplitHostPort(peer.Address)
		group.Go(func() { ips[i], _ = t.resolve(ctx, host) })
	}
	group.Wait()
	return ips
}

// listenAddress turns a node's own entry in Peers into where it listens. Many
// hosts resolve their own name to loopback, where no other host could reach it.
// It then listens on all interfaces, unless a peer has that port on this host too.
func (t *tcp) listenAddress(ctx context.Context, own string, peers []Peer) string {
	host, port, _ := net.SplitHostPort(own)
	if !isName(host) || strings.EqualFold(host, "localhost") {
		return own
	}
	if ips, _ := t.resolve(ctx, host); !allLoopback(ips) {
		return own
	}
	samePort := slices.DeleteFunc(slices.Clone(peers), func(p Peer) bool { return p.Address == own || !strings.HasSuffix(p.Address, ":"+port) })
	if slices.ContainsFunc(t.resolveAll(ctx, samePort), allLoopback) {
		return own
	}
	return ":" + port
}

func allLoopback(ips []string) bool {
	return len(ips) > 0 && !slices.ContainsFunc(ips, func(ip string) bool { return !net.ParseIP(ip).IsLoopback() })
}
