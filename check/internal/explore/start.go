package explore

import (
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// judgeStart fails each safety property of an election that the cold start breaks, once all
// have started, unless the search has its own counterexample. A property of somebody's own is
// judged only from the initial state on, since it may well say that a leader is known.
func (r *Report) judgeStart() error {
	w, boot := r.World, r.coldStart
	judged := slices.DeleteFunc([]spec.Property{spec.SingleCoordinator, spec.HighestWins}, func(property spec.Property) bool {
		f, checked := r.Properties[property]
		return !checked || f.Verdict == spec.Fails
	})
	if len(judged) == 0 || w.Properties != nil {
		return nil
	}
	states, err := w.Playback(boot)
	if err != nil {
		return err
	}
	unstarted := func(p *model.Process) bool { return p.Ask == spec.OpStart }
	for _, property := range judged {
		steps := slices.IndexFunc(states, func(s model.State) bool {
			return !slices.ContainsFunc(s.Processes, unstarted) && w.Offenders(s, property) != nil
		})
		if steps >= 0 {
			r.Properties[property] = Failure(spec.Trace{Config: boot.Config, Steps: boot.Steps[:steps:steps], Fails: property})
		}
	}
	return nil
}
