package node

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/elect/elect/impl/internal/sockowner"
)

// A sameUserConn gives no byte that another user of this machine has sent. Root
// is let in, since it could take this process over anyway.
type sameUserConn struct {
	net.Conn
	dialled bool
	once    sync.Once
	refusal error
}

// Read checks after the first bytes have come. The other end has then been
// accepted, and so has an owner.
func (c *sameUserConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n == 0 {
		return 0, err
	}
	c.once.Do(func() { c.refusal = c.checkPeer() })
	if c.refusal != nil {
		return 0, c.refusal
	}
	return n, err
}

func (c *sameUserConn) checkPeer() error {
	const advice = "set up TLS, or trust all users with --insecure (Config.Insecure)"
	user, err := sockowner.Peer(c.Conn, c.dialled)
	switch {
	case errors.Is(err, sockowner.ErrElsewhere), errors.Is(err, errors.ErrUnsupported):
		return nil
	case errors.Is(err, sockowner.ErrClosed):
		return err
	case err != nil:
		return fmt.Errorf("cannot tell which user it belongs to (%v): %s", err, advice)
	case user != os.Geteuid() && user != 0:
		return fmt.Errorf("it belongs to user %d, and this node to user %d: %s", user, os.Geteuid(), advice)
	}
	return nil
}

type sameUserListener struct{ net.Listener }

func (l sameUserListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &sameUserConn{Conn: conn}, nil
}
