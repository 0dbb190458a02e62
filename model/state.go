package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// A State is everything that decides what can happen next. Its parts are the processes,
// the links, and what is shared. States share memory, so nobody may change one.
type State struct {
	Processes []*Process // in ring order; the index of a process is its place
	Flights   []*Flight  // oldest first; those from p to q are the FIFO link p→q
	*Shared

	// The rest only helps to tell a run. It is no part of Key, and a search leaves it zero.
	Sent       int // how many messages
	Now, Since int // the ticks since the cold start began, and since the last fault
	Told       any // the policy's own
}

// A Process is one member, with what the world knows of it. The zero Process is down.
type Process struct {
	// A search reads these in every state, so they share a cache line.
	Own any     // the policy's own: a pointer to a comparable struct with no pointers in it
	Ask spec.Op // the input that it needs before any other: its start, or the answer to a question
	Local

	Among   int     // how many answers there are to an OpChoice
	Running []Timer // those with durations, by name
	Paused  int     // if it is paused, one more than the ticks for which it may stay so
	Error   string  // what it threw

	OnCrash  []spec.Send // sent for it if it crashes
	Survives string      // kept while it is down
	At       []string    // only to tell a run, and no part of Key
}

// A Timer may fire after Soonest more ticks, and must before more than Latest have passed.
type Timer struct {
	Name            string
	Soonest, Latest int
}

// A Link leads from the process at place P to the one at place Q.
type Link struct{ P, Q int }

// A Flight is a message on its way.
type Flight struct {
	Link
	Serial  int  // stays the same from its send to its end, and is no part of Key
	Latest  int  // where time passes, how many more ticks may before it arrives
	Refusal bool // it comes back if its receiver is down
	Stream  bool // it is never lost, and in a link that is cut it waits

	// Own, if the policy sets it, is the message in a comparable form. Message then only tells it.
	Own any

	From, To spec.ID
	Message  spec.Message
}

// Shared is the part of a state that belongs to no process or link.
type Shared struct {
	Left    Budgets // the faults that may still happen
	Severed uint64  // the links that are cut, among at most 8 processes: bit 8P+Q
	Clock   int     // State.Now, if a process may ask for it
	Own     any     // the policy's own, which is comparable
}

// IsCut reports whether the link between the processes at two places is cut.
func (s *Shared) IsCut(p, q int) bool { return s.Severed>>(8*p+q)&1 != 0 }

// Head returns the oldest message from p to q, or nil.
func (s State) Head(p, q spec.ID) *Flight {
	for _, f := range s.Flights {
		if f.From == p && f.To == q {
			return f
		}
	}
	return nil
}

// Key returns a text that two states share exactly when they are equal. The
// relative age of messages on different links is no part of a state.
func (s State) Key() string {
	key := fmt.Append(nil, *s.Shared)
	for _, p := range s.Processes {
		key = fmt.Appendf(key, "\n%s", p.Key())
	}
	byLink := func(a, b *Flight) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) }
	for _, f := range slices.SortedStableFunc(slices.Values(s.Flights), byLink) {
		key = fmt.Appendf(key, "\n%d %d %d %t %s", f.From, f.To, f.Latest, f.Refusal, f.Content())
	}
	return string(key)
}

// Key returns a text that two processes share exactly when they are equal.
func (p *Process) Key() string {
	key := fmt.Appendf(nil, "%t %v %d %q", p.Up, p.Leader, uint8(p.Timers), p.State)
	if p.Own != nil {
		key = fmt.Appendf(key, " %#v", p.Own)
	}
	return string(p.AppendRest(key))
}

// AppendRest appends the part of Key that is about neither Local nor Own.
func (p *Process) AppendRest(key []byte) []byte {
	if p.Ask != "" || p.Paused != 0 || p.Error != "" || p.Survives != "" {
		key = fmt.Appendf(key, " %s %d %d %q %q", p.Ask, p.Among, p.Paused, p.Error, p.Survives)
	}
	for _, send := range p.OnCrash {
		key = fmt.Appendf(key, " %#v", send)
	}
	for _, t := range p.Running {
		key = fmt.Appendf(key, " %q:%d:%d", t.Name, t.Soonest, t.Latest)
	}
	return key
}

// Content returns a text that two flights share exactly when their messages are equal.
func (f *Flight) Content() string {
	if f.Own != nil {
		return fmt.Sprintf("%#v", f.Own)
	}
	text, _ := json.Marshal(f.Message)                             // World.Ask has refused any that fails here
	return fmt.Sprintf("%s %q %t", text, f.Message.Kind, f.Stream) // JSON spells all invalid UTF-8 alike
}

// identical is equality in the untimed world, where the ages of all messages count.
func (s State) identical(other State) bool {
	sameProcess := func(a, b *Process) bool { return a.Local == b.Local }
	sameFlight := func(a, b *Flight) bool { return a.Link == b.Link && a.Message.Equal(b.Message) }
	return s.Left == other.Left && slices.EqualFunc(s.Processes, other.Processes, sameProcess) && slices.EqualFunc(s.Flights, other.Flights, sameFlight)
}
