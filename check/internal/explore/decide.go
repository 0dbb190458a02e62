package explore

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"runtime/debug"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/spec"
)

// A Method is a way to cover every run of a world.
type Method string

const (
	Auto         Method = ""
	Plain        Method = "plain"
	Diagrams     Method = "diagrams"
	PartialOrder Method = "partial-order"
	Symmetry     Method = "symmetry"
)

// A Reduction covers every run without listing every state. It only ever shows
// that a property holds: all counterexamples come from the plain search.
type Reduction struct {
	Method Method
	Cover  func(context.Context, Options) (Cover, error)
}

// The plain search goes this far before a reduction is tried. These are counts
// and not times, so that the choice is the same on every machine.
const (
	plainStates  = 5_000_000
	plainWidth   = 500_000 // in one level: a graph with more is nearly always far larger
	forcedStates = 50_000  // if the method is given, and the search is only for failures
)

// AllFailed ends a search that has a counterexample to every property.
const AllFailed search.Cut = "failure of every property"

// Decide judges the cold start, and gives the verdicts that Run would on all that follows it.
func Decide(ctx context.Context, w World, options Options, reductions ...Reduction) (*Report, error) {
	r, err := decide(ctx, w, options, reductions)
	if err != nil {
		return nil, err
	}
	return r, r.judgeStart()
}

// decide takes the cheapest means. It begins a
// plain search, which finishes a small world and finds the failures near the
// start of a large one. Then it tries the reductions in turn, or the one that
// the options name. Whatever they leave undecided goes to a full plain search.
func decide(ctx context.Context, w World, options Options, reductions []Reduction) (*Report, error) {
	forced := options.Method != Auto && options.Method != Plain
	first, reductions, err := plan(options, forced, reductions)
	if err != nil {
		return nil, err
	}
	r, err := Run(ctx, w, first)
	if err != nil {
		return nil, err
	}
	kept := []spec.Verdict{spec.Fails, spec.Holds}
	switch {
	case r.Cut == EndlessStart || r.Cut == FailedStart:
		return r, nil
	case forced:
		kept = kept[:1]
	case reductions == nil || r.Cut != search.StateLimit && r.Cut != search.MemoryLimit:
		return r, nil
	case r.Properties.undecided() == nil:
		r.Cut = AllFailed
		return r, nil
	}
	found := r.Properties
	r.Properties = Undecided(w.About(), options)
	r.Properties.Learn(found, kept...)

	for _, reduction := range reductions {
		freeMemory()
		// A reduction may ask the rules what no run would, and they need not have an answer.
		if cover, err := reduction.Cover(ctx, options); err == nil {
			r.add(reduction.Method, cover, forced)
		} else if forced {
			return nil, err
		}
		if r.Properties.undecided() == nil {
			return r, nil
		}
	}
	if options.OnlyReduce {
		return r, nil
	}
	return r, r.finish(ctx, options, forced)
}

// plan returns the options of the first plain search, and the reductions to try after it.
func plan(options Options, forced bool, reductions []Reduction) (Options, []Reduction, error) {
	if forced {
		reductions, err := named(options.Method, reductions)
		options.States = min(forcedStates, cmp.Or(options.States, forcedStates))
		return options, reductions, err
	}
	limit := cmp.Or(options.PlainStates, plainStates)
	if options.Method == Plain || reductions == nil || options.States != 0 && options.States <= limit {
		return options, nil, nil
	}
	options.States, options.width = limit, plainWidth
	return options, reductions, nil
}

// freeMemory returns what the last search took, if that is much, since it would count against the next.
func freeMemory() {
	if search.HeapBytes() > 256<<20 {
		debug.FreeOSMemory()
	}
}

func named(method Method, reductions []Reduction) ([]Reduction, error) {
	names := string(Plain)
	for _, r := range reductions {
		if r.Method == method {
			return []Reduction{r}, nil
		}
		names += ", " + string(r.Method)
	}
	return nil, fmt.Errorf("there is no method %.40q here: the methods are %s", method, names)
}

// add takes a reduction's verdicts. It becomes the report's method if it decides anything.
func (r *Report) add(method Method, cover Cover, decides bool) {
	for _, property := range cover.Holds {
		if r.Properties[property].Verdict == spec.Unknown && cover.Complete {
			r.Properties[property], decides = Finding{Verdict: spec.Holds, Method: method}, true
		}
	}
	if decides {
		r.Method, r.Cover = method, cover
	}
}

// finish has the plain search decide what is left.
func (r *Report) finish(ctx context.Context, options Options, forced bool) error {
	if r.Properties[r.World.About().Liveness].Verdict != spec.Unknown {
		options.SafetyOnly, options.StopAt = true, r.Properties.undecided()
	}
	for {
		freeMemory()
		plain, err := Run(ctx, r.World, options)
		if err != nil {
			return err
		}
		if counted := r.Cover.States; plain.Complete && r.Cover.Complete && counted != nil && counted.Cmp(big.NewInt(plain.States)) != 0 {
			return fmt.Errorf("the method %s counts %v states, but the plain search %d", r.Method, counted, plain.States)
		}
		if plain.Depth >= r.Depth {
			r.Searched = plain.Searched
		}
		r.Properties.Learn(plain.Properties, spec.Fails, spec.Holds)
		options.StopAt = r.Properties.undecided()
		if plain.Cut == search.FirstFound && options.StopAt != nil {
			continue
		}
		if options.StopAt != nil {
			r.Cover.Cut = cmp.Or(r.Cover.Cut, plain.Cut)
		}
		if !forced && r.Complete && r.Cut == "" {
			r.Method = Plain
		}
		if r.Method == Plain {
			r.Cut = plain.Cut
		}
		return nil
	}
}
