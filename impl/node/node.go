// Package node elects a leader among running processes, by Bully or Ring.
//
// These algorithms can have two leaders at once after a restart, a pause or a
// partition: docs/guide/results.md has the counterexamples. Once the faults stop, all
// members name the highest id that is up. With Config.Fenced there is at most
// one leader, and it has a fencing token: see docs/guide/fencing.md.
//
// All of a node's election logic is one step function, which NewProcess gives to
// the checker: see docs/internals/failover.md.
package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elect/elect/impl/internal/election"
	"github.com/elect/elect/impl/internal/leasefile"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/impl/internal/steplog"
	"github.com/elect/elect/spec"
)

// A Node is one member of a cluster. It is safe for concurrent use.
type Node struct {
	config    Config
	ids       []spec.ID
	mesh      *mesh.Mesh
	publisher *publisher
	metrics   metrics
	controls  controls
	orders    orders
	started   atomic.Bool
	term      atomic.Uint64
	log       atomic.Pointer[steplog.Log] // nil unless it is open
	records   *queue                      // of the logger
	woken     chan struct{}
	failed    chan error
	ownEntry  bool // Listen is the node's entry in Peers

	// Tests pause the loop, watch the core and slow the files.
	beforeStep func()
	afterStep  func(spec.LogEntry)
	appendStep func(*steplog.Log, spec.LogEntry) error
	save       func(*leasefile.File) error
}

// New checks the configuration, and returns a node that does nothing until Run.
func New(config Config) (*Node, error) {
	n := &Node{
		ownEntry: config.Listen == "", records: new(queue), woken: make(chan struct{}, 1), failed: make(chan error, 1),
		beforeStep: func() {}, afterStep: func(spec.LogEntry) {}, appendStep: (*steplog.Log).Append, save: (*leasefile.File).Save,
	}
	ids, err := config.complete()
	if err != nil {
		return nil, err
	}
	config.Logger = slog.New(queuedHandler{config.Logger.Handler(), n.records})
	if config.TLS != nil {
		config.TLS, err = mesh.MutualTLS(config.TLS, config.ID)
		if err != nil {
			return nil, err
		}
	}
	n.config, n.ids, n.publisher = config, ids, newPublisher(config.ID, config.addresses(), config.Fenced)
	n.mesh = n.newMesh(ids)
	n.orders.answers = make(chan handoverMessage, 1)
	n.resetDetails()
	if config.Health != nil {
		n.controls.health.Store(new(unchecked))
	}
	return n, nil
}

func (n *Node) newMesh(members []spec.ID) *mesh.Mesh {
	config := n.config
	limit := 5 * config.Timeout
	ackTimeout, batch := limit, 4 // Bully needs acknowledgements only to find dead connections
	if config.algorithm().Ring {
		ackTimeout, batch = config.Timeout/2, 1
	}
	var lease time.Duration
	if config.Fenced {
		lease = config.Timeout
	}
	addresses := config.addresses()
	return mesh.New(mesh.Config{
		Self: config.ID, Members: members, Algorithm: config.Algorithm, Cluster: config.Cluster, Lease: lease,
		TLS: config.TLS, Logger: config.Logger,
		AckBatch: batch, AckTimeout: ackTimeout, Limit: limit, Retry: config.Timeout,
		Dial: func(ctx context.Context, peer spec.ID) (net.Conn, error) {
			address, listed := addresses[peer]
			if !listed { // only a node that leaves can lack one
				return nil, errors.New("it is not among this node's peers")
			}
			return config.Transport.Dial(ctx, address)
		},
	})
}

// NewProcess returns the step function that a node with this Config runs, as a
// process for the timed checker. Only Algorithm, Timeout, Fenced and NoPreempt
// count. A fenced process names the node that may ask for the lease.
func NewProcess(config Config) (spec.Process, error) {
	if err := config.completeElection(); err != nil {
		return nil, err
	}
	return withState{election.New(config.election())}, nil
}

type withState struct{ process *election.Process }

func (w withState) Step(in spec.Input) (spec.Output, error) {
	out, err := w.process.Step(in)
	if err == nil {
		out.State = w.process.State()
	}
	return out, err
}

