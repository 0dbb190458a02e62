package mesh

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elect/elect/spec"
)

const (
	maxQueued     = 256 // payloads that wait for one peer
	maxUnacked    = 64  // payloads on their way to one peer
	maxEvents     = 256 // events that wait for the owner
	maxHandshakes = 512 // accepted connections that have yet to prove themselves
)

// A Config describes one member's view of the mesh.
type Config struct {
	Self      spec.ID
	Members   []spec.ID // peers must list the same ids in the same order
	Algorithm string    // peers must give the same
	Cluster   string    // likewise
	Dial      func(ctx context.Context, peer spec.ID) (net.Conn, error)
	TLS       *tls.Config // from MutualTLS, or nil
	Logger    *slog.Logger

	Lease time.Duration // a fenced node's timeout, and otherwise zero; peers must give the same

	AckBatch   int           // how many payloads a peer acknowledges at a time
	AckTimeout time.Duration // how long a peer may be silent before payloads come back
	Limit      time.Duration // how long before its connection or handshake is given up
	Retry      time.Duration // the pause between attempts to connect
}

// An EventKind is something that a mesh tells its owner. The first three come
// in their true order for each peer, and so do the next three.
type EventKind int

const (
	Opened   EventKind = iota // the peer has connected to this member
	Received                  // Payload has come from the peer
	Closed                    // the peer's connection has ended, and nothing more will come on it

	Reachable   // this member has connected to the peer
	Unreachable // the peer refuses connections, or does not answer
	Returned    // the peer did not acknowledge Payload

	// Foreign says that the peer is a fenced node of this cluster, and that this
	// one is not fenced or has other members. It precedes the first Unreachable.
	Foreign

	// Rival says that both are unfenced nodes of this cluster, that they refuse each
	// other, and that this one must give way: the peer is higher, or does not list it.
	Rival
)

// An Event is news of one peer.
type Event struct {
	Kind    EventKind
	Peer    spec.ID
	Payload []byte
}

// A Mesh is one member's links.
type Mesh struct {
	Dropped atomic.Uint64 // payloads lost to a full queue
	Refused atomic.Uint64 // accepted connections that failed the handshake

	config        Config
	renewed       atomic.Pointer[tls.Config] // takes the place of config.TLS
	made          time.Time
	run, identity string
	save          func(spec.ID, Known) error // nil unless fenced
	reporter      Reporter                   // likewise
	links         map[spec.ID]*link
	inbound       map[spec.ID]*inbound
	events        chan Event
	group         sync.WaitGroup
	leader        atomic.Pointer[spec.ID]
	lastOverload  atomic.Pointer[time.Time]
	lastWarned    atomic.Int64 // Unix time of the last warning about a refusal
}

// New returns a mesh that does nothing until Run.
func New(config Config) *Mesh {
	m := &Mesh{config: config, made: time.Now(), run: rand.Text(), links: map[spec.ID]*link{}, inbound: map[spec.ID]*inbound{}, events: make(chan Event, maxEvents)}
	for _, id := range config.Members {
		if id != config.Self {
			m.links[id] = &link{mesh: m, peer: id, queue: make(chan []byte, maxQueued), greeted: make(chan struct{}, 1)}
			m.links[id].turn = make(chan struct{}, 1)
			m.inbound[id] = &inbound{}
		}
	}
	return m
}

// Run serves the links until ctx ends, and closes the listener. It closes that
// first, so that a peer which sees its connection end and dials again is refused.
func (m *Mesh) Run(ctx context.Context, listener net.Listener) {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.group.Go(func() { m.accept(serving, listener) })
	for _, l := range m.links {
		m.group.Go(func() { l.run(serving) })
	}
	<-ctx.Done()
	listener.Close()
	stop()
	m.group.Wait()
}

// Send queues a payload of at most MaxPayload bytes for a peer. It never blocks.
func (m *Mesh) Send(to spec.ID, payload []byte) {
	select {
	case m.links[to].queue <- payload:
	default:
		m.Dropped.Add(1)
	}
}

// Events has one reader. If that falls behind, peers get no acknowledgements.
func (m *Mesh) Events() <-chan Event { return m.events }

func (m *Mesh) emit(ctx context.Context, e Event) {
	select {
	case m.events <- e:
	case <-ctx.Done():
	}
}
