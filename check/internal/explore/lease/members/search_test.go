// Package members searches the model of a change of members, and holds TLA+ and
// the node's rules to it.
package members

import (
	"fmt"
	"slices"
	"strings"

	model "github.com/elect/elect/model/lease/members"
	"github.com/elect/elect/spec"
)

// world reads lists such as "123 124", of which the first is in effect at first.
func world(lists string, changes, crashes uint8) model.World {
	w := model.World{Changes: changes, Crashes: crashes, Rules: model.Reference()}
	for i, digits := range strings.Fields(lists) {
		var list model.Set
		for _, digit := range digits {
			list |= 1 << (digit - '1')
			w.Nodes = max(w.Nodes, int(digit-'0'))
		}
		if i == 0 {
			w.First = list
		}
		w.Lists = w.Lists.With(list)
	}
	return w
}

func ids(set model.Set) (ids []spec.ID) {
	for p := range model.MaxNodes {
		if set.Has(p) {
			ids = append(ids, spec.ID(p+1))
		}
	}
	return ids
}

func key(s model.State) string {
	text := []byte{byte(s.Waiting), byte(s.Knows), s.Changes, s.Crashes}
	add := func(r model.Roster, extra byte) {
		flags := bit(r.Joining) | bit(r.Unused)<<1 | byte(r.Members)<<2
		text = append(text, byte(r.Former), byte(r.Former>>8), byte(r.Former>>16), byte(r.Former>>24), flags, r.Epoch<<4|r.Since, extra)
	}
	for p, r := range s.Rosters {
		add(r, byte(s.Grants[p]))
	}
	for _, m := range s.Reports {
		add(m.Roster, m.From<<1|bit(m.Knows))
	}
	return string(text)
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// A result is the number of states, and a shortest run that breaks a property, if one does.
type result struct {
	states int
	broken string
	run    []string
}

// search goes breadth first, and shows visit each state with its steps.
func search(w model.World, visit func(model.State, []model.Step)) result {
	type arrival struct {
		from *arrival
		rule string
		node int
		list model.Set
	}
	type entry struct {
		model.State
		by *arrival
	}
	properties := []struct {
		name  string
		holds func(model.State) bool
	}{{"OneList", w.OneList}, {"KnowsNewest", w.KnowsNewest}, {"Completes", w.Completes}}
	seen := map[string]bool{key(w.Initial()): true}
	for queue := []entry{{State: w.Initial()}}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		for _, property := range properties {
			if !property.holds(s.State) {
				var run []string
				for a := s.by; a != nil; a = a.from {
					run = slices.Insert(run, 0, fmt.Sprint(a.rule, " ", a.node+1, ids(a.list)))
				}
				return result{len(seen), property.name, run}
			}
		}
		steps := w.Next(s.State)
		if visit != nil {
			visit(s.State, steps)
		}
		for _, step := range steps {
			if k := key(step.To); !seen[k] {
				seen[k] = true
				queue = append(queue, entry{step.To, &arrival{s.by, step.Rule, step.Node, step.List}})
			}
		}
	}
	return result{states: len(seen)}
}
