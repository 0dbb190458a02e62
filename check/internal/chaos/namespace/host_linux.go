package namespace

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/router"
	"github.com/elect/elect/check/internal/chaos/template"
)

// A machine is one host's namespaces, and the far end of its one device.
type machine struct {
	router.Host
	peer             template.Peer
	net, uts, device int
}

// create leaves this thread on the new host.
func (m *machine) create(ephemeral string, virtual bool) (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWUTS); err != nil {
		return fmt.Errorf("cannot make a namespace: %w", err)
	}
	m.net, _ = unix.Open("/proc/thread-self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	m.uts, _ = unix.Open("/proc/thread-self/ns/uts", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	m.device, err = unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot open /dev/net/tun: %w", err)
	}
	tap, _ := unix.NewIfreq("eth0")
	tap.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(m.device, unix.TUNSETIFF, tap); err != nil {
		return fmt.Errorf("cannot make a network device: %w", err)
	}
	m.Write = func(frame []byte) { unix.Write(m.device, frame) }
	_, err = host.Sockets()
	err = errors.Join(err, unix.Sethostname([]byte(m.peer.Host)), m.configure(virtual))
	settings := [][2]string{
		{"ip_local_port_range", ephemeral}, {"ip_unprivileged_port_start", "0"}, {"tcp_tw_reuse", "1"}, {"icmp_ratemask", "0"},
		// What is sent to 127.0.0.0/8 or to its own address is accepted from the router.
		{"conf/eth0/route_localnet", "1"}, {"conf/eth0/accept_local", "1"}, {"conf/eth0/rp_filter", "0"}, {"conf/all/rp_filter", "0"},
	}
	if virtual {
		settings = append(settings, withoutTimers...)
	}
	for _, s := range settings {
		err = errors.Join(err, os.WriteFile("/proc/sys/net/ipv4/"+s[0], []byte(s[1]), 0))
	}
	if err != nil {
		return fmt.Errorf("cannot set up a namespace: %w", err)
	}
	return nil
}

// withoutTimers keeps TCP from waiting, pacing or giving up by the real clock. The routes do the rest.
var withoutTimers = [][2]string{
	{"tcp_congestion_control", "reno"}, {"tcp_early_retrans", "0"}, {"tcp_autocorking", "0"}, {"tcp_slow_start_after_idle", "0"},
	{"tcp_invalid_ratelimit", "0"}, {"tcp_comp_sack_nr", "0"}, {"tcp_no_metrics_save", "1"},
	{"tcp_syn_retries", "127"}, {"tcp_synack_retries", "127"}, {"tcp_fin_timeout", "3600"},
}

func (m *machine) configure(virtual bool) error {
	lo, loErr := netlink.LinkByName("lo")
	eth, err := netlink.LinkByName("eth0")
	if err := errors.Join(loErr, err); err != nil {
		return err
	}
	const toRouter = 77 // a routing table
	index, own := eth.Attrs().Index, netlink.NewIPNet(m.IP.AsSlice())
	route := func(table int, to string, from net.IP) error {
		r := &netlink.Route{LinkIndex: index, Src: from, Table: table, Scope: netlink.SCOPE_LINK}
		_, r.Dst, _ = net.ParseCIDR(to)
		if virtual { // acknowledge at once, and leave it to the router to send again
			r.QuickACK, r.RtoMin, r.RtoMinLock = 1, 120_000, true
		}
		return netlink.RouteAdd(r)
	}
	rule := func(priority, table int, from string) *netlink.Rule {
		r := netlink.NewRule()
		r.Family, r.Priority, r.Table, r.IifName = unix.AF_INET, priority, table, from
		return r
	}
	return errors.Join(
		netlink.LinkSetHardwareAddr(eth, m.MAC),
		netlink.LinkSetMTU(eth, 65521),
		netlink.LinkSetTxQLen(eth, 10000),
		netlink.LinkSetARPOff(eth),
		// With no queue, a packet can be read as soon as its send has returned.
		netlink.QdiscReplace(&netlink.GenericQdisc{QdiscType: "noqueue", QdiscAttrs: netlink.QdiscAttrs{LinkIndex: index, Parent: netlink.HANDLE_ROOT}}),
		netlink.AddrAdd(eth, &netlink.Addr{IPNet: &net.IPNet{IP: own.IP, Mask: net.CIDRMask(24, 32)}, Flags: unix.IFA_F_NOPREFIXROUTE}),
		netlink.LinkSetUp(lo),
		netlink.LinkSetUp(eth),
		route(unix.RT_TABLE_MAIN, "0.0.0.0/0", nil),
		route(unix.RT_TABLE_MAIN, m.IP.String()+"/24", own.IP),

		// What is sent to 127.0.0.0/8 or to its own address goes to the router too.
		route(toRouter, "127.0.0.0/8", net.IPv4(127, 0, 0, 1)),
		route(toRouter, own.String(), own.IP),
		netlink.RuleAdd(rule(1, toRouter, "lo")),
		netlink.RuleAdd(rule(2, unix.RT_TABLE_LOCAL, "")),
		netlink.RuleDel(rule(0, unix.RT_TABLE_LOCAL, "")),
	)
}
