package tracer

import (
	"time"

	"golang.org/x/sys/unix"
)

// A call is a system call whose end the tracer waits for.
type call struct {
	entry    registers     // as the program made it
	length   time.Duration // of its timeout, or 0
	deadline time.Duration
	expired  bool
	echo     bool                     // only a question of the harness made the thread wait so
	finish   func(result uint64) bool // if set, it is told of the end, and says whether the thread is to be held
}

// isNews reports whether the end of the wait is a reason to ask the process again.
// Runtimes wait for less than a millisecond whenever they have run, as they do to answer.
func (c *call) isNews() bool { return !c.echo && c.length >= time.Millisecond }

// A rule serves a call that a thread has entered.
type rule func(t *Tracer, th *thread, r registers)

var rules = map[uint64]rule{
	unix.SYS_CLOCK_GETTIME: (*Tracer).clockGettime,
	unix.SYS_GETTIMEOFDAY:  (*Tracer).gettimeofday,
	unix.SYS_TIME:          (*Tracer).time,
	unix.SYS_TIMES:         (*Tracer).times,
	unix.SYS_SYSINFO:       (*Tracer).sysinfo,
	unix.SYS_GETRANDOM:     (*Tracer).getrandom,

	unix.SYS_ALARM:           (*Tracer).alarm,
	unix.SYS_SETITIMER:       (*Tracer).setitimer,
	unix.SYS_GETITIMER:       (*Tracer).getitimer,
	unix.SYS_TIMER_CREATE:    (*Tracer).timerCreate,
	unix.SYS_TIMER_SETTIME:   (*Tracer).timerSettime,
	unix.SYS_TIMER_GETTIME:   (*Tracer).timerGettime,
	unix.SYS_TIMER_DELETE:    (*Tracer).timerDelete,
	unix.SYS_TIMERFD_CREATE:  (*Tracer).timerfdCreate,
	unix.SYS_TIMERFD_SETTIME: (*Tracer).timerfdSettime,
	unix.SYS_TIMERFD_GETTIME: (*Tracer).timerfdGettime,

	unix.SYS_SETSOCKOPT: (*Tracer).setsockopt,
	unix.SYS_BIND:       (*Tracer).bind,
	unix.SYS_LISTEN:     (*Tracer).bind,

	unix.SYS_IO_URING_SETUP: (*Tracer).ioUringSetup,
	unix.SYS_ADJTIMEX:       unserved("adjtimex"),
	unix.SYS_CLOCK_ADJTIME:  unserved("clock_adjtime"),
}

func unserved(name string) rule {
	return func(t *Tracer, _ *thread, _ registers) { t.cannotServe(name) }
}

func (t *Tracer) enter(th *thread) {
	r := th.registers()
	if r.Orig_rax == unix.SYS_RESTART_SYSCALL {
		t.restart(th, r)
	} else if _, ok := waits[r.Orig_rax]; ok {
		t.beginWait(th, r)
	} else if _, ok := socketCalls[r.Orig_rax]; ok {
		t.beginSocketCall(th, r)
	} else if _, ok := openFlags[r.Orig_rax]; ok {
		t.open(th, r)
	} else if rule := rules[r.Orig_rax]; rule != nil {
		rule(t, th, r)
	}
}

// follow lets a call run, and gives its result to finish.
func (th *thread) follow(r registers, finish func(result uint64)) {
	th.call = &call{entry: r, deadline: Never, finish: func(result uint64) bool {
		finish(result)
		return false
	}}
}

// The kernel's own results of a call that a signal has interrupted. With the last, it
// gives EINTR if a handler runs, and otherwise calls restart_syscall.
const restartSys, restartBlock = unix.Errno(512), unix.Errno(516)

func isInterrupted(result uint64) bool {
	errno := unix.Errno(-result)
	return errno == unix.EINTR || restartSys <= errno && errno <= restartBlock
}

func (t *Tracer) leave(th *thread) {
	c := th.call
	th.call = nil
	if c == nil {
		return
	}
	r := c.entry
	r.Rax = th.registers().Rax
	_, isSocketCall := socketCalls[r.Orig_rax]
	// A socket's timeout also runs in the kernel, in real time. That one does not count.
	unfinished := c.length > 0 && (isInterrupted(r.Rax) || isSocketCall && isSocketTimeout(r.Rax))
	switch {
	case unfinished && c.expired:
		r.Rax = th.timeOut(r)
		r.Orig_rax = noCall
	case unfinished && isInterrupted(r.Rax):
		r.Rax = failure(restartBlock)
		th.interrupted = c
	case unfinished:
		th.interrupted = c
		r.Rax, r.Orig_rax = unix.SYS_RESTART_SYSCALL, noCall
		r.Rip -= 2 // the length of the instruction
	}
	if c.length > 0 {
		th.storeTimeLeft(c, r.Rax, max(0, c.deadline-t.page.time()))
		th.setRegisters(r)
	}
	if c.finish != nil && c.finish(r.Rax) {
		t.sender, th.heldUntil = th, t.now+1
	}
}

// restart goes on with an interrupted wait, towards the same deadline.
func (t *Tracer) restart(th *thread, r registers) {
	c := th.interrupted
	if c == nil || r.Rip != c.entry.Rip || r.Rsp != c.entry.Rsp {
		return
	}
	for i := range 6 {
		if *r.arg(i) != *c.entry.arg(i) {
			return
		}
	}
	th.call, th.interrupted = c, nil
	th.setRegisters(endless(c.entry))
}

// wait makes the call that a thread has entered end after a length of virtual time.
func (t *Tracer) wait(th *thread, r registers, length time.Duration) {
	c := &call{entry: r, length: max(1, length), deadline: t.after(length)}
	// A loop that the question has woken waits again for the deadline that it had, give or take its rounding.
	c.echo = t.Asking && c.deadline < th.group.beforeQuestion-2*time.Millisecond
	th.call = c
	th.setRegisters(endless(r))
	if !c.echo && length <= longestTimer {
		th.timers.Set = max(th.timers.Set, length)
		th.shareTimers()
	}
}

// A wait that is longer stands for "for ever".
const longestTimer = 2 * time.Minute

func (th *thread) noteExpiry() {
	if th.call.isNews() {
		th.group.Stirred = true
		th.timers.Expired = max(th.timers.Expired, min(th.call.length, longestTimer))
		th.shareTimers()
	}
}

func (th *thread) shareTimers() {
	if all := &th.group.Timers; th.writes {
		all.Set, all.Expired = max(all.Set, th.timers.Set), max(all.Expired, th.timers.Expired)
	}
}
