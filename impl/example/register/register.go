package register

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/elect/elect/impl/node"
)

// MaxSize is the length in bytes of the longest value.
const MaxSize = 64 << 10

// A write that fails with one of these errors has no effect, now or later.
var (
	ErrNotLeader = errors.New("this node does not lead")
	ErrBadValue  = fmt.Errorf("a value is UTF-8 text of at most %d bytes", MaxSize)
)

// A Register is one member of a cluster. Its value is empty at first. It is
// safe for concurrent use.
type Register struct {
	config node.Config
	node   *node.Node
	own    *replica
	port   *port
}

// New returns a member that does nothing until Run. It shares the node's
// address, and with fencing its data folder.
func New(config node.Config) (*Register, error) {
	if config.TLS != nil {
		return nil, errors.New("this example has no TLS")
	}
	if !config.Fenced && !config.Unfenced {
		return nil, errors.New("without a lease, a partition loses writes: add --fenced --data DIR (Config.Fenced, Config.DataDir), or accept that with --unfenced (Config.Unfenced)")
	}
	if _, err := node.New(config); err != nil { // a node checks addresses only for its own transport
		return nil, err
	}
	r := &Register{config: config, own: &replica{opened: make(chan struct{})}}
	r.own.healthy, r.own.fail = context.WithCancelCause(context.Background())
	if config.Fenced {
		r.own.path = filepath.Join(config.DataDir, "register.json")
	}
	r.port = newPort(config, r.own)
	config.Transport = r.port
	var err error
	r.node, err = node.New(config)
	return r, err
}

// Node returns the node that elects for this member. Run runs it.
func (r *Register) Node() *node.Node { return r.node }

// Run serves until ctx ends, and then returns nil. It returns an error if the
// node fails, or if the register's file is damaged or cannot be written.
func (r *Register) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(r.own.healthy, stop)()
	var recovering sync.WaitGroup
	recovering.Go(func() { r.recover(ctx) })
	err := r.node.Run(ctx)
	stop()
	recovering.Wait()
	return errors.Join(err, context.Cause(r.own.healthy))
}

// recover fills a blank replica with the newest record of all members. Fewer would
// not do, since a first start looks the same as a lost disk.
func (r *Register) recover(ctx context.Context) {
	select {
	case <-r.own.opened:
	case <-ctx.Done():
	}
	for warned := false; ctx.Err() == nil && r.own.isBlank(); {
		copies, err := r.broadcast(ctx, request{Recovers: true}, len(r.config.Peers))
		if err == nil {
			r.own.fill(newest(copies))
			return
		}
		if !warned && ctx.Err() == nil {
			cmp.Or(r.config.Logger, slog.Default()).Info("the register has no file, and waits for every member's copy", "reason", err)
			warned = true
		}
		select {
		case <-time.After(cmp.Or(r.config.Timeout, node.DefaultTimeout) / 4):
		case <-ctx.Done():
		}
	}
}

// Write sets the value. After any error but ErrNotLeader and ErrBadValue the
// outcome is unknown: the write may take effect at any later time, or never.
func (r *Register) Write(ctx context.Context, value string) error {
	if len(value) > MaxSize || !utf8.ValidString(value) {
		return ErrBadValue
	}
	token, leading := r.node.Token()
	need := r.majority()
	if !r.config.Fenced {
		leading, need = r.node.Status().Leading, 1
	}
	if !leading {
		return ErrNotLeader
	}
	// The lease may end right here. From now on only the token protects the write.
	written, err := r.own.next(token, value)
	if err != nil {
		return err
	}
	copies, err := r.broadcast(ctx, request{record: written}, need)
	if err == nil && newest(copies).Token > token {
		return errors.New("a newer leader has written")
	}
	return err
}

// Read returns the value. With fencing it needs a majority, but no leader.
// Without, it asks whichever node this one takes for the leader.
func (r *Register) Read(ctx context.Context) (string, error) {
	if !r.config.Fenced {
		return r.readLeader(ctx)
	}
	var latest record
	for asked := false; ; asked = true {
		// What this read returns is kept here first, where a member that recovers finds it.
		offered, err := r.own.offer(latest)
		if err != nil {
			return "", err
		}
		copies, err := r.broadcast(ctx, request{record: offered}, r.majority())
		if err != nil {
			return "", err
		}
		latest = newest(copies)
		if latest == offered || asked && latest.Token == offered.Token { // a majority has it, and none has refused it
			return offered.Value, nil
		}
	}
}

// ReadStale returns this node's own copy at once. It may be out of date, or
// come from a write that never takes effect.
func (r *Register) ReadStale() (string, error) {
	held, err := r.own.offer(record{})
	return held.Value, err
}

func (r *Register) readLeader(ctx context.Context) (string, error) {
	leader, named := r.node.Leader()
	if !named {
		return "", errors.New("there is no leader")
	}
	i := slices.IndexFunc(r.config.Peers, func(peer node.Peer) bool { return peer.ID == leader })
	held, err := r.offer(ctx, r.config.Peers[i], request{})
	return held.Value, err
}

func (r *Register) majority() int { return len(r.config.Peers)/2 + 1 }

// broadcast offers a record to every member, and returns what the first to answer
// then hold. The offers to the rest go on.
func (r *Register) broadcast(ctx context.Context, offered request, need int) (copies []record, err error) {
	type answer struct {
		held record
		err  error
	}
	answers := make(chan answer, len(r.config.Peers))
	for _, peer := range r.config.Peers {
		go func() {
			held, err := r.offer(context.WithoutCancel(ctx), peer, offered)
			answers <- answer{held, err}
		}()
	}
	for spare := len(r.config.Peers) - need; len(copies) < need; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case a := <-answers:
			if a.err == nil {
				copies = append(copies, a.held)
				break
			}
			spare--
			if spare < 0 {
				return nil, fmt.Errorf("too few members answer: %w", a.err)
			}
		}
	}
	return copies, nil
}

func (r *Register) offer(ctx context.Context, peer node.Peer, offered request) (record, error) {
	if peer.ID == r.config.ID {
		return r.own.answer(offered)
	}
	return r.port.call(ctx, peer.Address, offered)
}
