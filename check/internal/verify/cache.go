package verify

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// The limits of a cache. Each is an error of the rules, and ends a search.
const (
	tooManyRequests search.Cut = "limit on the program's states"
	tooLongHistory  search.Cut = "limit on the length of a run"
)

// A cache turns a subject, which can only go forward, into the pure function
// that a world needs. It returns to a state by replaying the history that first
// reached it, and remembers each step that it has seen.
type cache struct {
	subject   Subject
	algorithm model.Algorithm // whose world it is put into
	policy    policy
	forks     map[int]*fork // by place in the membership
	machines  []*machine
	refusals  bool      // some reply asked to be told of refused messages
	stateless bool      // some reply had no state
	requests  int       // how many the subject has answered
	compared  int       // how many histories were played to test what is remembered
	allowance int       // nothing new is learnt once requests is past this
	deadline  time.Time // nor after this, if it is set

	failover time.Duration // in a first run of the timed world, if it had one
	oneShot  bool          // a process is meant to end by itself
	kit      *spec.Kit
	offers   map[spec.EventKind]bool // the faults that some reply was open to
}

// A fork is a subject that is left where it is, so that a long run need not be
// replayed for each of its steps.
type fork struct {
	Subject
	last *edge // the end of the history that it has played
}

// A machine is what is known of one process in one membership.
type machine struct {
	self  spec.ID
	ids   []spec.ID
	nodes map[model.Local]*node // the zero Local comes before the start
	edges []*edge
}

// A node is a local state.
type node struct {
	model.Local
	via     *edge // the last of the history that first reached it
	depth   int
	running []string // in the timed world, its timers
	edges   []*edge
	byInput map[string]*edge
}

// first returns the history that first reached n.
func (n *node) first() history {
	h := make(history, n.depth)
	for ; n.via != nil; n = n.via.from {
		h[n.depth-1] = n.via
	}
	return h
}

// An edge is a step that the subject took after from.first().
type edge struct {
	from, to *node
	in       *adapter.Request
	out      spec.Output
}

// A history is a path of edges that begins with the start.
type history []*edge

func (h history) then(more ...*edge) history { return append(slices.Clip(h), more...) }

func (h history) requests() []*adapter.Request {
	requests := make([]*adapter.Request, len(h))
	for i, e := range h {
		requests[i] = e.in
	}
	return requests
}

func newCache(subject Subject, a model.Algorithm) (*cache, error) {
	p, known := policies[reflect.TypeOf(a.Policy())]
	if !known {
		return nil, fmt.Errorf("%s is no election, so no process can be checked against it", a.Name)
	}
	return &cache{subject: subject, algorithm: a, policy: p, forks: map[int]*fork{}, offers: map[spec.EventKind]bool{}}, nil
}

// around returns the world of a configuration, with the subject in place of the rules.
func (c *cache) around(config spec.Config) (explore.World, error) {
	w, err := worlds.Of(config, c.algorithm)
	return w.With(c.rules), err
}

// allow lets the cache spend so many more requests on learning.
func (c *cache) allow(requests int) { c.allowance = c.requests + requests }

func (c *cache) late() bool { return !c.deadline.IsZero() && time.Now().After(c.deadline) }

func (c *cache) machine(self spec.ID, ids []spec.ID) *machine {
	for _, m := range c.machines {
		if m.self == self && slices.Equal(m.ids, ids) {
			return m
		}
	}
	m := &machine{self: self, ids: ids, nodes: map[model.Local]*node{{}: {byInput: map[string]*edge{}}}}
	c.machines = append(c.machines, m)
	return m
}

// rules is a model.Rules.
func (c *cache) rules(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	m := c.machine(self, ids)
	e, err := c.step(m, m.nodes[from], in)
	if err != nil {
		return spec.Output{}, "", err
	}
	out := c.policy.reply(c.afterExit(e.out))
	out.State = e.to.State
	return out, "", nil
}

