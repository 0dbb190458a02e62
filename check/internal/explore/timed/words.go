package timed

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

func ticks(w model.World, n int) string {
	return narrate.Duration(time.Duration(n) * timed.Tick(w.Config.Timing))
}

func (checker) Describe(w model.World, s model.State) string { return narrate.Names(w, s) }

func (checker) Breach(w model.World, s model.State, property spec.Property) ([]spec.ID, string) {
	switch property {
	case spec.NoError:
		if i := timed.Thrown(s); i >= 0 {
			return w.Config.IDs[i : i+1], fmt.Sprintf("%d has ended with an error:\n%s", w.Config.IDs[i], narrate.Indented(s.Processes[i].Error))
		}
	case spec.ConvergesInTime:
		if timed.Late(&w, s) {
			return w.Offenders(s, spec.Converges), fmt.Sprintf("%s, %s after the last fault", narrate.Names(w, s), ticks(w, s.Since))
		}
	default:
		return narrate.Breach(w, s, property)
	}
	return nil, ""
}

func (checker) Endless(w model.World, loop []model.State) string {
	waits := func(s model.State) bool {
		return slices.ContainsFunc(w.Enabled(s), func(e spec.Event) bool { return e.Kind == spec.Tick })
	}
	switch {
	case len(loop) == 1 && !waits(loop[0]):
	case !slices.ContainsFunc(loop, waits): // whatever is due is held up, so a disagreement says nothing
		return "It never rests: these steps follow one another with no wait, so time cannot pass. If they are meant to repeat, put a timer between them."
	case slices.ContainsFunc(loop, func(s model.State) bool { return !timed.Agreed(&w, s) }):
		return cmp.Or(narrate.Disagreement(w, loop), "Again and again, it is not as it should be.") + stuck(w, loop)
	}
	return ""
}

// stuck quotes the lines at which threads of the processes at fault wait throughout a loop.
func stuck(w model.World, loop []model.State) (text string) {
	for i, id := range w.Config.IDs {
		lines, blamed := loop[0].Processes[i].At, false
		for _, s := range loop {
			blamed = blamed || slices.Contains(w.Offenders(s, spec.Converges), id)
			if p := s.Processes[i]; p.Ask == "" {
				lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !slices.Contains(p.At, line) })
			}
		}
		for _, line := range lines {
			if blamed {
				text += "\n" + narrate.Indented(fmt.Sprintf("A thread of %d keeps waiting at %s", id, line))
			}
		}
	}
	return text
}

var offers = map[spec.EventKind]string{
	spec.Decline:   "%d goes on",
	spec.Duplicate: "%d's next datagram will arrive twice",
	spec.Reorder:   "%d's next datagram will be late, and may be overtaken",
	spec.Join:      "%d's next write will be read together with the one after it",
	spec.Split:     "%d's next write will be read in pieces",
	spec.Stall:     "%d's thread stalls just after a send",
}

func (checker) Tell(w model.World, before model.State, step spec.Step) string {
	e := step.Event
	p, acted := step.Process.ID()
	var cause string
	switch e.Kind {
	case spec.Tick:
		return fmt.Sprintf("Time passes, to %s.", ticks(w, before.Now+e.N))
	case spec.Cut:
		cause = fmt.Sprintf("The link between %d and %d is cut", e.P, e.Q)
	case spec.Heal:
		cause = fmt.Sprintf("The link between %d and %d heals", e.P, e.Q)
	case spec.Pause:
		cause = fmt.Sprintf("%d is paused", e.P)
	case spec.Resume:
		cause = fmt.Sprintf("%d resumes", e.P)
	case spec.Clock:
		cause = fmt.Sprintf("%d's clock shows %s", e.P, narrate.Duration(step.Input.Now))
	case spec.Choose:
		cause = fmt.Sprintf("%d draws %d", e.P, e.N)
	case spec.Decline, spec.Duplicate, spec.Reorder, spec.Join, spec.Split, spec.Stall:
		cause = fmt.Sprintf(offers[e.Kind], e.P)
	case spec.Timeout:
		cause = fmt.Sprintf("%d's timer %q fires", e.P, e.TimerName)
	default:
		cause = narrate.Cause(w, before, step)
	}
	if !acted {
		return cause + "."
	}
	var more []string
	switch out := step.Output.Timed; {
	case out.Error != "":
		return cause + ". It throws an error."
	case spec.EventKind(out.Ask).Offered():
		return cause + "."
	case out.Ask != "":
		return cause + map[spec.Op]string{spec.OpTime: ". It reads the clock.", spec.OpChoice: ". It draws a random number."}[out.Ask]
	case out.Crash:
		more = []string{"ends"}
	default:
		for _, name := range slices.Sorted(maps.Keys(out.Set)) {
			more = append(more, fmt.Sprintf("sets %q to %s", name, narrate.Duration(out.Set[name])))
		}
	}
	from := w.Local(before, p)
	if step.Input.Op == spec.OpStart {
		from = model.Local{}
	}
	return cause + ". " + narrate.Effect(p, from, step.Output, more...)
}
