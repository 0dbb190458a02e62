package model

import (
	"slices"

	"github.com/elect/elect/spec"
)

type ring struct{ process }

func ringRules(self spec.ID, ids []spec.ID, from Local, in spec.Input) (spec.Output, string, error) {
	p := ring{resume(self, ids, from)}
	return p.done(p.step(in), in)
}

func (p *ring) step(in spec.Input) (rule string) {
	switch {
	case in.Op == spec.OpStart:
		p.elect()
		return "Start"
	case fires(in, spec.Silence):
		p.elect()
		return "Suspect"
	case fires(in, spec.Result):
		p.elect()
		return "Retry"
	case fires(in, spec.Heartbeat):
		p.pass(p.coordinator(p.id, nil))
		return "Reassert"
	case in.Op == spec.OpReceive:
		return p.receive(in.Message)
	case in.Op == spec.OpUndeliverable:
		p.passBeyond(in.To, in.Message, p.receive)
		return "Bypass"
	}
	return ""
}

func (p *ring) receive(m spec.Message) (rule string) {
	place := slices.Index(m.List, p.id)
	switch w, hasWinner := m.Winner.ID(); {
	case m.Is(spec.Election) && place < 0:
		p.pass(p.election(m.List))
		return "Join"
	case m.Is(spec.Election):
		w = slices.Max(m.List[place:])
		p.adopt(w)
		p.pass(p.coordinator(w, nil))
		return "Decide"
	case !m.Is(spec.Coordinator) || !hasWinner:
		return ""
	case place >= 0:
		return "Finish"
	case w < p.id:
		if !p.armed(spec.Result) {
			p.elect()
		}
		return "Refuse"
	default:
		p.adopt(w)
		p.pass(p.coordinator(w, m.List))
		return "Follow"
	}
}

func (p *ring) elect() {
	p.await(spec.Result)
	p.pass(p.election(nil))
}

func (p *ring) pass(m spec.Message) { p.passBeyond(p.id, m, p.receive) }

// election returns ELECTION(list + p).
func (p *ring) election(list []spec.ID) spec.Message {
	return spec.Message{Kind: spec.Election, List: append(slices.Clip(list), p.id)}
}

// coordinator returns COORDINATOR(w, list + p).
func (p *ring) coordinator(w spec.ID, list []spec.ID) spec.Message {
	return spec.Message{Kind: spec.Coordinator, Winner: spec.Named(w), List: append(slices.Clip(list), p.id)}
}
