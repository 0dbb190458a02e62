// Package pack makes a system for package search out of any world. It knows no event:
// it is a model.Store that numbers the parts of states, and remembers what each change
// made of each part. So the rules stay plain Go, and the hot loop never runs them.
package pack

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Judge returns the marks of a state, which it must not keep. Each worker has its own.
type Judge func(*model.State) search.Marks

// Tables number the values of a row's fields. There is a field for each process, one
// for each link, where the link from place p to place q is number p*n+q, and one for
// what is shared. All workers share them, and a part never changes once it is made.
type Tables struct {
	world    model.World
	n        int
	newJudge func() Judge
	symmetry *Symmetry

	mu      sync.Mutex
	layout  *search.Layout
	parts   [][]*part // by field, then by value
	partOf  map[partKey]*part
	numbers map[string]uint32 // of any text that needs one, from 1
	rules   []string          // by Edge.Rule; 0 is for steps with no rule
	eventOf map[spec.Event]uint32
	events  atomic.Pointer[[]spec.Event] // by Edge.Event
}

// A part is one value of one field. Which of process, flights and shared it has depends on the field.
type part struct {
	code    search.Code
	serial  uint64
	process *model.Process
	flights []*model.Flight // each with a Serial that stands for its link and its message
	shared  *model.Shared
	field   int

	// With symmetry.
	anonymous uint32  // the same for all that a renaming can make of it; 0 for an empty link
	relations []uint8 // what a process says of each other one
}

type partKey struct {
	field int
	text  string
}

// maxQueue ends a search in which messages pile up, which slows every step.
const (
	maxQueue                   = 64
	TooManyMessages search.Cut = "limit on the messages on one link"
)

// New returns a world that begins in the given state, packed. The rules are never called concurrently.
func New(w model.World, initial model.State, newJudge func() Judge) *Tables {
	return NewSymmetric(w, initial, newJudge, nil)
}

// NewSymmetric is New with one state for all those that differ only in which process is which.
func NewSymmetric(w model.World, initial model.State, newJudge func() Judge, symmetry *Symmetry) *Tables {
	n := len(initial.Processes)
	t := &Tables{
		world: w, n: n, newJudge: newJudge, symmetry: symmetry, rules: []string{""},
		partOf: map[partKey]*part{}, numbers: map[string]uint32{}, eventOf: map[spec.Event]uint32{},
	}
	t.parts = make([][]*part, t.Fields())
	t.events.Store(new([]spec.Event))
	links := make([][]*model.Flight, n*n)
	for _, f := range initial.Flights {
		links[f.P*n+f.Q] = append(links[f.P*n+f.Q], f)
	}
	// The first value of a field takes no bits, so there is no error.
	for p, process := range initial.Processes {
		_, _ = t.process(p, process)
	}
	for link, flights := range links {
		_, _ = t.link(n+link, flights)
	}
	_, _ = t.shared(initial.Shared)
	return t
}

func (t *Tables) Fields() int                    { return t.sharedField() + 1 }
func (t *Tables) Rules() []string                { return t.rules }
func (t *Tables) Event(e search.Edge) spec.Event { return (*t.events.Load())[e.Event] }

func (t *Tables) linkField(l model.Link) int { return t.n + l.P*t.n + l.Q }
func (t *Tables) sharedField() int           { return t.n + t.n*t.n }

// State returns the state that search.Options.Visit has been given the fields of.
func (t *Tables) State(fields []uint32) (s model.State) {
	for field, value := range fields {
		p := t.parts[field][value]
		if field < t.n {
			s.Processes = append(s.Processes, p.process)
		}
		s.Flights, s.Shared = append(s.Flights, p.flights...), p.shared
	}
	return s
}

// The methods below need the lock.

// intern returns the part of a field that has the given text, which is fresh if there is none yet.
func (t *Tables) intern(field int, text string, fresh *part) (*part, error) {
	if known := t.partOf[partKey{field, text}]; known != nil {
		return known, nil
	}
	if value := len(t.parts[field]); value > 0 {
		code, err := t.layout.Encode(field, uint32(value))
		if err != nil {
			return nil, err
		}
		fresh.code = code
	}
	fresh.field, fresh.serial = field, uint64(len(t.partOf))
	t.partOf[partKey{field, text}] = fresh
	t.parts[field] = append(t.parts[field], fresh)
	return fresh, nil
}

func (t *Tables) number(text string) uint32 {
	if t.numbers[text] == 0 {
		t.numbers[text] = uint32(len(t.numbers) + 1)
	}
	return t.numbers[text]
}

func (t *Tables) process(place int, p *model.Process) (*part, error) {
	fresh := &part{process: p}
	if t.symmetry != nil {
		anonymous, relations := t.symmetry.Split(p)
		fresh.anonymous, fresh.relations = t.number(anonymous), relations
	}
	return t.intern(place, p.Key(), fresh)
}

func (t *Tables) link(field int, flights []*model.Flight) (*part, error) {
	if len(flights) > maxQueue && t.layout != nil {
		return nil, TooManyMessages
	}
	fresh, text := &part{}, ""
	for _, f := range flights {
		numbered, message := t.flight(f)
		fresh.flights = append(fresh.flights, numbered)
		text += fmt.Sprintln(message, f.Latest, f.Refusal)
	}
	if t.symmetry != nil && text != "" {
		fresh.anonymous = t.number(text)
	}
	return t.intern(field, text, fresh)
}

// flight returns a copy of f with its Serial, and a number for its message alone.
func (t *Tables) flight(f *model.Flight) (numbered *model.Flight, message uint32) {
	message, numbered = t.number(f.Content()), new(*f)
	numbered.Serial = int(t.number(fmt.Sprint(f.Link, message)))
	return numbered, message
}

func (t *Tables) shared(s *model.Shared) (*part, error) {
	return t.intern(t.sharedField(), fmt.Sprint(*s), &part{shared: s})
}

func (t *Tables) event(e spec.Event) uint32 {
	if _, known := t.eventOf[e]; !known {
		t.eventOf[e] = uint32(len(t.eventOf))
		t.events.Store(new(append(*t.events.Load(), e)))
	}
	return t.eventOf[e]
}

func (t *Tables) rule(name string) (uint8, error) {
	if !slices.Contains(t.rules, name) {
		if len(t.rules) == 256 {
			return 0, fmt.Errorf("rule %q is one too many: the limit is 255", name)
		}
		t.rules = append(t.rules, name)
	}
	return uint8(slices.Index(t.rules, name)), nil
}
