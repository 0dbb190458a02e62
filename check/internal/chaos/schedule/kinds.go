package schedule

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

// Kinds is a set of them, in the order of AllKinds.
type Kinds []Kind

// AllKinds has the plainest first.
var AllKinds = Kinds{Crash, Restart, Pause, Cut, Loss, Duplicate, Reorder, Framing, Stall}

// Harmless are the kinds in which nobody dies and nothing is lost, so that an election needs no timeout.
var Harmless = Kinds{Duplicate, Reorder, Framing, Stall}

var kindsOfVerbs = map[string]Kinds{
	"kill": {Crash}, "restart": {Crash, Restart}, "pause": {Pause},
	"cut": {Cut}, "hold": {Cut}, "refuse": {Cut}, "delay": {Cut}, "lose": {Loss}, "drop": {Loss},
	"duplicate": {Duplicate}, "overtake": {Reorder}, "split": {Framing}, "join": {Framing}, "stall": {Stall},
}

// ParseKinds reads the words of --faults. A restart implies a crash.
func ParseKinds(words []string) (Kinds, error) {
	var kinds Kinds
	for _, word := range words {
		switch kind := Kind(strings.ToLower(strings.TrimSpace(word))); {
		case kind == "all":
			kinds = append(kinds, AllKinds...)
		case kind == Restart:
			kinds = append(kinds, Crash, Restart)
		case kind != "none" && !slices.Contains(AllKinds, kind):
			return nil, fmt.Errorf("--faults has %.40q: the kinds are %v, or all or none", word, AllKinds)
		default:
			kinds = append(kinds, kind)
		}
	}
	return kinds.sorted(), nil
}

func (k Kinds) sorted() Kinds {
	return slices.DeleteFunc(slices.Clone(AllKinds), func(kind Kind) bool { return !k.Has(kind) })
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

// KindsOf returns the kinds of fault in some steps.
func KindsOf(steps []Step) (kinds Kinds) {
	for _, step := range steps {
		kinds = append(kinds, kindsOfVerbs[step.Verb]...)
		if (step.Verb == "start" || step.Verb == "recover") && kinds.Has(Crash) {
			kinds = append(kinds, Restart)
		}
		kinds = kinds.sorted()
	}
	return kinds
}

// IsAimed reports whether the step needs the virtual clock, since it is about one message.
func (s Step) IsAimed() bool { return slices.Index(verbs, s.Verb) >= slices.Index(verbs, "await") }
