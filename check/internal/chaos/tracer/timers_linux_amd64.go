package tracer

import (
	"fmt"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type timerKind int

const (
	alarmTimer timerKind = iota // of alarm and setitimer
	posixTimer
	fileTimer
)

// A timer is kept by the tracer. The kernel's is never armed.
type timer struct {
	process *process
	kind    timerKind
	id      int32 // of a POSIX timer, or a descriptor
	clock   uint64
	event   sigevent

	deadline, interval time.Duration
	ticks              uint64 // that a descriptor has not been read for
}

type sigevent struct {
	Value                  uint64
	Signal, Notify, Thread int32
}

const sigevSignal, sigevNone, sigevThreadID = 0, 1, 4

func (p *process) timer(kind timerKind, id uint64) *timer {
	for _, each := range p.group.timers {
		if each.process == p && each.kind == kind && each.id == int32(id) {
			return each
		}
	}
	return nil
}

func (p *process) addTimer(kind timerKind, id, clock uint64) *timer {
	p.deleteTimer(p.timer(kind, id))
	added := &timer{process: p, kind: kind, id: int32(id), clock: clock, deadline: Never}
	p.group.timers = append(p.group.timers, added)
	return added
}

func (p *process) deleteTimer(which *timer) {
	p.group.timers = slices.DeleteFunc(p.group.timers, func(each *timer) bool { return each == which })
}

// A setting is a struct itimerspec or itimerval: the interval, and the time until the first expiry.
type setting [2][2]int64

func (t *Tracer) setting(of *timer, u unit) setting {
	if of.deadline == Never {
		return setting{}
	}
	return setting{u.parts(of.interval), u.parts(max(time.Microsecond, of.deadline-t.page.time()))}
}

// set serves a call whose arguments are a new setting and a place for the old one.
func (t *Tracer) set(th *thread, r registers, which *timer, u unit, absolute bool, next, old uint64) {
	s, ok := load[setting](th, next)
	interval, intervalValid := u.duration(s[0])
	value, valid := u.duration(s[1])
	if !ok || !intervalValid || !valid {
		th.answer(r, failure(unix.EINVAL))
		return
	}
	store(th, old, t.setting(which, u))
	t.arm(which, value, interval, absolute)
	th.answer(r, 0)
}

func (t *Tracer) arm(which *timer, value, interval time.Duration, absolute bool) {
	which.deadline, which.interval = Never, interval
	if value == 0 {
		return
	}
	if offset, _ := t.page.offset(which.clock); absolute {
		value -= offset + t.page.time()
	}
	which.deadline = t.after(value)
	if all := &which.process.group.Timers; value <= longestTimer {
		all.Set = max(all.Set, value)
	}
}

func (t *Tracer) expire(which *timer) {
	if which.interval > 0 && which.interval < Never/2 {
		which.deadline += max(slack, which.interval)
	} else {
		which.deadline = Never
	}
	if which.kind == fileTimer {
		t.tick(which)
		return
	}
	const siTimer = -2
	info := struct {
		Signal, _, Code, _, Timer, _ int32
		Value                        uint64
		_                            [96]byte
	}{Signal: which.event.Signal, Code: siTimer, Timer: which.id, Value: which.event.Value}
	pid, signal := uintptr(which.process.id), uintptr(info.Signal)
	switch which.event.Notify {
	case sigevNone:
	case sigevThreadID:
		unix.RawSyscall6(unix.SYS_RT_TGSIGQUEUEINFO, pid, uintptr(which.event.Thread), signal, uintptr(unsafe.Pointer(&info)), 0, 0)
	default:
		unix.RawSyscall(unix.SYS_RT_SIGQUEUEINFO, pid, signal, uintptr(unsafe.Pointer(&info)))
	}
}

func (p *process) alarmTimer() *timer {
	if existing := p.timer(alarmTimer, 0); existing != nil {
		return existing
	}
	added := p.addTimer(alarmTimer, 0, unix.CLOCK_MONOTONIC)
	added.event.Signal = int32(unix.SIGALRM)
	return added
}

func (t *Tracer) alarm(th *thread, r registers) {
	which := th.process.alarmTimer()
	left, _ := timespec.duration(t.setting(which, timespec)[1])
	t.arm(which, time.Duration(uint32(r.Rdi))*time.Second, 0, false)
	th.answer(r, uint64(max(min(left, 1), left.Round(time.Second)/time.Second)))
}

// The other interval timers count CPU time.
func (t *Tracer) setitimer(th *thread, r registers) {
	if uint32(r.Rdi) == unix.ITIMER_REAL {
		t.set(th, r, th.process.alarmTimer(), timeval, false, r.Rsi, r.Rdx)
	}
}

func (t *Tracer) getitimer(th *thread, r registers) {
	if uint32(r.Rdi) == unix.ITIMER_REAL {
		store(th, r.Rsi, t.setting(th.process.alarmTimer(), timeval))
		th.answer(r, 0)
	}
}

func (t *Tracer) timerCreate(th *thread, r registers) {
	th.follow(r, func(result uint64) {
		if _, virtual := t.page.offset(r.Rdi); result != 0 || !virtual {
			return
		}
		id, _ := load[int32](th, r.Rdx)
		event, given := load[sigevent](th, r.Rsi)
		if !given {
			event = sigevent{Value: uint64(id), Signal: int32(unix.SIGALRM), Notify: sigevSignal}
		}
		th.process.addTimer(posixTimer, uint64(id), r.Rdi).event = event
	})
}

func (t *Tracer) timerSettime(th *thread, r registers) {
	if which := th.process.timer(posixTimer, r.Rdi); which != nil {
		t.set(th, r, which, timespec, r.Rsi&unix.TIMER_ABSTIME != 0, r.Rdx, r.R10)
	}
}

func (t *Tracer) timerGettime(th *thread, r registers) {
	if which := th.process.timer(posixTimer, r.Rdi); which != nil {
		store(th, r.Rsi, t.setting(which, timespec))
		th.answer(r, 0)
	}
}

func (t *Tracer) timerDelete(th *thread, r registers) {
	th.process.deleteTimer(th.process.timer(posixTimer, r.Rdi))
}

func (t *Tracer) timerfdCreate(th *thread, r registers) {
	th.follow(r, func(fd uint64) {
		if int64(fd) >= 0 {
			th.process.addTimer(fileTimer, fd, r.Rdi)
		}
	})
}

func (t *Tracer) timerfdSettime(th *thread, r registers) {
	which := th.process.timer(fileTimer, r.Rdi)
	if which == nil {
		t.cannotServe("a timerfd that was inherited or duplicated")
		return
	}
	th.process.withFile(r.Rdi, func(fd int) { unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{}, nil) }) // which clears its ticks
	t.set(th, r, which, timespec, r.Rsi&unix.TFD_TIMER_ABSTIME != 0, r.Rdx, r.R10)
}

func (t *Tracer) timerfdGettime(th *thread, r registers) {
	if which := th.process.timer(fileTimer, r.Rdi); which != nil {
		store(th, r.Rsi, t.setting(which, timespec))
		th.answer(r, 0)
	}
}

// tick makes a timer's descriptor readable.
func (t *Tracer) tick(which *timer) {
	p := which.process
	if name, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", p.id, which.id)); name != "anon_inode:[timerfd]" {
		p.deleteTimer(which) // it has been closed
		return
	}
	var errno unix.Errno
	err := p.withFile(uint64(which.id), func(fd int) {
		if unread, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); unread == 0 {
			which.ticks = 0
		}
		which.ticks++
		const setTicks = 0x40085400 // TFD_IOC_SET_TICKS
		_, _, errno = unix.RawSyscall(unix.SYS_IOCTL, uintptr(fd), setTicks, uintptr(unsafe.Pointer(&which.ticks)))
	})
	if err != nil || errno != 0 {
		t.cannotServe("timerfd, on this kernel")
	}
}
