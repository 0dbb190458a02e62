package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// carry sends the queue over c until c breaks, or has been silent for too long.
// Nothing is sent twice: what is not acknowledged in time comes back.
func (l *link) carry(ctx context.Context, c *conn) {
	open, end := context.WithCancelCause(ctx)
	defer context.AfterFunc(c.process, func() { end(errors.New("another process has taken its place")) })()
	writes, acks := make(chan []byte, maxUnacked), make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() { end(c.writeAll(open, writes)) })
	group.Go(func() { end(c.readAcks(open, acks)) })

	var unacked [][]byte
	var wait countdown
	batch := l.mesh.config.AckBatch
	for open.Err() == nil {
		queue, tick := l.queue, wait.tick
		if len(unacked) < batch {
			tick = nil
		}
		if len(unacked) == maxUnacked || len(writes) == maxUnacked {
			queue = nil
		}
		select {
		case payload := <-queue:
			writes <- payload
			unacked = append(unacked, payload)
			if len(unacked) == batch {
				wait = l.mesh.ackTimeout()
			}
		case <-acks:
			if len(unacked) == 0 {
				end(errors.New("it acknowledged more than was sent"))
				break
			}
			unacked = unacked[1:]
			if len(unacked) >= batch {
				wait = l.mesh.ackTimeout()
			}
		case <-tick:
			wait.count()
			if wait.over() {
				l.fail(ctx, errSilent)
				l.giveBack(ctx, unacked...)
				caughtUp := l.catchUp(ctx, open, acks, len(unacked))
				if caughtUp {
					l.succeed(ctx, c)
				} else {
					end(errSilent)
				}
				unacked = nil
			}
		case <-l.greeted: // no news while the link works
		case <-open.Done():
		}
	}
	c.close()
	group.Wait()
	l.mesh.config.Logger.Debug("the connection to a peer ended", "peer", l.peer, "reason", context.Cause(open))
	l.giveBack(ctx, unacked...)
}

// catchUp waits for the acknowledgements that a silent peer owes. A peer that
// is merely overloaded would not be helped by a new handshake.
func (l *link) catchUp(ctx, open context.Context, acks <-chan struct{}, owed int) bool {
	giveUp := l.mesh.countdown(l.mesh.config.Limit - l.mesh.config.AckTimeout)
	for owed > 0 {
		select {
		case <-acks:
			owed--
		case payload := <-l.queue:
			l.giveBack(ctx, payload)
		case <-l.greeted:
			l.greet() // for run to find
			return false
		case <-giveUp.tick:
			giveUp.count()
			if giveUp.over() {
				return false
			}
		case <-open.Done():
			return false
		}
	}
	return true
}

func (c *conn) writeAll(ctx context.Context, payloads <-chan []byte) error {
	for {
		select {
		case payload := <-payloads:
			if payload == nil { // from Drain
				return c.out.Flush()
			}
			c.write(payload)
			if len(payloads) == 0 {
				if err := c.out.Flush(); err != nil {
					return err
				}
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *conn) readAcks(ctx context.Context, acks chan<- struct{}) error {
	for {
		if b, err := c.in.ReadByte(); err != nil {
			return err
		} else if b != ack {
			return fmt.Errorf("it sent the byte %#x for an acknowledgement", b)
		}
		select {
		case acks <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
	}
}
