package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// ErrMissed says that a fault could not be aimed, since the program did not do what the schedule expects.
var ErrMissed = errors.New("a fault missed its message")

// Await lets time pass until one of from sends a message with some words to one of
// to. It returns with the message on its way, and the thread that sent it just after its call.
func (c *Cluster) Await(from, to []spec.ID, words []string, within time.Duration) error {
	c.nudgeIfCold()
	c.virtual.Await(func(m *network.Message) bool {
		return slices.Contains(from, m.From) && slices.Contains(to, m.To) && m.Says(words)
	})
	defer c.virtual.Await(nil)
	if within == 0 {
		within = c.deadline()
	}
	for limit := c.clock.Now().Add(within); !c.Over() && c.Caught() == nil; c.step(limit) {
		if !c.clock.Now().Before(limit) {
			return fmt.Errorf("%w: none came within %v", ErrMissed, within)
		}
	}
	return nil
}

// Caught returns the message that was last awaited, or nil if it did not come.
func (c *Cluster) Caught() *network.Message {
	if c.virtual == nil {
		return nil
	}
	return c.virtual.Caught()
}

// A receiver that is this late reads all that a sender wrote at one go.
const joinTime = 5 * time.Millisecond

// Tamper changes the fate of the message that was awaited.
func (c *Cluster) Tamper(how network.Tampering, d time.Duration) error {
	m := c.Caught()
	if m == nil || !c.virtual.Tamper(how, d) {
		return fmt.Errorf("%w: there is none on its way to %s", ErrMissed, how)
	}
	c.note(timeline.Entry{Text: fmt.Sprintf("%s the message from %d to %d", how, m.From, m.To)})
	if receiver := c.member(m.To); how == network.Join && receiver.watched {
		receiver.process.Pause()
		c.Sleep(joinTime)
		receiver.process.Resume()
	}
	return nil
}

// Stall keeps the thread that sent the awaited message from going on, for a time.
// With alone, that is no excuse for two leaders until the next agreement.
func (c *Cluster) Stall(d time.Duration, alone bool) error {
	m := c.Caught()
	if m == nil || !c.virtual.Stall(d) {
		return fmt.Errorf("%w: no thread has just sent one", ErrMissed)
	}
	c.note(timeline.Entry{Process: spec.Named(m.From), Text: fmt.Sprintf("stall %d for %v", m.From, d)})
	if alone {
		c.stalled = c.clock.Now()
	}
	return nil
}

// An overlap that is shorter may be no more than a stall itself, or than the message of a handover.
const longestAfterStall, longestInCalm = 100 * time.Millisecond, 10 * time.Millisecond

func (c *Cluster) forbidRace() {
	if !c.stalled.IsZero() {
		c.forbidOverlap(c.stalled, longestAfterStall, Race, "because one thread was stalled for a moment just after it had sent")
	}
}

// ForbidOverlapSince is for a time in which there has been no fault.
func (c *Cluster) ForbidOverlapSince(elapsed time.Duration) {
	c.forbidOverlap(c.history.began.Add(elapsed), longestInCalm, TwoLeaders, "though all had agreed and nothing had gone wrong")
}

func (c *Cluster) forbidOverlap(since time.Time, longest time.Duration, symptom Symptom, why string) {
	overlaps, _ := c.history.overlaps(c.PrintsChanges)
	for _, o := range overlaps {
		switch {
		case o.began.Before(since) || o.Millis <= millis(longest):
		case c.busy.After(since):
			c.abort(ErrBusy)
		default:
			c.abort(&Failure{Symptom: symptom, Reason: fmt.Sprintf("%d and %d led at once for %.0f ms, %s", o.Leaders[0], o.Leaders[1], o.Millis, why)})
		}
	}
}

// Messages returns the last messages, and how many there have been. Only the virtual clock sees any.
func (c *Cluster) Messages() (last []*network.Message, count int) {
	if c.virtual == nil {
		return nil, 0
	}
	return c.virtual.Messages()
}

// Elapsed returns the time since the cluster began.
func (c *Cluster) Elapsed() time.Duration { return c.clock.Now().Sub(c.history.began) }

// messageEntries returns the messages around the last fault.
func (c *Cluster) messageEntries() (entries []timeline.Entry) {
	const before, most = 2000, 4000
	all, count := c.Messages()
	all = all[:max(0, len(all)-(count-c.sentByTheEnd))]
	if len(all) > most {
		last := c.history.faults[len(c.history.faults)-1].at.Sub(c.history.began)
		i := slices.IndexFunc(all, func(m *network.Message) bool { return m.Sent >= last })
		all = all[max(0, min(i-before, len(all)-most)):][:most]
	}
	for _, m := range all {
		entries = append(entries, timeline.Entry{Kind: timeline.Message, Text: printable(m.Text()), Fate: m.Fate,
			Process: spec.Named(m.From), Millis: millis(m.Sent), To: spec.Named(m.To), Arrived: millis(m.Arrived)})
	}
	return entries
}
