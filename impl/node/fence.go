package node

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/clock"
	"github.com/elect/elect/impl/internal/leasefile"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A fence runs the lease's driver in a goroutine of its own, since it waits for the disk.
type fence struct {
	*membership
	driver      core.LeaseDriver
	messages    chan lease.Input
	nominations chan lease.Op // the latest that is yet to be given
	started     time.Time     // on the lease's clock
	floor       lease.Term
}

// newFence begins the wait after the start. Calls of OnLeading end with ctx.
func newFence(ctx context.Context, d *disk) *fence {
	f := &fence{membership: newMembership(d), messages: make(chan lease.Input, 4*maxPeers), nominations: make(chan lease.Op, 1)}
	f.started, f.floor = clock.Now(), floorAt(time.Now())
	d.mesh.SetReporter(f.membership)
	var last lease.Term // token
	f.driver = core.LeaseDriver{
		Process: core.NewLease(), Timeout: d.config.Timeout, Now: clock.Now,
		Save: func(term lease.Term) error {
			return d.update(func() { d.file.Term = term })
		},
		Send: func(s lease.Send) { d.send(s.To, leaseTag, s.Message) },
		Publish: func(token lease.Term, until time.Time) bool {
			if token != last {
				last = token
				defer d.wake()
			}
			return d.publisher.hold(ctx, uint64(token), until)
		},
	}
	return f
}

// floorAt is above every term so far, even if the folders have lost them: a term
// is an earlier floor plus a count of elections, each of which takes far more than
// the millisecond in which the floor rises by one.
func floorAt(now time.Time) lease.Term {
	return lease.Term(min(max(now.UnixMilli(), 0), leasefile.MaxTerm/2))
}

func (f *fence) start() {
	f.driver.Start(lease.Input{Op: lease.OpStart, ID: f.config.ID, IDs: f.ids, Term: f.roster().Term, Floor: f.floor}, f.started)
}

// run resigns when ctx ends. A write that fails has stopped the node.
func (f *fence) run(ctx context.Context) {
	select {
	case <-f.admitted:
		f.start()
	case <-ctx.Done():
		return
	}
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for {
		var inputs []lease.Input
		select {
		case <-alarm.C:
		case in := <-f.messages:
			inputs = append(inputs, in)
		case op := <-f.nominations:
			if op == lease.OpResign {
				f.giveUp() // to the lease, this wait is a pause
			}
			inputs = append(inputs, lease.Input{Op: op})
		case <-ctx.Done():
			f.giveUp()
			f.driver.Give(lease.Input{Op: lease.OpResign})
			return
		}
		wait, err := f.driver.Give(inputs...)
		if err != nil {
			return
		}
		alarm.Reset(wait)
	}
}

// giveUp waits for the work, at most for as long as the voters' grants would last.
func (f *fence) giveUp() {
	f.publisher.giveUp(lease.GrantTimer.Length(f.config.Timeout) - lease.LeaseTimer.Length(f.config.Timeout))
}

// offer loses a message that comes too soon or finds no room, as the protocol allows.
func (f *fence) offer(from spec.ID, data []byte) error {
	var m lease.Message
	known := []lease.Kind{lease.Ask, lease.Renew, lease.Grant, lease.Refuse, lease.Release}
	if json.Unmarshal(data, &m) != nil || !slices.Contains(known, m.Kind) || m.Term == 0 || m.Term > leasefile.MaxTerm {
		return fmt.Errorf("%.80q is not a lease message", data)
	}
	if !f.at(admitted) {
		return nil
	}
	select {
	case f.messages <- lease.Input{Op: lease.OpReceive, From: from, Message: m}:
	default:
		f.mesh.Dropped.Add(1)
	}
	return nil
}

// nominate says whether the election names this node.
func (f *fence) nominate(named bool) {
	op := lease.OpResign
	if named {
		op = lease.OpNominate
	}
	push(f.nominations, op)
}
