package election

import (
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
)

// WithoutFastPath is Of for the packer that all policies share.
func WithoutFastPath(w model.World) explore.World { return explore.World{World: w, Checker: slow{}} }

type slow struct{ checker }

func (slow) Pack(w explore.World, initial model.State) explore.Packed {
	return packWithKernel(w, initial)
}

// ByPartialOrder is the reduction without the plain search around it.
var ByPartialOrder = byPartialOrder
