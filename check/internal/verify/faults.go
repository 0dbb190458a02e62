package verify

import (
	"slices"
	"strings"

	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// kinds says what each word of --faults is in the model. It begins with the textbook's two.
var kinds = []struct {
	faults.Kind
	fault  *model.Fault
	events []spec.EventKind
	named  string // as a failure that has it says
}{
	{faults.Crash, model.Crashes, nil, ""},
	{faults.Restart, model.Recoveries, nil, ""},
	{faults.Pause, model.Pauses, []spec.EventKind{spec.Pause}, "a pause"},
	{faults.Cut, model.Cuts, []spec.EventKind{spec.Cut}, "a cut"},
	{faults.Loss, model.Drops, []spec.EventKind{spec.Drop}, "a lost message"},
	{faults.Duplicate, model.Duplicates, []spec.EventKind{spec.Duplicate}, "a repeated datagram"},
	{faults.Reorder, model.Reorders, []spec.EventKind{spec.Reorder}, "an overtaken datagram"},
	{faults.Framing, model.Framings, []spec.EventKind{spec.Join, spec.Split}, "TCP writes that are joined or split"},
	{faults.Stall, model.ThreadStalls, []spec.EventKind{spec.Stall}, "a thread that is stalled after a send"},
}

// restrict takes from a rung the faults that were not chosen.
func restrict(rung spec.Config, chosen faults.Kinds) spec.Config {
	for _, k := range kinds {
		if !chosen.Has(k.Kind) {
			k.fault.Allow(&rung, 0)
		}
	}
	if rung.Recoveries == 0 {
		rung.Calm, rung.RestartLower, rung.KeepHighest = false, false, false
	}
	return rung
}

// applies reports whether the subject has so far done anything that a configuration's faults could strike.
func (c *cache) applies(config spec.Config) bool {
	for _, k := range kinds {
		offered := slices.ContainsFunc(k.events, func(e spec.EventKind) bool { return c.offers[e] })
		if k.fault.In(config) > 0 && (k.fault.Offered || k.fault == model.Drops) && !offered {
			return false
		}
	}
	return true
}

// beyondTextbook says which faults a run has besides crashes and restarts, or returns "".
func beyondTextbook(trace spec.Trace) string {
	var named []string
	for _, k := range kinds {
		if slices.ContainsFunc(trace.Steps, func(s spec.Step) bool { return slices.Contains(k.events, s.Event.Kind) }) {
			named = append(named, k.named)
		}
	}
	return strings.Join(named, " and ")
}
