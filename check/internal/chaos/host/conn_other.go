//go:build !unix

package host

import (
	"errors"
	"io"
	"net/netip"
)

// Connect fails here.
func Connect(netip.AddrPort) (io.ReadWriteCloser, error) { return nil, errors.ErrUnsupported }
