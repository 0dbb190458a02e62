package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/impl/internal/steplog"
	"github.com/elect/elect/impl/internal/timing"
	"github.com/elect/elect/spec"
)

// A loop is the one goroutine that touches the core.
type loop struct {
	*Node
	core     spec.Process
	schedule *timing.Schedule
	log      *steplog.Log // or nil
	fence    *fence       // or nil

	reachable map[spec.ID]bool // of each peer that this node has tried: whether it can send there
	connected map[spec.ID]bool // whether the peer has a connection open to this node
}

func (n *Node) elect(ctx context.Context, fence *fence) (err error) {
	l := &loop{Node: n, fence: fence, reachable: map[spec.ID]bool{}, connected: map[spec.ID]bool{}}
	if l.core, err = n.newCore(n.config.Algorithm); err != nil {
		return err
	}
	if n.config.LogFile != "" {
		if l.log, err = steplog.Open(n.config.LogFile, n.config.Algorithm); err != nil {
			return err
		}
		defer l.log.Close()
	}
	l.schedule = timing.New(n.config.Algorithm, n.config.ID, n.ids, n.config.Timeout, time.Now())
	return l.run(ctx)
}

func (l *loop) run(ctx context.Context) error {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	events := l.mesh.Events()
	for {
		select {
		case <-ctx.Done():
			return l.fence.leave(ctx)
		case <-alarm.C:
			l.schedule.Tick(time.Now())
		case event := <-events:
			l.schedule.Tick(time.Now())
			l.note(event)
		}
		for range len(events) { // no timer may fire for want of news that is already here
			l.note(<-events)
		}
		for in, ok := l.schedule.Next(); ok; in, ok = l.schedule.Next() {
			if err := l.step(ctx, in); err != nil {
				return err
			}
		}
		sleep, err := l.fence.advance(ctx, l.schedule.Sleep())
		if err != nil {
			return err
		}
		alarm.Reset(sleep)
	}
}

func (l *loop) note(event mesh.Event) {
	switch event.Kind {
	case mesh.Received, mesh.Returned:
		l.offer(event)
		return
	case mesh.Opened, mesh.Closed:
		l.connected[event.Peer] = event.Kind == mesh.Opened
	case mesh.Reachable, mesh.Unreachable:
		if l.reachable[event.Peer] {
			l.metrics.reachable.Add(-1)
		}
		if l.reachable[event.Peer] = event.Kind == mesh.Reachable; l.reachable[event.Peer] {
			l.metrics.reachable.Add(1)
		}
	}
	// A peer is down only when both directions say so. By then its last message
	// has arrived, and a fault in one direction is left to the timers.
	if reachable, tried := l.reachable[event.Peer]; tried {
		l.schedule.SetDown(event.Peer, !reachable && !l.connected[event.Peer])
	}
}

func (l *loop) offer(event mesh.Event) {
	if taken, err := l.fence.offer(event); taken {
		if err != nil {
			l.reject(err)
		}
		return
	}
	message, err := decode(event.Payload)
	switch {
	case err != nil:
		l.reject(fmt.Errorf("from %d: %w", event.Peer, err))
	case event.Kind == mesh.Received:
		l.metrics.received.Add(1)
		l.schedule.Offer(spec.Input{Op: spec.OpReceive, From: event.Peer, Message: message})
	case l.config.Algorithm == "ring": // Bully has no use for what comes back
		l.metrics.undeliverable.Add(1)
		l.schedule.Offer(spec.Input{Op: spec.OpUndeliverable, To: event.Peer, Message: message})
	}
}

func (l *loop) reject(err error) {
	if count := l.metrics.rejected.Add(1); count&(count-1) == 0 { // ever more rarely
		l.config.Logger.Warn("ignored a message", "reason", err, "so_far", count)
	}
}

// step gives the core one input. The log comes first, and the application hears
// before any peer can, so that it stops leading before it invites a successor.
func (l *loop) step(ctx context.Context, in spec.Input) error {
	out, err := l.core.Step(in)
	if err != nil && in.Op == spec.OpReceive {
		l.reject(err)
		return nil
	} else if err != nil {
		return err
	}
	if l.log != nil {
		if err := l.log.Append(spec.LogEntry{Process: l.config.ID, Input: in, Output: out}); err != nil {
			return fmt.Errorf("cannot log a step: %w", err)
		}
	}
	l.schedule.Stepped(in, out)
	if l.board.post(ctx, out.Leader) {
		l.metrics.changes.Add(1)
	}
	// The highest go first, since their turn to suspect the leader comes first.
	slices.SortStableFunc(out.Send, func(a, b spec.Send) int { return cmp.Compare(b.To, a.To) })
	for _, send := range out.Send {
		payload, err := encode(send.Message)
		if err != nil {
			return err
		}
		l.metrics.sent.Add(1)
		l.mesh.Send(send.To, payload)
	}
	return l.fence.nominate(ctx, out.Leader.Is(l.config.ID))
}

// A payload's first byte says which protocol the rest belongs to.
const electionTag = 'e'

func encode(message spec.Message) ([]byte, error) {
	data, err := json.Marshal(message)
	return append([]byte{electionTag}, data...), err
}

func decode(payload []byte) (message spec.Message, err error) {
	if len(payload) == 0 || payload[0] != electionTag {
		return message, fmt.Errorf("%.40q is of no known protocol", payload)
	}
	err = json.Unmarshal(payload[1:], &message)
	return message, err
}
