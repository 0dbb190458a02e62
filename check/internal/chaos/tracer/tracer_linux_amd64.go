package tracer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Never is the deadline of what does not end by time.
const Never = time.Duration(math.MaxInt64)

// slack is the grid on which deadlines lie. Linux's timers are late by as much,
// and the grid hides how often the clock happened to be read.
const slack = 50 * time.Microsecond

// A Tracer owns the clock and the processes on it. It waits for every child of
// this process. Its methods must all be called on one locked thread.
type Tracer struct {
	ctx      context.Context
	page     page
	now      time.Duration // since the tracer began
	groups   []*Group
	threads  map[int]*thread
	early    map[int]unix.WaitStatus // stops of new threads whose parents have not told of them yet
	step     int                     // counts the calls of Settle
	examined time.Duration           // the page's time when the threads were last examined for spinning

	// Asking is set while the harness puts a question, so that what it causes is not taken for news.
	Asking bool

	// AfterSend, if set, is called when a thread of a group has written to a
	// descriptor. If it returns true, the thread is held until the clock moves.
	AfterSend func(*Group) bool
	sender    *thread

	Binds int // how often a socket has been bound, or has begun to listen

	Written []string // the first files that were opened for writing, or bound as sockets

	unserved []string
	spins    bool
}

// New confines this thread, and so all that it starts, to one CPU. The wall clock begins at epoch.
func New(ctx context.Context, cpu int, epoch time.Time) (*Tracer, error) {
	var only unix.CPUSet
	only.Set(cpu)
	if err := unix.SchedSetaffinity(0, &only); err != nil {
		return nil, fmt.Errorf("cannot keep to CPU %d: %w", cpu, err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("cannot use seccomp: %w", err)
	}
	// These only make runs more alike, and faster.
	const addrNoRandomize = 0x40000
	unix.RawSyscall(unix.SYS_PERSONALITY, addrNoRandomize, 0, 0)
	unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil { // with a short slice, the tracer takes the CPU as soon as it wakes
		attributes.Flags, attributes.Runtime = unix.SCHED_FLAG_RESET_ON_FORK, uint64(slice/2)
		unix.SchedSetAttr(0, attributes, 0)
	}

	page, err := newPage(epoch)
	return &Tracer{ctx: ctx, page: page, threads: map[int]*thread{}, early: map[int]unix.WaitStatus{}}, err
}

// Now returns the time since the tracer began.
func (t *Tracer) Now() time.Duration { return t.now }

// MoveTo sets the clock, which never goes back.
func (t *Tracer) MoveTo(now time.Duration) {
	t.now = max(t.now, now)
	t.page.raise(t.now)
	t.examined = t.page.time()
}

// Next returns the earliest deadline.
func (t *Tracer) Next() time.Duration {
	deadline, _, _ := t.earliest()
	return deadline
}

func (t *Tracer) earliest() (deadline time.Duration, first *thread, timer *timer) {
	deadline = Never
	for _, g := range t.groups {
		for _, th := range g.threads {
			if due := th.deadline(); due < deadline {
				deadline, first, timer = due, th, nil
			}
		}
		for _, each := range g.timers {
			if each.deadline < deadline {
				deadline, first, timer = each.deadline, nil, each
			}
		}
	}
	return deadline, first, timer
}

// Fire moves the clock to the earliest deadline, and ends that one wait. Call Settle next.
func (t *Tracer) Fire() {
	deadline, th, timer := t.earliest()
	t.MoveTo(deadline)
	switch {
	case timer != nil:
		t.expire(timer)
		t.Touch(timer.process.group, true)
	case th.stopped:
		th.group.Stirred = true
		t.release(th)
	default:
		th.noteExpiry()
		th.call.expired = true
		ptrace(unix.PTRACE_INTERRUPT, th.id, 0, 0)
		t.wake(th.group)
	}
}

// Touch says that something from outside, such as a packet, may have woken a group.
func (t *Tracer) Touch(g *Group, news bool) {
	if news && !t.Asking {
		g.Stirred, g.spoke = true, t.now
	}
	t.wake(g)
}

// wake also lets the group's busy threads go on, since they may hold a lock that the woken one needs.
func (t *Tracer) wake(g *Group) {
	g.active = true
	for _, th := range g.threads {
		if th.stopped && th.throttled {
			t.release(th)
		}
	}
}

// HoldSender keeps the thread that AfterSend stopped, if there is one, for d from now.
func (t *Tracer) HoldSender(d time.Duration) (held bool) {
	if t.sender == nil {
		return false
	}
	t.sender.heldUntil = t.now + d
	t.sender = nil
	return true
}

// after returns the deadline of a wait that begins now.
func (t *Tracer) after(length time.Duration) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	if length > century {
		return Never
	}
	return (t.page.time()+max(0, length))/slack*slack + slack
}

// Unserved names what the processes have used that depends on time and is not virtual.
func (t *Tracer) Unserved() []string { return t.unserved }

func (t *Tracer) cannotServe(what string) {
	if !slices.Contains(t.unserved, what) {
		t.unserved = append(t.unserved, what)
	}
}
