// Package sockowner tells which user of this machine has the other end of a TCP
// connection. Only Linux says so: elsewhere the error is errors.ErrUnsupported.
package sockowner

import "errors"

var (
	// ErrClosed says that the other end has no owner any more.
	ErrClosed = errors.New("it hung up before its user was known")

	// ErrElsewhere says that the other end is in another network namespace or machine.
	ErrElsewhere = errors.New("the other end is not on this host")
)
