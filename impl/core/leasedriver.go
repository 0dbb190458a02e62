package core

import (
	"time"

	"github.com/elect/elect/spec/lease"
)

// A LeaseDriver does "What a driver must do" in spec/lease/doc.go. The
// node gives it a real clock, disk and network, and the tests simulated ones.
type LeaseDriver struct {
	Process lease.Process
	Timeout time.Duration
	Now     func() time.Time
	Save    func(lease.Term) error // returns once the term is durable
	Send    func(lease.Send)

	// Publish shows a token, or none if it is 0, until the given time. It reports
	// a token that the application has already seen end.
	Publish func(token lease.Term, until time.Time) (ended bool)

	steps     uint64
	saved     lease.Term
	deadlines [lease.GrantTimer + 1]time.Time // zero unless the timer runs
	askedAt   time.Time                       // when the round timer last started
}

// Start gives the process OpStart as of an earlier time, since which it has given no vote.
func (d *LeaseDriver) Start(in lease.Input, since time.Time) error { return d.step(in, since) }

// Give hands the process the inputs, each after any timeouts that are due. It
// returns how long the caller may wait to call again. An error is one from Save.
func (d *LeaseDriver) Give(inputs ...lease.Input) (wait time.Duration, err error) {
	for err == nil {
		now, first, wait := d.Now(), lease.Timers(0), d.Timeout
		for _, timer := range (^first).List() {
			if at := d.deadlines[timer]; !at.IsZero() && at.Sub(now) < wait {
				first, wait = timer, at.Sub(now)
			}
		}
		if wait <= 0 {
			d.deadlines[first] = time.Time{}
			err = d.step(lease.Input{Op: lease.OpTimeout, Timer: first}, now)
		} else if len(inputs) == 0 {
			return wait, nil
		} else {
			err, inputs = d.step(inputs[0], now), inputs[1:]
		}
	}
	return 0, err
}

func (d *LeaseDriver) step(in lease.Input, now time.Time) error {
	d.steps++
	in.Fresh = d.steps
	out := d.Process.Step(in)
	wrote := out.Term != max(d.saved, in.Term)
	if wrote {
		if err := d.Save(out.Term); err != nil {
			return err
		}
	}
	d.saved = out.Term
	for _, timer := range (^out.Running).List() {
		d.deadlines[timer] = time.Time{}
	}
	for _, timer := range out.Started.List() {
		d.deadlines[timer] = now.Add(timer.Length(d.Timeout))
	}
	if wrote && out.Started.Has(lease.GrantTimer) { // or a slow write would use the grant up
		d.deadlines[lease.GrantTimer] = d.Now().Add(lease.GrantTimer.Length(d.Timeout))
	}
	if out.Started.Has(lease.RoundTimer) {
		d.askedAt = now
	}
	if out.Extend {
		d.deadlines[lease.LeaseTimer] = d.askedAt.Add(lease.LeaseTimer.Length(d.Timeout))
	}
	if d.Publish(out.Token, d.deadlines[lease.LeaseTimer]) {
		d.deadlines[lease.LeaseTimer] = now
	}
	for _, send := range out.Send {
		d.Send(send)
	}
	return nil
}
