package election

import "github.com/elect/elect/spec"

const (
	roundTimer   = "round"   // it is time for the next probes
	backingTimer = "backing" // the process that this one backs has been silent for a timeout
)

// A probe's kind is its sender's claim. One without a bit announces a new claim.
const (
	probe     = "probe"     // no claim; a leader that hands over gives its successor as the Winner
	stand     = "stand"     // the core nominates it, and it hears no leader
	challenge = "challenge" // it is nominated and fit, and hears a lower leader
	offer     = "offer"     // the same, from one that does not pre-empt
	lead      = "lead"      // a majority backs it
)

// A reply's Winner is the leader that its sender is, or hears.
const (
	back  = "back" // the sender backs the addressee
	reply = "reply"
)

// fitness turns the nominees of the cores, of which cuts can leave several, into
// one leader that reaches a majority. Each process backs one other at a time. On a
// claim from q, a process that
//   - backs q goes on for another timeout, or on probe passes to q's successor;
//   - leads hands over if q is higher and it yieldsTo the claim, and backs q if q
//     leads and it has missed a round itself;
//   - backs another leader keeps to that one;
//   - otherwise backs q if q leads, or is the highest that it hears.
//
// A process that hears no leader names the one that replies name, for three rounds.
// It cannot unseat that leader, since a handover needs a direct link.
type fitness struct {
	fit       bool // it may take part in the election
	proven    bool // a majority has replied in time, in this round or the last
	misses    int  // rounds in a row without a majority
	probation int  // good rounds in a row that a leader which became unfit still needs
	probing   bool
	roundOver bool // only within a step

	claim     string // as last sent
	leading   bool
	successor spec.Name // the challenger to which it will hand over

	backs     spec.Name
	following bool // the one that it backs leads

	reported  spec.Name // the leader that it only hears of
	reportAge int       // in rounds
}

// receiveFitness reports whether m is a probe or a reply.
func (p *Process) receiveFitness(from spec.ID, m spec.Message) bool {
	if id, named := m.Winner.ID(); named && id != p.self && p.peers[id] == nil {
		return false
	}
	switch m.Kind {
	case probe, stand, challenge, offer, lead:
		p.hearClaim(from, m)
		if m.Extra != "" || m.Kind == stand && p.backs.Is(from) {
			p.answer(from, m.Extra)
		}
	case back, reply:
		q := p.peers[from]
		q.replied(m.Extra, p.probing)
		q.backer = m.Kind == back && p.claim != probe
		if m.Winner != nobody && !m.Winner.Is(p.self) && !p.leading && !p.following {
			p.report(m.Winner, 0)
		}
	default:
		return false
	}
	return true
}

func (p *Process) hearClaim(from spec.ID, m spec.Message) {
	backed, backing := p.backs.ID()
	switch {
	case m.Kind == probe:
		if p.backs.Is(from) {
			p.passBacking(m.Winner)
		}
	case p.leading && from > p.self && p.yieldsTo(m.Kind):
		p.successor = spec.Named(from)
	case p.leading && m.Kind == lead && p.misses > 0: // it was replaced while cut off or paused
		p.stepDown()
		p.back(from, true)
	case p.leading, p.following && backed != from:
	case m.Kind == lead, backing && from >= backed, !backing && (p.claim != stand || from > p.self):
		p.back(from, m.Kind == lead)
	}
}

// yieldsTo gives a leader that has no lease yet no protection, or else the first
// node to find a majority would win each cold start.
func (p *Process) yieldsTo(claim string) bool {
	preempts := claim == challenge && !p.config.NoPreempt
	return preempts || p.conditions.Unleased && (claim == challenge || claim == offer)
}

func (p *Process) answer(to spec.ID, bit string) {
	m := spec.Message{Kind: reply, Extra: bit}
	if p.backs.Is(to) {
		m.Kind = back
	} else if p.leading || p.following {
		m.Winner = p.leader()
	}
	p.send(to, m)
}

func (p *Process) back(id spec.ID, leads bool) {
	p.backs, p.following = spec.Named(id), leads
	p.set(backingTimer, p.config.Timeout)
	if leads {
		p.report(nobody, 0)
	}
}

// passBacking ends the backing of one process, in favour of another or of none.
func (p *Process) passBacking(to spec.Name) {
	p.backs, p.following = nobody, false
	p.cancel(backingTimer)
	if id, named := to.ID(); named && id != p.self {
		p.back(id, false)
		p.answer(id, "")
	}
}

// backingExpired goes on naming a leader for one round, in which a peer may
// report that it still leads.
func (p *Process) backingExpired() {
	if p.following {
		p.report(p.backs, rounds-2)
	}
	p.passBacking(nobody)
}

func (p *Process) report(leader spec.Name, age int) { p.reported, p.reportAge = leader, age }

// forget takes the news that a peer is down.
func (p *Process) forget(id spec.ID) {
	if p.backs.Is(id) {
		p.passBacking(nobody)
	}
	if p.successor.Is(id) {
		p.successor = nobody
	}
	p.peers[id].backer = false
}

func (p *Process) stepDown() {
	p.leading, p.successor = false, nobody
	p.forgetBackers()
}

func (p *Process) forgetBackers() {
	for _, q := range p.peers {
		q.backer = false
	}
}

func (p *Process) judgeFitness() {
	p.proven = p.proven || p.reachedMajority()
	p.fit = p.fit || p.proven && p.probation == 0
}

// updateClaim comes last in a step, when the core has had its say.
func (p *Process) updateClaim() {
	var successor spec.Name
	if p.Stopping() && !p.conditions.Working {
		successor = p.successor
		p.stepDown()
		p.passBacking(successor)
	}
	claim := p.nextClaim()
	if claim == stand && p.majority(func(q *peer) bool { return q.backer && !q.missed }) {
		claim, p.leading, p.misses = lead, true, 0
		p.report(nobody, 0)
	}
	if (claim == stand || claim == lead) && p.backs != nobody {
		p.passBacking(nobody)
	} else if claim == probe {
		p.forgetBackers()
	}
	p.makeClaim(claim, successor)
}

// makeClaim takes up a claim, and tells the peers of it: at once, or with the round that begins.
func (p *Process) makeClaim(claim string, successor spec.Name) {
	// A follower has no need to know how fit it is, so a calm cluster sends 2(N-1)
	// messages in a round, and not 2N(N-1).
	wanted := !p.following || p.nominee.Is(p.self) || !p.fit && !p.conditions.Excluded
	changed := claim != p.claim && p.claim != ""
	p.claim = claim
	begin := wanted && (p.roundOver || !p.probing)
	p.roundOver = false
	if changed && (!begin || successor != nobody) {
		p.broadcast(spec.Message{Kind: claim, Winner: successor})
	}
	if begin {
		p.beginRound()
	} else if !wanted && p.probing {
		p.stopProbing()
	}
}

func (p *Process) nextClaim() string {
	backed, backing := p.backs.ID()
	switch {
	case p.leading:
		return lead
	case !p.nominee.Is(p.self), backing && backed > p.self:
		return probe
	case !p.following:
		return stand
	case p.proven && p.config.NoPreempt:
		return offer
	case p.proven:
		return challenge
	}
	return probe
}
