package node

import (
	"context"
	"reflect"
	"time"

	"github.com/elect/elect/impl/internal/election"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/spec"
)

// A loop is the one goroutine that steps the election. It waits for nothing but
// its inputs.
type loop struct {
	*Node
	ctx     context.Context // Run's
	fence   *fence          // or nil
	process *election.Process
	steps   stepWriter

	// now counts only the time for which this process has been running.
	now      time.Duration
	lastTick time.Time
	timers   map[string]time.Duration // their deadlines

	peers   map[spec.ID]*peer
	early   []mesh.Event // messages from before the start
	running bool         // the process has started

	conditions election.Conditions // as last given
	leader     spec.Name
	standing
}

func (n *Node) newLoop(ctx context.Context, fence *fence) *loop {
	l := &loop{Node: n, ctx: ctx, fence: fence, lastTick: time.Now(), timers: map[string]time.Duration{}, peers: map[spec.ID]*peer{}}
	l.steps.Node = n
	for _, id := range n.ids {
		if id != n.config.ID {
			l.peers[id] = &peer{}
		}
	}
	config := n.config.election()
	config.Log = l.record
	l.process = election.New(config)
	return l
}

// maxSleep is the longest that the loop sleeps. A longer gap means that this
// process was paused, and its peers' messages lay unread, so the excess does not count.
func (l *loop) maxSleep() time.Duration { return l.config.Timeout / 3 }

// run returns once ctx has ended and the leader's work has stopped.
func (l *loop) run() error {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	events, done := l.mesh.Events(), l.ctx.Done()
	for {
		var first []mesh.Event
		select {
		case err := <-l.failed:
			return err
		case <-done:
			done = nil
		case <-alarm.C:
		case <-l.woken:
		case event := <-events:
			first = append(first, event)
		}
		l.beforeStep()
		now := time.Now()
		l.now, l.lastTick = l.now+min(now.Sub(l.lastTick), l.maxSleep()), now
		for range len(events) { // no timer may fire for want of news that is already here
			first = append(first, <-events)
		}
		if l.ctx.Err() != nil && !l.working() {
			return nil
		}
		for _, event := range first {
			l.note(event)
		}
		sleep, err := l.advance()
		if err != nil {
			return err
		}
		alarm.Reset(sleep)
	}
}

// advance takes the steps that are due, and returns how long the loop may sleep.
// The start waits a timeout at most for every peer to have been tried: each that
// is up then knows that this node is, and will not bypass it.
func (l *loop) advance() (time.Duration, error) {
	if !l.running {
		if wait := l.config.Timeout - l.now; wait > 0 && !l.allTried() && len(l.early) < maxQueued {
			return min(wait, l.maxSleep()), nil
		}
		l.conditions = l.assess()
		out, err := l.process.Start(l.config.ID, l.ids, l.conditions)
		if err != nil {
			return 0, err
		}
		l.running = true
		l.apply(out)
		for _, event := range l.early {
			l.note(event)
		}
		l.early = nil
	}
	for {
		l.update()
		first, deadline := "", l.now+l.maxSleep()
		for timer, at := range l.timers {
			if at < deadline || at == deadline && timer < first {
				first, deadline = timer, at
			}
		}
		if deadline > l.now {
			l.describe()
			return deadline - l.now, nil
		}
		delete(l.timers, first)
		if err := l.step(spec.Input{Op: spec.OpTimeout, TimerName: first}); err != nil {
			return 0, err
		}
	}
}

// update gives the process its conditions, which its answer may change again.
func (l *loop) update() {
	for l.running {
		conditions := l.assess()
		if reflect.DeepEqual(conditions, l.conditions) {
			return
		}
		l.conditions = conditions
		l.apply(l.process.Update(conditions))
	}
}

func (l *loop) step(in spec.Input) error {
	out, err := l.process.Step(in)
	if err == nil {
		l.apply(out)
	}
	return err
}

// apply tells the application before any peer, so that it stops leading before
// a successor is invited.
func (l *loop) apply(out spec.Output) {
	for _, timer := range out.Timed.Cancel {
		delete(l.timers, timer)
	}
	for timer, d := range out.Timed.Set {
		l.timers[timer] = l.now + d
	}
	l.publisher.post(l.ctx, out.Leader, l.stopping(out.Leader))
	if out.Leader != l.leader {
		l.metrics.changes.Add(1)
		if l.fence != nil && out.Leader.Is(l.config.ID) != l.leader.Is(l.config.ID) {
			l.fence.nominate(out.Leader.Is(l.config.ID))
		}
		if id, named := out.Leader.ID(); named {
			l.mesh.Leads(id)
		}
		l.leader = out.Leader
	}
	for _, s := range out.Send {
		l.send(s.To, electionTag, s.Message)
	}
}

// record takes each step of the core.
func (l *loop) record(in spec.Input, out spec.Output) {
	if l.config.algorithm().Ring {
		l.trackReturns(in, out)
	}
	entry := spec.LogEntry{Process: l.config.ID, Input: in, Output: out}
	l.afterStep(entry)
	if log := l.log.Load(); log != nil {
		l.steps.write(log, entry)
	}
}
