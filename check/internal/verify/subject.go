package verify

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/spec"
)

// A Subject is the process under test.
type Subject interface {
	// Play returns an output for each request; after an error, those that came before.
	Play([]*adapter.Request) ([]spec.Output, error)

	// Restart makes it forget even what a start request does not, if it can.
	Restart() error

	// Fork returns another subject like it.
	Fork() (Subject, error)
}

// OnPipe makes a Subject of a program.
func OnPipe(p *adapter.Program) Subject { return onPipe{p} }

type onPipe struct{ *adapter.Program }

func (s onPipe) Fork() (Subject, error) {
	fork, err := s.Program.Fork()
	return onPipe{fork}, err
}

// InProcess makes a Subject of the Go processes that create returns.
func InProcess(ctx context.Context, create func() spec.Process) Subject {
	return &inProcess{ctx, create, create()}
}

type inProcess struct {
	ctx     context.Context
	create  func() spec.Process
	process spec.Process
}

func (s *inProcess) Fork() (Subject, error) { return InProcess(s.ctx, s.create), nil }

func (s *inProcess) Restart() error {
	s.process = s.create()
	return nil
}

func (s *inProcess) Play(requests []*adapter.Request) ([]spec.Output, error) {
	outputs, started := make([]spec.Output, 0, len(requests)), 0
	for i, r := range requests {
		if s.ctx.Err() != nil {
			break
		} else if r.Op == spec.OpStart {
			started = i
		}
		out, err := s.step(r.Input)
		if err != nil {
			return outputs, fmt.Errorf("after these inputs:\n%sthe process gave an error: %w", adapter.QuoteAll(requests[started:i+1]), err)
		}
		outputs = append(outputs, out)
	}
	return outputs, s.ctx.Err()
}

// step shares no memory with the process, which may sort its ids or reuse its buffers.
func (s *inProcess) step(in spec.Input) (out spec.Output, err error) {
	// On a goroutine of the search, a panic would end the caller's whole program.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	in.IDs, in.Message.List = slices.Clone(in.IDs), slices.Clone(in.Message.List)
	out, err = s.process.Step(in)
	out.Send, out.Timed.Set, out.Timed.Cancel = slices.Clone(out.Send), maps.Clone(out.Timed.Set), slices.Clone(out.Timed.Cancel)
	for i := range out.Send {
		out.Send[i].Message.List = slices.Clone(out.Send[i].Message.List)
	}
	return out, err
}
