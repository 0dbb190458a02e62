package node

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elect/elect/spec"
)

// Details is what an operator may want to know besides the Status.
type Details struct {
	// Ready says that the node runs and, if it is fenced, that it can vote. In a
	// rolling restart, wait for it before the next node stops.
	Ready bool `json:"ready"`

	// Unfit says why the node does not stand for leader, and is empty if it does.
	// A follower does not probe its links, so for them it has their last result.
	Unfit   string `json:"unfit,omitempty"`
	Drained bool   `json:"drained"`

	// DiskError says why a fenced node's last trial write failed, as on a full disk.
	DiskError string `json:"disk_error,omitempty"`

	Term      uint64        `json:"term"`          // the highest that a fenced node has asked for or granted
	LeaseLeft time.Duration `json:"lease_left_ns"` // zero unless it has a token
	Peers     []PeerDetails `json:"peers"`
}

// PeerDetails is the state of a node's connections with one peer.
type PeerDetails struct {
	ID        spec.ID `json:"id"`
	Reachable bool    `json:"reachable"` // this node can send to it
	Connected bool    `json:"connected"` // it has a connection open to this node
}

// controls is what the application and the loop tell each other.
type controls struct {
	drained, resign atomic.Bool
	health          atomic.Pointer[string] // why the check fails, or nil

	mu      sync.Mutex
	details Details
}

const (
	unchecked  = "its first health check has not finished"
	notRunning = "it is not running"
)

// Details returns the node's present details.
func (n *Node) Details() Details {
	n.controls.mu.Lock()
	details := n.controls.details
	n.controls.mu.Unlock()
	details.Peers = slices.Clone(details.Peers)
	details.Drained, details.Term, details.LeaseLeft = n.controls.drained.Load(), n.term.Load(), n.publisher.leaseLeft()
	return details
}

func (n *Node) resetDetails() {
	details := Details{Unfit: notRunning, Peers: []PeerDetails{}}
	for _, id := range n.ids {
		if id != n.config.ID {
			details.Peers = append(details.Peers, PeerDetails{ID: id})
		}
	}
	n.controls.mu.Lock()
	defer n.controls.mu.Unlock()
	n.controls.details = details
}

// wake makes the loop look at its conditions.
func (n *Node) wake() {
	select {
	case n.woken <- struct{}{}:
	default:
	}
}
