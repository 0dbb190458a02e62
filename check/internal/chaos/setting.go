package chaos

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/elect/elect/internal/faults"
)

// The kinds of network, and of clock.
const (
	namespaces, proxies, direct = "namespaces", "proxies", "direct"
	virtualClock, realClock     = "virtual", "real"
)

// The hold time and the deadline on the real clock, which sees no timers.
const usualHold, usualDeadline = time.Second, 10 * time.Second

// chooseSetting takes the best network and clock that are allowed and that work here.
func (r *run) chooseSetting(ctx context.Context) error {
	switch {
	case r.asked.Direct:
		r.useNetwork(direct, "")
	case r.Clients != nil || word(r.asked.Network) == proxies:
		r.useNetwork(proxies, "")
	default:
		r.useNetwork(namespaces, "")
		r.tryNamespaces(ctx)
	}
	if word(r.asked.Network) == namespaces && r.Network != namespaces {
		return fmt.Errorf("--network namespaces: %s", r.report.NetworkReason)
	} else if word(r.asked.Clock) == virtualClock && r.Clock != virtualClock {
		return fmt.Errorf("--clock virtual: %s", cmp.Or(r.report.NetworkReason, r.report.ClockReason))
	}
	return nil
}

func (r *run) tryNamespaces(ctx context.Context) {
	try := func() (obstacle string) {
		trial := Options{Command: []string{"/bin/sh", "-c", "echo {id}"}, Pattern: `(\d+)`, OneShot: true, IDs: r.IDs[:1], Network: r.Network, Clock: r.Clock,
			Hold: time.Millisecond, Deadline: time.Millisecond}
		return r.playOne(ctx, job{Options: trial, Name: "trial", Text: "start all\nsettle"}).Error
	}
	obstacle := try()
	if obstacle != "" && r.Clock == virtualClock {
		r.useClock(realClock, obstacle)
		obstacle = try()
	}
	if obstacle != "" {
		r.useNetwork(proxies, obstacle)
	}
}

func (r *run) useNetwork(kind, why string) {
	r.Network, r.report.Network, r.report.NetworkReason = kind, kind, why
	r.report.Cuts = kind == namespaces || kind == proxies && r.config.Shared() != nil
	switch {
	case word(r.asked.Clock) == realClock:
		r.useClock(realClock, "")
	case kind != namespaces:
		r.useClock(realClock, "it needs namespaces")
	default:
		r.useClock(virtualClock, "")
	}
}

func (r *run) useClock(kind, why string) {
	r.Clock, r.report.Clock, r.report.ClockReason = kind, kind, why
	r.useTimes(usualHold, usualDeadline)
}

// useTimes sets those that have not been given.
func (r *run) useTimes(hold, deadline time.Duration) {
	r.Hold, r.Deadline = cmp.Or(r.asked.Hold, hold), cmp.Or(r.asked.Deadline, deadline)
	r.report.HoldMillis, r.report.DeadlineMillis = r.Hold.Milliseconds(), r.Deadline.Milliseconds()
}

// deriveTimes watches the program's timers through an election and two failovers. A program
// that polls the clock sets no timer for its timeout, so the time that it takes counts too.
// The hold time is twice its longest failover or timer. The deadline is five hold times and at
// least 10 s, and grows later if the program sets a longer timer.
func (r *run) deriveTimes(ctx context.Context) {
	steps := "start all; settle; sleep 10s; settle"
	if r.kinds.Has(faults.Pause) {
		steps += "; pause leader; settle; resume paused; settle"
	}
	if r.kinds.Has(faults.Crash) {
		steps += "; kill leader; settle"
	}
	j := r.job("timing", strings.ReplaceAll(steps, "; ", "\n"), r.Seed)
	j.Hold, j.Deadline, j.Stretch = 3*time.Second, cmp.Or(r.asked.Deadline, 2*time.Minute), r.asked.Deadline == 0
	seen := r.playOne(ctx, j)
	r.noteSharedFile(seen)
	longest, start := seen.LongestExpired, time.Duration(0)
	for i, phase := range seen.Phases {
		took := time.Duration(phase.Millis * float64(time.Millisecond))
		if i == 0 && phase.Converged {
			start = took
		} else if i > 1 && phase.Converged {
			longest = max(longest, took)
		}
	}
	r.worked = len(seen.Phases) > 0 && seen.Phases[0].Converged
	hold := cmp.Or(r.asked.Hold, roundUp(max(2*longest, 500*time.Millisecond)))
	hold = min(hold, time.Hour)
	r.useTimes(hold, min(time.Hour, roundUp(max(usualDeadline, 5*hold, 3*start))))
	r.report.Derived = true
}

// roundUp gives a time that is easy to read.
func roundUp(d time.Duration) time.Duration {
	unit := time.Second
	if d < 2*time.Second {
		unit = 100 * time.Millisecond
	}
	return (d - unit/20).Truncate(unit) + unit
}
