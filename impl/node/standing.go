package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/elect/elect/impl/internal/election"
	"github.com/elect/elect/spec"
)

// lastResort is for how many timeouts nobody must lead before a node stands
// that has resigned, or whose disk is slow.
const lastResort = 5

// standing is what decides whether this node may lead, besides its links. The
// times are on the loop's clock.
type standing struct {
	lastLed   time.Duration // when it last named another node
	successor spec.Name     // who has led since it resigned
	resigned  bool
	resigner  spec.ID // the leader that resigned: this node, or one for whose successor it stands aside
	leased    bool    // it leads, and has had a token since it began to

	stoppingSince time.Duration
	isStopping    bool
	lastInStep    time.Duration // when no call of OnLeading had outlived its context

	excuse     string        // why it is excluded, if it is
	lastFit    time.Duration // when its links were last good enough
	lastLogged string
}

// assess gathers the conditions of the step function.
func (l *loop) assess() (c election.Conditions) {
	for _, id := range l.ids {
		if p := l.peers[id]; p != nil && p.down() {
			c.Down = append(c.Down, id)
		}
	}
	l.admitIfNew()
	l.excuse = l.findExcuse()
	l.leased = l.leader.Is(l.config.ID) && (l.leased || l.Status().Leading)
	c.Unleased = l.leader.Is(l.config.ID) && !l.leased
	c.Excluded, c.Working = l.excuse != "", !l.isStopping || l.working()
	return c
}

// The excuses that other code looks for.
const (
	hasResigned = "it has resigned"
	stillCalled = "an earlier call of OnLeading has not returned"
)

func (l *loop) findExcuse() string {
	needed := l.trackResignation()
	lingers := l.lingers()
	members := cmp.Or(l.membersExcuse(), l.rivalExcuse())
	switch health, disk := l.controls.health.Load(), l.diskExcuse(needed); {
	case l.controls.drained.Load():
		return "it is drained"
	case health != nil:
		return *health
	case members != "":
		return members
	case disk != "":
		return disk
	case lingers:
		return stillCalled
	case l.resigned:
		return hasResigned
	case l.now < l.config.Backoff && !needed:
		return "it backs off, since its work failed"
	}
	return ""
}

// trackResignation reports whether this node is needed as a last resort.
func (l *loop) trackResignation() (needed bool) {
	self := l.leader.Is(l.config.ID)
	asked := l.controls.resign.Swap(false)
	// A leader that recovers while its work stops must not keep the place that it could not take back.
	sick := l.config.NoPreempt && l.controls.health.Load() != nil
	if (asked || sick) && self {
		l.resign(l.config.ID)
	}
	unseen := l.fence == nil && !l.alone() // another may lead
	if unseen || l.leader != (spec.Name{}) && (!self || l.resigned) {
		l.lastLed = l.now
	}
	needed = l.now-l.lastLed >= lastResort*l.config.Timeout
	if needed || l.successor != (spec.Name{}) && l.successor != l.leader {
		l.resigned = false
	}
	if l.resigned && !l.leader.Is(l.resigner) {
		l.successor = l.leader
	}
	return needed
}

// resign keeps this node from standing until the successor of leader has gone.
func (l *loop) resign(leader spec.ID) {
	l.resigned, l.resigner, l.successor = true, leader, spec.Name{}
}

// diskExcuse spares a holder, which writes nothing.
func (l *loop) diskExcuse(needed bool) string {
	if l.fence == nil || l.Status().Leading {
		return ""
	}
	switch slow, stuck := l.fence.speed(); {
	case l.fence.problem() != "":
		return "its data folder takes no writes: " + l.fence.problem()
	case stuck:
		return "a write to its data folder has not finished"
	case slow && !l.leader.Is(l.config.ID) && !needed:
		return "a write to its data folder takes longer than the timeout"
	}
	return ""
}

// lingers reports whether a call of OnLeading has outlived its context, so that
// the next could not begin. Where an excuse would cost an election, the call
// first gets a moment to return. A planned handover waits for it in any case.
func (l *loop) lingers() bool {
	if !l.publisher.outlived() {
		l.lastInStep = l.now
		return false
	}
	if l.fence != nil && !l.leader.Is(l.config.ID) {
		return true
	}
	planned := l.isStopping && l.excuse != stillCalled
	return !planned && l.now-l.lastInStep > l.config.Timeout/2
}

// stopping reports whether this node leads only until its work has stopped.
func (l *loop) stopping(leader spec.Name) bool {
	stopping := leader.Is(l.config.ID) && (l.ctx.Err() != nil || l.process.Stopping())
	if stopping && !l.isStopping {
		l.stoppingSince = l.now
	}
	l.isStopping = stopping
	return stopping
}

// working ends the work of a leader that is stopping, and reports whether to wait for it.
func (l *loop) working() bool {
	l.publisher.post(l.ctx, l.leader, l.stopping(l.leader))
	return l.isStopping && l.publisher.working() && l.now-l.stoppingSince < l.config.Grace
}

// unfit says why this node does not stand, if it does not.
func (l *loop) unfit() string {
	if l.excuse == "" && !l.process.Fit() {
		return "no majority answers it within a quarter of the timeout"
	}
	return l.excuse
}

// describe keeps Details up to date, and logs why this node does not stand.
func (l *loop) describe() {
	unfit := l.unfit()
	if l.process.Fit() {
		l.lastFit = l.now
	}
	starting := l.excuse == "" && l.now-l.lastFit < l.config.Timeout || l.excuse == unchecked
	if unfit != l.lastLogged && unfit == "" {
		l.config.Logger.Info("this node stands for leader again")
		l.lastLogged = unfit
	} else if unfit != l.lastLogged && !starting {
		l.config.Logger.Warn("this node does not stand for leader", "reason", unfit)
		l.lastLogged = unfit
	}

	ready := l.ctx.Err() == nil
	var diskError string
	if l.fence != nil {
		diskError = l.fence.problem()
		ready = ready && diskError == "" && l.canVote()
	}
	l.controls.mu.Lock()
	defer l.controls.mu.Unlock()
	l.controls.details.Ready, l.controls.details.Unfit = ready, unfit
	l.controls.details.DiskError = diskError
}

// canVote counts a node that waits for a change of members as one that can, since
// the change goes on only when the next node is restarted.
func (l *loop) canVote() bool {
	id, named := l.leader.ID()
	linked := named && (id == l.config.ID || l.peers[id].reachable && l.peers[id].connected)
	_, stuck := l.fence.speed()
	if stuck || l.fence.early() {
		return false
	}
	return l.fence.at(waiting) || l.fence.at(admitted) && (linked || l.process.Fit())
}

func (l *loop) describePeers() {
	l.controls.mu.Lock()
	defer l.controls.mu.Unlock()
	peers, reachable := slices.Clone(l.controls.details.Peers), int64(0)
	for i, details := range peers {
		p := l.peers[details.ID]
		peers[i].Reachable, peers[i].Connected = p.reachable, p.connected
		if p.reachable {
			reachable++
		}
	}
	l.controls.details.Peers = peers
	l.metrics.reachable.Store(reachable)
}
