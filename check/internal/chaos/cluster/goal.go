package cluster

import (
	"slices"
	"time"

	"github.com/elect/elect/spec"
)

// A group is running processes that can reach each other, and what is demanded of them.
type group struct {
	ids    []spec.ID
	need   int       // how many must agree on a leader among them; if 0, none may lead
	winner spec.Name // who it must be; if nobody, any
}

// A view is what counts in an answer.
type view struct {
	named           spec.Name
	leads, roleOnly bool
	changes         int
}

// A run is a series of like answers, with its last question and its first reply.
type run struct {
	view
	poll
	token uint64
}

// A goal is the answers that a phase waits for.
type goal struct {
	groups   []group // the largest first
	runs     map[spec.ID]run
	relapses int
}

func (g *goal) record(s sample) {
	i := slices.IndexFunc(g.groups, func(g group) bool { return slices.Contains(g.ids, s.id) })
	if i < 0 {
		return
	}
	v := view{s.named, s.leads, s.RoleOnly, s.Changes}
	if g.groups[i].need == 0 {
		v = view{leads: s.leads}
	}
	if r, running := g.runs[s.id]; running && s.err == nil && r.view == v {
		g.runs[s.id] = run{v, poll{s.asked, r.replied}, s.Token}
		return
	}
	_, before, lasted := g.agreement()
	g.runs[s.id] = run{v, s.poll, s.Token}
	if s.err != nil {
		delete(g.runs, s.id)
	}
	if _, after, _ := g.agreement(); lasted > 0 && !after.Equal(before) {
		g.relapses++
	}
}

// agreement returns the largest group's leader, and since when and for how long
// all are known to have answered rightly. The time is zero if some now do not.
func (g *goal) agreement() (leader spec.Name, from time.Time, lasted time.Duration) {
	var to time.Time
	for i, group := range g.groups {
		named, runs := g.support(group)
		if runs == nil {
			return spec.Name{}, time.Time{}, 0
		} else if i == 0 {
			leader, to = named, runs[0].asked
		}
		for _, r := range runs {
			if r.replied.After(from) {
				from = r.replied
			}
			if r.asked.Before(to) {
				to = r.asked
			}
		}
	}
	return leader, from, to.Sub(from)
}

// isMet is true of no goal too.
func (g *goal) isMet() bool {
	if g == nil {
		return true
	}
	_, from, _ := g.agreement()
	return !from.IsZero()
}

// support returns a group's leader and the runs that meet the demand, or nil.
func (g *goal) support(group group) (leader spec.Name, runs []run) {
	var leaders []run
	for _, id := range group.ids {
		if r, answered := g.runs[id]; answered && r.leads {
			leaders = append(leaders, r)
		} else if answered {
			runs = append(runs, r)
		}
	}
	switch {
	case group.need == 0 && len(runs) == len(group.ids):
		return leader, runs
	case group.need == 0 || len(leaders) != 1 || group.winner != spec.Name{} && group.winner != leaders[0].named:
		return leader, nil
	}
	leader = leaders[0].named
	runs = slices.DeleteFunc(runs, func(r run) bool { return !r.roleOnly && r.named != leader })
	if 1+len(runs) < group.need {
		return leader, nil
	}
	slices.SortFunc(runs, func(a, b run) int { return a.replied.Compare(b.replied) })
	return leader, append(leaders, runs[:group.need-1]...)
}
