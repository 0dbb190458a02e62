// Package faults has the words of --faults, which elect verify and elect chaos share.
package faults

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a kind of fault, as --faults names it.
type Kind string

// The kinds.
const (
	Crash     Kind = "crash"
	Restart   Kind = "restart"
	Pause     Kind = "pause"
	Cut       Kind = "cut"
	Loss      Kind = "loss"
	Duplicate Kind = "duplicate"
	Reorder   Kind = "reorder"
	Framing   Kind = "framing"
	Stall     Kind = "stall"
)

// Kinds is a set of them, in the order of All.
type Kinds []Kind

// All has the plainest first.
var All = Kinds{Crash, Restart, Pause, Cut, Loss, Duplicate, Reorder, Framing, Stall}

// Harmless are the kinds in which nobody dies and nothing is lost, so that an election needs no timeout.
var Harmless = Kinds{Duplicate, Reorder, Framing, Stall}

// Choose reads the words of --faults, in which a restart implies a crash. Nil stands for
// All, but for Harmless if the program elects only once, and so has no failure detector.
func Choose(words []string, oneShot bool) (Kinds, error) {
	if words == nil && oneShot {
		return Harmless, nil
	} else if words == nil {
		return All, nil
	}
	kinds := Kinds{}
	for _, word := range words {
		switch kind := Kind(strings.ToLower(strings.TrimSpace(word))); {
		case kind == "all":
			kinds = All
		case kind == Restart:
			kinds = kinds.With(Crash, Restart)
		case kind == "none" || All.Has(kind):
			kinds = kinds.With(kind)
		default:
			return nil, fmt.Errorf("there is no fault %.40q: the kinds are %v, or all or none", word, All)
		}
	}
	return kinds, nil
}

// With returns the set with more kinds.
func (k Kinds) With(more ...Kind) Kinds {
	return slices.DeleteFunc(slices.Clone(All), func(kind Kind) bool { return !k.Has(kind) && !slices.Contains(more, kind) })
}

// Has reports whether the set has all the kinds.
func (k Kinds) Has(kinds ...Kind) bool {
	return !slices.ContainsFunc(kinds, func(kind Kind) bool { return !slices.Contains(k, kind) })
}

func (k Kinds) String() string {
	var words []string
	for _, kind := range k {
		words = append(words, string(kind))
	}
	return strings.Join(words, ", ")
}
