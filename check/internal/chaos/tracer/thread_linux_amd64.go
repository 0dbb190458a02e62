package tracer

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type process struct {
	id    int
	group *Group
}

type thread struct {
	id      int
	process *process
	group   *Group
	stat    int // a descriptor of its file in /proc

	call        *call // whose end the tracer waits for
	interrupted *call // by a signal, so that the kernel may restart it

	stopped   bool        // by the tracer, until heldUntil or the end of a pause
	signal    unix.Signal // to deliver then
	heldUntil time.Duration
	listening bool // it is stopped by a signal
	vforking  bool // it waits for its child to exec, which /proc shows as a wait for the disk

	writes bool // it has written to a descriptor
	timers Timers
	usage
}

func (t *Tracer) add(id int, p *process) *thread {
	th := &thread{id: id, process: p, group: p.group}
	th.stat, _ = unix.Open(th.path("stat"), unix.O_RDONLY|unix.O_CLOEXEC, 0) // if that fails, it has died
	t.threads[id] = th
	p.group.threads = append(p.group.threads, th)
	return th
}

func (t *Tracer) remove(th *thread) {
	unix.Close(th.stat)
	delete(t.threads, th.id)
	th.group.threads = slices.DeleteFunc(th.group.threads, func(other *thread) bool { return other == th })
	if t.sender == th {
		t.sender = nil
	}
}

func (th *thread) path(name string) string { return fmt.Sprintf("/proc/%d/task/%[1]d/%s", th.id, name) }

func (th *thread) deadline() time.Duration {
	switch {
	case th.group.paused:
		return Never
	case th.stopped:
		return th.heldUntil
	case th.call != nil && !th.call.expired:
		return th.call.deadline
	}
	return Never
}

// resume lets a stopped thread go on, unless it is held.
func (t *Tracer) resume(th *thread, signal unix.Signal) {
	th.stopped, th.signal = th.group.paused || th.heldUntil > 0, signal
	if th.stopped {
		return
	}
	request := unix.PTRACE_CONT
	if th.call != nil {
		request = unix.PTRACE_SYSCALL
	}
	th.group.active = true
	ptrace(request, th.id, 0, uintptr(signal))
}

func (t *Tracer) release(th *thread) {
	if t.sender == th {
		t.sender = nil
	}
	th.heldUntil, th.throttled = 0, false
	t.resume(th, th.signal)
}

// A request for a thread that has been killed fails. The news of its death follows, so most callers need not ask.
func ptrace(request, id int, address, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), address, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

type registers struct{ unix.PtraceRegs }

func (th *thread) registers() (r registers) {
	unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGS, uintptr(th.id), 0, uintptr(unsafe.Pointer(&r)), 0, 0)
	return r
}

func (th *thread) setRegisters(r registers) {
	unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_SETREGS, uintptr(th.id), 0, uintptr(unsafe.Pointer(&r)), 0, 0)
}

// arg returns a system call's argument, counted from 0.
func (r *registers) arg(i int) *uint64 {
	return [...]*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}[i]
}

// noCall in the place of a call's number makes the kernel skip the call, or not restart it.
const noCall = ^uint64(0)

func failure(errno unix.Errno) uint64 { return -uint64(errno) }

// answer makes the call that a thread has entered return a result without running.
func (th *thread) answer(r registers, result uint64) {
	r.Orig_rax, r.Rax = noCall, result
	th.setRegisters(r)
}

func (th *thread) transfer(call uintptr, address uint64, data []byte) (ok bool) {
	if len(data) == 0 || address == 0 {
		return len(data) == 0
	}
	local := unix.Iovec{Base: &data[0], Len: uint64(len(data))}
	remote := unix.RemoteIovec{Base: uintptr(address), Len: len(data)}
	n, _, _ := unix.RawSyscall6(call, uintptr(th.id), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	return int(n) == len(data)
}

func (th *thread) write(address uint64, data []byte) (ok bool) {
	return th.transfer(unix.SYS_PROCESS_VM_WRITEV, address, data)
}

// load reads a value of the kernel's interface from a thread's memory.
func load[T any](th *thread, address uint64) (value T, ok bool) {
	ok = th.transfer(unix.SYS_PROCESS_VM_READV, address, bytesOf(&value))
	return value, ok
}

// store writes one, unless the address is null.
func store[T any](th *thread, address uint64, value T) {
	th.write(address, bytesOf(&value))
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// withFile calls use with a copy of one of a process's descriptors.
func (p *process) withFile(fd uint64, use func(copy int)) error {
	handle, err := unix.PidfdOpen(p.id, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	copied, err := unix.PidfdGetfd(handle, int(int32(fd)), 0)
	if err != nil {
		return err
	}
	defer unix.Close(copied)
	use(copied)
	return nil
}
