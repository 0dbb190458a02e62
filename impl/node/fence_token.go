package node

import (
	"context"
	"time"
)

// Token returns the fencing token, and true, while this node holds the lease. It
// reads the monotonic clock, so it is right even just after a pause. A pause can
// still come after it returns, so send the token with each request, and have the
// resource refuse any below the highest that it has seen.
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
	if s, ok := ctx.Value(spellKey{}).(spell); ok && s.board.current().Token == s.token {
		return s.token, true
	}
	return 0, false
}

// A spell is the time for which a node leads under one token.
type spell struct {
	board *board
	token uint64
}

type spellKey struct{}

// A tenure is the last lease that a board has shown.
type tenure struct {
	token uint64
	until time.Time
	alarm *time.Timer // ends the spell on time, even if the loop is stuck in a write
}

func (t tenure) silence() {
	if t.alarm != nil {
		t.alarm.Stop()
	}
}

// hold shows a token, or none if it is 0, until the given time. It reports a
// token that is spent: the application has seen it end, and it never comes back.
// A renewal can be won just before the deadline and get here just after.
func (b *board) hold(ctx context.Context, token uint64, until time.Time) (spent bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lapse()
	if token != 0 && token == b.tenure.token && b.status.Token == 0 {
		return true
	}
	if !b.status.Leader.Is(b.status.ID) || !time.Now().Before(until) {
		token = 0
	}
	if token != b.status.Token {
		b.show(context.WithValue(ctx, spellKey{}, spell{b, token}), b.status.Leader, token)
	}
	if token != 0 {
		b.tenure.silence()
		b.tenure = tenure{token, until, time.AfterFunc(time.Until(until), func() { b.current() })}
	}
	return false
}

// lapse ends a lease whose time is up. The caller holds the lock.
func (b *board) lapse() {
	if b.status.Token != 0 && !time.Now().Before(b.tenure.until) {
		b.show(context.Background(), b.status.Leader, 0)
	}
}
