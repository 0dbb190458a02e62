package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// leastPolls is how often timers must fire to no effect before their steps share a line.
const leastPolls = 2

// act returns the first of some steps as one with the answers that change nothing
// for a reader, the time and a fault that does not happen, and how many steps that is.
func act(steps []spec.Step) (spec.Step, int) {
	step, n := steps[0], 1
	for n < len(steps) && (steps[n].Event.Kind == spec.Clock || steps[n].Event.Kind == spec.Decline) {
		step.Output = steps[n].Output
		n++
	}
	return step, n
}

// polling returns how many of some steps only let time pass, or fire a timer that
// does nothing but start again, and a clause that says so. If few do, it returns 0.
func polling(w model.World, before model.State, steps []spec.Step) (n int, clause string) {
	var timers []string
	polls := 0
	for n < len(steps) {
		step, length := act(steps[n:])
		if step.Event.Kind != spec.Tick {
			e, out := step.Event, step.Output
			_, again := out.Timed.Set[e.TimerName]
			if e.Kind != spec.Timeout || !again || len(out.Timed.Set) > 1 || len(out.Send) > 0 || out.Leader != w.Local(before, e.P).Leader {
				break
			}
			timers = append(timers, fmt.Sprintf("%d's %q", e.P, e.TimerName))
			polls++
		}
		n += length
	}
	if polls < leastPolls {
		return 0, ""
	}
	slices.Sort(timers)
	return n, fmt.Sprintf("Timers fire %d times, and only start again: %s.", polls, strings.Join(slices.Compact(timers), ", "))
}

// leastRepeats is how many steps in a row must be like earlier ones before they share a line.
const leastRepeats = 12

// likeness is the same for two steps that a reader need not tell apart.
func likeness(step spec.Step) string {
	return fmt.Sprint(step.Event, step.Input.Message, step.Output.Send, step.Output.Leader, step.Output.Timed.Set, step.Output.Timed.Error)
}

// repeating returns how many of some steps only let time pass, or are like one that has been
// told and change no leader. If few do, or no time passes, it returns 0.
func (n *Narrator) repeating(steps []spec.Step) (length int) {
	repeats := 0
	for length < len(steps) {
		step, more := act(steps[length:])
		if step.Event.Kind != spec.Tick {
			p, acted := step.Process.ID()
			if !acted || !n.told[likeness(step)] || step.Output.Leader != n.world.Local(n.state, p).Leader {
				break
			}
			repeats++
		}
		length += more
	}
	if repeats < leastRepeats || elapsed(steps[:length]).Event.N == 0 {
		return 0
	}
	return length
}

// elapsed returns one step for all the time that passes in some.
func elapsed(steps []spec.Step) spec.Step {
	tick := spec.Step{Event: spec.Event{Kind: spec.Tick}}
	for _, step := range steps {
		if step.Event.Kind == spec.Tick {
			tick.Event.N += step.Event.N
		}
	}
	return tick
}

// line tells as many of some steps as share a line, and returns how many that is.
func (n *Narrator) line(steps []spec.Step) (text string, length int) {
	length, clause := polling(n.world.World, n.state, steps)
	if repeats := n.repeating(steps); repeats > length {
		length, clause = repeats, "Steps like those above repeat, and no process names another leader."
	}
	if length > 0 {
		return n.world.Tell(n.state, elapsed(steps[:length])) + " " + clause, length
	}
	step, length := act(steps)
	n.told[likeness(step)] = true
	text = n.world.Tell(n.state, step)
	if step.Rule != "" {
		text += " [" + step.Rule + "]"
	}
	return text, length
}
