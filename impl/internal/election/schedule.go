package election

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/spec"
)

// The timers of the schedule, besides those that have the name of the core's.
const (
	turnTimer    = "turn"    // the leader is lost, and higher processes go first
	overdueTimer = "overdue" // the core's timer is due, and an election is still under way
	quietTimer   = "quiet"   // an election message has just come
)

// A process that is out of the election sends an election message back with
// this before its kind. One that leaves as the coordinator says withdraw.
const (
	declined = "declined-"
	withdraw = "withdraw"
)

// halt is what a winner first sends, if the algorithm Halts.
const halt = "halt"

// A schedule decides when the core gets each input. It may lose a message, and
// never changes, invents or reorders one, so every run is one of the model's.
type schedule struct {
	core      spec.Process // nil while this process is out of the election
	coreState string
	timer     spec.Timer // the core's one timer
	nominee   spec.Name  // whom the core names

	armed   string    // the running timer that leads to the core's
	busy    bool      // quietTimer runs
	overdue bool      // overdueTimer runs
	asked   bool      // an ELECTION has come since the core last named somebody
	held    spec.Name // the sender of a COORDINATOR that is held back
}

// joinOrLeave runs the core only while this process may lead. To the others'
// cores, one that leaves has crashed, and one that joins has restarted.
func (p *Process) joinOrLeave() {
	finishing := p.conditions.Working && !p.config.Fenced && p.nominee.Is(p.self)
	switch wanted := p.Fit() && (!p.conditions.Excluded || finishing); {
	case wanted && p.core == nil:
		p.core, _ = core.New(p.config.Algorithm.Name)
		p.feed(spec.Input{Op: spec.OpStart, ID: p.self, IDs: p.ids})
	case !wanted && p.core != nil:
		if p.nominee.Is(p.self) {
			p.broadcast(spec.Message{Kind: withdraw})
		}
		p.arm("", 0)
		p.cancel(quietTimer)
		p.endOverdue()
		p.schedule = schedule{}
		for _, q := range p.peers {
			q.absent, q.halting = false, false
		}
	}
}

// Declined returns the message that m sends back, if it does.
func Declined(m spec.Message) (original spec.Message, found bool) {
	m.Kind, found = strings.CutPrefix(m.Kind, declined)
	return m, found
}

func (p *Process) receive(from spec.ID, m spec.Message) error {
	ring := p.config.Algorithm.Ring
	if original, found := Declined(m); found {
		p.returned(from, original)
		return nil
	}
	switch {
	case m.Kind == withdraw:
		p.peers[from].absent = p.nominee.Is(from)
	case p.core == nil:
		if awaitsOK(m) || ring && m.Is(spec.Coordinator) {
			m.Kind = declined + m.Kind
			p.send(from, m)
		}
	case !ring && !p.config.Algorithm.Halts && p.asked && p.busy && m.Is(spec.Coordinator):
		// A Bully candidate merely answers an ELECTION, but a follower holds a new
		// election for each, and the messages can then double with every member.
		p.held = spec.Named(from)
	case p.held.Is(from) && m.Is(spec.OK): // it may not overtake the COORDINATOR, which says more
	default:
		if err := p.feed(spec.Input{Op: spec.OpReceive, From: from, Message: m}); err != nil {
			return err
		}
		if !m.Is(spec.Coordinator) {
			p.busy = true
			if p.armed == turnTimer && !p.leaderGone() {
				p.awaitQuiet() // and then takes its turn again
			}
			p.set(quietTimer, p.config.Timeout*time.Duration(min(len(p.ids), 64))/64)
		}
	}
	return nil
}

func awaitsOK(m spec.Message) bool { return m.Is(spec.Election) || m.Is(halt) }

// returned takes a message that its addressee did not get, or declined.
func (p *Process) returned(to spec.ID, m spec.Message) {
	switch {
	case p.core == nil:
	case p.config.Algorithm.Ring:
		p.feed(spec.Input{Op: spec.OpUndeliverable, To: to, Message: m}) // it refuses what is not its own
	case awaitsOK(m) && p.nominee == nobody:
		p.peers[to].absent = true
	}
}

// feed gives the core one input.
func (p *Process) feed(in spec.Input) error {
	out, err := p.core.Step(in)
	if err != nil {
		return err
	}
	if p.config.Log != nil {
		p.config.Log(in, out)
	}
	timer := out.Timers.List()[0]
	again := in.Op == spec.OpTimeout || in.Message.Is(halt) || timer != p.timer || out.Leader != p.nominee || timer == spec.Silence && p.announces(in)
	if out.Leader != p.nominee && out.Leader != nobody || in.Timer == spec.Result {
		p.forgetAbsences()
	}
	p.coreState, p.timer, p.nominee = out.State, timer, out.Leader
	p.asked = p.nominee == nobody && (p.asked || in.Message.Is(spec.Election))
	if p.config.Algorithm.Halts {
		p.trackHalts(in, out, again)
	}
	if again {
		p.armCore()
	}
	// The highest go first, since their turn to suspect the leader comes first.
	for _, s := range slices.SortedStableFunc(slices.Values(out.Send), func(a, b spec.Send) int { return cmp.Compare(b.To, a.To) }) {
		if p.config.Algorithm.Ring && p.peers[s.To].missed {
			p.returned(s.To, s.Message)
		} else {
			p.send(s.To, s.Message)
			p.out.Timed.Refusals = p.out.Timed.Refusals || p.config.Algorithm.Ring || awaitsOK(s.Message)
		}
	}
	return nil
}

