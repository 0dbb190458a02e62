//go:build !linux

package namespace

import (
	"errors"
	"os/exec"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

var errNotLinux = errors.New("only Linux has namespaces")

// Isolate fails here.
func Isolate(*exec.Cmd) error { return errNotLinux }

// New fails here.
func New([]spec.ID, string, uint64, bool) (network.Network, error) { return nil, errNotLinux }
