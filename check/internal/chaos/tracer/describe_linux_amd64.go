package tracer

import (
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// housekeeping matches the names of the JVM's own threads.
var housekeeping = regexp.MustCompile(`^(VM |G1 |GC Thread|C[12] Compiler|Reference Handl|Finalizer|Signal Dispatch|Service Thread|Monitor Deflati|Sweeper|Notification Th|Common-Cleaner|DestroyJavaVM)`)

// Threads says what each of a quiet group's threads waits for. Threads that wait alike share a line.
func (g *Group) Threads() (lines []string) {
	var waits []string
	names := map[string][]string{}
	for _, th := range g.threads {
		name, _ := os.ReadFile(th.path("comm"))
		if housekeeping.Match(name) {
			continue
		}
		what := th.describe()
		if names[what] == nil {
			waits = append(waits, what)
		}
		names[what] = append(names[what], strings.TrimSpace(string(name)))
	}
	for _, what := range waits {
		who := fmt.Sprintf("a thread (%s)", names[what][0])
		if n := len(names[what]); n > 1 {
			who = fmt.Sprintf("each of %d threads (%s, ...)", n, names[what][0])
		}
		lines = append(lines, who+" "+what)
	}
	return lines
}

func (th *thread) describe() string {
	if th.spun > 0 {
		return "runs in a loop, and never waits"
	} else if th.stopped || th.listening {
		return "is stopped"
	}
	var number, first uint64
	limit := ", with no timeout"
	if th.call != nil && th.call.length > 0 {
		number, first = th.call.entry.Orig_rax, th.call.entry.Rdi
		limit = fmt.Sprint(", for up to ", th.call.length.Round(time.Millisecond))
	} else {
		text, _ := os.ReadFile(th.path("syscall"))
		fmt.Sscanf(string(text), "%d %v", &number, &first)
	}
	return th.waitsFor(number, first) + limit
}

func (th *thread) waitsFor(number, first uint64) string {
	switch number {
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		return "sleeps"
	case unix.SYS_FUTEX, unix.SYS_FUTEX_WAIT, unix.SYS_FUTEX_WAITV:
		return "waits for a lock, an event or another thread"
	case unix.SYS_POLL, unix.SYS_PPOLL, unix.SYS_SELECT, unix.SYS_PSELECT6, unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		return "waits for any of its sockets"
	case unix.SYS_WAIT4, unix.SYS_WAITID:
		return "waits for a child process"
	case unix.SYS_PAUSE, unix.SYS_RT_SIGSUSPEND, unix.SYS_RT_SIGTIMEDWAIT:
		return "waits for a signal"
	case unix.SYS_ACCEPT, unix.SYS_ACCEPT4:
		return "waits for a connection at " + th.describeFile(first)
	case unix.SYS_CONNECT:
		return "waits to connect"
	}
	if s, ok := socketCalls[number]; ok && s.option == unix.SO_RCVTIMEO {
		return "waits to read from " + th.describeFile(first)
	} else if ok {
		return "waits to write to " + th.describeFile(first)
	}
	return fmt.Sprint("waits in system call ", number)
}

func (th *thread) describeFile(fd uint64) string {
	text := "a pipe or a file"
	if fd == 0 {
		text = "standard input"
	}
	th.process.withFile(fd, func(fd int) {
		if peer, err := unix.Getpeername(fd); err == nil && address(peer).IsValid() {
			text = fmt.Sprint("its connection with ", address(peer))
		} else if own, err := unix.Getsockname(fd); err == nil && address(own).IsValid() {
			text = fmt.Sprint("its port ", address(own).Port())
		}
	})
	return text
}

func address(a unix.Sockaddr) netip.AddrPort {
	switch a := a.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}
