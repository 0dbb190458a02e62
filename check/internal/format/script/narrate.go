package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Narrate is Run on the reference, and writes the run in words as it goes. Unless
// keep is set, it forgets each step once it is written, and the trace has none.
func (s *Script) Narrate(ctx context.Context, out io.Writer, keep bool) (spec.Trace, error) {
	w, err := worlds.New(s.algorithm, s.Config)
	if err != nil {
		return spec.Trace{}, err
	}
	buffer := bufio.NewWriter(out)
	n := narrate.NewNarrator(w, buffer)
	fmt.Fprintln(buffer, narrate.Config(w.Config))
	trace, err := s.play(w.World, func(trace *spec.Trace) error {
		err := n.CatchUp(*trace)
		if !keep {
			trace.Steps, trace.Boot, n.Next = trace.Steps[:0], 0, 0
		}
		_, earlier := buffer.Write(nil) // the error of any earlier write
		return cmp.Or(err, earlier, ctx.Err())
	})
	if trace.Fails == "" && !errors.Is(err, model.ErrStepLimit) {
		n.End()
	}
	return trace, cmp.Or(buffer.Flush(), err)
}
