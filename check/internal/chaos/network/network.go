// Package network says what the fault harness needs of the network between its processes.
package network

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/spec"
)

// A Network connects the processes of one cluster.
type Network interface {
	// Peer returns the addresses at which viewer reaches id.
	Peer(viewer, id spec.ID) template.Peer
	// Enter moves this thread to a process's host. The commands that it then starts, and the sockets that it makes, are there.
	Enter(id spec.ID) error
	// Own returns a process's own address, as it is dialled from its host. It refuses any other address.
	Own(id spec.ID, address string) (netip.AddrPort, error)
	// Carry passes packets on for a while of real time.
	Carry(time.Duration)
	// Reserve says that a loopback port, dialled from a process's host, is that process's.
	Reserve(id spec.ID, port uint16)
	// SetRunning is called before a process starts, and before it is killed.
	SetRunning(id spec.ID, running bool) error

	// Apply keeps a fault in force until Heal. hits counts what it has affected so far.
	Apply(Fault) (hits func() int, err error)
	Heal() error
	// Carries reports whether it is known that what a sends to b must pass through this network.
	Carries(a, b spec.ID) bool

	// Misfit says what has been seen that this network does not serve, if anything.
	// With useProxies, the program is likely to work behind proxies.
	Misfit() (what string, useProxies bool)
	Close()
}

// A Kind is what a fault does to a packet.
type Kind string

// The kinds of fault.
const (
	Cut    Kind = "cut"    // it vanishes
	Hold   Kind = "hold"   // it arrives after Heal
	Refuse Kind = "refuse" // its sender is told that the port is closed
	Delay  Kind = "delay"
	Lose   Kind = "lose" // it vanishes by chance
)

// Separates reports whether no packet gets through.
func (k Kind) Separates() bool { return k != Delay && k != Lose }

// NeedsPackets reports whether a TCP proxy cannot do it.
func (k Kind) NeedsPackets() bool { return k != Cut && k != Hold }

// A Fault affects what some processes send to others.
type Fault struct {
	Kind     Kind
	From, To []spec.ID
	BothWays bool
	Delay    time.Duration
	Percent  float64 // that is lost
}

// Covers reports whether the fault affects what a sends to b.
func (f Fault) Covers(a, b spec.ID) bool {
	forth := func(a, b spec.ID) bool { return slices.Contains(f.From, a) && slices.Contains(f.To, b) }
	return a != b && (forth(a, b) || f.BothWays && forth(b, a))
}

func (f Fault) String() string {
	word := "to"
	if f.BothWays {
		word = "from"
	}
	text := fmt.Sprintf("%s %v %s %v", f.Kind, f.From, word, f.To)
	switch f.Kind {
	case Delay:
		text += fmt.Sprint(" ", f.Delay)
	case Lose:
		text += fmt.Sprintf(" %v%%", f.Percent)
	}
	return text
}
