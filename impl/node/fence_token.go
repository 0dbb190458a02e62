package node

import (
	"context"
	"time"

	"github.com/elect/elect/impl/internal/clock"
)

// Token returns the fencing token, and true, while this node holds the lease. It
// reads the clock, so it is right even just after a pause. A pause can still come
// after it returns, so send the token with each request, and have the resource
// refuse any below the highest that it has seen.
//
// On Linux and macOS the clock counts a suspend of the machine. It may not count
// the time for which a virtual machine is frozen. For up to one timeout after
// that, Token can return true though another node holds a higher token.
//
// A node that is not Fenced never has a token.
func (n *Node) Token() (uint64, bool) {
	token := n.Status().Token
	return token, token != 0
}

// TokenFrom is Node.Token for the context that OnLeading is given, or one made
// from it. It only ever returns the token of that call, and once it has
// returned false it always will.
func TokenFrom(ctx context.Context) (uint64, bool) {
	if s, ok := ctx.Value(heldToken{}).(heldToken); ok && s.publisher.current().Token == s.token {
		return s.token, true
	}
	return 0, false
}

// LeaseLeft returns how long the lease behind OnLeading's context lasts unless it
// is renewed, and a channel that is closed when it is renewed or given up. It goes
// on working after the context has ended, since a planned handover renews the
// lease while the work stops. Once it has returned zero it always will.
//
// No other node leads before that time is up, unless OnLeading has returned.
func LeaseLeft(ctx context.Context) (left time.Duration, changed <-chan struct{}) {
	s, ok := ctx.Value(heldToken{}).(heldToken)
	if !ok {
		return 0, nil
	}
	b := s.publisher
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.token != s.token {
		return 0, nil
	}
	return b.timeLeft(), b.renewed
}

// A heldToken is what OnLeading's context carries.
type heldToken struct {
	publisher *publisher
	token     uint64
}

// hold shows a token, or none if it is 0, until the given time. It reports a
// token that the application has seen end, which never comes back.
// A renewal can be won just before the deadline and get here just after.
func (b *publisher) hold(ctx context.Context, token uint64, until time.Time) (ended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	if b.stopping { // the lease is renewed, and no longer shown
		if token == b.token && b.timeLeft() > 0 {
			b.setDeadline(until)
		}
		return false
	} else if token != 0 && token == b.token && b.status.Token == 0 {
		return true
	}
	if !b.status.Leader.Is(b.status.ID) || !clock.Now().Before(until) {
		token = 0
	}
	if token != b.status.Token {
		b.show(context.WithValue(ctx, heldToken{}, heldToken{b, token}), b.status.Leader, token)
	}
	if token != 0 {
		b.token = token
		b.setDeadline(until)
		b.expiry.Reset(b.timeLeft())
	}
	return false
}

// giveUp keeps the promise of LeaseLeft. It returns once OnLeading, whose context
// has ended, has returned or the lease has been over for the margin.
func (b *publisher) giveUp(margin time.Duration) {
	b.mu.Lock()
	calling, left := b.calling, b.until.Add(margin).Sub(clock.Now())
	b.mu.Unlock()
	if calling != nil {
		select {
		case <-calling.returned:
		case <-time.After(left):
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setDeadline(time.Time{})
}

func (b *publisher) leaseLeft() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	if b.status.Token == 0 {
		return 0
	}
	return b.timeLeft()
}

// The callers of these three hold the lock.

func (b *publisher) timeLeft() time.Duration { return max(0, b.until.Sub(clock.Now())) }

func (b *publisher) setDeadline(until time.Time) {
	if !until.Equal(b.until) {
		b.until = until
		close(b.renewed)
		b.renewed = make(chan struct{})
	}
}

// lapse ends a lease whose time is up.
func (b *publisher) lapse() {
	if b.status.Token != 0 && b.timeLeft() == 0 {
		b.show(context.Background(), b.status.Leader, 0)
	}
}
