package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/adapter"
	"github.com/elect/elect/spec"
)

// A Subject is the process under test. Play gives it inputs and returns its
// outputs: after an error, those that came before.
type Subject interface {
	Play([]spec.Input) ([]spec.Output, error)
}

// InProcess makes a Subject of a Go process.
func InProcess(ctx context.Context, p spec.Process) Subject { return inProcess{ctx, p} }

type inProcess struct {
	ctx     context.Context
	process spec.Process
}

// Play shares no memory with the process, which may sort its ids or reuse its buffers.
func (s inProcess) Play(inputs []spec.Input) (outputs []spec.Output, err error) {
	started := 0
	for i, in := range inputs {
		if in.Op == spec.OpStart {
			started = i
		}
		in.IDs, in.Message.List = slices.Clone(in.IDs), slices.Clone(in.Message.List)
		out, err := s.process.Step(in)
		if err != nil {
			return outputs, fmt.Errorf("after these inputs:\n%sthe process gave an error: %w", adapter.Requests(inputs[started:i+1]), err)
		}
		out.Send = slices.Clone(out.Send)
		for i := range out.Send {
			out.Send[i].Message.List = slices.Clone(out.Send[i].Message.List)
		}
		outputs = append(outputs, out)
	}
	return outputs, s.ctx.Err()
}
