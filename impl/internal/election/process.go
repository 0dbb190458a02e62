package election

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/spec"
)

// A Config is what a process keeps across starts.
type Config struct {
	Algorithm core.Algorithm
	Timeout   time.Duration
	Fenced    bool
	NoPreempt bool

	// Log, unless nil, is told each step of the core.
	Log func(spec.Input, spec.Output)
}

// Conditions are what a node knows besides its messages.
type Conditions struct {
	Down     []spec.ID // the peers whose connections say that they are down
	Excluded bool      // it must not lead: it is drained, say, or fails its health check
	Working  bool      // the leader's work has yet to stop, so a handover must wait
	Unleased bool      // it leads, and has yet to win the lease
}

// A Process is a spec.Process of the timed world. Its Leader is the core's, or
// in a fenced cluster the node that a majority backs, which may ask for the lease.
type Process struct {
	config     Config
	conditions Conditions
	self       spec.ID
	ids        []spec.ID
	peers      map[spec.ID]*peer
	order      []spec.ID // the peers, highest first

	schedule
	fitness

	out spec.Output // of the step under way
}

type peer struct {
	down      bool // as in Conditions
	suspected bool // silence has fired since it went down
	absent    bool // it takes no part in the election under way
	halting   bool // it has yet to answer a HALT
	link           // in a fenced cluster
}

// New returns a process that has yet to start.
func New(config Config) *Process { return &Process{config: config} }

// Start is OpStart under the given conditions.
func (p *Process) Start(self spec.ID, ids []spec.ID, conditions Conditions) (spec.Output, error) {
	if err := spec.CheckIDs(ids); err != nil {
		return spec.Output{}, err
	} else if !slices.Contains(ids, self) {
		return spec.Output{}, fmt.Errorf("id %d is not among the ids %v", self, ids)
	}
	*p = Process{config: p.config, self: self, ids: ids, peers: map[spec.ID]*peer{}}
	for _, id := range slices.Backward(slices.Sorted(slices.Values(ids))) {
		if id != self {
			p.peers[id], p.order = &peer{}, append(p.order, id)
		}
	}
	return p.Update(conditions), nil
}

// Update is the step that takes in new conditions.
func (p *Process) Update(conditions Conditions) spec.Output {
	p.conditions = conditions
	for _, id := range p.order {
		q, down := p.peers[id], slices.Contains(conditions.Down, id)
		if down && !q.down {
			p.forget(id)
		} else if q.down && !down {
			q.missed = false
		}
		q.down, q.suspected = down, down && q.suspected
	}
	return p.finish()
}

// Step leaves Output.State empty, since only a checker needs it: see State.
// An input that no rule fits is an error.
func (p *Process) Step(in spec.Input) (out spec.Output, err error) {
	switch {
	case in.Op == spec.OpStart:
		return p.Start(in.ID, in.IDs, Conditions{})
	case p.peers == nil:
		err = errors.New(`the first input must be "start"`)
	case in.Op == spec.OpTimeout:
		err = p.expire(in.TimerName)
	case in.Op == spec.OpUndeliverable && p.peers[in.To] != nil:
		p.returned(in.To, in.Message)
	case in.Op != spec.OpReceive || p.peers[in.From] == nil:
		err = fmt.Errorf("no rule fits this %.40q: it is not a timeout, or a message to or from a peer", in.Op)
	case !p.config.Fenced || !p.receiveFitness(in.From, in.Message):
		err = p.receive(in.From, in.Message)
	}
	if err != nil {
		return out, err
	}
	return p.finish(), nil
}

func (p *Process) expire(timer string) error {
	switch {
	case timer == roundTimer && p.probing:
		p.endRound()
	case timer == backingTimer:
		p.backingExpired()
	case timer == overdueTimer && p.overdue:
		p.endOverdue()
		p.fire()
	case timer == quietTimer:
		p.quietened()
	case timer == p.armed && timer != "":
		p.waited()
	default:
		return fmt.Errorf("the timer %.40q is not running", timer)
	}
	return nil
}

// finish takes the actions that need no input, and returns the step's output.
func (p *Process) finish() spec.Output {
	if p.config.Fenced {
		p.judgeFitness()
	}
	p.joinOrLeave()
	p.skipWaits()
	if p.config.Fenced {
		p.updateClaim()
	}
	out := p.out
	out.Leader, p.out = p.leader(), spec.Output{}
	return out
}

func (p *Process) leader() spec.Name {
	switch {
	case !p.config.Fenced:
		return p.nominee
	case p.leading:
		return spec.Named(p.self)
	case p.following:
		return p.backs
	}
	return p.reported
}

// Stopping reports whether this process leads only until its work has stopped.
func (p *Process) Stopping() bool {
	return p.leader().Is(p.self) && (p.conditions.Excluded || p.successor != nobody)
}

// Fit reports whether its links were good enough to lead, when it last probed them.
func (p *Process) Fit() bool { return p.fit || !p.config.Fenced }

// State is the text that, with the running timers, determines its future.
func (p *Process) State() string {
	s := p.schedule
	s.core = nil
	state := fmt.Sprint(p.conditions, s, p.fitness)
	for _, id := range p.order {
		state += fmt.Sprint(*p.peers[id])
	}
	return state
}

var nobody spec.Name

func (p *Process) send(to spec.ID, m spec.Message) {
	p.out.Send = append(p.out.Send, spec.Send{To: to, Message: m})
}

func (p *Process) broadcast(m spec.Message) {
	for _, id := range p.order {
		p.send(id, m)
	}
}

func (p *Process) set(timer string, d time.Duration) {
	if p.out.Timed.Set == nil {
		p.out.Timed.Set = map[string]time.Duration{}
	}
	p.out.Timed.Set[timer] = d
}

func (p *Process) cancel(timer string) {
	delete(p.out.Timed.Set, timer)
	p.out.Timed.Cancel = append(p.out.Timed.Cancel, timer)
}
