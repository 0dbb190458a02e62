// Package lease is the model of fenced leadership: the rules of one process,
// and a world of links, timers, faults and an arbitrary nominator around them.
// spec/lease/doc.go and tla/Lease.tla give the same rules under the same names.
package lease

import (
	"math/bits"
	"slices"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// Memory is all that a process knows. Its timers are its roles: it is a nominee
// while RoundTimer runs, leads while LeaseTimer runs, and is bound while
// GrantTimer runs.
type Memory struct {
	Term    lease.Term // the highest term asked for or granted; on disk
	Fence   lease.Term // the highest term granted or won
	Floor   lease.Term `json:",omitempty"` // the wall clock at its start; new terms are above it
	Grantee spec.Name  // whom the running grant is for
	Granted lease.Term // and under which term
	Round   uint64     // the round that still counts votes, or zero
	Votes   uint64     // who has granted in it, as bits by place in the membership
	Running lease.Timers
}

type process struct {
	Memory
	id    spec.ID
	ids   []spec.ID
	fresh uint64
	out   lease.Output
}

func (p *process) step(in lease.Input) (rule string) {
	fires := func(t lease.Timers) bool { return in.Op == lease.OpTimeout && in.Timer == t }
	nominee := p.Running.Has(lease.RoundTimer)

	switch {
	case in.Op == lease.OpStart:
		p.Memory = Memory{Term: in.Term, Fence: in.Term, Floor: in.Floor}
		p.start(lease.GrantTimer)
		return "Start"
	case in.Op == lease.OpNominate && !nominee:
		p.campaign(p.Term)
		return "Nominate"
	case in.Op == lease.OpResign && nominee:
		p.Running &^= lease.RoundTimer | lease.LeaseTimer
		p.Round, p.Votes = 0, 0
		p.broadcast(lease.Message{Kind: lease.Release, Term: p.Term})
		return "Resign"
	case fires(lease.RoundTimer):
		p.ask()
		return "Repeat"
	case fires(lease.LeaseTimer):
		p.campaign(p.Term)
		return "Lapse"
	case fires(lease.GrantTimer):
		p.free()
		return "Expire"
	case in.Op != lease.OpReceive:
		return "Ignore"
	case in.Message.Kind == lease.Grant || in.Message.Kind == lease.Refuse:
		return p.asNominee(in.From, in.Message)
	}
	return p.asVoter(in.From, in.Message)
}

func (p *process) asVoter(q spec.ID, m lease.Message) (rule string) {
	open := !p.Running.Has(lease.RoundTimer) && (!p.Running.Has(lease.GrantTimer) || p.Grantee.Is(q))

	switch {
	case m.Kind == lease.Ask && open && (m.Term > max(p.Term, p.Floor) || p.Grantee.Is(q) && m.Term == p.Granted):
		p.grant(q, m)
		return "Vote"
	case m.Kind == lease.Ask && open:
		p.send(q, lease.Message{Kind: lease.Refuse, Term: max(p.Term, p.Floor)})
		return "Refuse"
	case m.Kind == lease.Renew && open && m.Term >= p.Fence:
		p.grant(q, m)
		return "Prolong"
	case m.Kind == lease.Release && p.Grantee.Is(q) && m.Term >= p.Granted:
		p.free()
		return "Release"
	}
	return "Ignore"
}

func (p *process) asNominee(q spec.ID, m lease.Message) (rule string) {
	nominee, leads := p.Running.Has(lease.RoundTimer), p.Running.Has(lease.LeaseTimer)

	switch {
	case m.Kind == lease.Grant && p.Round != 0 && m.Round == p.Round && m.Term == p.Term:
		p.count(q)
		return "Count"
	case m.Kind == lease.Refuse && nominee && !leads && m.Term >= p.Term:
		p.campaign(m.Term)
		return "CatchUp"
	}
	return "Ignore"
}

func (p *process) campaign(above lease.Term) {
	p.Running &^= lease.LeaseTimer
	p.Term = max(above, p.Floor) + 1
	p.ask()
}

func (p *process) ask() {
	p.Round, p.Votes = p.fresh, 0
	p.start(lease.RoundTimer)
	kind := lease.Ask
	if p.Running.Has(lease.LeaseTimer) {
		kind = lease.Renew
	}
	p.broadcast(lease.Message{Kind: kind, Term: p.Term, Round: p.Round})
	if !p.Running.Has(lease.GrantTimer) {
		p.count(p.id)
	}
}

func (p *process) count(voter spec.ID) {
	p.Votes |= 1 << slices.Index(p.ids, voter)
	if 2*bits.OnesCount64(p.Votes) > len(p.ids) {
		p.Round, p.Votes, p.Fence = 0, 0, p.Term
		p.Running |= lease.LeaseTimer
		p.out.Extend = true
	}
}

func (p *process) grant(q spec.ID, m lease.Message) {
	p.Term, p.Fence = max(p.Term, m.Term), max(p.Fence, m.Term)
	p.Grantee, p.Granted = spec.Named(q), m.Term
	p.start(lease.GrantTimer)
	p.send(q, lease.Message{Kind: lease.Grant, Term: m.Term, Round: m.Round})
}

func (p *process) free() {
	p.Grantee, p.Granted = spec.Name{}, 0
	p.Running &^= lease.GrantTimer
	if p.Running.Has(lease.RoundTimer) {
		p.ask()
	}
}

func (p *process) start(t lease.Timers) {
	p.Running |= t
	p.out.Started |= t
}

func (p *process) send(to spec.ID, m lease.Message) {
	p.out.Send = append(p.out.Send, lease.Send{To: to, Message: m})
}

func (p *process) broadcast(m lease.Message) {
	for _, q := range p.ids {
		if q != p.id {
			p.send(q, m)
		}
	}
}
