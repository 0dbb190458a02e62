package tracer

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A thread in a busy loop would keep the clock standing for ever. So one that has run for
// long is throttled: after each slice it is held, and the clock moves on. The hold
// grows with the time that it has spun, so a long computation is only a little slow.
// All is measured in CPU time, which a busy machine does not change.
const (
	slice = 200 * time.Microsecond

	patience       = 20 * time.Millisecond // with no page fault: a runtime that starts, or compiles, has many
	patienceAtWork = 3 * time.Second

	// For each time so long that a thread has polled, its hold grows by a slice.
	growth = time.Millisecond
	polls  = 4 // in one slice, which a computation does not make

	// A loop that watches the clock is late by at most longestHold, or by this share of the silence that it is timing.
	longestHold, shareOfSilence = 20 * time.Millisecond, 20
)

// usage is what is known of the CPU time that a thread has had.
type usage struct {
	step         int           // in which it was last seen to run
	began, since time.Duration // its CPU time then, and at its last page fault or hold
	faults       string
	spun         time.Duration // since it last waited
	throttled    bool
	polls        int // how often it has asked for input since its last hold
}

// Spins reports whether a thread has been throttled for longer than a computation is likely to take.
func (t *Tracer) Spins() bool { return t.spins }

func (t *Tracer) examinationInterval() time.Duration {
	for _, g := range t.groups {
		if g.spun > 0 {
			return slice
		}
	}
	return patience / 4
}

// throttle holds the threads that have run for too long.
func (t *Tracer) throttle() {
	readings := int((t.page.time() - t.examined) / reading)
	t.examined = t.page.time()
	for _, g := range t.groups {
		for _, th := range g.threads {
			if g.active && !th.stopped && !th.throttled && th.hasSpun(t.step) {
				th.throttled = true
				th.heldUntil = t.after(th.nextHold(readings+th.polls >= polls, t.now-g.spoke))
				t.spins = t.spins || th.spun > 5*patience
				ptrace(unix.PTRACE_INTERRUPT, th.id, 0, 0)
			}
		}
	}
}

func (th *thread) nextHold(polling bool, silence time.Duration) time.Duration {
	ran := min(th.cpu()-th.since, patience)
	th.since += ran
	th.spun += ran
	th.group.spun += ran
	th.polls = 0
	ran = max(ran, slice)
	if polling {
		return min((1+th.spun/growth)*ran, max(longestHold, silence/shareOfSilence))
	}
	// It cannot tell the time, and it goes on whenever another of its threads does.
	turns := min(th.spun/patience, 1000)
	return (1 + turns*turns) * ran
}

func (th *thread) hasSpun(step int) bool {
	var buffer [128]byte
	fields := bytes.Fields(th.status(buffer[:]))
	if len(fields) < 8 || fields[0][0] != 'R' && fields[0][0] != 't' {
		return false
	}
	cpu, faults := th.cpu(), string(fields[7])
	if th.spun > 0 {
		return cpu-th.since >= slice/2
	}
	if th.step != step {
		th.usage = usage{step: step, began: cpu, since: cpu}
	}
	if faults != th.faults {
		th.faults, th.since = faults, cpu
	}
	// Threads that keep waking each other are forgiven again and again, so patience wears out.
	return cpu-th.since >= max(slice, patience/(1+th.group.spun/patience)) || cpu-th.began >= patienceAtWork
}

func (th *thread) cpu() (ran time.Duration) {
	text, _ := os.ReadFile(th.path("schedstat"))
	fmt.Sscan(string(text), &ran)
	return ran
}

// forgive is for a quiet group. A thread that waits has left its loop, unless the wait
// is as short as CPython's for its global lock, which another busy thread may have.
func (g *Group) forgive() {
	for _, th := range g.threads {
		if th.spun > 0 && !th.stopped && (th.call == nil || th.call.length > 5*time.Millisecond) {
			th.usage = usage{}
		}
	}
}
