package members

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease/members"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// These are the rows of model/lease/members/doc.go.
func TestEveryOrderOfChangesIsSafe(t *testing.T) {
	for _, row := range []struct {
		lists            string
		changes, crashes uint8
		states           int
		needs            func(testing.TB)
	}{
		{"123 1", 4, 0, 63_550, nil},
		{"1 2 3", 4, 0, 16_565, nil},
		{"12 13 1", 4, 0, 40_616, nil},
		{"123 124", 3, 1, 69_940, testenv.NeedsDeep},
		{"12 2 3", 4, 1, 117_586, testenv.NeedsDeep},
		{"1 2 3", 6, 0, 1_430_814, testenv.NeedsLong},
		{"1 2 13", 6, 0, 1_992_184, testenv.NeedsLong},
		{"1 12 123", 5, 0, 332_488, testenv.NeedsLong},
		{"123 1 4", 4, 0, 607_104, testenv.NeedsLong},
		{"123 124", 4, 1, 1_275_267, testenv.NeedsLong},
	} {
		t.Run(fmt.Sprint(row.lists, ",", row.changes), func(t *testing.T) {
			if row.needs != nil {
				row.needs(t)
			}
			w := world(row.lists, row.changes, row.crashes)
			var led model.Lists
			found := search(w, func(_ model.State, steps []model.Step) {
				for _, step := range steps {
					if step.Rule == "Win" {
						led = led.With(step.List)
					}
				}
			})
			if found.broken != "" || found.states != row.states {
				t.Errorf("got %+v, want %d states", found, row.states)
			}
			if led != w.Lists {
				t.Errorf("only the lists %05b ever give a token", led.All())
			}
		})
	}
}

// One of the first three rows finds each of these.
func TestMistakesAreCaught(t *testing.T) {
	t.Parallel()
	right := model.Reference()
	for _, mistake := range []struct {
		name, breaks string
		plant        func(*model.Rules)
	}{
		{"a pending node votes", "OneList", func(r *model.Rules) { r.Votes = func(model.Roster) bool { return true } }},
		{"a node reports before its grant has run out", "OneList", func(r *model.Rules) { r.Waits = false }},
		{"the terms of the old members are not taken", "KnowsNewest", func(r *model.Rules) { r.TakesTerms = false }},
		{"new folders are enough", "OneList", func(r *model.Rules) {
			r.Suffice = func(reports []model.Report) bool {
				reports = slices.Clone(reports)
				reports[0].Joining = false
				return right.Suffice(reports)
			}
		}},
		{"a second change forgets the first list", "OneList", func(r *model.Rules) {
			r.Take = func(roster model.Roster, list model.Set) model.Roster {
				if !roster.Unused {
					roster.Former = 0
				}
				return right.Take(roster, list)
			}
		}},
		{"going back takes effect at once", "OneList", func(r *model.Rules) {
			r.Take = func(roster model.Roster, list model.Set) model.Roster {
				next := right.Take(roster, list)
				if roster.Former.With(list) == roster.Former {
					next.Former = 0
				}
				return next
			}
		}},
		{"reports of an earlier epoch count", "OneList", func(r *model.Rules) { r.Counts = func(model.Roster, model.Report) bool { return true } }},
		{"a node that goes back believes one that never left", "OneList", func(r *model.Rules) {
			r.Believes = func(_ model.Roster, m model.Report) bool { return !m.Pending() }
		}},
		{"set-members accepts a majority of empty folders", "OneList", func(r *model.Rules) {
			r.Accepts = func(_, _ model.Set) bool { return true }
		}},
		{"a node leaves as soon as it has enough reports", "Completes", func(r *model.Rules) { r.Stays = false }},
		{"only a pending node is heard", "Completes", func(r *model.Rules) {
			r.Believes = func(model.Roster, model.Report) bool { return false }
			r.Counts = func(roster model.Roster, m model.Report) bool { return m.Pending() && right.Counts(roster, m) }
		}},
	} {
		var found result
		for _, w := range []model.World{world("1 2 3", 4, 0), world("12 13 1", 4, 0), world("123 1", 4, 0)} {
			mistake.plant(&w.Rules)
			if found.broken == "" {
				found = search(w, nil)
			}
		}
		t.Logf("%s: %d steps, %v", mistake.name, len(found.run), found.run)
		if found.broken != mistake.breaks {
			t.Errorf("%s: got %+v, want it to break %s", mistake.name, found, mistake.breaks)
		}
	}
}

