package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// A State is everything that decides what can happen next. States share
// memory, so nobody may change one.
type State struct {
	Locals  []Local     // in ring order
	Flights []*Flight   // oldest first; those from p to q are the FIFO link p→q
	Left    spec.Budget // the faults that may still happen
}

// A Flight is a message on its way. It is one pointer from its send to its end.
type Flight struct {
	From, To spec.ID
	Message  spec.Message
}

// Key returns a text that two states share exactly when they are equal. The
// relative age of messages on different links is no part of a state.
func (s State) Key() string {
	s.Flights = slices.SortedStableFunc(slices.Values(s.Flights), func(a, b *Flight) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return s.orderedKey()
}

func (s State) orderedKey() string {
	key := fmt.Append(nil, s.Left)
	for _, l := range s.Locals {
		key = fmt.Appendf(key, "\n%t %v %d %q", l.Up, l.Leader, uint8(l.Timers), l.State)
	}
	for _, f := range s.Flights {
		message, _ := json.Marshal(f.Message) // the world admits no message that fails here
		key = fmt.Appendf(key, "\n%d %d %s", f.From, f.To, message)
	}
	return string(key)
}

// head returns the place in Flights of the oldest message from p to q, or -1.
func (s State) head(p, q spec.ID) int {
	return slices.IndexFunc(s.Flights, func(f *Flight) bool { return f.From == p && f.To == q })
}

// Quiet reports whether all links are empty and no Answer timer is armed.
func (s State) Quiet() bool {
	return len(s.Flights) == 0 && !slices.ContainsFunc(s.Locals, func(l Local) bool { return l.Timers.Has(spec.Answer) })
}
