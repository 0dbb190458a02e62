package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/spec"
)

// A mesh has the processes on the machine's own loopback, and a link for each
// port that one of them may dial at another.
type mesh struct {
	claim   io.Closer
	peers   map[[2]spec.ID]template.Peer // by viewer and id
	links   []route
	stop    context.CancelFunc
	watcher sync.WaitGroup

	mu      sync.Mutex
	running map[spec.ID]bool
}

type route struct {
	*Link
	dialler, owner spec.ID
}

// NewNetwork puts proxies before the template.Ports with the given indexes. With none, it can cut nothing.
func NewNetwork(ids []spec.ID, proxied []int) (network.Network, error) {
	n := len(ids)
	free, claim, err := host.ClaimPorts(n*len(template.Ports{}) + n*(n-1)*len(proxied))
	if err != nil {
		return nil, err
	}
	m := &mesh{claim: claim, peers: map[[2]spec.ID]template.Peer{}, running: map[spec.ID]bool{}}
	for _, id := range ids {
		own := template.Peer{ID: id, IP: "127.0.0.1", Host: "localhost", Ports: template.Ports(free)}
		free = free[len(own.Ports):]
		for _, viewer := range ids {
			peer := own
			for _, kind := range proxied {
				if viewer != id {
					link := New(host.Address(free[0]), host.Address(own.Ports[kind]))
					link.BeforeRelay = func() { m.open(viewer) } // the dialler may be about to say that it listens
					m.links = append(m.links, route{link, viewer, id})
					peer.Ports[kind], free = free[0], free[1:]
				}
			}
			m.peers[[2]spec.ID{viewer, id}] = peer
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	m.stop = stop
	m.watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			m.open(ids...)
		}
	})
	return m, nil
}

// open lets the links into some processes accept, once their real ports do.
func (m *mesh) open(ids ...spec.ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := sync.OnceValues(host.Sockets)
	for _, l := range m.links {
		if slices.Contains(ids, l.owner) && m.running[l.owner] && !l.IsUp() {
			if sockets, err := list(); err != nil || accepts(sockets, false, l.target) {
				l.SetUp(true) // if that fails, the next call tries again
			}
		}
	}
}

func accepts(sockets []host.Socket, udp bool, address string) bool {
	to := host.Socket{UDP: udp, Addr: netip.MustParseAddrPort(address)}
	return slices.ContainsFunc(sockets, func(s host.Socket) bool { return s.Accepts(to) })
}

func (m *mesh) Peer(viewer, id spec.ID) template.Peer { return m.peers[[2]spec.ID{viewer, id}] }
func (m *mesh) Enter(spec.ID) error                   { return nil }
func (m *mesh) Carry(d time.Duration)                 { time.Sleep(d) } // the proxies have goroutines of their own
func (m *mesh) Reserve(spec.ID, uint16)               {}

func (m *mesh) Own(id spec.ID, address string) (netip.AddrPort, error) {
	name, text, _ := net.SplitHostPort(strings.ToLower(address))
	port, _ := strconv.Atoi(text)
	if own := m.Peer(id, id).Ports; name != "127.0.0.1" && name != "localhost" || !slices.Contains(own[:], port) {
		return netip.AddrPort{}, errors.New("without namespaces, only 127.0.0.1 and a process's own ports are asked")
	}
	return netip.ParseAddrPort(host.Address(port))
}

func (m *mesh) SetRunning(id spec.ID, running bool) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running[id] = running
	for _, l := range m.links {
		if l.owner == id && !running {
			err = errors.Join(err, l.SetUp(false))
		}
	}
	return err
}

// Apply holds bytes back for a cut too, since TCP would send them again.
func (m *mesh) Apply(f network.Fault) (hits func() int, err error) {
	var counts []func() int
	for _, l := range m.links {
		for d, covered := range []bool{Forth: f.Covers(l.dialler, l.owner), Back: f.Covers(l.owner, l.dialler)} {
			if covered {
				before := l.Stopped(Direction(d))
				counts = append(counts, func() int { return l.Stopped(Direction(d)) - before })
				err = errors.Join(err, l.Cut(Direction(d)))
			}
		}
	}
	return func() (sum int) {
		for _, count := range counts {
			sum += count()
		}
		return sum
	}, err
}

func (m *mesh) Heal() (err error) {
	for _, l := range m.links {
		err = errors.Join(err, l.Heal())
	}
	return err
}

// Carries needs an open connection: after a closed one, the program may have learnt the real address.
func (m *mesh) Carries(a, b spec.ID) bool {
	return slices.ContainsFunc(m.links, func(l route) bool {
		return (l.dialler == a && l.owner == b || l.dialler == b && l.owner == a) && l.Connected()
	})
}

func (m *mesh) Misfit() (what string, useProxies bool) {
	sockets, _ := host.Sockets()
	for _, l := range m.links {
		if accepts(sockets, true, l.target) {
			return fmt.Sprintf("process %d listens for UDP, which the proxies do not carry: use namespaces, or add --direct", l.owner), false
		}
	}
	return "", false
}

func (m *mesh) Close() {
	m.stop()
	m.watcher.Wait()
	m.mu.Lock()
	clear(m.running)
	m.mu.Unlock()
	for _, l := range m.links {
		l.Close()
	}
	m.claim.Close()
}
