package namespace

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/router"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/spec"
)

// The hosts share out Linux's usual ephemeral ports.
const firstEphemeral, ephemeralPorts = 32768, 28232

// Hosts are a cluster's hosts and their router. They last as long as this process.
type Hosts struct {
	*router.Router
	All []*router.Host

	machines []*machine
	current  *machine // on which this thread is
	buffer   [1 << 16]byte
}

// New makes a host for each id, and writes one file into the folder scratch. It
// locks this goroutine to its thread, on which the network must then be used.
func New(ids []spec.ID, scratch string, seed uint64, virtual bool) (network.Network, error) {
	runtime.LockOSThread()
	n := &Hosts{}
	names := "127.0.0.1 localhost\n"
	for i, id := range ids {
		port := 12000 + 10*(i+1)
		m := &machine{peer: template.Peer{ID: id, IP: fmt.Sprint("10.77.0.", i+1), Host: fmt.Sprint("node-", id), Ports: template.Ports{port, port + 1, port + 2}}}
		m.Host = router.Host{ID: id, IP: netip.MustParseAddr(m.peer.IP), MAC: net.HardwareAddr{2, 0, 10, 77, 0, byte(i + 1)}}
		m.Sockets = func() ([]host.Socket, error) {
			if err := n.Enter(id); err != nil {
				return nil, err
			}
			return host.Sockets()
		}
		n.machines, n.All = append(n.machines, m), append(n.All, &m.Host)
		names += m.peer.IP + " " + m.peer.Host + "\n"
	}
	if err := mount(names, scratch); err != nil {
		return nil, err
	}
	share := ephemeralPorts / len(ids)
	for i, m := range n.machines {
		if err := m.create(fmt.Sprint(firstEphemeral+i*share, firstEphemeral+(i+1)*share-1), virtual); err != nil {
			return nil, err
		}
	}
	n.Router = router.New(n.All, seed, virtual)
	began := time.Now()
	n.Now = func() time.Duration { return time.Since(began) }
	return n, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) // the commands get no capabilities
}

func (n *Hosts) machine(id spec.ID) *machine {
	return n.machines[slices.IndexFunc(n.machines, func(m *machine) bool { return m.ID == id })]
}

// Peer is the same for every viewer.
func (n *Hosts) Peer(_, id spec.ID) template.Peer { return n.machine(id).peer }

// SetRunning does nothing, since the host's kernel knows.
func (n *Hosts) SetRunning(spec.ID, bool) error { return nil }

// Close does nothing.
func (n *Hosts) Close() {}

// Enter moves this thread to a host.
func (n *Hosts) Enter(id spec.ID) error {
	m := n.machine(id)
	if n.current == m {
		return nil
	}
	n.current = m
	return errors.Join(unix.Setns(m.net, unix.CLONE_NEWNET), unix.Setns(m.uts, unix.CLONE_NEWUTS))
}

// Own also reserves the port.
func (n *Hosts) Own(id spec.ID, address string) (netip.AddrPort, error) {
	peer := n.machine(id).peer
	name, port, _ := net.SplitHostPort(address)
	ip := map[string]string{"localhost": "127.0.0.1", "127.0.0.1": "127.0.0.1", peer.Host: peer.IP, peer.IP: peer.IP}[strings.ToLower(name)]
	target, err := netip.ParseAddrPort(ip + ":" + port)
	if err != nil {
		return target, errors.New("only a process's own ports are asked, at 127.0.0.1, {ip} or {host}")
	}
	n.Reserve(id, target.Port())
	return target, nil
}

// Collect gives the router what the hosts have sent. It leaves some of a flood for the next call.
func (n *Hosts) Collect() {
	for _, m := range n.machines {
		for range 20000 {
			size, err := unix.Read(m.device, n.buffer[:])
			if err != nil {
				break
			}
			n.Receive(&m.Host, slices.Clone(n.buffer[:size]))
		}
	}
}

// Carry is for the real clock.
func (n *Hosts) Carry(d time.Duration) {
	var devices []unix.PollFd
	for _, m := range n.machines {
		devices = append(devices, unix.PollFd{Fd: int32(m.device), Events: unix.POLLIN})
	}
	for end := n.Now() + d; ; {
		n.Collect()
		for n.Next() <= n.Now() {
			n.Fire()
		}
		if n.Now() >= end {
			return
		}
		timeout := unix.NsecToTimespec(int64(max(0, min(end, n.Next())-n.Now())))
		unix.Ppoll(devices, &timeout, nil)
	}
}

// Misfit says what has been seen that namespaces do not serve.
func (n *Hosts) Misfit() (what string, useProxies bool) {
	listed := make(chan []host.Socket)
	go func() { // on another thread, which is still in the machine's own network
		sockets, _ := host.Sockets()
		listed <- sockets
	}()
	outside := <-listed
	for _, tried := range n.Unbound() {
		if slices.ContainsFunc(outside, func(s host.Socket) bool { return s.Accepts(tried) }) {
			return fmt.Sprintf("the program uses %v, a service outside the cluster, which a namespace cannot reach", tried.Addr), true
		}
	}
	for _, m := range n.machines {
		sockets, _ := m.Sockets()
		if i := slices.IndexFunc(sockets, func(s host.Socket) bool { return s.Addr.Addr() == netip.IPv6Loopback() }); i >= 0 {
			return fmt.Sprintf("the program listens at %v, and the namespaces are joined by IPv4 alone", sockets[i].Addr), true
		}
	}
	if outside := n.Outside(); outside.IsValid() {
		return fmt.Sprintf("the program has tried %v, which a namespace cannot reach: if it needs to, add --network proxies", outside), false
	}
	return "", false
}
