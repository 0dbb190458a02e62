package node

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/internal/testenv"
)

// A processor is shared by all nodes, and each read and write takes a turn on it.
type processor struct {
	turn chan struct{}
	cost time.Duration
}

func (p processor) use() {
	p.turn <- struct{}{}
	time.Sleep(p.cost)
	<-p.turn
}

type (
	busyTransport struct {
		Transport
		processor
	}
	busyListener struct {
		net.Listener
		processor
	}
	busyConn struct {
		net.Conn
		processor
	}
)

func (t busyTransport) Listen(address string) (net.Listener, error) {
	listener, err := t.Transport.Listen(address)
	return busyListener{listener, t.processor}, err
}

func (t busyTransport) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := t.Transport.Dial(ctx, address)
	return busyConn{conn, t.processor}, err
}

func (l busyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return busyConn{conn, l.processor}, err
}

func (c busyConn) Read(p []byte) (int, error)  { defer c.use(); return c.Conn.Read(p) }
func (c busyConn) Write(p []byte) (int, error) { c.use(); return c.Conn.Write(p) }

// Acknowledgements come late here, and each that is given up on doubles a message.
func TestAnOverloadedRingSettles(t *testing.T) {
	testenv.NeedsDeep(t)
	synctest.Test(t, func(t *testing.T) {
		const size = 24
		c := newCluster(t, "ring", 0, upTo(size)...)
		defer c.close()
		cpu := processor{make(chan struct{}, 1), 300 * time.Microsecond}
		c.configure = func(config *Config) { config.Transport = busyTransport{config.Transport, cpu} }
		for _, id := range c.ids {
			c.start(id)
			time.Sleep(5 * time.Millisecond)
		}
		time.Sleep(50 * DefaultTimeout)
		c.unchangedBy(func() {})
		c.agreeOn(size, 0)
	})
}
