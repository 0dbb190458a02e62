package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Disagreement says who does not name the highest in a run that stays among
// these states for ever, or is "" if all do.
func Disagreement(w model.World, loop []model.State) string {
	var wrong []spec.ID
	for _, s := range loop {
		wrong = append(wrong, w.Offenders(s, spec.Converges)...)
	}
	first := loop[0]
	rightful := fmt.Sprintf("%s that is up is %v", cmp.Or(w.Config.Winner, spec.Highest), w.Winner(first))
	wrong = slices.Compact(slices.Sorted(slices.Values(wrong)))
	switch {
	case len(wrong) == 0:
		return ""
	case w.Config.Winner == spec.Any && len(loop) == 1:
		return fmt.Sprintf("It stays like this for ever: %s.", Names(w, first))
	case w.Config.Winner == spec.Any:
		return "It never settles: again and again, the processes do not agree on one that is up."
	case len(loop) == 1:
		return fmt.Sprintf("It stays like this for ever. The %s, but %s.", rightful, Names(w, first))
	}
	return fmt.Sprintf("It never settles: the %s, and again and again %s %s not name it.", rightful, list(wrong), plural(len(wrong), "does", "do"))
}

// Breach is explore.World's, for the properties of an election.
func Breach(w model.World, s model.State, property spec.Property) (offenders []spec.ID, clause string) {
	offenders = w.Offenders(s, property)
	switch {
	case offenders == nil:
		return nil, ""
	case property == spec.SingleCoordinator:
		return offenders, fmt.Sprintf("there are %d coordinators: %s are up, and each names itself", len(offenders), list(offenders))
	}
	if w.Config.Winner == spec.Lowest {
		return offenders, fmt.Sprintf("%s, though %v is up and lower", naming(w, s, offenders), w.Winner(s))
	}
	return offenders, fmt.Sprintf("%s, though %v is up and higher", naming(w, s, offenders), w.Winner(s))
}

// Names says whom each process names, as a clause.
func Names(w model.World, s model.State) string {
	var up, down []spec.ID
	for _, p := range w.Config.IDs {
		if w.Local(s, p).Up {
			up = append(up, p)
		} else {
			down = append(down, p)
		}
	}
	clauses := []string{naming(w, s, up)}
	if down != nil {
		clauses = append(clauses, list(down)+plural(len(down), " is down", " are down"))
	}
	return strings.TrimPrefix(strings.Join(clauses, "; "), "; ")
}

// naming groups processes by whom they name.
func naming(w model.World, s model.State, processes []spec.ID) string {
	var clauses []string
	for rest := slices.Clone(processes); len(rest) > 0; {
		leader := w.Local(s, rest[0]).Leader
		var group []spec.ID
		rest = slices.DeleteFunc(rest, func(p spec.ID) bool {
			if w.Local(s, p).Leader != leader {
				return false
			}
			group = append(group, p)
			return true
		})
		if len(group) == 1 && leader.Is(group[0]) {
			clauses = append(clauses, leader.String()+" names itself")
		} else {
			clauses = append(clauses, fmt.Sprintf("%s %s %v", list(group), plural(len(group), "names", "name"), leader))
		}
	}
	return strings.Join(clauses, "; ")
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}
