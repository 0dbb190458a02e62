package audit

import (
	"fmt"
	"maps"

	"github.com/dustin/go-humanize/english"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// windowSteps is the most logged steps that a report's trace holds.
const windowSteps = 100

// window returns the end of the ordered steps as a run of the model's world, and
// whether its last step is the one at fault. Logs show no crash and no loss, so
// it puts in those that explain the steps. Real networks can do what that world
// cannot, such as hold a message through a restart: the run then begins later.
func (o *ordering) window() (trace *spec.Trace, atFault bool) {
	const unlimited = 1_000_000
	w, err := model.NewWorld(spec.Config{Algorithm: o.algorithm.Name, IDs: o.ids, Heartbeats: o.algorithm.Heartbeats,
		Budget: spec.Budget{Crashes: unlimited, Recoveries: unlimited, Early: unlimited, Drops: unlimited}})
	if err != nil {
		return nil, false
	}
	interleaver := newInterleaver(o)
	steps := interleaver.interleave()
	if o.fault != nil {
		if got := o.fault.Got; got != nil {
			world := scripted(w, *got)
			_, _, err := world.Ask(o.ids[0], model.Local{}, spec.Input{})
			atFault = err == nil
		}
		if !atFault {
			steps = steps[:len(steps)-1]
		}
	}
	first := max(0, len(steps)-windowSteps)
	taken, last := map[spec.ID]int{}, map[spec.ID]int32{}
	for skipped := 0; ; {
		for ; skipped < first; skipped++ {
			p := spec.ID(o.steps[steps[skipped]].process)
			taken[p], last[p] = taken[p]+1, steps[skipped]
		}
		s := replayer{interleaver: interleaver, world: w, state: w.Cold(), rest: steps[first:], taken: maps.Clone(taken)}
		for s.coldStart(last); len(s.rest) > 0 && s.play(); {
			s.rest = s.rest[1:]
		}
		if len(s.rest) > 0 {
			first = max(first+1, len(steps)-len(s.rest))
			continue
		}
		left := s.state.Left
		s.trace.Config, s.trace.Title = w.Config, o.title(len(steps)-first, first)
		s.trace.Config.Budget = spec.Budget{Crashes: unlimited - left.Of(model.Crashes), Recoveries: unlimited - left.Of(model.Recoveries), Early: unlimited - left.Of(model.Early), Drops: unlimited - left.Of(model.Drops)}
		return &s.trace, atFault && first < len(steps)
	}
}

func (o *ordering) title(shown, earlier int) string {
	title := "A logged run"
	if earlier > 0 {
		title = fmt.Sprintf("%s of a logged run, after %s", english.Plural(shown, "step", ""), english.Plural(earlier, "earlier step", ""))
	}
	title += ". Order, crashes and losses are inferred."
	if o.fault != nil {
		title += fmt.Sprintf(" %v: %s.", o.fault.Place, o.fault.Text)
	}
	return title
}

// scripted returns a world in which any process gives this output.
func scripted(w model.World, out spec.Output) model.World {
	w.Rules = explore.Constant(out, "")
	return w
}
