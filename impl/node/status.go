package node

import (
	"context"
	"sync"
	"time"

	"github.com/elect/elect/spec"
)

// A Status is what one node believes.
type Status struct {
	ID      spec.ID   `json:"id"`
	Leader  spec.Name `json:"leader"`  // nobody during an election, or while this node hands over
	Leading bool      `json:"leading"` // the leader is this node and, if fenced, it holds the lease
	Since   time.Time `json:"since"`   // when any other field last changed

	// Token is the fencing token of a fenced node that is Leading, and otherwise 0.
	// To a fenced node, Leader is the node that a majority backs, which holds the
	// lease or is asking for it.
	Token uint64 `json:"token,omitempty"`

	// LeaderAddress is the leader's address in this node's Config.Peers.
	LeaderAddress string `json:"leader_address,omitempty"`
}

// A publisher shows the status to the application, and never waits for it.
type publisher struct {
	leading chan context.Context // holds the context for the next call of OnLeading
	fenced  bool

	addresses map[spec.ID]string

	mu       sync.Mutex
	status   Status
	token    uint64        // the last that was shown,
	until    time.Time     // with its deadline, on the lease's clock
	renewed  chan struct{} // closed when that changes
	expiry   *time.Timer   // ends the lease on time, even if the driver is stuck in a write
	elected  chan struct{} // nil unless the election names this node, and closed when it ceases to
	stopping bool          // it does, and this node is handing over
	calling  *call         // nil unless OnLeading runs
	endCall  context.CancelFunc
	watchers map[chan Status]func() bool // each with the way to detach it from its context
	closed   bool
}

func newPublisher(id spec.ID, addresses map[spec.ID]string, fenced bool) *publisher {
	b := &publisher{
		leading:  make(chan context.Context, 1),
		fenced:   fenced,
		status:   Status{ID: id, Since: time.Now()},
		endCall:  func() {},
		renewed:  make(chan struct{}),
		watchers: map[chan Status]func() bool{},

		addresses: addresses,
	}
	b.expiry = time.AfterFunc(0, func() { b.current() })
	return b
}

func (b *publisher) current() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	return b.status
}

// post shows the election's leader. A call of OnLeading that begins ends with ctx.
func (b *publisher) post(ctx context.Context, leader spec.Name, stopping bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if self := leader.Is(b.status.ID); self && b.elected == nil {
		b.elected = make(chan struct{})
	} else if !self && b.elected != nil {
		close(b.elected)
		b.elected = nil
	}
	b.stopping = stopping
	if stopping {
		leader = spec.Name{}
	}
	if leader != b.status.Leader {
		b.show(ctx, leader, 0)
	}
}

// handover returns a channel that is closed when this node's place as leader
// ends, or nil if it has none.
func (b *publisher) handover() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.elected
}

// A call is one of OnLeading.
type call struct {
	ctx      context.Context
	returned chan struct{}
}

// call runs onLeading, unless ctx has ended.
func (b *publisher) call(ctx context.Context, onLeading func(context.Context)) {
	c := &call{ctx, make(chan struct{})}
	defer close(c.returned)
	b.mu.Lock()
	if ctx.Err() != nil {
		b.mu.Unlock()
		return
	}
	b.calling = c
	b.mu.Unlock()
	onLeading(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calling = nil
}

func (b *publisher) working() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.calling != nil
}

// outlived reports whether OnLeading runs on after its context has ended.
func (b *publisher) outlived() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	return b.calling != nil && b.calling.ctx.Err() != nil
}

// show ends any call of OnLeading, and tells the watchers. The caller holds the lock.
func (b *publisher) show(ctx context.Context, leader spec.Name, token uint64) {
	b.endCall()
	b.expiry.Stop()
	leading := leader.Is(b.status.ID) && (token != 0 || !b.fenced)
	b.status.Leader, b.status.Leading, b.status.Token, b.status.Since = leader, leading, token, time.Now()
	b.status.LeaderAddress = ""
	if id, named := leader.ID(); named {
		b.status.LeaderAddress = b.addresses[id]
	}
	if leading {
		ctx, b.endCall = context.WithCancel(ctx)
		push(b.leading, ctx)
	}
	for watcher := range b.watchers {
		push(watcher, b.status)
	}
}

// watch returns a channel that keeps the latest statuses, up to depth of them.
func (b *publisher) watch(ctx context.Context, depth int) <-chan Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	watcher := make(chan Status, depth)
	watcher <- b.status
	if b.closed {
		close(watcher)
		return watcher
	}
	b.watchers[watcher] = context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.dismiss(watcher)
	})
	return watcher
}

func (b *publisher) dismiss(watcher chan Status) {
	if detach, watching := b.watchers[watcher]; watching {
		detach()
		delete(b.watchers, watcher)
		close(watcher)
	}
}

// close names nobody, for good.
func (b *publisher) close() {
	b.post(context.Background(), spec.Name{}, false)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		close(b.leading)
	}
	b.closed = true
	for watcher := range b.watchers {
		b.dismiss(watcher)
	}
}

// push makes room by discarding the oldest value. A channel has one pusher at a time.
func push[T any](channel chan T, value T) {
	if len(channel) == cap(channel) {
		select {
		case <-channel:
		default:
		}
	}
	channel <- value
}
