// Package core is the election logic that a running node uses: the rules of
// docs/guide/algorithms.md, with no clock, socket or goroutine. It shares no code
// with the model, so that each is a check on the other.
package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// An Algorithm is all that other code needs to know of one.
type Algorithm struct {
	Name  string
	Ring  bool   // the order of the ids counts, and a message that cannot be delivered comes back
	Halts bool   // a winner first sends HALT to the lower ids and waits for their OKs, and a follower never takes over an election
	Flaw  string // why a node does not run it, if it does not

	create func(p *member, ids []spec.ID) rules
}

// Algorithms lists the algorithms. The first is a node's default.
func Algorithms() []Algorithm {
	return []Algorithm{
		{Name: "bully", create: newBully},
		{Name: "ring", Ring: true, create: newRing},
		{Name: "ring-active", Ring: true, Flaw: "may never settle after a restart", create: newActiveRing},
		{Name: "bully-halt", Halts: true, create: newBullyHalt},
		{Name: "chang-roberts", Ring: true, Flaw: "never settles if its winner crashes", create: newChangRoberts},
		{Name: "bully-probe", Flaw: "has timers of its own, of fixed durations", create: newBullyProbe},
	}
}

// New returns a process of one of the Algorithms.
// Its first input must be spec.OpStart. An input that no rule fits is an error
// and changes nothing. A process is not safe for concurrent use.
func New(algorithm string) (spec.Process, error) {
	var names []string
	for _, a := range Algorithms() {
		names = append(names, a.Name)
		if a.Name == algorithm {
			return &process{create: a.create}, nil
		}
	}
	return nil, fmt.Errorf("unknown algorithm %.40q: the algorithms are %s", algorithm, strings.Join(names, ", "))
}

// rules is one algorithm. A method that returns false found no rule for its
// input, and changed nothing.
type rules interface {
	elect()
	expire() bool // the armed timer has fired
	receive(from spec.ID, m spec.Message) bool
	returned(to spec.ID, m spec.Message) bool
	state() string
}

// member is what every algorithm keeps.
type member struct {
	self   spec.ID
	after  map[spec.ID]spec.ID // each id's successor in ring order
	leader spec.Name
	timer  spec.Timer
	outbox []spec.Send

	// In the timed world these take the place of timer.
	running string
	timed   spec.Timed // what this step sets and cancels
}

func (p *member) knows(id spec.ID) bool {
	_, known := p.after[id]
	return known
}

func (p *member) send(to spec.ID, m spec.Message) {
	p.outbox = append(p.outbox, spec.Send{To: to, Message: m})
}

func (p *member) adopt(winner spec.ID) {
	p.leader, p.timer = spec.Named(winner), spec.Silence
	if winner == p.self {
		p.timer = spec.Heartbeat
	}
}

// await names nobody until the election that timer guards is over.
func (p *member) await(timer spec.Timer) { p.leader, p.timer = spec.Name{}, timer }

func (p *member) state() string { return p.timer.String() + " " + p.leader.String() }

// process checks what all algorithms ask of an input, and hands it to the rules.
type process struct {
	create func(p *member, ids []spec.ID) rules
	member *member
	rules  rules
}

func (p *process) Step(in spec.Input) (spec.Output, error) {
	if err := p.apply(in); err != nil {
		return spec.Output{}, err
	}
	m := p.member
	out := spec.Output{Send: m.outbox, Leader: m.leader, Timed: m.timed, State: p.rules.state()}
	if m.timer != 0 {
		out.Timers = spec.Armed(m.timer)
	}
	m.outbox, m.timed = nil, spec.Timed{}
	return out, nil
}

func (p *process) apply(in spec.Input) error {
	if in.Op == spec.OpStart {
		return p.start(in.ID, in.IDs)
	}
	if p.rules == nil {
		return errors.New(`the first input must be "start"`)
	}
	isPeer := func(id spec.ID) bool { return id != p.member.self && p.member.knows(id) }
	switch in.Op {
	case spec.OpTimeout:
		if in.TimerName != p.member.running || in.TimerName == "" && p.member.timer == 0 {
			return fmt.Errorf("the timer %.40q is not running", in.TimerName)
		} else if in.Timer != p.member.timer {
			return fmt.Errorf("the timer %s is not armed: %s is", in.Timer, p.member.timer)
		}
		if !p.rules.expire() {
			return fmt.Errorf("no rule fits the timer %s", in.Timer)
		}
	case spec.OpReceive:
		if !isPeer(in.From) || !p.rules.receive(in.From, in.Message) {
			return fmt.Errorf("no rule fits %.200s from %d", in.Message, in.From)
		}
	case spec.OpUndeliverable:
		if !isPeer(in.To) || !p.rules.returned(in.To, in.Message) {
			return fmt.Errorf("no rule fits %.200s coming back from %d", in.Message, in.To)
		}
	default:
		return fmt.Errorf("unknown op %.40q", in.Op)
	}
	return nil
}

func (p *process) start(self spec.ID, ids []spec.ID) error {
	if err := spec.CheckIDs(ids); err != nil {
		return err
	}
	if !slices.Contains(ids, self) {
		return fmt.Errorf("id %d is not among the ids %v", self, ids)
	}
	p.member = &member{self: self, after: make(map[spec.ID]spec.ID, len(ids))}
	for i, id := range ids {
		p.member.after[id] = ids[(i+1)%len(ids)]
	}
	p.rules = p.create(p.member, ids)
	p.rules.elect()
	return nil
}
