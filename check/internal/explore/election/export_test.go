package election

import (
	"context"
	"sync/atomic"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
)

// WithoutFastPath is Of for the packer that all policies share.
func WithoutFastPath(w model.World) explore.World {
	return explore.World{World: w, Checker: slow{checker{new(atomic.Bool)}}}
}

type slow struct{ checker }

func (s slow) Pack(w explore.World, initial model.State) explore.Packed {
	return s.packWithKernel(w, initial)
}

// ByPartialOrder is the reduction without the plain search around it.
func ByPartialOrder(ctx context.Context, w model.World, initial model.State, options explore.Options) (explore.Cover, error) {
	return byPartialOrder(ctx, newTables(w, initial, new(atomic.Bool)), options)
}
