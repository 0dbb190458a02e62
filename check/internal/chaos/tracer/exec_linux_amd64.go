package tracer

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Entries of the auxiliary vector.
const atIgnore, atRandom, atSysinfoEhdr = 1, 25, 33

// prepare is for a program that has yet to run its first instruction. It gives it
// the tracer's vDSO in place of the kernel's, seeded random bytes and, if asked, the filter.
func (t *Tracer) prepare(th *thread, withFilter bool) error {
	r := th.registers()
	const codeSegment64 = 0x33
	if r.Cs != codeSegment64 {
		t.cannotServe("a 32-bit program")
		return errors.New("the virtual clock does not serve 32-bit programs: add --clock real")
	}
	const shmExec = 0o100000
	address, err := t.inject(th, unix.SYS_SHMAT, uint64(t.page.id), 0, shmExec)
	vdso := [2]uint64{atSysinfoEhdr, address}
	if err != nil { // as for another user's process, which then asks the kernel, and so the tracer
		vdso = [2]uint64{atIgnore}
	}
	for at := auxiliaryVector(th, r.Rsp); ; at += 16 {
		entry, _ := load[[2]uint64](th, at)
		if entry[0] == 0 {
			break
		} else if entry[0] == atSysinfoEhdr {
			store(th, at, vdso)
		} else if entry[0] == atRandom {
			store(th, entry[1], [2]uint64{th.group.random.Uint64(), th.group.random.Uint64()})
		}
	}
	if !withFilter {
		return nil
	}
	program := filter()
	size := len(program) * int(unsafe.Sizeof(program[0]))
	at := r.Rsp - 2*pageSize // unused stack
	th.write(at+16, unsafe.Slice((*byte)(unsafe.Pointer(&program[0])), size))
	store(th, at, [2]uint64{uint64(len(program)), at + 16}) // struct sock_fprog
	if _, err := t.inject(th, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, at); err != nil {
		return fmt.Errorf("cannot install a seccomp filter: %w", err)
	}
	return nil
}

// auxiliaryVector finds it on a new stack, behind the arguments and the environment.
func auxiliaryVector(th *thread, stack uint64) uint64 {
	count, _ := load[uint64](th, stack)
	for at := stack + 8*(count+2); ; at += 8 {
		if pointer, _ := load[uint64](th, at); pointer == 0 {
			return at + 8
		}
	}
}

// inject makes a stopped thread run one system call, and leaves it as it was.
func (t *Tracer) inject(th *thread, number uint64, args ...uint64) (result uint64, err error) {
	saved := th.registers()
	text := make([]byte, 2)
	if _, err := unix.PtracePeekText(th.id, uintptr(saved.Rip), text); err != nil {
		return 0, err
	}
	unix.PtracePokeText(th.id, uintptr(saved.Rip), []byte{0x0f, 0x05}) // syscall
	r := saved
	r.Rax, r.Orig_rax = number, noCall
	for i, arg := range args {
		*r.arg(i) = arg
	}
	th.setRegisters(r)
	for range 2 { // its entry and its exit
		if !t.toNextCallStop(th) {
			return 0, unix.ESRCH
		}
	}
	result = th.registers().Rax
	unix.PtracePokeText(th.id, uintptr(saved.Rip), text)
	th.setRegisters(saved)
	if errno := -result; 0 < errno && errno < pageSize {
		return 0, unix.Errno(errno)
	}
	return result, nil
}

// toNextCallStop runs one thread to the next entry or exit of a call. It reports false if the thread has died.
func (t *Tracer) toNextCallStop(th *thread) bool {
	for signal := unix.Signal(0); ; {
		ptrace(unix.PTRACE_SYSCALL, th.id, 0, uintptr(signal))
		var status unix.WaitStatus
		_, err := unix.Wait4(th.id, &status, unix.WALL, nil)
		signal = 0
		switch {
		case err != nil:
			return false
		case !status.Stopped():
			t.died(th, status)
			return false
		case status.StopSignal() == unix.SIGTRAP|0x80:
			return true
		case status>>16 == 0: // a new program has no handlers, so the signal runs none of its code
			signal = status.StopSignal()
		}
	}
}
