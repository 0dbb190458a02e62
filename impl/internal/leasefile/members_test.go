package leasefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// folders makes those of the members 1 to 3, with the terms 9 to 7, and returns
// a function that picks some.
func folders(t *testing.T) func(...spec.ID) map[spec.ID]string {
	root := t.TempDir()
	pick := func(ids ...spec.ID) map[spec.ID]string {
		picked := map[spec.ID]string{}
		for _, id := range ids {
			picked[id] = filepath.Join(root, fmt.Sprint(id))
		}
		return picked
	}
	for id, dir := range pick(1, 2, 3) {
		f, _ := Open(dir, id, []spec.ID{1, 2, 3})
		f.Term, f.TimeoutMS = lease.Term(10-id), 200
		if err := f.Save(); err != nil {
			t.Fatal(err)
		}
		f.Close()
	}
	return pick
}

func read(t *testing.T, id spec.ID, dir string) *File {
	t.Helper()
	f, err := lockAndRead(dir, id)
	if err != nil {
		t.Fatal(err)
	}
	f.Close()
	return f
}

func TestAListTakesEffectAtOnceOnlyWithAMajorityOfOldAndNew(t *testing.T) {
	for _, c := range []struct {
		given       []spec.ID
		floor, want lease.Term
		promise     Promise
		pending     bool
	}{
		{given: []spec.ID{1, 2, 3, 4}, want: 9},
		{given: []spec.ID{2, 3}, floor: 2, want: 8},
		{given: []spec.ID{1, 2}, want: 9, pending: true},
		{given: []spec.ID{2, 4}, floor: 20, want: 20, pending: true},
		{given: []spec.ID{2, 4}, promise: Stopped, want: 8},
	} {
		given := folders(t)(c.given...)
		for range 2 { // the second time changes nothing
			if term, err := SetMembers([]spec.ID{4, 2, 3}, given, c.floor, c.promise); err != nil || term != c.want {
				t.Errorf("%+v: got %d and %v", c, term, err)
			}
			for id, dir := range given {
				f := read(t, id, dir)
				if fmt.Sprint(f.Members) != "[2 3 4]" || f.Term != c.want || f.TimeoutMS != 200 || f.Roster().Pending() != c.pending || f.Change.Epoch > 1 {
					t.Errorf("%+v: node %d has %+v", c, id, f.Record)
				}
				if wantVersion := map[bool]int{false: 2, true: 1}[c.promise == Stopped]; f.Version != wantVersion {
					t.Errorf("%+v: node %d has version %d", c, id, f.Version)
				}
			}
		}
	}
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	pick := folders(t)
	running, _ := Open(pick(3)[3], 3, []spec.ID{1, 2, 3})
	defer running.Close()
	for _, c := range []struct {
		given []spec.ID
		floor lease.Term
		want  string
	}{
		{given: []spec.ID{1, 2, 5}, want: "node 5 is not among the members"},
		{given: []spec.ID{1, 2, 3}, want: "in use"},
		{given: []spec.ID{1}, floor: MaxTerm + 1, want: "over the limit"},
	} {
		if _, err := SetMembers([]spec.ID{1, 2, 4}, pick(c.given...), c.floor, Nothing); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		if f := read(t, 1, pick(1)[1]); f.Version != 1 || fmt.Sprint(f.Members) != "[1 2 3]" {
			t.Errorf("%+v: node 1 has %+v", c, f.Record)
		}
	}
}

func TestNewMembersThatAreAMajorityMustBePrepared(t *testing.T) {
	for _, c := range []struct {
		list, given []spec.ID
		promise     Promise
		refused     bool
	}{
		{list: []spec.ID{1, 2, 3, 4, 5}, given: []spec.ID{1}},
		{list: []spec.ID{1, 4}, given: []spec.ID{1}},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{1}, refused: true},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{2}, refused: true},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{1, 4}, refused: true},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{1, 4, 5}},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{4}},
		{list: []spec.ID{1, 4, 5}, given: []spec.ID{1}, promise: Prepared},
		{list: []spec.ID{4}, given: []spec.ID{1}, refused: true},
	} {
		// A first list that has not taken effect makes nobody an old member.
		for _, first := range [][]spec.ID{{1, 2, 3}, {1, 2, 3, 4, 5, 6}} {
			pick := folders(t)
			if _, err := SetMembers(first, pick(1, 2), 0, Nothing); err != nil {
				t.Fatal(err)
			}
			_, err := SetMembers(c.list, pick(c.given...), 0, c.promise)
			if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "--prepared") {
				t.Errorf("%+v after %v: got %v", c, first, err)
			}
		}
	}
}

func TestOnlyListsThatANodeRanWithAreKeptAndOnlySoMany(t *testing.T) {
	given := folders(t)(1)
	change := func(last spec.ID, runs bool) error {
		_, err := SetMembers([]spec.ID{1, 2, last}, given, 0, Nothing)
		if f := read(t, 1, given[1]); err == nil && runs {
			f.Change.Unused = false
			return f.Save()
		}
		return err
	}
	for last := range spec.ID(5) {
		if err := change(10+last, last > 1); err != nil {
			t.Fatal(err)
		}
	}
	want := "node 1 has run with the lists [[1 2 3] [1 2 12] [1 2 13] [1 2 14]], and no change between them is complete"
	if err := change(20, false); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

// Nodes have files like this on their disks, so it must never be changed.
func TestVersionTwoIsReadAndWrittenAsEver(t *testing.T) {
	content, _ := os.ReadFile("testdata/version-2")
	f, err := open(t, string(content))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(f.Roster(), f.Drained); got != "{[0 9 100] 1798551153001 {3 2 [[0 9]] true true}} true" || string(f.encode()) != string(content) {
		t.Errorf("read %s, and would write %s", got, f.encode())
	}
}
