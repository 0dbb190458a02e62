package tracer

import (
	"net/netip"
	"time"

	"golang.org/x/sys/unix"
)

// A socketCall can wait for as long as an option of its socket says.
type socketCall struct {
	option int // SO_RCVTIMEO or SO_SNDTIMEO
	flags  int // the argument that may hold MSG_DONTWAIT; 0 is none
}

var socketCalls = map[uint64]socketCall{
	unix.SYS_READ:     {unix.SO_RCVTIMEO, 0},
	unix.SYS_READV:    {unix.SO_RCVTIMEO, 0},
	unix.SYS_RECVFROM: {unix.SO_RCVTIMEO, 3},
	unix.SYS_RECVMSG:  {unix.SO_RCVTIMEO, 2},
	unix.SYS_RECVMMSG: {unix.SO_RCVTIMEO, 3},
	unix.SYS_ACCEPT:   {unix.SO_RCVTIMEO, 0},
	unix.SYS_ACCEPT4:  {unix.SO_RCVTIMEO, 0},
	unix.SYS_CONNECT:  {unix.SO_SNDTIMEO, 0},
	unix.SYS_WRITE:    {unix.SO_SNDTIMEO, 0},
	unix.SYS_WRITEV:   {unix.SO_SNDTIMEO, 0},
	unix.SYS_SENDTO:   {unix.SO_SNDTIMEO, 3},
	unix.SYS_SENDMSG:  {unix.SO_SNDTIMEO, 2},
	unix.SYS_SENDMMSG: {unix.SO_SNDTIMEO, 3},
	unix.SYS_SENDFILE: {unix.SO_SNDTIMEO, 0},
}

func isSocketTimeout(result uint64) bool {
	errno := unix.Errno(-result)
	return errno == unix.EAGAIN || errno == unix.EINPROGRESS || errno == unix.EALREADY
}

func (t *Tracer) beginSocketCall(th *thread, r registers) {
	g, s := th.group, socketCalls[r.Orig_rax]
	if r.Orig_rax == unix.SYS_RECVMMSG && r.R8 != 0 {
		t.cannotServe("the timeout of recvmmsg")
	}
	if r.Orig_rax == unix.SYS_CONNECT && t.leavesTheRouter(th, r) {
		return
	}
	if g.socketTimeouts && (s.flags == 0 || *r.arg(s.flags)&unix.MSG_DONTWAIT == 0) {
		if length := t.socketTimeout(th, r.Rdi, s.option); length > 0 {
			t.wait(th, r, length)
		}
	}
	if s.option != unix.SO_SNDTIMEO {
		if r.Orig_rax != unix.SYS_READ { // which may be of a file
			th.polls++
		}
		return
	}
	g.Wrote, th.writes = true, true
	if !t.Asking {
		g.spoke = t.now
	}
	th.shareTimers()
	if t.AfterSend == nil || t.Asking {
		return
	}
	if th.call == nil {
		th.call = &call{entry: r, deadline: Never}
	}
	th.call.finish = func(uint64) bool { return t.AfterSend != nil && t.AfterSend(g) }
}

// leavesTheRouter names a connection whose other end, or whose timers, may run in real time.
// It reports whether it follows the call.
func (t *Tracer) leavesTheRouter(th *thread, r registers) (followed bool) {
	switch family, _ := load[uint16](th, r.Rsi); family {
	case unix.AF_INET6:
		if to, _ := load[unix.RawSockaddrInet6](th, r.Rsi); netip.AddrFrom16(to.Addr) == netip.IPv6Loopback() {
			t.cannotServe("the timers of TCP at ::1")
		}
	case unix.AF_UNIX:
		th.follow(r, func(result uint64) {
			th.process.withFile(r.Rdi, func(fd int) {
				// A process of another PID namespace has the id 0.
				if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); result == 0 && err == nil && peer.Pid == 0 && peer.Uid != ^uint32(0) {
					t.cannotServe("a service outside the cluster, at a Unix socket")
				}
			})
		})
		return true
	}
	return false
}

// socketTimeout returns 0 unless the descriptor is a socket that blocks and has a timeout.
func (t *Tracer) socketTimeout(th *thread, fd uint64, option int) (length time.Duration) {
	err := th.process.withFile(fd, func(fd int) {
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if value, err := unix.GetsockoptTimeval(fd, unix.SOL_SOCKET, option); err == nil && flags&unix.O_NONBLOCK == 0 {
			length = time.Duration(value.Nano())
		}
	})
	if err != nil && err != unix.EBADF {
		t.cannotServe("SO_RCVTIMEO or SO_SNDTIMEO, on this kernel")
	}
	return length
}

// TCPOptions are the last that a group has set on any of its sockets. The
// kernel is not told of them, since its timers run in real time.
type TCPOptions struct {
	KeepAlive             bool
	Idle, Interval, Count int32 // 0 is the default
	UserTimeout           int32 // in milliseconds
}

func (t *Tracer) setsockopt(th *thread, r registers) {
	g := th.group
	value, _ := load[int32](th, r.R10)
	switch [2]int32{int32(r.Rsi), int32(r.Rdx)} {
	case [2]int32{unix.SOL_SOCKET, unix.SO_KEEPALIVE}:
		g.TCP.KeepAlive = g.TCP.KeepAlive || value != 0
		th.answer(r, 0)
	case [2]int32{unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT}:
		g.TCP.UserTimeout = value
		th.answer(r, 0)
	case [2]int32{unix.IPPROTO_TCP, unix.TCP_KEEPIDLE}:
		g.TCP.Idle = value
	case [2]int32{unix.IPPROTO_TCP, unix.TCP_KEEPINTVL}:
		g.TCP.Interval = value
	case [2]int32{unix.IPPROTO_TCP, unix.TCP_KEEPCNT}:
		g.TCP.Count = value
	case [2]int32{unix.IPPROTO_TCP, unix.TCP_QUICKACK}, [2]int32{unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT}:
		th.answer(r, 0) // each only saves a packet or a wake-up, by a timer
	case [2]int32{unix.SOL_SOCKET, unix.SO_RCVTIMEO}, [2]int32{unix.SOL_SOCKET, unix.SO_SNDTIMEO},
		[2]int32{unix.SOL_SOCKET, unix.SO_RCVTIMEO_NEW}, [2]int32{unix.SOL_SOCKET, unix.SO_SNDTIMEO_NEW}:
		g.socketTimeouts = true
	case [2]int32{unix.SOL_SOCKET, unix.SO_LINGER}:
		if linger, _ := load[unix.Linger](th, r.R10); linger.Onoff != 0 && linger.Linger > 0 {
			t.cannotServe("the timeout of SO_LINGER")
		}
	case [2]int32{unix.SOL_SOCKET, unix.SO_TIMESTAMP}, [2]int32{unix.SOL_SOCKET, unix.SO_TIMESTAMPNS}, [2]int32{unix.SOL_SOCKET, unix.SO_TIMESTAMPING}:
		t.cannotServe("the timestamps of packets")
	}
}

func (t *Tracer) bind(th *thread, r registers) {
	if family, _ := load[uint16](th, r.Rsi); r.Orig_rax == unix.SYS_LISTEN || family == unix.AF_INET || family == unix.AF_INET6 {
		th.follow(r, func(uint64) { t.Binds++ })
	} else if family == unix.AF_UNIX {
		t.bindPath(th, r)
	}
}
