package sockowner

import (
	"cmp"
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Peer returns the user who has the other end of conn. If this end has dialled,
// an other end that is already closed counts as its listener's.
func Peer(conn net.Conn, dialled bool) (user int, err error) {
	local, remote := conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	if end, found := lookUp(remote, local); found && end.Inode != 0 {
		return int(end.User), nil
	}
	ends, err := find(^uint32(1<<listening), remote, local.Port())
	if err != nil {
		return 0, err
	}
	for _, end := range ends {
		if end.Inode != 0 { // one that is closed is said to be root's
			return int(end.User), nil
		}
	}
	if len(ends) == 0 && established(conn) {
		return 0, ErrElsewhere
	}
	if !dialled {
		return 0, ErrClosed
	}
	listeners, err := find(1<<listening, remote, 0)
	if err != nil || len(listeners) == 0 {
		return 0, cmp.Or(err, ErrClosed)
	}
	return int(listeners[0].User), nil
}

// established is false after a reset, which also removes the other end.
func established(conn net.Conn) (is bool) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err == nil {
		raw.Control(func(fd uintptr) {
			_, err := unix.Getpeername(int(fd))
			is = err == nil
		})
	}
	return is
}

const listening = 10 // the kernel's TCP_LISTEN

// These are the structures of sock_diag(7).
type (
	socketID struct {
		Port, PeerPort       [2]byte
		Address, PeerAddress [16]byte
		_                    uint32
		Cookie               uint64
	}
	request struct {
		unix.NlMsghdr
		Family, Protocol uint8
		_                [2]uint8
		States           uint32
		socketID
	}
	socket struct {
		Family, State uint8
		_             [2]uint8
		ID            socketID
		_             [3]uint32
		User          uint32
		Inode         uint32
	}
)

func newRequest(family uint8, flags uint16, port, peerPort uint16) request {
	r := request{Family: family, Protocol: unix.IPPROTO_TCP}
	r.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | flags}
	binary.BigEndian.PutUint16(r.Port[:], port)
	binary.BigEndian.PutUint16(r.PeerPort[:], peerPort)
	return r
}

// lookUp is far quicker than find, but misses a socket that is bound to a device.
func lookUp(address, peer netip.AddrPort) (s socket, found bool) {
	family := uint8(unix.AF_INET6)
	if address.Addr().Unmap().Is4() {
		family = unix.AF_INET
	}
	r := newRequest(family, unix.NLM_F_ACK, address.Port(), peer.Port())
	r.Cookie = math.MaxUint64 // any
	copy(r.Address[:], address.Addr().Unmap().AsSlice())
	copy(r.PeerAddress[:], peer.Addr().Unmap().AsSlice())
	sockets, _ := ask(r)
	if len(sockets) == 0 || sockets[0].State == listening {
		return socket{}, false
	}
	return sockets[0], true
}

// find lists the TCP sockets at an address, in the given states, whose other end
// has peerPort. An IPv4 address may be that of an IPv6 socket, so it asks for both.
func find(states uint32, address netip.AddrPort, peerPort uint16) (found []socket, err error) {
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		r := newRequest(family, unix.NLM_F_DUMP, address.Port(), peerPort)
		r.States = states
		sockets, err := ask(r)
		if err != nil {
			return nil, os.NewSyscallError("sock_diag", err)
		}
		for _, s := range sockets {
			if ip := s.ip(); ip.IsUnspecified() || ip == address.Addr().Unmap().WithZone("") {
				found = append(found, s)
			}
		}
	}
	return found, nil
}

func (s socket) ip() netip.Addr {
	if s.Family == unix.AF_INET {
		return netip.AddrFrom4([4]byte(s.ID.Address[:4]))
	}
	return netip.AddrFrom16(s.ID.Address).Unmap()
}

func ask(r request) (sockets []socket, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	kernel := os.NewFile(uintptr(fd), "netlink")
	defer kernel.Close()
	if err := binary.Write(kernel, binary.NativeEndian, r); err != nil {
		return nil, err
	}
	for buffer := make([]byte, 8<<10); ; {
		n, err := kernel.Read(buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				return sockets, errorIn(m)
			}
			var s socket
			if _, err := binary.Decode(m.Data, binary.NativeEndian, &s); err != nil {
				return nil, err
			}
			sockets = append(sockets, s)
		}
	}
}

// errorIn reads the last message of an answer, which begins with a negated errno.
func errorIn(m syscall.NetlinkMessage) error {
	var code int32
	binary.Decode(m.Data, binary.NativeEndian, &code)
	if code < 0 {
		return unix.Errno(-code)
	}
	return nil
}