// These take more changes to show.
func TestMistakesInWhatAReportNamesAreCaught(t *testing.T) {
	testenv.NeedsLong(t)
	right := model.Reference()
	for _, mistake := range []struct {
		name, lists, breaks string
		changes             uint8
		since               func(model.Report) uint8
	}{
		{"a list from an earlier epoch is not named", "1 2 3", "OneList", 5, func(m model.Report) uint8 { return m.Epoch }},
		{"the new list is always named", "1 2 13", "Completes", 6, func(model.Report) uint8 { return 0 }},
	} {
		w := world(mistake.lists, mistake.changes, 0)
		w.Suffice = func(reports []model.Report) bool {
			reports = slices.Clone(reports)
			for i, m := range reports {
				reports[i].Since = mistake.since(m)
			}
			return right.Suffice(reports)
		}
		found := search(w, nil)
		t.Logf("%s: %+v", mistake.name, found)
		if found.broken != mistake.breaks {
			t.Errorf("%s: want it to break %s", mistake.name, mistake.breaks)
		}
	}
}

func coreRoster(r model.Roster, knows bool) core.Roster {
	roster := core.Roster{Members: ids(r.Members), Term: lease.Term(bit(knows))}
	roster.Change = core.Change{Epoch: uint64(r.Epoch), Since: uint64(r.Since), Joining: r.Joining, Unused: r.Unused}
	for _, list := range r.Former.All() {
		roster.Former = append(roster.Former, ids(list))
	}
	return roster
}

// same ignores the order of the former lists, and lets the core have a higher term.
func same(got, want core.Roster) bool {
	got.Former = slices.SortedFunc(slices.Values(got.Former), slices.Compare)
	want.Former = slices.SortedFunc(slices.Values(want.Former), slices.Compare)
	got.Term = min(got.Term, want.Term)
	return reflect.DeepEqual(got, want)
}

// The core takes in all its reports at once. That must be a run of the model's
// steps on those reports, after which the model has no step left.
func TestTheCoreFollowsTheModel(t *testing.T) {
	w := world("1 2 3", 4, 0)
	if testenv.Deep() {
		w = world("12 2 3", 4, 0)
	}
	compared := map[string]bool{}
	search(w, func(s model.State, steps []model.Step) {
		for _, step := range steps {
			if p := step.Node; step.Rule == "Take" {
				compareTake(t, s.Rosters[p], step.To.Rosters[p])
			}
		}
		for p := range w.Nodes {
			if !s.Waiting.Has(p) {
				for _, view := range views(s, p) {
					if k := key(view); !compared[k] && !t.Failed() {
						compared[k] = true
						compareLearn(t, w, view, p)
					}
				}
			}
		}
	})
	t.Logf("%d sets of reports", len(compared))
}

func compareTake(t *testing.T, before, after model.Roster) {
	want := coreRoster(after, false)
	if before.Members == 0 { // it is for package leasefile to make a folder
		return
	}
	if got := coreRoster(before, false).Take(want.Members); !same(got, want) {
		t.Fatalf("%+v takes a list, and is %+v, want %+v", before, got, want)
	}
}

// views returns node p alone, with each choice of at most one report from each other.
func views(s model.State, p int) []model.State {
	alone := model.State{Knows: s.Knows & (1 << p), Waiting: ^model.Set(1 << p)}
	alone.Rosters[p] = s.Rosters[p]
	all := []model.State{alone}
	for _, m := range s.Reports {
		for _, view := range all {
			taken := slices.ContainsFunc(view.Reports, func(n model.Report) bool { return n.From == m.From })
			if int(m.From) != p && !taken && m.Members == s.Rosters[p].Members {
				view.Reports = append(slices.Clip(view.Reports), m)
				all = append(all, view)
			}
		}
	}
	return all
}

func compareLearn(t *testing.T, w model.World, view model.State, p int) {
	reports := map[spec.ID]core.Roster{}
	for _, m := range view.Reports {
		reports[spec.ID(m.From+1)] = coreRoster(m.Roster, m.Knows)
	}
	got := coreRoster(view.Rosters[p], view.Knows.Has(p)).Learn(spec.ID(p+1), maps.Clone(reports))
	view.Waiting |= 1 << p // so that its first step is to report to itself
	for queue := []model.State{view}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		steps := w.Learn(s, p)
		if len(steps) == 0 && same(got, coreRoster(s.Rosters[p], s.Knows.Has(p))) {
			return
		}
		for _, step := range steps {
			queue = append(queue, step.To)
		}
	}
	t.Errorf("node %d has %+v, and from %+v learns %+v, which the model cannot", p+1, view.Rosters[p], reports, got)
}
