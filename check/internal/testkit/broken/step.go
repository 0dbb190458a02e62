package broken

import (
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A step is what the reference has just done, for a mistake to spoil.
type step struct {
	reference model.Rules
	self      spec.ID
	ids       []spec.ID
	from      model.Local
	in        spec.Input
	out       spec.Output
	rule      string
	err       error
}

func mistake(name, algorithm string, ids []spec.ID, faults spec.Budget, property spec.Property, spoil func(*step)) Mistake {
	a, _ := model.Lookup(algorithm) // a test runs each, so none is misspelt
	if algorithm == probe.Name {
		a.Rules = probe.Rules
	}
	rules := func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		s := step{reference: a.Rules, self: self, ids: ids, from: from, in: in}
		s.follow(self, ids, in)
		if s.err == nil {
			spoil(&s)
		}
		return s.out, s.rule, s.err
	}
	return Mistake{name, spec.Config{Algorithm: algorithm, IDs: ids, Budget: faults}, property, rules}
}

// follow does what the reference would.
func (s *step) follow(self spec.ID, ids []spec.ID, in spec.Input) {
	s.out, s.rule, s.err = s.reference(self, ids, s.from, in)
}

func (s *step) ignore() {
	s.out = spec.Output{Leader: s.from.Leader, Timers: s.from.Timers, State: s.from.State}
}

func (s *step) withhold(kind string) {
	s.out.Send = slices.DeleteFunc(s.out.Send, func(send spec.Send) bool { return send.Message.Is(kind) })
}

// adopt names w and sends nothing.
func (s *step) adopt(w spec.ID) {
	s.out = spec.Output{Leader: spec.Named(w), Timers: spec.Armed(spec.Silence)}
	if w == s.self {
		s.out.Timers = spec.Armed(spec.Heartbeat)
	}
}

func (s *step) after(q spec.ID) spec.ID { return s.ids[(slices.Index(s.ids, q)+1)%len(s.ids)] }

func (s *step) pass(beyond spec.ID, m spec.Message) {
	s.out.Send = append(s.out.Send, spec.Send{To: s.after(beyond), Message: m})
}

// announce adopts w and passes COORDINATOR(w, list + p).
func (s *step) announce(w spec.ID, list []spec.ID) {
	s.adopt(w)
	s.pass(s.self, spec.Message{Kind: spec.Coordinator, Winner: spec.Named(w), List: append(slices.Clip(list), s.self)})
}

// handlesMessage reports whether a ring's message has reached the process,
// from its predecessor or for lack of any other.
func (s *step) handlesMessage() bool {
	return s.in.Op == spec.OpReceive || s.in.Op == spec.OpUndeliverable && s.after(s.in.To) == s.self
}

// rankBy takes Bully's step again, as if the ids rose in the given order.
func (s *step) rankBy(order []spec.ID) {
	rank := func(id spec.ID) spec.ID { return spec.ID(slices.Index(order, id)) }
	var ranks []spec.ID
	for _, id := range s.ids {
		ranks = append(ranks, rank(id))
	}
	if leader, ok := s.from.Leader.ID(); ok {
		s.from.Leader = spec.Named(rank(leader))
	}
	s.in.From = rank(s.in.From)
	s.follow(rank(s.self), ranks, s.in)
	if leader, ok := s.out.Leader.ID(); ok {
		s.out.Leader = spec.Named(order[leader])
	}
	for i, send := range s.out.Send {
		s.out.Send[i].To = order[send.To]
	}
}
