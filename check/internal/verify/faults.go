package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A kind is one of the words of --faults, which are the same as in elect chaos.
type kind struct {
	word   string
	fault  *model.Fault
	events []spec.EventKind
	named  string // as a failure that has it says
}

// kinds begins with the textbook's two.
var kinds = []kind{
	{"crash", model.Crashes, nil, ""},
	{"restart", model.Recoveries, nil, ""},
	{"pause", model.Pauses, []spec.EventKind{spec.Pause}, "a pause"},
	{"cut", model.Cuts, []spec.EventKind{spec.Cut}, "a cut"},
	{"loss", model.Drops, []spec.EventKind{spec.Drop}, "a lost message"},
	{"duplicate", model.Duplicates, []spec.EventKind{spec.Duplicate}, "a repeated datagram"},
	{"reorder", model.Reorders, []spec.EventKind{spec.Reorder}, "an overtaken datagram"},
	{"framing", model.Framings, []spec.EventKind{spec.Join, spec.Split}, "TCP writes that are joined or split"},
	{"stall", model.ThreadStalls, []spec.EventKind{spec.Stall}, "a thread that is held after a send"},
}

// oneShotFaults are the default for an election that is held once, and so has no failure detector.
var oneShotFaults = []string{"duplicate", "reorder", "framing", "stall"}

// chooseFaults returns the faults that some words name. No words name all.
func chooseFaults(words []string) (map[*model.Fault]bool, error) {
	chosen, known := map[*model.Fault]bool{}, []string{}
	for _, k := range kinds {
		chosen[k.fault], known = words == nil, append(known, k.word)
	}
	for _, given := range words {
		word := strings.ToLower(strings.TrimSpace(given))
		if word != "all" && word != "none" && !slices.Contains(known, word) {
			return nil, fmt.Errorf("there is no fault %.40q: the faults are %s, or all, or none", given, strings.Join(known, ", "))
		}
		for _, k := range kinds {
			chosen[k.fault] = chosen[k.fault] || word == k.word || word == "all"
		}
	}
	chosen[model.Crashes] = chosen[model.Crashes] || chosen[model.Recoveries]
	return chosen, nil
}

// restrict takes from a rung the faults that were not chosen.
func restrict(rung spec.Config, chosen map[*model.Fault]bool) spec.Config {
	for _, k := range kinds {
		if !chosen[k.fault] {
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
