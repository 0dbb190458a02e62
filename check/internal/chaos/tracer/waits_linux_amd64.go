package tracer

import (
	"time"

	"golang.org/x/sys/unix"
)

// A unit is how a call gives its timeout.
type unit int

const (
	timespec unit = iota
	timeval
	milliseconds
)

// A wait is a system call with a timeout.
type wait struct {
	arg     int // that gives the timeout
	unit    unit
	expired unix.Errno // what it returns at its deadline; 0 is success
}

var waits = map[uint64]wait{
	unix.SYS_NANOSLEEP:       {0, timespec, 0},
	unix.SYS_CLOCK_NANOSLEEP: {2, timespec, 0},
	unix.SYS_POLL:            {2, milliseconds, 0},
	unix.SYS_PPOLL:           {2, timespec, 0},
	unix.SYS_SELECT:          {4, timeval, 0},
	unix.SYS_PSELECT6:        {4, timespec, 0},
	unix.SYS_EPOLL_WAIT:      {3, milliseconds, 0},
	unix.SYS_EPOLL_PWAIT:     {3, milliseconds, 0},
	unix.SYS_EPOLL_PWAIT2:    {3, timespec, 0},
	unix.SYS_FUTEX:           {3, timespec, unix.ETIMEDOUT},
	unix.SYS_FUTEX_WAITV:     {3, timespec, unix.ETIMEDOUT},
	unix.SYS_FUTEX_WAIT:      {4, timespec, unix.ETIMEDOUT},
	unix.SYS_RT_SIGTIMEDWAIT: {2, timespec, unix.EAGAIN},
	unix.SYS_SEMTIMEDOP:      {3, timespec, unix.EAGAIN},
	unix.SYS_MQ_TIMEDSEND:    {4, timespec, unix.ETIMEDOUT},
	unix.SYS_MQ_TIMEDRECEIVE: {4, timespec, unix.ETIMEDOUT},
	unix.SYS_IO_GETEVENTS:    {4, timespec, 0},
	unix.SYS_IO_PGETEVENTS:   {4, timespec, 0},
}

// Operations of futex.
const (
	futexWait, futexLockPI, futexWaitBitset, futexWaitRequeuePI, futexLockPI2 = 0, 6, 9, 11, 13

	futexOperation, futexRealtime = 127, 256
)

// clockOf returns the clock of a wait's timeout, and whether the timeout is a reading of it.
// It reports false if the argument is no timeout.
func clockOf(r registers) (clock uint64, absolute, timed bool) {
	switch r.Orig_rax {
	case unix.SYS_CLOCK_NANOSLEEP:
		return r.Rdi, r.Rsi&unix.TIMER_ABSTIME != 0, true
	case unix.SYS_FUTEX_WAITV:
		return r.R8, true, true
	case unix.SYS_FUTEX_WAIT:
		return r.R9, true, true
	case unix.SYS_MQ_TIMEDSEND, unix.SYS_MQ_TIMEDRECEIVE:
		return unix.CLOCK_REALTIME, true, true
	case unix.SYS_FUTEX:
		clock = unix.CLOCK_MONOTONIC
		operation := r.Rsi & futexOperation
		if r.Rsi&futexRealtime != 0 || operation == futexLockPI {
			clock = unix.CLOCK_REALTIME
		}
		absolute = operation == futexLockPI || operation == futexLockPI2 || operation == futexWaitBitset || operation == futexWaitRequeuePI
		return clock, absolute, absolute || operation == futexWait
	}
	return unix.CLOCK_MONOTONIC, false, true
}

func (t *Tracer) beginWait(th *thread, r registers) {
	clock, absolute, timed := clockOf(r)
	offset, virtual := t.page.offset(clock)
	if !timed || !virtual {
		return
	}
	w := waits[r.Orig_rax]
	length, valid := th.loadTimeout(*r.arg(w.arg), w.unit)
	switch {
	case !valid, length == 0: // the kernel gives the error, or returns at once
	case absolute:
		t.wait(th, r, length-offset-t.page.time())
	default:
		t.wait(th, r, length)
	}
}

func (th *thread) loadTimeout(arg uint64, u unit) (length time.Duration, valid bool) {
	if u == milliseconds {
		return time.Duration(int32(arg)) * time.Millisecond, true
	}
	parts, ok := load[[2]int64](th, arg)
	length, valid = u.duration(parts)
	return length, ok && valid
}

func (u unit) fraction() time.Duration {
	if u == timeval {
		return time.Microsecond
	}
	return time.Nanosecond
}

func (u unit) duration(parts [2]int64) (d time.Duration, valid bool) {
	fraction := time.Duration(parts[1]) * u.fraction()
	valid = parts[0] >= 0 && parts[1] >= 0 && (fraction < time.Second || u == timeval)
	if parts[0] >= int64(Never/time.Second)-1 {
		return Never, valid
	}
	return time.Duration(parts[0])*time.Second + fraction, valid
}

func (u unit) parts(d time.Duration) [2]int64 {
	return [2]int64{int64(d / time.Second), int64(d % time.Second / u.fraction())}
}

// endless returns the same call with no timeout.
func endless(r registers) registers {
	w, isWait := waits[r.Orig_rax]
	switch {
	case !isWait:
	case r.Orig_rax == unix.SYS_NANOSLEEP || r.Orig_rax == unix.SYS_CLOCK_NANOSLEEP:
		r.Orig_rax = unix.SYS_PAUSE
	case w.unit == milliseconds:
		*r.arg(w.arg) = ^uint64(0)
	default:
		*r.arg(w.arg) = 0
	}
	return r
}

// timeOut does what the kernel does when a call's timeout has passed, and returns its result.
func (th *thread) timeOut(r registers) uint64 {
	if r.Orig_rax == unix.SYS_SELECT || r.Orig_rax == unix.SYS_PSELECT6 {
		none := make([]byte, min((uint32(r.Rdi)+63)/64*8, 1<<17))
		for _, set := range []uint64{r.Rsi, r.Rdx, r.R10} {
			th.write(set, none)
		}
	}
	if w, isWait := waits[r.Orig_rax]; isWait {
		return failure(w.expired)
	} else if r.Orig_rax == unix.SYS_CONNECT {
		return failure(unix.EINPROGRESS)
	}
	return failure(unix.EAGAIN)
}

// storeTimeLeft serves the calls that tell how much of their timeout is left.
func (th *thread) storeTimeLeft(c *call, result uint64, left time.Duration) {
	r := c.entry
	switch w := waits[r.Orig_rax]; {
	case r.Orig_rax == unix.SYS_SELECT, r.Orig_rax == unix.SYS_PSELECT6, r.Orig_rax == unix.SYS_PPOLL:
		store(th, *r.arg(w.arg), w.unit.parts(left))
	case !isInterrupted(result):
	case r.Orig_rax == unix.SYS_NANOSLEEP:
		store(th, r.Rsi, timespec.parts(left))
	case r.Orig_rax == unix.SYS_CLOCK_NANOSLEEP && r.Rsi&unix.TIMER_ABSTIME == 0:
		store(th, r.R10, timespec.parts(left))
	}
}
