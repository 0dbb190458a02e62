package leasefile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// maxFormer keeps a roster within one frame, whatever the size of its lists.
const maxFormer = 3

// Roster returns the record's part that the rules of a change read.
func (r *Record) Roster() core.Roster {
	return core.Roster{Members: sorted(r.Members), Term: r.Term, Change: r.Change}
}

// SetRoster forgets the folders of those who have left, once the change is complete.
// A node that has itself left forgets all, since it will not see them replaced. If
// it returns, it meets its peers as a new member does.
func (r *Record) SetRoster(roster core.Roster) {
	r.Members, r.Term, r.Change = roster.Members, roster.Term, roster.Change
	if !roster.Pending() {
		left := !slices.Contains(r.Members, r.ID)
		maps.DeleteFunc(r.Peers, func(id spec.ID, _ mesh.Known) bool { return left || !slices.Contains(r.Members, id) })
	}
}

// A Promise is what the operator says of the nodes whose folders are not given.
type Promise int

const (
	Nothing  Promise = iota
	Prepared         // each new member has its folder from SetMembers
	Stopped          // no node will run with an old list again, so the new one takes effect at once
)

// SetMembers gives the files in folders a new list of members, and the highest of
// their terms and floor, which it returns. It locks and reads all before it writes
// any.
func SetMembers(members []spec.ID, folders map[spec.ID]string, floor lease.Term, promise Promise) (lease.Term, error) {
	if floor > MaxTerm {
		return 0, fmt.Errorf("the term %d is over the limit of %d", floor, lease.Term(MaxTerm))
	}
	members = sorted(members)
	var files []*File
	var timeoutMS int64
	for _, id := range slices.Sorted(maps.Keys(folders)) {
		f, err := lockAndRead(folders[id], id)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		if promise == Nothing {
			if err := f.checkNewcomers(members, folders); err != nil {
				return 0, err
			}
		}
		if err := f.take(members, promise == Stopped); err != nil {
			return 0, err
		}
		files = append(files, f)
		floor, timeoutMS = max(floor, f.Term), max(timeoutMS, f.TimeoutMS)
	}
	for _, f := range files {
		f.Term, f.TimeoutMS = floor, timeoutMS
	}
	settled := settle(files)
	// No folder may count on another's change before that is durable.
	if err := saveAll(files); err != nil || settled == nil {
		return floor, err
	}
	for _, f := range files {
		f.SetRoster(settled[f.ID])
	}
	return floor, saveAll(files)
}

// checkNewcomers refuses a list whose new members could found a cluster of their
// own. On empty folders and out of reach of the old members, they cannot tell a
// change from a first start, so only this command can stand in their way. If they
// are no majority, each majority has an old member, which waits for the others.
func (f *File) checkNewcomers(members []spec.ID, folders map[spec.ID]string) error {
	old := f.Members // the last list that the node knows to have been in effect
	if len(f.Change.Former) > 0 {
		old = f.Change.Former[0]
	}
	if f.Change.Joining || !slices.Contains(old, f.ID) || slices.Equal(sorted(f.Members), members) {
		return nil
	}
	newcomers := slices.DeleteFunc(slices.Clone(members), func(id spec.ID) bool { return slices.Contains(old, id) })
	elsewhere := slices.ContainsFunc(newcomers, func(id spec.ID) bool { return folders[id] == "" })
	if 2*len(newcomers) <= len(members) || !elsewhere {
		return nil
	}
	return fmt.Errorf("the new nodes %v alone are a majority of %v, so on empty folders they could elect a second leader. "+
		"Run set-members for each of them before it starts, and then repeat this with --prepared (node.SetPreparedMembers)", newcomers, members)
}

func (f *File) take(members []spec.ID, force bool) error {
	roster := f.Roster()
	switch {
	case f.New && !slices.Contains(members, f.ID):
		return fmt.Errorf("node %d is not among the members %v, and has no data file at %s", f.ID, members, f.path)
	case force:
		roster.Members, roster.Change = members, core.Change{Epoch: f.Change.Epoch, Since: f.Change.Epoch}
		f.Identity, f.Peers = "", nil
	case f.New:
		roster = core.Roster{Members: members, Change: core.Change{Unused: true}}.Join()
	default:
		roster = roster.Take(members)
	}
	if len(roster.Former) > maxFormer {
		return fmt.Errorf("node %d has run with the lists %v, and no change between them is complete: complete the last one first, or see docs/guide/members.md", f.ID, roster.Former)
	}
	f.SetRoster(roster)
	return nil
}

// settle lets the files report to each other, as their nodes would. If that
// completes the change, it returns the rosters that follow, and leaves each file
// as it reported. Otherwise it changes nothing, and returns nil.
func settle(files []*File) map[spec.ID]core.Roster {
	var epoch uint64
	for _, f := range files {
		epoch = max(epoch, f.Change.Epoch)
	}
	reports := map[spec.ID]core.Roster{}
	for _, f := range files {
		report := f.Roster()
		report.Epoch, report.Unused = epoch, false
		reports[f.ID] = report
	}
	rosters := maps.Clone(reports)
	for range 2 { // those that leave hear it from the members
		for _, f := range files {
			rosters[f.ID] = rosters[f.ID].Learn(f.ID, rosters)
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(rosters)), core.Roster.Pending) {
		return nil
	}
	for _, f := range files {
		f.SetRoster(reports[f.ID])
	}
	return rosters
}

func saveAll(files []*File) error {
	for _, f := range files {
		if err := f.Save(); err != nil {
			return fmt.Errorf("%w. It is safe to do this again", err)
		}
	}
	return nil
}
