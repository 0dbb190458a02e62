package mdd

import (
	"errors"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/internal/testenv"
)

const levels, values = 4, 3

// A table gives each value's next, or -1 if it fails the test.
type table [values]int

func (t table) Apply(v uint32) (uint32, bool) { return uint32(t[v]), t[v] >= 0 }

type state [levels]uint32

func successors(s state, changes [][]Move) (all []state) {
changes:
	for _, moves := range changes {
		next, ok := s, false
		for _, m := range moves {
			next[m.Level], ok = m.Map.Apply(next[m.Level])
			if !ok {
				continue changes
			}
		}
		all = append(all, next)
	}
	return all
}

func TestClosureAgreesWithAPlainSearch(t *testing.T) {
	move := rapid.Custom(func(t *rapid.T) Move {
		return Move{rapid.IntRange(0, levels-1).Draw(t, "level"), table(rapid.SliceOfN(rapid.IntRange(-1, values-1), values, values).Draw(t, "map"))}
	})
	var ending, endless int
	testenv.Rapid(t, 3000, func(t *rapid.T) {
		changes := rapid.SliceOfN(rapid.SliceOfN(move, 1, 4), 1, 6).Draw(t, "changes")
		want, open, loops := map[state]bool{}, map[state]bool{}, false
		var visit func(state)
		visit = func(s state) {
			loops = loops || open[s]
			if !want[s] {
				want[s], open[s] = true, true
				for _, next := range successors(s, changes) {
					visit(next)
				}
				open[s] = false
			}
		}
		visit(state{})

		f := New(levels, func(*Forest) error { return nil })
		c := f.Closure(func(int, uint32) {})
		var all []*Change
		for i, moves := range changes {
			all = append(all, f.Change(moves...))
			c.Add(all[i])
		}
		set, got := c.Of(f.Zero()), map[state]bool{}
		for s := range f.States(set) {
			got[state(s)] = true
		}
		if !maps.Equal(got, want) || f.Count(set).Int64() != int64(len(want)) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if some := f.Image(set, all[0]); f.Union(f.Minus(set, some), some) != set || f.Intersect(set, some) != some || f.Intersect(f.Minus(set, some), some) != Empty {
			t.Fatal("a subset and the rest do not make up the set")
		}
		if (c.Recurrent(set, set, all, nil) != Empty) != loops {
			t.Fatalf("Recurrent does not find that loops is %t", loops)
		}
		switch ends := c.Ends(all); {
		case ends && loops:
			t.Fatal("Ends has missed a loop")
		case ends && len(want) > 1:
			ending++
		case loops:
			endless++
		}
	})
	if ending < 30 || endless < 30 {
		t.Errorf("only %d systems were shown to end, and %d are endless", ending, endless)
	}
}

type increment struct{}

func (increment) Apply(v uint32) (uint32, bool) { return v + 1, true }

var errEnough = errors.New("enough")

func TestAnInfiniteClosureStopsAtTheCheck(t *testing.T) {
	f := New(2, func(*Forest) error { return errEnough })
	c := f.Closure(func(int, uint32) {})
	c.Add(f.Change(Move{1, increment{}}))
	c.Of(f.Zero())
	if f.Err() != errEnough || c.Ends(nil) {
		t.Errorf("got %v", f.Err())
	}
}

func TestMakingChangesStopsAtTheCheck(t *testing.T) {
	f := New(1, func(*Forest) error { return errEnough })
	for last := range uint32(5000) {
		f.Change(Move{0, upTo(last)})
	}
	if f.Err() != errEnough {
		t.Errorf("got %v", f.Err())
	}
}

// upTo counts up to its value.
type upTo uint32

func (last upTo) Apply(v uint32) (uint32, bool) { return v + 1, v < uint32(last) }

func TestALongTestOfEndingStopsAtTheCheck(t *testing.T) {
	var limit error
	f := New(1, func(*Forest) error { return limit })
	c := f.Closure(func(int, uint32) {})
	count := []*Change{f.Change(Move{0, upTo(200)})}
	c.Add(count[0])
	c.Of(f.Zero())
	if !c.Ends(count) {
		t.Fatal("counting to 200 ends")
	}
	limit = errEnough
	if c.Ends(count) || f.Err() != errEnough {
		t.Errorf("got %v", f.Err())
	}
}

func TestRecurrentHeedsStrongFairness(t *testing.T) {
	f := New(1, func(*Forest) error { return nil })
	c := f.Closure(func(int, uint32) {})
	spin, leave := []*Change{f.Change(Move{0, table{1, 0, -1}})}, []*Change{f.Change(Move{0, table{-1, 2, -1}})}
	c.Add(spin[0])
	c.Add(leave[0])
	all := c.Of(f.Zero())
	if c.Recurrent(all, all, spin, [][]*Change{spin}) == Empty || c.Recurrent(all, all, spin, [][]*Change{spin, leave}) != Empty {
		t.Error("a run can spin for ever just if it need not leave")
	}
}
