package tracer

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data.
const numberAt, archAt, argsAt = 0, 4, 16

// filter stops the calls that the tracer has a rule for. It lets a wait pass that has no timeout, or one of 0 ms.
var filter = sync.OnceValue(func() []unix.SockFilter {
	get := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, k uint32, yes, no uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: yes, Jf: no}
	}
	give := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	trace, allow := give(unix.SECCOMP_RET_TRACE), give(unix.SECCOMP_RET_ALLOW)

	program := []unix.SockFilter{
		get(archAt), jump(unix.BPF_JEQ, unix.AUDIT_ARCH_X86_64, 1, 0), allow,
		get(numberAt),
	}
	add := func(number uint64, body ...unix.SockFilter) {
		program = append(program, jump(unix.BPF_JEQ, uint32(number), 0, uint8(len(body))))
		program = append(program, body...)
	}
	for _, number := range slices.Sorted(maps.Keys(waits)) {
		w := waits[number]
		low := uint32(argsAt + 8*w.arg)
		if w.unit == milliseconds {
			add(number, get(low), jump(unix.BPF_JEQ, 0, 2, 0), jump(unix.BPF_JSET, 1<<31, 1, 0), trace, allow)
		} else {
			add(number, get(low), jump(unix.BPF_JEQ, 0, 0, 2), get(low+4), jump(unix.BPF_JEQ, 0, 1, 0), trace, allow)
		}
	}
	for _, number := range slices.Concat(slices.Sorted(maps.Keys(rules)), slices.Sorted(maps.Keys(socketCalls))) {
		add(number, trace)
	}
	for _, number := range slices.Sorted(maps.Keys(openFlags)) {
		add(number, get(uint32(argsAt+8*openFlags[number])), jump(unix.BPF_JSET, forWriting, 0, 1), trace, allow)
	}
	add(unix.SYS_RESTART_SYSCALL, trace)
	add(unix.SYS_SCHED_SETAFFINITY, give(unix.SECCOMP_RET_ERRNO)) // it succeeds, and the thread stays on the tracer's CPU
	return append(program, allow)
})
