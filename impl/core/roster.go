package core

import (
	"maps"
	"slices"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A Roster is what a data folder says of the members, and what its node reports
// to its peers. model/lease/members/doc.go has the rules by which it changes.
type Roster struct {
	Members []spec.ID  `json:"members"` // sorted
	Term    lease.Term `json:"term"`
	Change
}

// A Change is the part of a Roster that is zero until the members first change.
type Change struct {
	// Epoch numbers the attempts to make a list take effect. It never falls.
	Epoch uint64 `json:"epoch,omitempty"`

	// Since is the epoch in which the node took its list or, once it is no longer
	// pending, one in which that list took effect.
	Since uint64 `json:"since,omitempty"`

	Former  [][]spec.ID `json:"former,omitempty"`  // the earlier lists that may still be in effect
	Joining bool        `json:"joining,omitempty"` // the folder is new, and knows no list that was in effect
	Unused  bool        `json:"unused,omitempty"`  // the node has not run since it took its list
}

// Pending reports whether the node must neither vote nor stand, since its list
// may not be in effect.
func (r Roster) Pending() bool { return len(r.Former) > 0 || r.Joining }

// named returns the lists that may have taken effect before the node's epoch, or
// are in effect, as far as it knows. Its report counts only with a majority of each.
func (r Roster) named() [][]spec.ID {
	if r.Pending() && r.Since == r.Epoch {
		return r.Former
	}
	return append(slices.Clip(r.Former), r.Members)
}

// Take returns the roster of a stopped node that has taken a sorted list.
func (r Roster) Take(members []spec.ID) Roster {
	if slices.Equal(r.Members, members) {
		return r
	}
	listed := slices.ContainsFunc(r.Former, func(list []spec.ID) bool { return slices.Equal(list, r.Members) })
	if !r.Unused && !listed {
		r.Former = append(slices.Clip(r.Former), r.Members)
	}
	if !r.Unused { // nobody has heard of an unused list, so a slip leaves no trace
		r.Epoch++
	}
	r.Members, r.Since, r.Unused = members, r.Epoch, true
	return r
}

// Join returns the roster of a new folder that finds its cluster there already.
func (r Roster) Join() Roster {
	r.Epoch, r.Since, r.Joining = 1, 1, true
	return r
}

// Learn returns the roster of node self once it has the reports of some others.
// A node may only report, or learn, when all grants from before its start have run out.
func (r Roster) Learn(self spec.ID, reports map[spec.ID]Roster) Roster {
	agreed := map[spec.ID]Roster{}
	for id, report := range reports {
		if id != self && slices.Equal(report.Members, r.Members) {
			agreed[id] = report
			r.Epoch = max(r.Epoch, report.Epoch)
		}
	}
	if !r.Pending() {
		return r
	}
	// A node that leaves waits for a majority of members that are not pending.
	// After that, neither this change nor the next needs its report.
	leaves := !slices.Contains(r.Members, self)
	since, term := uint64(0), r.Term
	for _, report := range agreed {
		term = max(term, report.Term)
		if !report.Pending() && !leaves {
			since = max(since, report.Since)
		}
	}
	agreed[self] = r
	present := len(lacking(r.Members, agreed)) == 0
	maps.DeleteFunc(agreed, func(_ spec.ID, report Roster) bool { return report.Epoch < r.Epoch || leaves && report.Pending() })
	if present && suffice(agreed) {
		since = r.Epoch
	}
	if since < r.Since {
		return r
	}
	return Roster{r.Members, term, Change{Epoch: r.Epoch, Since: since}}
}

// suffice reports whether some of the reports, not all from new folders, come
// from a majority of every list that they name. It deletes the others.
func suffice(reports map[spec.ID]Roster) bool {
	short := func(list []spec.ID) bool { return len(lacking(list, reports)) > 0 }
	for size := 0; size != len(reports); {
		size = len(reports)
		for id, report := range reports {
			if slices.ContainsFunc(report.named(), short) {
				delete(reports, id)
			}
		}
	}
	for _, report := range reports {
		if !report.Joining {
			return true
		}
	}
	return false
}

// Awaited returns the nodes that have not reported in this epoch, from the node's
// own list and each named one, if that list still lacks a majority.
func (r Roster) Awaited(self spec.ID, reports map[spec.ID]Roster) (ids []spec.ID) {
	counted := map[spec.ID]Roster{self: r}
	for id, report := range reports {
		if id != self && report.Epoch == r.Epoch && slices.Equal(report.Members, r.Members) {
			counted[id] = report
		}
	}
	ids = lacking(r.Members, counted)
	for _, report := range counted {
		for _, list := range report.named() {
			ids = append(ids, lacking(list, counted)...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// lacking returns the nodes of a list that have not reported, unless a majority have.
func lacking(list []spec.ID, reports map[spec.ID]Roster) (ids []spec.ID) {
	for _, id := range list {
		if _, reported := reports[id]; !reported {
			ids = append(ids, id)
		}
	}
	if 2*len(ids) < len(list) {
		return nil
	}
	return ids
}
