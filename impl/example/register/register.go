package register

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	if _, err := node.New(config); err != nil { // a node checks addresses only for its own transport
		return nil, err
	}
	r := &Register{config: config, own: new(replica)}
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
	return errors.Join(r.node.Run(ctx), context.Cause(r.own.healthy))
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
	copies, err := r.broadcast(ctx, written, need)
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
	var offered record // older than any, so at first this only asks
	for {
		copies, err := r.broadcast(ctx, offered, r.majority())
		if err != nil {
			return "", err
		}
		switch latest := newest(copies); {
		case latest.Token == offered.Token: // none has refused it
			return offered.Value, nil
		case len(slices.Compact(copies)) == 1: // a majority holds it
			return latest.Value, nil
		default: // the next read could miss it, so write it back before anyone sees it
			offered = latest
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
	held, err := r.offer(ctx, r.config.Peers[i], record{})
	return held.Value, err
}

func (r *Register) majority() int { return len(r.config.Peers)/2 + 1 }

// broadcast offers a record to every member, and returns what the first to answer
// then hold. The offers to the rest go on.
func (r *Register) broadcast(ctx context.Context, offered record, need int) (copies []record, err error) {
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
				return nil, fmt.Errorf("no majority answers: %w", a.err)
			}
		}
	}
	return copies, nil
}

func (r *Register) offer(ctx context.Context, peer node.Peer, offered record) (record, error) {
	if peer.ID == r.config.ID {
		return r.own.offer(offered)
	}
	return r.port.call(ctx, peer.Address, offered)
}