func (c *cache) step(m *machine, from *node, in spec.Input) (*edge, error) {
	request, err := adapter.NewRequest(in)
	switch e := from.byInput[request.Line]; {
	case e != nil || err != nil:
		return e, err
	case c.late():
		return nil, search.TimeLimit
	case c.requests > c.allowance:
		return nil, tooManyRequests
	case from.depth >= c.policy.maxHistory:
		return nil, tooLongHistory
	}
	e := &edge{from: from, in: request}
	if err := c.learn(m, e); err != nil {
		return nil, err
	}
	to := c.target(e, fmt.Sprint("\x00", len(m.edges)))
	if m.nodes[to.Local] == nil {
		m.nodes[to.Local] = to
	}
	e.to = m.nodes[to.Local]
	c.observe(e.out)
	from.byInput[request.Line], from.edges, m.edges = e, append(from.edges, e), append(m.edges, e)
	return e, nil
}

// learn has the subject take the step of a new edge.
func (c *cache) learn(m *machine, e *edge) (err error) {
	f := &fork{Subject: c.subject}
	if place := slices.Index(m.ids, m.self); e.from.depth >= c.policy.forkFrom {
		if c.forks[place] == nil {
			f.Subject, err = c.subject.Fork()
			if err != nil {
				return err
			}
			c.forks[place] = f
		}
		f = c.forks[place]
	}
	var before history
	if f.last != e.from.via {
		before = e.from.first()
	}
	c.requests += len(before) + 1
	outputs, err := f.Play(append(before.requests(), e.in))
	if i := before.firstDifference(outputs); i >= 0 {
		return unsteady(before[:i+1], before[i].out, outputs[i])
	} else if err != nil {
		return err
	}
	e.out, f.last = outputs[len(before)], e
	return nil
}

// target returns the node that an edge leads to, if that is new. Where nothing
// says that it is a state seen before, its State is the unique text.
func (c *cache) target(e *edge, unique string) *node {
	n, timed := &node{Local: model.After(e.out), via: e, depth: e.from.depth + 1, byInput: map[string]*edge{}}, e.out.Timed
	n.running = slices.DeleteFunc(slices.Clone(e.from.running), func(name string) bool { return name == e.in.TimerName })
	if timed.Ask != "" {
		n.Local = model.Local{Up: true, Leader: e.from.Leader, State: unique}
		return n
	}
	n.running = slices.DeleteFunc(n.running, func(name string) bool { return slices.Contains(timed.Cancel, name) })
	n.running = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(n.running, maps.Keys(timed.Set)))))
	if timed.Error != "" || timed.Crash && !c.oneShot {
		n.State = unique
	} else if n.State == "" {
		c.stateless, n.State = true, unique
	} else if len(n.running) > 0 {
		n.State += fmt.Sprintf(" with the timers %q", n.running)
	}
	return n
}

func (c *cache) play(requests []*adapter.Request) ([]spec.Output, error) {
	c.requests += len(requests)
	return c.subject.Play(requests)
}

// firstDifference returns where the outputs part from those remembered, or -1.
func (h history) firstDifference(outputs []spec.Output) int {
	for i := range min(len(h), len(outputs)) {
		if !same(h[i].out, outputs[i]) {
			return i
		}
	}
	return -1
}

func same(a, b spec.Output) bool { return a.State == b.State && a.Matches(b) }

// lives splits a run into each process's histories, one for each time that it started.
func (c *cache) lives(ids []spec.ID, steps []spec.Step) (lives []history, err error) {
	current := map[spec.ID]int{}
	for _, step := range steps {
		p, acted := step.Process.ID()
		if !acted {
			continue
		}
		m := c.machine(p, ids)
		from := m.nodes[model.Local{}]
		if step.Input.Op == spec.OpStart {
			current[p], lives = len(lives), append(lives, nil)
		} else {
			life := lives[current[p]]
			from = life[len(life)-1].to
		}
		e, err := c.step(m, from, step.Input)
		if err != nil {
			return nil, err
		}
		lives[current[p]] = append(lives[current[p]], e)
	}
	return lives, nil
}