// Run takes part in elections until ctx ends, and then returns nil. It returns
// an error if it cannot listen, if it cannot use its log or its data folder, or
// once it has left its cluster: see SetMembers. A node runs only once.
//
// A leader that stops first ends OnLeading's context, and keeps its place until
// OnLeading returns: see Config.Grace. Then it closes its connections, and the
// others elect at once. No goroutine outlives Run, except one that the Logger
// or the LogFile has blocked for a second.
func (n *Node) Run(ctx context.Context) (err error) {
	hasRun := n.started.Swap(true)
	if hasRun {
		return errors.New("this node has already run: make another with New")
	}
	defer n.records.wait(flushLimit)
	defer n.publisher.close()
	var fence *fence
	if n.config.Fenced {
		disk, err := n.openDisk(ctx)
		if err != nil && err == ctx.Err() {
			return nil
		} else if err != nil {
			return err
		}
		defer disk.close()
		fence = newFence(ctx, disk)
	} else if n.config.DataDir != "" {
		if err := n.restoreDrainMark(); err != nil {
			return err
		}
	}
	if tcp, ok := n.config.Transport.(*tcp); ok {
		defer tcp.close()
	}
	if fence != nil && fence.leaves() {
		return fence.leave(ctx)
	}
	if n.config.LogFile != "" {
		log, err := steplog.Open(n.config.LogFile, n.config.Algorithm)
		if err != nil {
			return err
		}
		n.log.Store(log)
		defer func() { n.log.Swap(nil).Close() }()
	}
	address, resolved := n.listenAddress(ctx)
	if !resolved {
		return nil
	}
	listener, err := n.config.Transport.Listen(address)
	if err != nil {
		return err
	}
	return n.serve(ctx, listener, fence)
}

// listenAddress waits for the names that the node needs, and reports false if ctx ends first.
func (n *Node) listenAddress(ctx context.Context) (address string, resolved bool) {
	address = n.config.Listen
	tcp, ok := n.config.Transport.(*tcp)
	if !ok {
		return address, true
	}
	if !tcp.awaitName(ctx, address, n.config.Logger) {
		return "", false
	}
	if n.ownEntry {
		address = tcp.listenAddress(ctx, address, n.config.Peers)
	}
	if !n.config.Fenced { // or it would take every peer for down, and lead
		tcp.resolveAll(ctx, n.config.Peers)
	}
	return address, true
}

// serve runs the loop and all around it. They stop in the opposite order.
func (n *Node) serve(ctx context.Context, listener net.Listener, fence *fence) error {
	var callbacks sync.WaitGroup
	defer callbacks.Wait()
	defer spawn(func(ctx context.Context) { n.mesh.Run(ctx, listener) })()
	if n.config.OnChange != nil {
		changes := n.publisher.watch(context.Background(), 1024)
		<-changes // the present status is no change
		callbacks.Go(func() {
			for status := range changes {
				n.config.OnChange(status)
			}
		})
	}
	callbacks.Go(func() {
		for ctx := range n.publisher.leading {
			if n.config.OnLeading != nil {
				n.publisher.call(ctx, n.config.OnLeading)
				n.wake()
			}
		}
	})
	if n.config.Health != nil {
		checking, stop := context.WithCancel(ctx)
		defer stop()
		callbacks.Go(func() { n.checkHealth(checking) })
	}
	if n.config.TLS != nil {
		defer spawn(n.warnOfExpiry)()
	}
	l := n.newLoop(ctx, fence)
	defer l.steps.queue.wait(flushLimit)
	if fence != nil {
		defer spawn(fence.retest)()
		defer spawn(func(ctx context.Context) { fence.canvass(ctx, n.mesh) })()
		defer n.mesh.Drain(min(n.config.Timeout/4, time.Second)) // the last RELEASE must leave
		defer spawn(fence.run)()
	}
	defer n.resetDetails()
	defer n.publisher.close()
	return l.run()
}

// spawn runs f until stop is called, which waits for it.
func spawn(f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { f(ctx) })
	return func() {
		cancel()
		group.Wait()
	}
}

// fail makes Run return the error.
func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Leader returns the id that this node takes for the leader, and false if it
// names nobody: during an election, and when it is not running.
func (n *Node) Leader() (spec.ID, bool) { return n.Status().Leader.ID() }

// Status returns what this node now believes.
func (n *Node) Status() Status { return n.publisher.current() }

// Observe returns a channel that gives the present status and then each new
// one. A slow reader skips to the latest, and never delays the node. The
// channel is closed when ctx ends or the node stops.
func (n *Node) Observe(ctx context.Context) <-chan Status { return n.publisher.watch(ctx, 1) }
