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
	written  int             // how many steps
	told     map[string]bool // the likeness of each step that has had a line
	breaches []string        // the first of each safety property
}

// NewNarrator returns a narrator at the cold start.
func NewNarrator(w explore.World, out io.Writer) *Narrator {
	safety := w.About().Safety
	return &Narrator{world: w, safety: safety, out: out, state: w.Cold(), told: map[string]bool{}, breaches: make([]string, len(safety))}
}

// CatchUp writes the steps that it has not seen.
func (n *Narrator) CatchUp(trace spec.Trace) error {
	var loop []model.State
	loopStart, told := len(trace.Steps)-trace.Loop, 0 // told is the first step that has no line yet
	for ; n.Next < len(trace.Steps); n.Next++ {
		if n.Next == loopStart {
			fmt.Fprintln(n.out, "  From here on, the same steps repeat for ever:")
			clear(n.told) // so that the loop is shown
		}
		if n.Next >= loopStart {
			loop = append(loop, n.state)
		}
		after, _, err := n.world.Follow(n.state, trace.Steps[n.Next])
		if err != nil {
			return err
		}
		if n.Next >= max(told, trace.Boot) && n.Next < loopStart {
			told = n.Next + n.write(trace.Steps[n.Next:loopStart])
		} else if n.Next >= max(told, trace.Boot) {
			told = n.Next + n.write(trace.Steps[n.Next:])
		}
		n.state = after
		if n.Next+1 == trace.Boot {
			fmt.Fprintf(n.out, "  At first, %s.\n", n.world.Describe(n.state))
		} else if n.Next >= trace.Boot {
			n.judge()
		}
	}
	if trace.Fails != "" {
		fmt.Fprintf(n.out, "  %s\n", Wrong(n.world, trace, append(loop, n.state)))
	}
	return nil
}

// write writes one line, for the first of some steps or for more, and returns for how many.
func (n *Narrator) write(steps []spec.Step) int {
	text, length := n.line(steps)
	number := fmt.Sprint(n.written + 1)
	if length > 1 {
		number += fmt.Sprint("-", n.written+length)
	}
	fmt.Fprintf(n.out, "%4s. %s\n", number, text)
	return length
}

// judge counts a step, and notes what the state after it breaks.
func (n *Narrator) judge() {
	n.written++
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
