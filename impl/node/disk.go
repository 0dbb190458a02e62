package node

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/leasefile"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

var errClosed = errors.New("the data folder is closed")

// A disk is a fenced node's data file, and how fast it is.
type disk struct {
	*Node
	turn chan struct{}   // a lock on file, which is held through a write
	file *leasefile.File // nil once closed

	mu      sync.Mutex
	began   time.Time        // of the write under way, if there is one
	took    time.Duration    // by the last write that was synced
	saved   leasefile.Record // a copy of what is durable
	trouble string           // why the last trial write failed
}

// openDisk takes the data folder. The caller must close it.
func (n *Node) openDisk(ctx context.Context) (*disk, error) {
	file, err := leasefile.Open(n.config.DataDir, n.config.ID, n.ids)
	if err != nil {
		return nil, err
	}
	if file.New {
		n.config.Logger.Info("there is no data file yet, so this node makes one", "folder", n.config.DataDir)
	}
	if file.Identity == "" {
		file.Identity = rand.Text()
	}
	d := &disk{Node: n, file: file, turn: make(chan struct{}, 1)}
	if err := d.recordTimeout(ctx); err != nil {
		d.close()
		return nil, err
	}
	n.mesh.Identify(file.Identity, maps.Clone(file.Peers), func(id spec.ID, known mesh.Known) error {
		return d.update(func() {
			if file.Peers == nil {
				file.Peers = map[spec.ID]mesh.Known{}
			}
			file.Peers[id] = known
		})
	})
	return d, nil
}

// recordTimeout first waits out any grant made under a longer timeout, which the
// core's own wait after a start would not cover. It writes even if nothing has
// changed, since the last run may have died before its write was durable.
func (d *disk) recordTimeout(ctx context.Context) error {
	timeoutMS := (d.config.Timeout + time.Millisecond - 1).Milliseconds()
	if d.file.TimeoutMS > timeoutMS {
		last := time.Duration(min(d.file.TimeoutMS, maxTimeout.Milliseconds())) * time.Millisecond
		wait := lease.GrantTimer.Length(last)
		d.config.Logger.Info("the timeout was longer, so its grants must run out first", "was", last, "wait", wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return d.update(func() {
		d.file.TimeoutMS, d.file.Change.Unused = timeoutMS, false
		d.restoreDrain()
	})
}

// close waits for a write that is under way.
func (d *disk) close() {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	d.file.Close()
	d.file = nil
}

// update makes a change to the file durable, or else stops the node.
func (d *disk) update(change func()) error {
	err := d.write(func() error {
		change()
		return d.store()
	})
	if err != nil {
		d.fail(err)
	}
	return err
}

// store is an action for write.
func (d *disk) store() error {
	if err := d.save(d.file); err != nil {
		return err
	}
	d.term.Store(uint64(d.file.Term))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.saved, d.took = d.file.Record, time.Since(d.began)
	d.saved.Peers = maps.Clone(d.file.Peers)
	return nil
}

// roster and known say what is durable, and wait for no write.
func (d *disk) roster() core.Roster {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.saved.Roster()
}

func (d *disk) known(peer spec.ID) mesh.Known {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.saved.Peers[peer]
}

// write runs one action on the file at a time.
func (d *disk) write(action func() error) error {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if d.file == nil {
		return errClosed
	}
	d.mu.Lock()
	d.began = time.Now()
	d.mu.Unlock()
	err := action()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.began = time.Time{}
	return err
}

// problem says why a write would fail, if one would.
func (d *disk) problem() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.trouble
}

// speed reports whether the last write took more than a timeout, and whether
// the one under way is taking far longer than even that.
func (d *disk) speed() (slow, stuck bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.took > d.config.Timeout, !d.began.IsZero() && time.Since(d.began) > d.config.Timeout+2*d.took
}

// retest writes now and then, since in a calm cluster nothing else does. It
// syncs only a slow disk, to see whether that still is.
func (d *disk) retest(ctx context.Context) {
	for pause(ctx, 5*d.config.Timeout) {
		slow, _ := d.speed()
		err := d.write(func() error {
			if slow {
				return d.store()
			}
			return d.file.Try()
		})
		var trouble string
		if err != nil {
			trouble = err.Error()
		}
		if err != nil && d.problem() == "" {
			d.config.Logger.Error("the data folder takes no writes, so this node could not vote for a new leader", "reason", err)
		}
		d.mu.Lock()
		d.trouble = trouble
		d.mu.Unlock()
		d.wake()
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
