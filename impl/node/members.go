package node

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/leasefile"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// SetMembers gives a new list of members to the data folders of stopped fenced
// nodes, one or several, while the rest of the cluster may run. Folders has each
// node's Config.DataDir, and a new member's is made. They all get the highest of
// their terms and term, which may be 0, and SetMembers returns that.
//
// A node with the new list neither votes nor leads until it knows that a majority
// of the old members have taken it too. See docs/guide/members.md.
//
// An old member refuses a list whose new members alone are a majority, unless
// their folders are given too. That takes SetPreparedMembers.
func SetMembers(members []spec.ID, folders map[spec.ID]string, term uint64) (uint64, error) {
	return setMembers(members, folders, term, leasefile.Nothing)
}

// SetPreparedMembers is SetMembers for any list, on the caller's word that no new
// member starts before SetMembers has made its folder.
func SetPreparedMembers(members []spec.ID, folders map[spec.ID]string, term uint64) (uint64, error) {
	return setMembers(members, folders, term, leasefile.Prepared)
}

// ForceMembers is SetMembers for a cluster that has lost its majority for good.
// The list takes effect at once, so every old member must be stopped, and must
// never run with its old list again.
func ForceMembers(members []spec.ID, folders map[spec.ID]string, term uint64) (uint64, error) {
	return setMembers(members, folders, term, leasefile.Stopped)
}

func setMembers(members []spec.ID, folders map[spec.ID]string, term uint64, promise leasefile.Promise) (uint64, error) {
	if len(members) > maxPeers {
		return 0, fmt.Errorf("%d members are over the limit of %d", len(members), maxPeers)
	} else if err := spec.CheckIDs(members); err != nil {
		return 0, err
	}
	written, err := leasefile.SetMembers(members, folders, lease.Term(term), promise)
	return uint64(written), err
}

// A membership admits a fenced node to the lease once its list of members is in
// effect. Until then it exchanges reports with the peers, by the rules of core.Roster.
type membership struct {
	*disk
	votesFrom time.Time     // the end of the wait after the start
	newFolder bool          // it was empty at this start
	admitted  chan struct{} // closed once the node may vote and stand

	lock    sync.Mutex
	stage   stage
	reports map[spec.ID]core.Roster
	ignored map[spec.ID]bool // the last report came from another folder than the one that is known
	learnt  chan struct{}    // closed at the next change of the roster
}

type stage int

const (
	blank    stage = iota // the folder is new, and the node has yet to see whether its cluster is
	waiting               // the roster is pending
	admitted              // for good
)

// A report is what a hello says of its sender's roster.
type report struct {
	core.Roster
	Early bool `json:"early,omitempty"` // a grant from before its start may still run, so it counts for nothing
}

func newMembership(d *disk) *membership {
	m := &membership{
		disk: d, newFolder: d.file.New, votesFrom: time.Now().Add(lease.GrantTimer.Length(d.config.Timeout)),
		admitted: make(chan struct{}), learnt: make(chan struct{}),
		reports: map[spec.ID]core.Roster{}, ignored: map[spec.ID]bool{},
	}
	if roster := d.roster(); roster.Pending() {
		m.stage = waiting
	} else if roster.Term > 0 || roster.Epoch > 0 {
		m.advance(blank, admitted)
	}
	return m
}

// advance reports whether the node was at the stage from.
func (m *membership) advance(from, to stage) bool {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.stage != from {
		return false
	}
	m.stage = to
	if to == admitted {
		close(m.admitted)
	}
	return true
}

func (m *membership) at(s stage) bool {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.stage == s
}

func (m *membership) early() bool { return time.Now().Before(m.votesFrom) }

// Report and Hear make it a mesh.Reporter.
func (m *membership) Report() json.RawMessage {
	data, _ := json.Marshal(report{m.roster(), m.early()}) // it is plain data
	return data
}

func (m *membership) Hear(from spec.ID, identity string, data json.RawMessage) {
	var theirs report
	if json.Unmarshal(data, &theirs) != nil || theirs.Term > leasefile.MaxTerm || theirs.Epoch > leasefile.MaxTerm {
		return
	}
	known := m.known(from)
	ignored := known != (mesh.Known{}) && known != (mesh.Known{Identity: identity})
	m.lock.Lock()
	m.ignored[from] = ignored
	m.lock.Unlock()
	defer m.wake() // its excuse may change
	if ignored {   // the folder that voted may still run
		return
	}
	if theirs.Epoch > 0 {
		m.advance(blank, waiting) // its cluster is not new
	}
	if !theirs.Early {
		m.lock.Lock()
		m.reports[from] = theirs.Roster
		m.lock.Unlock()
	}
	m.learn()
}

// next returns the roster that follows from the reports so far.
func (m *membership) next(roster core.Roster) core.Roster {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.stage == waiting && roster.Epoch == 0 {
		roster = roster.Join()
	}
	if m.early() {
		return roster
	}
	return roster.Learn(m.config.ID, m.reports)
}

