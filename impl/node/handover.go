package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/elect/elect/spec"
)

// ErrNotLeading is the error of Resign on a node that is not the leader.
var ErrNotLeading = errors.New("this node does not lead")

// orders is what Drain, Undrain and ResignTo keep.
type orders struct {
	answers chan handoverMessage // the latest to an invitation

	mu       sync.Mutex
	drain    *bool        // the last order that is to outlast a restart, or nil
	store    func() error // writes that down; nil until the data folder is open
	inviting bool

	marking sync.Mutex // of an unfenced node's file
}

func (o *orders) last() *bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.drain
}

// Resign makes a Fenced leader hand over, and returns when it has, or ctx ends.
// The node stands again once its successor has gone, or nobody has led for five
// timeouts. The handover waits for OnLeading, which therefore should not wait
// for Resign.
func (n *Node) Resign(ctx context.Context) error {
	if err := n.mayResign(); err != nil {
		return err
	}
	n.controls.resign.Store(true)
	return n.awaitHandover(ctx)
}

func (n *Node) mayResign() error {
	if !n.config.Fenced {
		return errors.New("only a fenced node can resign, since any other would take over again at once: drain it instead")
	} else if n.publisher.handover() == nil {
		return ErrNotLeading
	}
	return nil
}

// ResignTo is Resign with a chosen successor, and returns once this node names
// that one. It first asks the successor, and goes on leading if that is unfit.
// Every node above the successor stands aside, as if it had resigned too.
func (n *Node) ResignTo(ctx context.Context, successor spec.ID) error {
	if err := n.mayResign(); err != nil {
		return err
	} else if successor == n.config.ID {
		return fmt.Errorf("node %d is this node, which leads already", successor)
	} else if !slices.Contains(n.ids, successor) {
		return fmt.Errorf("node %d is not among the members %v", successor, n.ids)
	}
	if err := n.invite(ctx, successor); err != nil {
		return err
	}
	for _, id := range n.ids {
		if id >= successor && id != n.config.ID {
			n.send(id, handoverTag, handoverMessage{Kind: handOver, Successor: successor})
		}
	}
	if err := n.Resign(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for status := range n.Observe(ctx) {
		if leader, named := status.Leader.ID(); named && leader != successor {
			return fmt.Errorf("node %d has taken over, and not node %d", leader, successor)
		} else if named {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), errors.New("this node has stopped"))
}

// A handoverMessage is one of ResignTo's. They only sway the election, so the
// lease is safe whichever are lost.
type handoverMessage struct {
	Kind      string  `json:"kind"`
	Successor spec.ID `json:"successor"`
	Unfit     string  `json:"unfit,omitempty"` // in an answer
}

const (
	invitation = "invitation" // could the successor lead?
	answer     = "answer"
	handOver   = "hand-over" // the leader resigns in the successor's favour
)

// invite returns nil if the successor says that it could lead.
func (n *Node) invite(ctx context.Context, successor spec.ID) error {
	busy := n.orders.setInviting(true)
	if busy {
		return errors.New("another handover is under way")
	}
	defer n.orders.setInviting(false)
	select {
	case <-n.orders.answers: // it came too late for an earlier call
	default:
	}
	n.send(successor, handoverTag, handoverMessage{Kind: invitation, Successor: successor})
	for late := time.After(n.config.Timeout); ; {
		select {
		case m := <-n.orders.answers:
			if m.Successor == successor && m.Unfit != "" {
				return fmt.Errorf("node %d does not stand for leader: %.300s", successor, m.Unfit)
			} else if m.Successor == successor {
				return nil
			}
		case <-late:
			return fmt.Errorf("node %d does not answer: it is down, cut off, or of an older release", successor)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o *orders) setInviting(inviting bool) (was bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	was, o.inviting = o.inviting, inviting
	return was
}

func (l *loop) hearHandover(from spec.ID, data []byte) error {
	var m handoverMessage
	if json.Unmarshal(data, &m) != nil || !slices.Contains([]string{invitation, answer, handOver}, m.Kind) {
		return fmt.Errorf("%.80q is not a message of a handover", data)
	}
	switch {
	case m.Kind == invitation:
		reply := handoverMessage{Kind: answer, Successor: l.config.ID}
		if unfit := l.unfit(); unfit != hasResigned {
			reply.Unfit = fmt.Sprintf("%.300s", unfit)
		}
		l.send(from, handoverTag, reply)
	case m.Kind == answer:
		push(l.orders.answers, m)
	case !l.leader.Is(from):
	case m.Successor == l.config.ID:
		l.resigned = false
	default:
		l.resign(from)
	}
	l.update()
	return nil
}

// Drain keeps the node from leading until Undrain, even if nobody else can. It
// still votes. Drain returns when the node does not lead, or ctx ends.
//
// A node that runs stores the drain in its DataDir, if it has one, so that it outlasts
// a restart. A Drain before Run is not stored.
func (n *Node) Drain(ctx context.Context) error {
	n.order(true)
	stored := make(chan error, 1)
	go func() { stored <- n.storeDrain() }() // a disk that hangs must not outlast ctx
	if err := n.awaitHandover(ctx); err != nil {
		return err
	}
	select {
	case err := <-stored:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Undrain undoes Drain.
func (n *Node) Undrain() {
	n.order(false)
	if err := n.storeDrain(); err != nil {
		n.config.Logger.Error("cannot store the end of the drain", "reason", err)
	}
}

func (n *Node) order(drained bool) {
	n.orders.mu.Lock()
	defer n.orders.mu.Unlock()
	if n.started.Load() || !drained {
		n.orders.drain = &drained
	}
	n.controls.drained.Store(drained)
	n.wake()
}

// storeDrain does not stop the node if it fails: a full disk is a reason to drain one.
func (n *Node) storeDrain() error {
	n.orders.mu.Lock()
	store := n.orders.store
	n.orders.mu.Unlock()
	if store == nil {
		return nil
	}
	err := store()
	if err != nil && err != errClosed {
		return fmt.Errorf("the order holds, but a restart may undo it: %w", err)
	}
	return nil
}

// restoreDrain takes up the stored drain, unless an order has come since. It is
// a change for update.
func (d *disk) restoreDrain() {
	d.orders.mu.Lock()
	defer d.orders.mu.Unlock()
	if d.orders.drain != nil {
		d.file.Drained = *d.orders.drain
	} else if d.file.Drained {
		d.controls.drained.Store(true)
	}
	d.orders.store = d.storeOrder
}

func (d *disk) storeOrder() error {
	return d.write(func() error {
		if drain := d.orders.last(); drain != nil {
			d.file.Drained = *drain
		}
		return d.store()
	})
}

func (n *Node) awaitHandover(ctx context.Context) error {
	done := n.publisher.handover()
	n.wake()
	if done == nil {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
