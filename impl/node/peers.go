package node

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/elect/elect/impl/internal/election"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/spec"
)

// A peer is what the loop knows of another member's connections.
type peer struct {
	tried     bool // this node has dialled it
	reachable bool // this node can send to it
	connected bool // it has a connection open to this node
	foreign   bool // as mesh.Foreign says, when it was last met

	rivalUntil time.Duration // on the loop's clock: see mesh.Rival

	returnable []spec.Message // the ring's messages that may yet come back from it, oldest first
}

// down needs both directions to say so. By then the peer's last message has
// arrived, and a fault in one direction is left to the timers.
func (p *peer) down() bool { return p.tried && !p.reachable && !p.connected }

func (l *loop) allTried() bool {
	for _, p := range l.peers {
		if !p.tried {
			return false
		}
	}
	return true
}

// foreignPeer returns the lowest peer that is foreign.
func (l *loop) foreignPeer() (spec.ID, bool) {
	for _, id := range slices.Sorted(maps.Keys(l.peers)) {
		if l.peers[id].foreign {
			return id, true
		}
	}
	return 0, false
}

func (l *loop) note(event mesh.Event) {
	p := l.peers[event.Peer]
	switch event.Kind {
	case mesh.Received, mesh.Returned:
		if err := l.deliver(event); err != nil {
			count := l.metrics.rejected.Add(1)
			if count&(count-1) == 0 { // ever more rarely
				l.config.Logger.Warn("ignored a message", "from", event.Peer, "reason", err, "so_far", count)
			}
		}
		return
	case mesh.Opened:
		p.connected, p.foreign, p.rivalUntil = true, false, 0
	case mesh.Closed:
		p.connected = false
	case mesh.Reachable:
		p.tried, p.reachable, p.foreign, p.rivalUntil = true, true, false, 0
	case mesh.Unreachable:
		p.tried, p.reachable = true, false
	case mesh.Foreign:
		p.foreign = !p.reachable || !p.connected // or else the news is of a process that has gone
	case mesh.Rival:
		if !p.reachable || !p.connected {
			p.rivalUntil = l.now + yieldFor*l.config.Timeout
		}
	}
	l.describePeers()
	l.update()
}

// deliver ignores what comes back, except the messages of a ring's core: the
// other protocols allow a message to be lost.
func (l *loop) deliver(event mesh.Event) error {
	if event.Kind == mesh.Received && l.fence != nil && len(event.Payload) > 0 {
		switch data := event.Payload[1:]; event.Payload[0] {
		case leaseTag:
			l.metrics.received.Add(1)
			return l.fence.offer(event.Peer, data)
		case handoverTag:
			l.metrics.received.Add(1)
			return l.hearHandover(event.Peer, data)
		}
	}
	return l.deliverElection(event)
}

func (l *loop) deliverElection(event mesh.Event) error {
	received, ring := event.Kind == mesh.Received, l.config.algorithm().Ring
	if !received && !ring {
		return nil
	} else if received && !l.running {
		l.early = append(l.early, event)
		return nil
	}
	message, err := decode(event.Payload)
	if !received {
		if err != nil || !slices.ContainsFunc(l.peers[event.Peer].returnable, message.Equal) {
			return nil
		}
		return l.step(spec.Input{Op: spec.OpUndeliverable, To: event.Peer, Message: message})
	} else if err != nil {
		return err
	}
	l.metrics.received.Add(1)
	if original, declined := election.Declined(message); declined && ring && !slices.ContainsFunc(l.peers[event.Peer].returnable, original.Equal) {
		return nil
	}
	return l.step(spec.Input{Op: spec.OpReceive, From: event.Peer, Message: message})
}

// trackReturns keeps what comes back in the order in which it was sent, as the
// model has it. A message can come back from the mesh, from its addressee or
// from the step function, and one that a later one has overtaken counts as lost.
func (l *loop) trackReturns(in spec.Input, out spec.Output) {
	const kept = 512 // more than a link holds
	if in.Op == spec.OpStart {
		for _, p := range l.peers {
			p.returnable = nil
		}
	} else if in.Op == spec.OpUndeliverable {
		l.metrics.undeliverable.Add(1)
		p := l.peers[in.To]
		p.returnable = p.returnable[max(0, slices.IndexFunc(p.returnable, in.Message.Equal)):]
	}
	for _, s := range out.Send {
		p := l.peers[s.To]
		p.returnable = append(p.returnable[max(0, len(p.returnable)-kept):], s.Message)
	}
}

// A payload's first byte says which protocol the rest belongs to.
const electionTag, leaseTag, handoverTag = 'e', 'l', 'h'

func (n *Node) send(to spec.ID, tag byte, message any) {
	n.metrics.sent.Add(1)
	n.mesh.Send(to, encode(tag, message))
}

func encode(tag byte, message any) []byte {
	data, _ := json.Marshal(message) // a core's messages are plain data
	return append([]byte{tag}, data...)
}

func decode(payload []byte) (message spec.Message, err error) {
	if len(payload) == 0 || payload[0] != electionTag {
		return message, fmt.Errorf("%.40q is of no known protocol", payload)
	}
	err = message.UnmarshalJSON(payload[1:])
	return message, err
}
