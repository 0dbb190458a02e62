package narrate

import (
	"fmt"
	"io"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Trace returns the numbered steps after the cold start, each with its rule in
// brackets. For a counterexample it ends by saying what is wrong.
func Trace(w explore.World, trace spec.Trace) (string, error) {
	var text strings.Builder
	err := NewNarrator(w, &text).CatchUp(trace)
	return text.String(), err
}

// Run tells a whole run: its configuration, its steps, and how it ends.
func Run(w explore.World, trace spec.Trace) (string, error) {
	var text strings.Builder
	fmt.Fprintln(&text, w.About().Title)
	n := NewNarrator(w, &text)
	err := n.CatchUp(trace)
	if trace.Fails == "" {
		n.End()
	}
	return text.String(), err
}

// A Narrator follows a growing trace, and holds one state of it.
type Narrator struct {
	Next int // the first step of the trace that it has not seen

	world    explore.World
	safety   []spec.Property
	out      io.Writer
	state    model.State
	written  int      // how many steps
	breaches []string // the first of each safety property
}

// NewNarrator returns a narrator at the cold start.
func NewNarrator(w explore.World, out io.Writer) *Narrator {
	safety := w.About().Safety
	return &Narrator{world: w, safety: safety, out: out, state: w.Cold(), breaches: make([]string, len(safety))}
}

// CatchUp writes the steps that it has not seen.
func (n *Narrator) CatchUp(trace spec.Trace) (err error) {
	var loop []model.State
	for ; n.Next < len(trace.Steps); n.Next++ {
		step, before := trace.Steps[n.Next], n.state
		if n.state, _, err = n.world.Follow(before, step); err != nil {
			return err
		}
		if n.Next+1 == trace.Boot {
			fmt.Fprintf(n.out, "  At first, %s.\n", n.world.Describe(n.state))
		}
		if n.Next < trace.Boot {
			continue
		}
		if n.Next == len(trace.Steps)-trace.Loop {
			fmt.Fprintln(n.out, "  From here on, the same steps repeat for ever:")
		}
		if n.Next >= len(trace.Steps)-trace.Loop {
			loop = append(loop, before)
		}
		n.write(before, step)
	}
	if trace.Fails != "" {
		fmt.Fprintf(n.out, "  %s\n", Wrong(n.world, trace, append(loop, n.state)))
	}
	return nil
}

func (n *Narrator) write(before model.State, step spec.Step) {
	n.written++
	fmt.Fprintf(n.out, "%4d. %s", n.written, n.world.Tell(before, step))
	if step.Rule != "" {
		fmt.Fprintf(n.out, " [%s]", step.Rule)
	}
	fmt.Fprintln(n.out)
	for i, property := range n.safety {
		if n.breaches[i] != "" {
			continue
		} else if _, clause := n.world.Breach(n.state, property); clause != "" {
			n.breaches[i] = fmt.Sprintf("  Step %d breaks %s: %s.\n", n.written, property, clause)
		}
	}
}

// End says how the run ends, and where it first broke each safety property.
func (n *Narrator) End() {
	fmt.Fprintf(n.out, "  In the end, %s.\n%s", n.world.Describe(n.state), strings.Join(n.breaches, ""))
}

// Wrong says how a counterexample, with its last states, breaks its property.
func Wrong(w explore.World, trace spec.Trace, states []model.State) string {
	if trace.Fails == w.About().Liveness {
		return w.Endless(states[len(states)-1-trace.Loop:])
	}
	_, clause := w.Breach(states[len(states)-1], trace.Fails)
	if clause == "" { // a property of somebody's own, whose code is not here
		return fmt.Sprintf("Now %s. The trace says that this breaks %s.", w.Describe(states[len(states)-1]), trace.Fails)
	} else if strings.Contains(clause, "\n") { // it ends in a quotation
		return "Now " + clause
	}
	return "Now " + clause + "."
}
