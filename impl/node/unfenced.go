package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// yieldFor is for how many timeouts a node gives way to a rival that it has met.
// It dials a peer that refuses it at least once in ten.
const yieldFor = 15

// rivalExcuse keeps two unfenced sides that refuse each other from each electing a leader.
func (l *loop) rivalExcuse() string {
	for _, id := range l.ids {
		if p := l.peers[id]; p != nil && l.now < p.rivalUntil {
			return fmt.Sprintf("node %d has another algorithm or other members, and this one gives way to it", id)
		}
	}
	return ""
}

// alone reports whether every peer is down. Only then does an unfenced node that
// does not stand know that nobody leads.
func (l *loop) alone() bool {
	for _, p := range l.peers {
		if !p.down() {
			return false
		}
	}
	return true
}

// drainMark is an empty file, which exists while an unfenced node is drained.
func (n *Node) drainMark() string { return filepath.Join(n.config.DataDir, "drained") }

// restoreDrainMark takes up the stored drain, unless an order has come since.
func (n *Node) restoreDrainMark() error {
	if err := os.MkdirAll(n.config.DataDir, 0o700); err != nil {
		return err
	}
	_, err := os.Stat(n.drainMark())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	n.orders.mu.Lock()
	if err == nil && n.orders.drain == nil {
		n.controls.drained.Store(true)
	}
	n.orders.store = n.storeDrainMark
	n.orders.mu.Unlock()
	return n.storeDrainMark()
}

func (n *Node) storeDrainMark() error {
	n.orders.marking.Lock()
	defer n.orders.marking.Unlock()
	drain := n.orders.last()
	if drain == nil {
		return nil
	}
	if *drain {
		return markDurably(n.drainMark())
	}
	return os.RemoveAll(n.drainMark())
}

func markDurably(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
