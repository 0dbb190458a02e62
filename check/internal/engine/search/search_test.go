package search

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"testing/synctest"
	"time"
)

type point [3]int

// lattice counts up in three dimensions, each to size, or without end if that is
// 0. Every coordinate is repeated in several fields, so that rows outgrow nearWords.
func lattice(size int, visit func(point) (Marks, error)) System {
	return &Plain[point, int]{
		Split: func(p point, parts []int) []int {
			for range 15 {
				parts = append(parts, p[:]...)
			}
			return parts
		},
		Join: func(parts []int) point { return point(parts[len(parts)-3:]) },
		Next: func(p point, emit func(Edge, point)) (Marks, error) {
			for axis := range p {
				next := p
				next[axis]++
				if next[axis] != size {
					emit(Edge{Event: uint32(axis), Rule: uint8(axis), Fair: true}, next)
				}
			}
			return visit(p)
		},
	}
}

func unmarked(point) (Marks, error) { return 0, nil }

func TestFieldsWidenAndAnyNumberOfWorkersAgree(t *testing.T) {
	const size = 20
	marks := func(p point) (Marks, error) {
		if p[0] > 8 && p[1] > 10 || p[2] == size-1 && p[1] > 0 {
			return FirstMark | Unsettled, nil
		}
		return 0, nil
	}
	for _, limit := range []int64{0, size * size * size, size*size*size - 1, 3000} {
		options := Options{Limits: Limits{States: limit, Workers: 1}, Witness: FirstMark, Liveness: true}
		want := run(t, lattice(size, marks), options)
		if complete := limit == 0 || limit == size*size*size; want.Complete != complete || complete != (want.Cut == "") || complete != (want.Lasso != nil) {
			t.Errorf("limit %d: complete %t, cut %q, lasso %v", limit, want.Complete, want.Cut, want.Lasso)
		}
		if want.Complete && (want.States != size*size*size || want.Taken[2] != size*size*(size-1) || len(want.Paths[FirstMark]) != size) {
			t.Errorf("%d states, %d steps on one axis, and the path %v", want.States, want.Taken[2], want.Paths)
		}
		options.Workers = 5
		if got := run(t, lattice(size, marks), options); !reflect.DeepEqual(got, want) {
			t.Errorf("limit %d: five workers found %+v, and one %+v", limit, got, want)
		}
	}
}

func TestAnInterruptedSearchStillFindsALassoNearTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	system := lattice(0, nil).(*Plain[point, int])
	system.Next = func(p point, emit func(Edge, point)) (Marks, error) {
		if p[1] > 0 {
			return Unsettled, nil
		} else if p[0] == 9 {
			cancel()
		}
		emit(Edge{Fair: true}, point{p[0] + 1})
		emit(Edge{Event: 1}, point{p[0], 1})
		return 0, nil
	}
	if result, err := Run(ctx, system, Options{Liveness: true}); err != nil || result.Cut != Interrupted || result.Lasso == nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLimitsEndAnEndlessSearch(t *testing.T) {
	check := func(t *testing.T, result *Result, want Cut) {
		t.Helper()
		d := int64(result.Depth)
		if result.Complete || result.Cut != want || result.States != (d+1)*(d+2)*(d+3)/6 {
			t.Errorf("complete %t, cut %q, %d states to depth %d; want the cut %q and whole levels", result.Complete, result.Cut, result.States, d, want)
		}
	}
	t.Run("states", func(t *testing.T) {
		check(t, run(t, lattice(0, unmarked), Options{Limits: Limits{States: 5000}}), StateLimit)
	})
	t.Run("width", func(t *testing.T) {
		check(t, run(t, lattice(0, unmarked), Options{Width: 100}), StateLimit)
	})
	t.Run("memory", func(t *testing.T) {
		check(t, run(t, lattice(0, unmarked), Options{Limits: Limits{Memory: HeapBytes() + 2<<20}, Liveness: true}), MemoryLimit)
		check(t, run(t, lattice(0, unmarked), Options{Limits: Limits{Memory: 1}}), MemoryLimit)
	})
	t.Run("time", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			slow := func(point) (Marks, error) {
				time.Sleep(time.Millisecond)
				return 0, nil
			}
			var reports int
			options := Options{Limits: Limits{Time: 2 * time.Second, Workers: 1}, Progress: func(Progress) { reports++ }}
			check(t, run(t, lattice(0, slow), options), TimeLimit)
			if reports < 4 {
				t.Errorf("%d reports of progress in two seconds", reports)
			}
		})
	})
	t.Run("interrupt", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		result, err := Run(ctx, lattice(0, func(p point) (Marks, error) {
			if p[0] == 9 {
				cancel()
			}
			return FirstMark * Marks(p[1]/3&1), nil
		}), Options{Witness: FirstMark})
		cancel()
		if err != nil || len(result.Paths[FirstMark]) != 3 {
			t.Fatalf("%v, %v; want the failure that was found before the interrupt", result, err)
		}
		check(t, result, Interrupted)
	})
	t.Run("first failure", func(t *testing.T) {
		marks := func(p point) (Marks, error) { return FirstMark * Marks(p[1]/3&1), nil }
		result := run(t, lattice(0, marks), Options{StopAt: FirstMark})
		check(t, result, FirstFound)
		if result.Depth != 3 {
			t.Errorf("stopped at depth %d, want 3", result.Depth)
		}
	})
}

func TestAFairCycleIsFoundInAPartOfAnEndlessGraph(t *testing.T) {
	g := graph{{Unsettled, []arc{{'a', 1}}}, {0, []arc{{'a', 0}, {'X', 2}}}}
	for s := 2; s < 100; s++ {
		g = append(g, vertex{Unsettled, []arc{{'a', s + 1}}})
	}
	options := Options{Limits: Limits{States: 50}, Liveness: true}
	if result := run(t, g.system(), options); result.Complete || result.Lasso == nil {
		t.Errorf("complete %t, lasso %v", result.Complete, result.Lasso)
	}
	g[1].arcs[1].event = 'e'
	if result := run(t, g.system(), options); result.Lasso != nil {
		t.Errorf("took the edge of the search for a dead end: %v", result.Lasso)
	}
}

func TestAnExpandersErrorEndsTheSearch(t *testing.T) {
	broke := errors.New("broke")
	_, err := Run(t.Context(), lattice(0, func(p point) (Marks, error) {
		if p == (point{9, 9, 9}) {
			return 0, broke
		}
		return 0, nil
	}), Options{})
	if err != broke {
		t.Errorf("got %v", err)
	}
}

func TestRowsWithOneHashStayApart(t *testing.T) {
	// The hash of two words is that of the second, mixed with a function of the first.
	rows := []uint64{1, mix(seed, 1), 2, mix(seed, 2), 1, mix(seed, 1)}
	if hash(rows[:2]) != hash(rows[2:4]) {
		t.Fatal("the rows do not collide")
	}
	var s store
	defer s.free()
	var f finder
	s.top.Store(1)
	if err := errors.Join(s.resize(minSlotBits, 2, false, 1), s.find(&f, rows)); err != nil || !reflect.DeepEqual(f.states, []uint32{1, 2, 1}) {
		t.Errorf("numbered them %v: %v", f.states, err)
	}
}
