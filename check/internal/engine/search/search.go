// Package search explores a finite state graph exhaustively. It knows nothing
// of elections: a state is a packed row of small integers, stored whole, so
// that no verdict rests on a hash.
//
// Whatever it reports is the same for any number of workers, unless the clock
// or the memory limit cut it off.
package search

import (
	"context"
	"errors"
	"math/bits"
	"runtime"
	"time"
)

// A System is a state graph. A state is a value for each of Fields fields, and
// in the initial state all are zero.
type System interface {
	Fields() int

	// Expander returns an expander for the sole use of one worker.
	Expander(*Layout) Expander
}

// An Expander adds the successors of row to the batch, and returns the state's
// marks. The order of the successors may depend on nothing but the state.
type Expander interface {
	Expand(row []uint64, batch *Batch) (Marks, error)
}

// An Edge labels a transition, in numbers that the system chooses.
type Edge struct {
	Event uint32 // what strong fairness is about, and what a path is made of
	Rule  uint8  // only counted
	Fair  bool   // if enabled again and again, the event is taken again and again
	Sent  uint16 // how many messages, if the system counts them
}

// Marks are facts about a state. A system defines its own from FirstMark up.
type Marks uint16

const (
	Unsettled Marks = 1 << iota // a fair run may be in such states only finitely often
	Restless                    // a fair run may not stay in such states for ever
	Urgent                      // the state cannot last, though no fair event may be enabled
	stuck                       // no fair event changes the state
	FirstMark
)

// Limits end a search early. Zero means no limit, except that Memory then is
// three quarters of what the process can have, and Workers is all cores.
type Limits struct {
	States  int64
	Memory  int64 // in bytes, for the whole process
	Time    time.Duration
	Workers int
}

// Options say what a search looks for.
type Options struct {
	Limits
	Width    int64 // if set, a level with more states counts as the StateLimit
	Witness  Marks // find a shortest path to each of these marks
	StopAt   Marks // end with the first level that has any of these
	Liveness bool  // look for a fair run that Unsettled or Restless forbids

	// Duration, if set, asks for the Longest run. It returns how long a transition
	// takes, or a negative number for one that is on no cycle and is to be left out.
	// At most one of a state's transitions may take time.
	Duration func(Edge) int

	// Cost, if set, asks for the Cost of being Unsettled. It returns what a
	// transition costs, or a negative number to leave it out.
	Cost func(Edge) int

	// Progress is called about five times a second, never concurrently.
	Progress func(Progress)

	// Visit is called after a complete search for each state, numbered from 0,
	// with its fields and its transitions. It must not keep its arguments.
	Visit func(state int, fields []uint32, edges []Edge, targets []uint32)
}

// Progress is a snapshot of a running search.
type Progress struct {
	States, Waiting int64 // found, and of those not yet expanded
	Depth           int
	Nodes           int64 // in place of the above, when decision diagrams hold the states
	Memory          int64
	Elapsed         time.Duration
	Cycles          bool // the graph is built, and is being searched for fair cycles
}

// A Cut is the reason that a search ended early.
type Cut string

const (
	StateLimit  Cut = "state limit"
	MemoryLimit Cut = "memory limit"
	TimeLimit   Cut = "time limit"
	Interrupted Cut = "interrupt"
	FirstFound  Cut = "first failure"
)

func (c Cut) Error() string { return string(c) }

// A Result describes the states within Depth steps of the initial one. Unless
// Complete, there are more. Depth is -1 if not even the initial one was covered.
type Result struct {
	Complete bool
	Cut      Cut // also set if the graph is complete but the search for cycles is not
	Depth    int
	tally

	Paths  map[Marks][]Edge // for each mark of Witness that some state has
	Lasso  *Lasso           // with Liveness, if one was found
	Cyclic Marks            // with Liveness, all those of the Unsettled states that are on a cycle of two steps or more

	Longest *Longest // with Duration and Liveness, if the search is whole and found no Lasso
	Cost    *Cost    // with Cost, if the search is whole
}

// A Lasso is a fair run that goes on for ever: Prefix, then Loop again and
// again. With no Loop, it stays in the last state of Prefix.
type Lasso struct{ Prefix, Loop []Edge }

type tally struct {
	States, Transitions int64
	Taken               [256]int64 // transitions, by Edge.Rule
	marked              [16]int64
}

// Marked returns how many states have the one given mark.
func (t *tally) Marked(mark Marks) int64 { return t.marked[bits.TrailingZeros16(uint16(mark))] }

func (t *tally) add(other *tally) {
	t.States += other.States
	t.Transitions += other.Transitions
	for i, n := range other.Taken {
		t.Taken[i] += n
	}
	for i, n := range other.marked {
		t.marked[i] += n
	}
}

// Run searches the system. Limits and the end of ctx are reported in the
// result; an error is one that an expander returned.
func Run(ctx context.Context, system System, options Options) (*Result, error) {
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if options.Visit != nil {
		options.Workers = 1 // one worker leaves no gaps in the numbering
	}
	s := &searcher{Options: options, system: system, layout: newLayout(system.Fields()), watch: NewWatch(ctx, options.Limits, options.Progress)}
	defer s.store.free()
	result := &Result{Depth: -1, Paths: map[Marks][]Edge{}}

	err := s.breadthFirst(result)
	if err != nil && !errors.As(err, &result.Cut) {
		return nil, err
	}
	result.Complete = err == nil
	if result.Depth < 0 {
		return result, nil
	}
	s.levels = s.levels[:result.Depth+2]
	if err := s.findWitnesses(result); err != nil {
		return nil, err
	}
	err = s.analyse(result)
	if err != nil && !errors.As(err, &result.Cut) {
		return nil, err
	}
	if options.Visit != nil && result.Complete {
		return result, s.visitAll()
	}
	return result, nil
}

// analyse adds to the result what the options ask about the graph as a whole.
func (s *searcher) analyse(result *Result) (err error) {
	// A fair cycle in part of the graph is one in all of it.
	if s.Liveness {
		if result.Cut == TimeLimit || result.Cut == Interrupted {
			s.keepFirstLevels()
		}
		result.Lasso, err = s.findLasso()
		result.Cyclic = s.cyclic
		if err != nil {
			return err
		}
	}
	if result.Cut != "" {
		return nil
	}
	if s.Duration != nil && s.Liveness && result.Lasso == nil {
		result.Longest, err = s.findLongest()
		if err != nil {
			return err
		}
	}
	if s.Cost != nil {
		result.Cost, err = s.findCost()
	}
	return err
}
