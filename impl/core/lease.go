package core

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// NewLease returns a process of the lease protocol in spec/lease/doc.go. Its first
// input must be lease.OpStart. A process is not safe for concurrent use.
func NewLease() lease.Process { return new(leaser) }

// A leaser plays two parts: a voter for others, and a nominee for itself.
type leaser struct {
	self spec.ID
	ids  []spec.ID

	term    lease.Term // the highest asked for or granted
	fence   lease.Term // the highest granted or won
	floor   lease.Term // no new term is asked for or granted unless it is above
	running lease.Timers

	grantee spec.Name
	granted lease.Term

	round uint64
	votes []spec.ID // sorted

	fresh uint64       // of the step under way
	out   lease.Output // likewise
}

func (p *leaser) nominee() bool { return p.running.Has(lease.RoundTimer) }
func (p *leaser) leading() bool { return p.running.Has(lease.LeaseTimer) }
func (p *leaser) bound() bool   { return p.running.Has(lease.GrantTimer) }

func (p *leaser) openTo(q spec.ID) bool { return !p.nominee() && (!p.bound() || p.grantee.Is(q)) }

func (p *leaser) Step(in lease.Input) lease.Output {
	p.fresh, p.out = in.Fresh, lease.Output{}
	switch {
	case in.Op == lease.OpStart:
		*p = leaser{self: in.ID, ids: slices.Clone(in.IDs), term: in.Term, fence: in.Term, floor: in.Floor}
		p.start(lease.GrantTimer) // it may have granted just before it stopped
	case in.Op == lease.OpNominate && !p.nominee():
		p.campaign(p.term)
	case in.Op == lease.OpResign && p.nominee():
		p.running &^= lease.RoundTimer | lease.LeaseTimer
		p.round, p.votes = 0, nil
		p.broadcast(lease.Message{Kind: lease.Release, Term: p.term})
	case in.Op == lease.OpTimeout:
		p.expire(in.Timer & p.running)
	case in.Op == lease.OpReceive:
		p.receive(in.From, in.Message)
	}
	p.out.Term, p.out.Running = p.term, p.running
	if p.leading() {
		p.out.Token = p.term
	}
	p.out.State = fmt.Sprint(p.floor, p.fence, p.grantee, p.granted, p.round, p.votes)
	return p.out
}

func (p *leaser) expire(timer lease.Timers) {
	switch timer {
	case lease.RoundTimer:
		p.ask()
	case lease.LeaseTimer:
		p.campaign(p.term)
	case lease.GrantTimer:
		p.free()
	}
}

func (p *leaser) receive(q spec.ID, m lease.Message) {
	switch m.Kind {
	case lease.Ask:
		if !p.openTo(q) {
			return
		}
		if m.Term > max(p.term, p.floor) || p.grantee.Is(q) && p.granted == m.Term {
			p.grant(q, m)
		} else {
			p.send(q, lease.Message{Kind: lease.Refuse, Term: max(p.term, p.floor)})
		}
	case lease.Renew:
		if p.openTo(q) && m.Term >= p.fence {
			p.grant(q, m)
		}
	case lease.Grant:
		if p.round != 0 && m.Round == p.round && m.Term == p.term {
			p.count(q)
		}
	case lease.Refuse:
		if p.nominee() && !p.leading() && m.Term >= p.term {
			p.campaign(m.Term)
		}
	case lease.Release:
		if p.grantee.Is(q) && m.Term >= p.granted {
			p.free()
		}
	}
}

func (p *leaser) campaign(above lease.Term) {
	p.running &^= lease.LeaseTimer
	p.term = max(above, p.floor) + 1
	p.ask()
}

func (p *leaser) ask() {
	p.round, p.votes = p.fresh, nil
	p.start(lease.RoundTimer)
	kind := lease.Ask
	if p.leading() {
		kind = lease.Renew
	}
	p.broadcast(lease.Message{Kind: kind, Term: p.term, Round: p.round})
	if !p.bound() {
		p.count(p.self)
	}
}

func (p *leaser) count(voter spec.ID) {
	if i, counted := slices.BinarySearch(p.votes, voter); !counted {
		p.votes = slices.Insert(p.votes, i, voter)
	}
	if 2*len(p.votes) > len(p.ids) {
		p.round, p.votes, p.fence = 0, nil, p.term
		p.running |= lease.LeaseTimer
		p.out.Extend = true
	}
}

func (p *leaser) grant(q spec.ID, request lease.Message) {
	p.term, p.fence = max(p.term, request.Term), max(p.fence, request.Term)
	p.grantee, p.granted = spec.Named(q), request.Term
	p.start(lease.GrantTimer)
	p.send(q, lease.Message{Kind: lease.Grant, Term: request.Term, Round: request.Round})
}

func (p *leaser) free() {
	p.running &^= lease.GrantTimer
	p.grantee, p.granted = spec.Name{}, 0
	if p.nominee() {
		p.ask()
	}
}

func (p *leaser) start(timer lease.Timers) {
	p.running |= timer
	p.out.Started |= timer
}

func (p *leaser) send(to spec.ID, m lease.Message) {
	p.out.Send = append(p.out.Send, lease.Send{To: to, Message: m})
}

func (p *leaser) broadcast(m lease.Message) {
	for _, id := range p.ids {
		if id != p.self {
			p.send(id, m)
		}
	}
}