// learn makes that roster durable, and acts on it.
func (m *membership) learn() {
	before := m.roster()
	if reflect.DeepEqual(m.next(before), before) {
		return
	}
	if err := m.update(func() { m.file.SetRoster(m.next(m.file.Roster())) }); err != nil {
		return
	}
	if after := m.roster(); after.Since > 0 && !after.Pending() {
		m.admit(after.Members)
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	close(m.learnt)
	m.learnt = make(chan struct{})
}

func (m *membership) admit(members []spec.ID) {
	waited := m.advance(waiting, admitted)
	if waited {
		m.config.Logger.Info("the change of members is complete", "members", members)
		m.wake()
	}
}

// canvass returns when the node is admitted and has tried to tell each peer so.
func (m *membership) canvass(ctx context.Context, peers *mesh.Mesh) {
	if m.at(admitted) || !pause(ctx, time.Until(m.votesFrom)) {
		return
	}
	m.learn()
	var group sync.WaitGroup
	defer group.Wait()
	for _, id := range m.roster().Members {
		if id != m.config.ID {
			group.Go(func() { m.canvassOne(ctx, peers, id) })
		}
	}
}

func (m *membership) canvassOne(ctx context.Context, peers *mesh.Mesh, id spec.ID) {
	for warned := false; ctx.Err() == nil; {
		m.lock.Lock()
		last, learnt := m.stage == admitted, m.learnt
		m.lock.Unlock()
		if m.roster().Epoch > 0 {
			err := peers.Exchange(ctx, id)
			if err != nil && !warned && m.leaves() && ctx.Err() == nil { // a member's mesh logs its links
				m.config.Logger.Warn("cannot yet tell a member that this node leaves", "peer", id, "reason", err)
				warned = true
			}
		}
		if last {
			return
		}
		select {
		case <-learnt:
		case <-time.After(m.config.Timeout):
		case <-ctx.Done():
		}
	}
}

// leave is all that a node does which is not on its own list. The members may
// need its report, so it stays until a majority of them say that the change is complete.
func (m *membership) leave(ctx context.Context) error {
	// It has no links, on which it would see a member's folder replaced.
	if err := m.update(func() { m.file.Peers = nil }); err != nil {
		return err
	}
	members := m.roster().Members
	excuse := fmt.Sprintf("it leaves, and exits once a majority of the members %v use that list. If they have changed again, give it their new list with set-members", members)
	m.config.Logger.Info("this node does not stand for leader", "reason", excuse)
	m.controls.mu.Lock()
	m.controls.details.Unfit = excuse
	m.controls.mu.Unlock()
	peers := m.newMesh(members)
	peers.Identify(m.file.Identity, nil, nil)
	peers.SetReporter(m)
	defer spawn(func(ctx context.Context) { m.canvass(ctx, peers) })()
	select {
	case <-m.admitted:
		return leasefile.Left(m.config.ID, members)
	case err := <-m.failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (m *membership) leaves() bool { return !slices.Contains(m.roster().Members, m.config.ID) }

// admitIfNew takes a blank node for one of a new cluster, unless a peer has other
// members. New folders could otherwise be a majority beside a cluster that runs.
func (l *loop) admitIfNew() {
	if _, foreign := l.foreignPeer(); l.fence != nil && !foreign {
		l.fence.advance(blank, admitted)
	}
}

func (l *loop) membersExcuse() string {
	foreigner, foreign := l.foreignPeer()
	switch {
	case l.fence == nil && foreign:
		return fmt.Sprintf("node %d is fenced, and this one is not: add --fenced (Config.Fenced)", foreigner)
	case l.fence == nil:
		return ""
	case l.fence.at(waiting):
		return l.fence.awaited()
	case l.fence.at(blank) || foreign && l.fence.mayHaveJoined(foreigner):
		return fmt.Sprintf("its data folder is new, and node %d has other members: correct --peers, or give that node this list with set-members", foreigner)
	}
	return ""
}

// mayHaveJoined reports whether the node only took itself for a founder, for all
// it knows, because the foreigner was out of reach.
func (m *membership) mayHaveJoined(foreigner spec.ID) bool {
	return m.newFolder && m.roster().Since == 0 && m.known(foreigner) == mesh.Known{}
}

// awaited says which step lets a pending node go on.
func (m *membership) awaited() string {
	roster := m.roster()
	m.lock.Lock()
	defer m.lock.Unlock()
	waits := fmt.Sprintf("it waits for more nodes to take the list %v", roster.Members)
	ids := roster.Awaited(m.config.ID, m.reports)
	if i := slices.IndexFunc(ids, func(id spec.ID) bool { return m.ignored[id] }); i >= 0 {
		return fmt.Sprintf("%s, and ignores node %d, whose new data folder it has not met: if this lasts, go back to the old list until it has", waits, ids[i])
	}
	if len(ids) == 0 {
		return waits + ": run set-members for the old members, and start them"
	}
	return fmt.Sprintf("%s: run set-members for the nodes %v, and start them. If they are gone for good, stop every node and use set-members --force", waits, ids)
}
