package tracer

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reap handles the threads that have stopped or died, and reports whether there were any.
func (t *Tracer) reap() (any bool) {
	for range 16 {
		var status unix.WaitStatus
		id, _, errno := unix.RawSyscall6(unix.SYS_WAIT4, ^uintptr(0), uintptr(unsafe.Pointer(&status)), unix.WNOHANG|unix.WALL, 0, 0, 0)
		if errno != 0 || id == 0 {
			break
		}
		t.handle(int(id), status)
		any = true
	}
	return any
}

func (t *Tracer) handle(id int, status unix.WaitStatus) {
	th := t.threads[id]
	switch {
	case th == nil && status.Stopped():
		t.early[id] = status
		return
	case th == nil:
		delete(t.early, id)
		return
	case !status.Stopped():
		t.died(th, status)
		return
	}
	th.group.active, th.listening = true, false
	signal := status.StopSignal()
	event := int(status >> 16)
	th.vforking = event == unix.PTRACE_EVENT_VFORK
	switch {
	case event == unix.PTRACE_EVENT_SECCOMP:
		t.enter(th)
	case signal == unix.SIGTRAP|0x80:
		t.leave(th)
	case event == unix.PTRACE_EVENT_EXEC:
		t.executed(th)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		th.listening = true
		ptrace(unix.PTRACE_LISTEN, id, 0, 0)
		return
	case event == unix.PTRACE_EVENT_STOP, event == unix.PTRACE_EVENT_VFORK_DONE:
	case event != 0:
		t.cloned(th)
	default:
		t.resume(th, signal)
		return
	}
	t.resume(th, 0)
}

func (t *Tracer) died(th *thread, status unix.WaitStatus) {
	t.remove(th)
	g := th.group
	g.active = true
	if th.id == th.process.id {
		g.timers = slices.DeleteFunc(g.timers, func(each *timer) bool { return each.process == th.process })
	}
	if th.id == g.leader {
		g.status, g.Stirred, g.Wrote = &status, true, true
		g.kill()
	}
}

func (t *Tracer) cloned(parent *thread) {
	message, err := unix.PtraceGetEventMsg(parent.id)
	if err != nil {
		return
	}
	id, p := int(message), parent.process
	if unix.Tgkill(p.id, id, 0) != nil {
		p = &process{id: id, group: parent.group}
	}
	t.add(id, p)
	if p.group.killed {
		unix.Kill(p.id, unix.SIGKILL)
	}
	if status, stopped := t.early[id]; stopped {
		delete(t.early, id)
		t.handle(id, status)
	}
}

func (t *Tracer) executed(th *thread) {
	former, _ := unix.PtraceGetEventMsg(th.id)
	if other := t.threads[int(former)]; other != nil && other != th { // it has taken the first thread's id
		t.remove(other)
	}
	th.call, th.interrupted, th.usage = nil, nil, usage{}
	th.group.timers = slices.DeleteFunc(th.group.timers, func(each *timer) bool { return each.process == th.process && each.kind == posixTimer })
	// The stop lies inside execve, whose result would overwrite that of an injected call.
	if t.toNextCallStop(th) {
		t.prepare(th, false) // the filter is inherited, and without the page it serves the clock too
	}
}
