//go:build !linux

package sockowner

import (
	"errors"
	"net"
)

// Peer is not supported on this system.
func Peer(conn net.Conn, dialled bool) (user int, err error) { return 0, errors.ErrUnsupported }
