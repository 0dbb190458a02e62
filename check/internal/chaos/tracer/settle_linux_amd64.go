package tracer

import (
	"bytes"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// SettleAll is Settle, but it also looks at the groups that nothing is known to
// have woken. One group can wake another through a pipe or a lock on a file.
func (t *Tracer) SettleAll() {
	for _, g := range t.groups {
		g.active = true
	}
	t.Settle()
}

// Settle lets the threads run until they all wait, or the context ends.
func (t *Tracer) Settle() {
	t.step++
	examine := time.Now().Add(t.examinationInterval())
	for idle := 0; t.ctx.Err() == nil; idle++ {
		if t.reap() {
			idle = 0
		} else if t.quiet() {
			break
		}
		if time.Now().After(examine) {
			t.throttle()
			examine = time.Now().Add(t.examinationInterval())
		}
		t.giveWay(idle)
	}
	for _, g := range t.groups {
		if g.active {
			g.forgive()
		}
		g.active = false
	}
	for id := range t.early { // its parent was killed as it made it
		unix.Kill(id, unix.SIGKILL)
	}
	t.forgetEmptyGroups()
}

// giveWay lets the others have the CPU. No signal tells of a thread that blocks, so
// to yield is quickest. But a scheduler that is fair to the tracer would let it spin,
// and a thread that spins would keep the CPU for milliseconds.
func (t *Tracer) giveWay(idle int) {
	if idle < 3 && !t.spins {
		unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		return
	}
	pause := unix.NsecToTimespec(int64(min(slice, time.Duration(idle+1)*10*time.Microsecond)))
	unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0) // a stop ends it early, by SIGCHLD
}

// quiet reports whether no thread can run. If the tracer lost the CPU as it
// looked, a thread that it had yet to look at may have woken an earlier one.
func (t *Tracer) quiet() bool {
	before := switches()
	for _, g := range t.groups {
		if !g.active {
			continue
		}
		for _, th := range g.threads {
			if state := th.state(); state == 'R' || state == 'D' && !th.vforking {
				return false
			}
		}
	}
	return !t.reap() && switches() == before
}

func switches() int64 {
	var usage unix.Rusage
	unix.Getrusage(unix.RUSAGE_THREAD, &usage)
	return usage.Nvcsw + usage.Nivcsw
}

// status returns the fields of the thread's stat file that follow its name.
func (th *thread) status(buffer []byte) []byte {
	n, _, errno := unix.RawSyscall6(unix.SYS_PREAD64, uintptr(th.stat), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0, 0)
	if errno != 0 {
		return []byte("X")
	}
	return buffer[bytes.LastIndexByte(buffer[:n], ')')+2 : n]
}

func (th *thread) state() byte {
	var buffer [48]byte
	return th.status(buffer[:])[0]
}
