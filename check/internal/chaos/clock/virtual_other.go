//go:build !(linux && amd64)

package clock

import (
	"context"
	"errors"

	"github.com/elect/elect/check/internal/chaos/network"
)

// NewVirtual fails here.
func NewVirtual(context.Context, network.Network, uint64, int) (Virtual, error) {
	return nil, errors.New("it needs Linux on x86-64")
}

// CPUs returns the CPUs on which virtual clocks can run.
func CPUs() []int { return nil }
