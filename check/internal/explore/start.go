package explore

import (
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// judgeStart fails each safety property that the cold start breaks, once all have started,
// unless the search has its own counterexample. Time to agreement is counted only after it.
func (r *Report) judgeStart() error {
	w, boot := r.World, r.coldStart
	judged := slices.DeleteFunc(slices.Clone(w.About().Safety), func(property spec.Property) bool {
		return property == spec.ConvergesInTime || r.Properties[property].Verdict == spec.Fails
	})
	states, err := w.Playback(boot)
	if err != nil {
		return err
	}
	unstarted := func(p *model.Process) bool { return p.Ask == spec.OpStart }
	starts := slices.IndexFunc(states, func(s model.State) bool { return !slices.ContainsFunc(s.Processes, unstarted) })
	if starts < 0 {
		return nil
	}
	r.ColdStates = states[starts:]
	for _, property := range judged {
		breaks := slices.IndexFunc(r.ColdStates, func(s model.State) bool {
			_, clause := w.Breach(s, property)
			return clause != ""
		})
		if breaks >= 0 {
			steps := starts + breaks
			r.Properties[property] = Failure(spec.Trace{Config: boot.Config, Steps: boot.Steps[:steps:steps], Fails: property})
		}
	}
	return nil
}
