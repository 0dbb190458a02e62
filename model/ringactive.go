package model

import (
	"encoding/json"
	"slices"

	"github.com/elect/elect/spec"
)

type ringActive struct {
	process
	active []spec.ID // sorted; between steps it is Local.State, as a JSON list
}

func ringActiveRules(self spec.ID, ids []spec.ID, from Local, in spec.Input) (spec.Output, string, error) {
	p := ringActive{process: resume(self, ids, from)}
	if from.State != "" {
		if err := json.Unmarshal([]byte(from.State), &p.active); err != nil {
			return spec.Output{}, "", err
		}
	}
	rule := p.step(in)
	if p.active != nil {
		list, _ := json.Marshal(p.active)
		p.out.State = string(list)
	}
	return p.done(rule, in)
}

func (p *ringActive) step(in spec.Input) (rule string) {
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
	case in.Op == spec.OpReceive:
		return p.receive(in.Message)
	case in.Op == spec.OpUndeliverable && in.Message.Candidate.Is(in.To):
		return "Withdraw"
	case in.Op == spec.OpUndeliverable:
		p.passBeyond(in.To, in.Message, p.receive)
		return "Bypass"
	}
	return ""
}

func (p *ringActive) receive(m spec.Message) (rule string) {
	switch j, hasCandidate := m.Candidate.ID(); {
	case !m.Is(spec.Election) || !hasCandidate || !slices.Contains(p.ids, j):
		return ""
	case j != p.id:
		if !p.armed(spec.Result) {
			p.elect()
		}
		if at, known := slices.BinarySearch(p.active, j); !known {
			p.active = slices.Insert(p.active, at, j)
		}
		p.pass(j)
		return "Record"
	case p.armed(spec.Result):
		p.adopt(slices.Max(p.active))
		p.active = nil
		return "Decide"
	default:
		return "Discard"
	}
}

func (p *ringActive) elect() {
	p.await(spec.Result)
	p.active = []spec.ID{p.id}
	p.pass(p.id)
}

func (p *ringActive) pass(j spec.ID) {
	p.passBeyond(p.id, spec.Message{Kind: spec.Election, Candidate: spec.Named(j)}, p.receive)
}
