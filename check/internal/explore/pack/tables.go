// Package pack makes a system for package search out of any world. It knows no event:
// it is a model.Store that numbers the parts of states, and remembers what each change
// made of each part. So the rules stay plain Go, and the hot loop never runs them.
package pack

import (
	"encoding/binary"
	"fmt"
	"reflect"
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

	mu        sync.Mutex
	layout    *search.Layout
	parts     [][]*part // by field, then by value
	partOf    map[partKey]*part
	numbers   map[any]uint32      // of any value that needs one, from 1
	answers   map[question]answer // so that no worker asks what another has
	rules     []string            // by Edge.Rule; 0 is for steps with no rule
	flights   map[uint64]*model.Flight
	reactions map[partKey]*reaction
	edges     map[spec.Event]search.Edge
	events    atomic.Pointer[[]spec.Event] // by Edge.Event
}

// A part is one value of one field. Which of process, flights and shared it has depends on the field.
type part struct {
	code    search.Code
	serial  uint64
	process *model.Process
	flights []*model.Flight // each with a Serial that stands for its link and its message
	shared  *model.Shared
	spent   uint32 // of shared
	value   uint32

	// With symmetry.
	anonymous uint32  // the same for all that a renaming can make of it; 0 for an empty link
	relations []uint8 // what a process says of each other one
}

type partKey struct {
	field int
	text  string
	local model.Local
	value any // comparable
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
		partOf: map[partKey]*part{}, numbers: map[any]uint32{}, flights: map[uint64]*model.Flight{}, answers: map[question]answer{},
		reactions: map[partKey]*reaction{}, edges: map[spec.Event]search.Edge{},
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

// intern returns the part of a field that has the given key, and makes it if it is new.
func (t *Tables) intern(key partKey, create func() *part) (*part, error) {
	if known := t.partOf[key]; known != nil {
		return known, nil
	}
	field, fresh := key.field, create()
	fresh.value = uint32(len(t.parts[field]))
	if fresh.value > 0 && t.layout != nil {
		code, err := t.layout.Encode(field, fresh.value)
		if err != nil {
			return nil, err
		}
		fresh.code = code
	}
	fresh.serial = uint64(len(t.partOf))
	t.partOf[key] = fresh
	t.parts[field] = append(t.parts[field], fresh)
	return fresh, nil
}

func (t *Tables) number(value any) uint32 {
	n := t.numbers[value]
	if n == 0 {
		n = uint32(len(t.numbers) + 1)
		t.numbers[value] = n
	}
	return n
}

func processKey(field int, p *model.Process) partKey {
	return partKey{field, string(p.AppendRest(nil)), p.Local, pointee(p.Own)}
}

// pointee returns what a policy's own pointer points to, in a form that can be compared.
func pointee(own any) any {
	if own == nil {
		return nil
	}
	return reflect.ValueOf(own).Elem().Interface()
}

func (t *Tables) process(place int, p *model.Process) (*part, error) {
	return t.intern(processKey(place, p), func() *part {
		fresh := &part{process: p}
		if t.symmetry != nil {
			anonymous, relations := t.symmetry.Split(p)
			fresh.anonymous, fresh.relations = t.number(processKey(0, anonymous)), relations
		}
		return fresh
	})
}

func (t *Tables) link(field int, flights []*model.Flight) (*part, error) {
	if len(flights) > maxQueue && t.parts[field] != nil {
		return nil, TooManyMessages
	}
	var text []byte
	for _, f := range flights {
		text = binary.AppendUvarint(text, uint64(t.message(f)))
		text = binary.AppendUvarint(text, uint64(f.Latest)<<1|model.Bit(f.Refusal))
	}
	key := partKey{text: string(text)}
	return t.intern(partKey{field: field, text: key.text}, func() *part {
		fresh := &part{}
		for _, f := range flights {
			fresh.flights = append(fresh.flights, t.flight(f))
		}
		if t.symmetry != nil && text != nil {
			fresh.anonymous = t.number(key)
		}
		return fresh
	})
}

// message returns a number for the message of a flight.
func (t *Tables) message(f *model.Flight) uint32 {
	if f.Own != nil {
		return t.number(f.Own)
	}
	return t.number(f.Content())
}

// flight returns the one copy of f, whose Serial stands for its message and its link.
func (t *Tables) flight(f *model.Flight) *model.Flight {
	numbered := *f
	numbered.Serial = int(t.number([...]int{f.P, f.Q, int(t.message(f))}))
	key := sent(&numbered, f.Latest)
	if t.flights[key] == nil {
		t.flights[key] = new(numbered)
	}
	return t.flights[key]
}

func (t *Tables) shared(s *model.Shared) (*part, error) {
	return t.intern(partKey{field: t.sharedField(), value: *s}, func() *part { return &part{shared: s, spent: s.Left.Spent()} })
}

func (t *Tables) edge(e spec.Event) search.Edge {
	edge, known := t.edges[e]
	if !known {
		events := append(*t.events.Load(), e)
		edge = search.Edge{Event: uint32(len(events) - 1), Fair: t.world.Policy().Fair(e.Kind)}
		t.edges[e] = edge
		t.events.Store(&events)
	}
	return edge
}

func (t *Tables) react(p int, before *model.Process, c model.Cause) (answer, error) {
	e, err := t.world.Policy().React(&t.world, p, before, c)
	if err != nil {
		return answer{}, err
	}
	rule, err := t.rule(e.Rule)
	if err != nil {
		return answer{}, err
	}
	r := &reaction{rule: rule, own: e.Own, wait: e.Wait}
	text := []byte{rule}
	for _, f := range e.Sends {
		numbered := t.flight(f)
		r.sends = append(r.sends, numbered)
		text = binary.AppendUvarint(text, sent(numbered, f.Latest))
	}
	key := partKey{field: e.Wait, text: string(text), value: pointee(e.Own)}
	if t.reactions[key] == nil {
		t.reactions[key] = r
	}
	after, err := t.process(p, e.After)
	return answer{after, t.reactions[key]}, err
}

// sent returns a number that stands for a numbered flight with the given Latest.
func sent(f *model.Flight, latest int) uint64 {
	return uint64(f.Serial)<<32 | uint64(latest)<<1 | model.Bit(f.Refusal)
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
