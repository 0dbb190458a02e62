package election

import "github.com/elect/elect/spec"

// rounds is how many rounds of probes there are in a timeout. A round is as
// long as one of the lease, so a reply that is in time for one is for the other.
const rounds = 4

// A link is what the probes have shown of one peer.
//
// A reply is matched with its probe by one bit, as in the alternating bit
// protocol. A probe that has had no reply is repeated with the same bit, and a
// reply to it is late, whichever copy it answers. The bit then changes, and
// since links are FIFO, a reply with the new bit answers a new probe.
type link struct {
	bit     int
	waiting bool // a probe has had no reply
	late    bool // that probe is of an earlier round
	timely  bool // this round's probe has had its reply
	missed  bool // neither the last round's probe nor this one's had a reply in time
	backer  bool // its last reply backed this process
}

// bits are the Extra of a probe, which its reply repeats.
var bits = [2]string{`{"bit":0}`, `{"bit":1}`}

func (p *Process) beginRound() {
	p.probing = true
	p.set(roundTimer, p.config.Timeout/rounds)
	for _, id := range p.order {
		q := p.peers[id]
		q.waiting, q.late, q.timely = true, q.waiting, false
		p.send(id, spec.Message{Kind: p.claim, Extra: bits[q.bit]})
	}
}

// stopProbing keeps only what matching the outstanding replies needs.
func (p *Process) stopProbing() {
	p.cancel(roundTimer)
	p.probing, p.proven, p.misses = false, false, 0
	for _, q := range p.peers {
		q.timely, q.missed = false, false
	}
}

func (q *link) replied(extra string, probing bool) {
	switch {
	case !q.waiting || extra != bits[q.bit]:
	case q.late:
		q.waiting, q.late, q.bit = false, false, 1-q.bit
	default:
		q.waiting, q.timely, q.missed, q.bit = false, probing, false, 0 // nothing is in flight
	}
}

// majority reports whether this process and the peers that count are one.
func (p *Process) majority(counts func(*peer) bool) bool {
	n := 1
	for _, q := range p.peers {
		if counts(q) {
			n++
		}
	}
	return 2*n > len(p.ids)
}

func (p *Process) reachedMajority() bool { return p.majority(func(q *peer) bool { return q.timely }) }

// endRound judges the round, and finish begins the next.
func (p *Process) endRound() {
	p.judgeRound()
	for _, q := range p.peers {
		q.missed = !q.timely
	}
	if p.reported != nobody {
		p.reportAge++
		if p.reportAge == rounds-1 {
			p.report(nobody, 0)
		}
	}
	// The ring may have bypassed this process just before it was seen to be back.
	leader, _ := p.backs.ID()
	bypassed := p.config.Algorithm.Ring && p.timer == spec.Result && p.following && leader < p.self && !p.busy
	p.roundOver = true
	if p.fit && (p.timer == spec.Heartbeat || bypassed) {
		p.fire()
	}
}

func (p *Process) judgeRound() {
	p.proven = p.reachedMajority()
	switch backed := p.majority(func(q *peer) bool { return q.timely && q.backer }); {
	case !p.fit && p.probation > 0 && p.proven:
		p.probation--
	case !p.fit && p.probation > 0:
		p.probation = rounds
	case !p.fit || backed || p.proven && !p.leading:
		p.misses = 0
	default:
		p.misses++
		if p.misses == rounds { // by now a lease has run out
			if p.leading && !p.proven {
				p.probation = rounds
			}
			p.misses, p.fit = 0, p.proven
			p.stepDown()
		}
	}
}