// trackHalts notes who has yet to obey. The wait for them begins when the core's timer does.
func (p *Process) trackHalts(in spec.Input, out spec.Output, again bool) {
	for id, q := range p.peers {
		heard := in.Op == spec.OpReceive && in.From == id
		q.absent = q.absent && !(heard && in.Message.Is(halt))
		q.halting = q.halting && !again && !(heard && in.Message.Is(spec.OK))
	}
	for _, s := range out.Send {
		p.peers[s.To].halting = p.peers[s.To].halting || s.Message.Is(halt)
	}
}

// announces reports whether in says that the core's leader leads. Nothing less
// counts as hearing from it: a process can be alive, and talk, and no longer lead.
func (p *Process) announces(in spec.Input) bool {
	return in.Op == spec.OpReceive && in.Message.Is(spec.Coordinator) &&
		(!p.config.Algorithm.Ring && p.nominee.Is(in.From) || in.Message.Winner == p.nominee)
}

func (p *Process) forgetAbsences() {
	for _, q := range p.peers {
		q.absent = false
	}
}

func (p *Process) armCore() {
	p.endOverdue()
	switch timeout := p.config.Timeout; {
	case p.timer == spec.Heartbeat && p.config.Fenced:
		p.arm("", 0) // it goes with each round of probes
	case p.timer == spec.Heartbeat:
		p.arm(p.timer.String(), timeout/4)
	case p.timer == spec.Answer:
		p.arm(p.timer.String(), timeout/2)
	case p.timer == spec.Silence:
		p.arm(p.timer.String(), timeout)
	default:
		p.arm(p.timer.String(), 2*timeout)
	}
}

func (p *Process) arm(timer string, d time.Duration) {
	if p.armed != "" && p.armed != timer {
		p.cancel(p.armed)
	}
	p.armed = timer
	if timer != "" {
		p.set(timer, d)
	}
}

// waited takes the end of the armed timer.
func (p *Process) waited() {
	switch {
	case p.busy && (p.armed == spec.Silence.String() || p.armed == spec.Result.String()):
		p.awaitQuiet()
	case p.timer == spec.Silence && p.armed != turnTimer:
		p.takeTurn()
	default:
		p.fire()
	}
}

// awaitQuiet puts the core's timer off while election messages keep coming, since
// another election would only add to the backlog. The delay is bounded, so that
// the retries of others cannot put it off for ever.
func (p *Process) awaitQuiet() {
	p.arm("", 0)
	if !p.overdue {
		p.overdue = true
		p.set(overdueTimer, p.config.Timeout/4*time.Duration(len(p.ids)))
	}
}

func (p *Process) quietened() {
	p.busy = false
	released := p.release()
	if !released && p.overdue && p.armed == "" {
		p.waited()
	}
}

func (p *Process) endOverdue() {
	if p.overdue {
		p.overdue = false
		p.cancel(overdueTimer)
	}
}

// leaderGone reports whether the core's leader is known to be, and is yet to be suspected.
func (p *Process) leaderGone() bool {
	id, _ := p.nominee.ID()
	return p.timer == spec.Silence && (p.peers[id].absent || p.peers[id].down && !p.peers[id].suspected)
}

// takeTurn lets the likely winner go first, which often spares the others an election.
func (p *Process) takeTurn() {
	p.arm(turnTimer, p.config.Timeout/time.Duration(max(len(p.ids), 16))*time.Duration(p.rivals()))
}

// skipWaits ends each wait for a process that is known not to answer.
func (p *Process) skipWaits() {
	for p.core != nil {
		switch {
		case p.armed == turnTimer && p.rivals() == 0,
			p.nominee == nobody && !p.config.Algorithm.Ring && p.rivals() == 0:
			p.fire()
		case p.armed != turnTimer && p.leaderGone():
			p.takeTurn()
		default:
			return
		}
	}
}

// fire gives the core its timeout, unless a message that was held disarms it.
// A leader is suspected once for each time that it goes down: on a ring, one
// that this process cannot reach may be alive, and elected again and again.
func (p *Process) fire() {
	released := p.release()
	if released {
		return
	}
	if id, _ := p.nominee.ID(); p.timer == spec.Silence {
		p.peers[id].suspected = p.peers[id].down
	}
	p.feed(spec.Input{Op: spec.OpTimeout, Timer: p.timer})
}

func (p *Process) release() bool {
	from, held := p.held.ID()
	p.held = nobody
	if held {
		p.feed(spec.Input{Op: spec.OpReceive, From: from, Message: spec.Message{Kind: spec.Coordinator}})
	}
	return held
}

// rivals counts the processes that may stand, among the higher ones other than
// the leader and those that have yet to obey a HALT.
func (p *Process) rivals() (n int) {
	for id, q := range p.peers {
		if (id > p.self && !p.nominee.Is(id) || q.halting) && !q.down && !q.absent && !q.missed {
			n++
		}
	}
	return n
}
