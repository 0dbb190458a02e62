package mesh

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// An id says which member a process claims to be, and two can claim the same.
// So a member deals with one process for each id, the one that answers at that
// id's address. A fenced member also remembers that process's data folder, and
// accepts another only when the old one can be in no majority.

// Known is what a fenced member keeps on disk about an id.
type Known struct {
	Identity  string `json:"identity"`            // of the data folder
	Replacing bool   `json:"replacing,omitempty"` // it has had another, and this one is yet to be confirmed
}

// Identify gives a fenced member's mesh, before Run, the identity of its data
// folder, what it knows of the others, and the way to make a change durable.
func (m *Mesh) Identify(identity string, known map[spec.ID]Known, save func(spec.ID, Known) error) {
	m.identity, m.save = identity, save
	for id, l := range m.links {
		l.known = known[id]
		l.hear() // a grant from before the start may still run
	}
}

// A process is one run of a peer. Its connections close when its context ends.
type process struct {
	context.Context
	retire context.CancelFunc
	run    string
}

// A contact is whom a member deals with under one id.
type contact struct {
	current   atomic.Pointer[process]
	connected atomic.Bool  // this member has a connection to it
	heard     atomic.Int64 // when a payload last came, on the mesh's clock

	turn  chan struct{} // a lock on known, which is held through a write to disk
	known Known
}

func (l *link) hear() { l.heard.Store(int64(time.Since(l.mesh.made))) }

// caller decides on a process that has dialled this member.
func (l *link) caller(ctx context.Context, theirs hello) (*process, error) {
	fenced := l.mesh.config.Lease != 0
	if last := l.current.Load(); (last == nil || last.run != theirs.Run) && (fenced || l.connected.Load()) {
		lookup, cancel := context.WithCancel(ctx)
		defer cancel()
		if !fenced { // it may be out of reach, and can still take part
			defer time.AfterFunc(l.mesh.config.Retry, cancel).Stop()
		}
		switch there, err := l.query(lookup, nil); {
		case err == nil && there.Run != theirs.Run:
			return nil, fmt.Errorf("another process answers at the address that node %d has for node %d: two run with that id, or an address is out of date", l.mesh.config.Self, l.peer)
		case err != nil && fenced:
			return nil, fmt.Errorf("node %d cannot reach node %d at its address, to see that it is the caller: %w", l.mesh.config.Self, l.peer, err)
		}
	}
	return l.accept(ctx, theirs)
}

// accept makes theirs the one process of the peer, if it may be.
func (l *link) accept(ctx context.Context, theirs hello) (*process, error) {
	p, known, err := l.switchTo(theirs)
	if err != nil || !known.Replacing {
		return p, err
	}
	if err := l.confirm(ctx, known.Identity); err != nil {
		return nil, err
	}
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if l.known == known {
		l.mesh.config.Logger.Info("accepted a peer with a new data folder", "peer", l.peer)
		err = l.remember(Known{Identity: known.Identity})
	}
	return p, err
}

// switchTo ends all dealings with any other process of the peer.
func (l *link) switchTo(theirs hello) (p *process, known Known, err error) {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	p = l.current.Load()
	if p != nil && p.run == theirs.Run {
		return p, l.known, nil
	} else if p != nil {
		p.retire()
		l.current.Store(nil)
	}
	if l.mesh.save != nil && l.known.Identity != theirs.Identity {
		if err := l.remember(Known{theirs.Identity, l.known != Known{}}); err != nil {
			return nil, known, err
		}
	}
	p = &process{run: theirs.Run}
	p.Context, p.retire = context.WithCancel(context.Background())
	l.current.Store(p)
	return p, l.known, nil
}

func (l *link) remember(known Known) error {
	err := l.mesh.save(l.peer, known)
	if err == nil {
		l.known = known
	}
	return err
}

// confirm asks whether so many members have turned to the new data folder that
// those which have not are no majority with the old one.
func (l *link) confirm(ctx context.Context, identity string) error {
	if err := l.outlastGrants(ctx); err != nil {
		return err
	}
	m := l.mesh
	ctx, cancel := context.WithTimeout(ctx, 3*m.config.Retry)
	defer cancel()
	answers := make(chan bool, len(m.links))
	for _, witness := range m.links {
		m.group.Go(func() {
			if witness == l {
				answers <- false
				return
			}
			theirs, err := witness.query(ctx, &question{l.peer, identity})
			answers <- err == nil && theirs.Vouches
		})
	}
	needed := (len(m.config.Members) - 1) / 2
	for left := len(m.links); needed > 0 && left > 0; left-- {
		if <-answers {
			needed--
		}
	}
	if needed > 0 {
		return fmt.Errorf(`node %d has another data folder than before, and too few members have turned to it (%d more must): the old one may still run. See "Replacing a node" in docs/guide/fencing.md`, l.peer, needed)
	}
	return nil
}

// outlastGrants waits until no lease can rest on a message to or from the last process.
func (l *link) outlastGrants(ctx context.Context) error {
	sleep(ctx, time.Duration(l.heard.Load())+lease.GrantTimer.Length(l.mesh.config.Lease)-time.Since(l.mesh.made))
	return ctx.Err()
}

// vouches reports whether this member has given up any other data folder for
// the one in question, which it first looks for at the id's address.
func (m *Mesh) vouches(ctx context.Context, q question) bool {
	l := m.links[q.ID]
	if l == nil || m.save == nil {
		return false
	}
	there, err := l.query(ctx, nil)
	if err != nil || there.Identity != q.Identity {
		return false
	}
	_, known, err := l.switchTo(there)
	return err == nil && (!known.Replacing || l.outlastGrants(ctx) == nil)
}

// query fetches the hello of whichever process is at the peer's address.
func (l *link) query(ctx context.Context, q *question) (hello, error) {
	ours := l.mesh.hello()
	ours.Query, ours.Question = true, q
	c, theirs, err := l.open(ctx, ours)
	if err == nil {
		c.close()
	} else if ctx.Err() != nil {
		err = errSilent
	}
	return theirs, err
}
