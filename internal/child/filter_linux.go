package child

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// An abi has the numbers of the system calls that the filter looks at.
type abi struct{ arch, setpgid, setsid, clone, unshare, setns uint32 }

// A command may use another abi than this program, as 386 on amd64. All are little-endian.
var abis = map[string]abi{
	"amd64":   {unix.AUDIT_ARCH_X86_64, 109, 112, 56, 272, 308},
	"386":     {unix.AUDIT_ARCH_I386, 57, 66, 120, 310, 346},
	"arm64":   {unix.AUDIT_ARCH_AARCH64, 154, 157, 220, 97, 268},
	"arm":     {unix.AUDIT_ARCH_ARM, 57, 66, 120, 337, 375},
	"riscv64": {unix.AUDIT_ARCH_RISCV64, 154, 157, 220, 97, 268},
	"ppc64le": {unix.AUDIT_ARCH_PPC64LE, 57, 66, 120, 282, 350},
}

const (
	clone3 = 435     // in every abi
	x32    = 1 << 30 // marks the calls of amd64's 32-bit abi
)

// filter sends setsid and setpgid to a listener. It refuses PID namespaces, since
// the first process of one ignores death signals. It cannot read the flags of
// clone3, so it says that there is none, and libraries then use clone.
func filter() (program []bpf.Instruction) {
	const numberAt, archAt, argsAt = 0, 4, 16 // in struct seccomp_data
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	allow, notify := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	when := func(value uint32, body ...bpf.Instruction) []bpf.Instruction {
		return append([]bpf.Instruction{bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipFalse: uint8(len(body))}}, body...)
	}
	noNamespace := func(number, arg uint32) []bpf.Instruction {
		return when(number, load(argsAt+8*arg), bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_NEWPID, SkipFalse: 1}, fail(unix.EPERM), allow)
	}
	program = append(program, load(archAt))
	for _, a := range abis {
		rules := []bpf.Instruction{load(numberAt), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: ^uint32(x32)}}
		rules = append(rules, when(a.setpgid, notify)...)
		rules = append(rules, when(a.setsid, notify)...)
		rules = append(rules, when(clone3, fail(unix.ENOSYS))...)
		rules = append(rules, noNamespace(a.clone, 0)...)
		rules = append(rules, noNamespace(a.unshare, 0)...)
		rules = append(rules, noNamespace(a.setns, 1)...)
		program = append(program, when(a.arch, append(rules, allow)...)...)
	}
	return append(program, fail(unix.ENOSYS))
}

// A listener is the descriptor at which the filter's calls wait. Once it is closed, they fail.
type listener int

// installFilter applies to the calling thread, and to all that it starts.
func installFilter() (listener, error) {
	if _, known := abis[runtime.GOARCH]; !known {
		return 0, fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	code, err := bpf.Assemble(filter())
	if err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: (*unix.SockFilter)(unsafe.Pointer(&code[0]))}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW // or some kernels slow the command down
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	// Programs do not expect a signal to interrupt setpgid. From Linux 5.19, none does once the call has been received.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(0)
	}
	if errno == unix.EBUSY {
		return 0, errors.New("another seccomp listener already watches this process")
	} else if errno != 0 {
		return 0, fmt.Errorf("this system gives no seccomp listener: %w", errno)
	}
	l := listener(fd)
	// An answer to no call shows whether the kernel knows how to let one go on.
	if l.answer(0, nil) != unix.ENOENT {
		unix.Close(int(l))
		return 0, errors.New("the kernel is older than Linux 5.5")
	}
	// From Linux 6.6, this runs the listener on the caller's core, so a call is received, and safe from signals, sooner.
	unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return l, nil
}

// A groupCall is setpgid(process, group), or setsid if both are 0.
type groupCall struct {
	id                     uint64
	thread, process, group int
}

// next waits for a call.
func (l listener) next() (groupCall, error) {
	for {
		var n struct { // struct seccomp_notif
			id                          uint64
			thread, flags, number, arch uint32
			_                           uint64
			args                        [6]uint64
		}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno == unix.EINTR || errno == unix.ENOENT { // a signal came, to this thread or to the caller
			continue
		} else if errno != 0 {
			return groupCall{}, errno
		}
		call := groupCall{id: n.id, thread: int(n.thread)}
		if isSetpgid(n.arch, n.number&^x32) {
			call.process, call.group = int(int32(n.args[0])), int(int32(n.args[1]))
		}
		return call, nil
	}
}

func isSetpgid(arch, number uint32) bool {
	for _, a := range abis {
		if a.arch == arch {
			return a.setpgid == number
		}
	}
	return false
}

// answer fails a call with a refusal, which is an Errno, or lets it go on if that is nil.
func (l listener) answer(id uint64, refusal error) unix.Errno {
	response := struct { // struct seccomp_notif_resp
		id, value uint64
		err       int32
		flags     uint32
	}{id: id}
	if refusal == nil {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else {
		response.err = -int32(refusal.(unix.Errno))
	}
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&response)))
		if errno != unix.EINTR {
			return errno
		}
	}
}
