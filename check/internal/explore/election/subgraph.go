package election

import (
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A faultState is who is up and what has been spent. Only a fault changes it, and
// every fault spends something, so a run never returns to one.
type faultState struct {
	up    uint64
	spent [budgets]int
}

// A subgraph is model.World's events once more, as changes to the decision
// diagram of one faultState. Tests hold the two to the same states.
type subgraph struct {
	*diagrams
	faultState
	*mdd.Closure
	events []step
	states [][]*local   // by process, those met so far
	inputs [][]*message // by process, the messages met at the head of its links, in or out
}

// A step is one way in which an event can go.
type step struct {
	moves  []mdd.Move  // while it is being put together
	change *mdd.Change // from then on
	edge   search.Edge // if the event is fair
	wait   model.Wait  // if it is a timeout
	rule   uint8
	next   faultState
}

func (d *diagrams) subgraph(s faultState) *subgraph {
	x := &subgraph{diagrams: d, faultState: s, states: make([][]*local, d.n), inputs: make([][]*message, d.n)}
	heads := map[*message]bool{}
	x.Closure = d.forest.Closure(func(level int, value uint32) {
		if field := d.fieldAt(level); field < d.n {
			x.meetLocal(d.locals[field][value])
		} else if q := d.queues[field-d.n][value]; q.head != nil && !heads[q.head] {
			heads[q.head] = true
			x.meetHead(q)
		}
	})
	return x
}

func (x *subgraph) meetLocal(l *local) {
	p, c := l.process, x.world.Config
	if !l.Up {
		if x.world.MayRestart(c.IDs[p], func(q int) bool { return has(x.up, q) }) {
			x.add(x.react(l, byStart, nil, x.up|1<<p), recoveries)
		}
		return
	}
	if x.world.MayCrash(c.IDs[p]) {
		crash := x.react(l, byCrash, nil, x.up&^(1<<p))
		for q := range x.n {
			if !x.world.Ring {
				crash.moves = append(crash.moves, x.onLink(q*x.n+p, flush{}))
			}
		}
		x.add(crash, crashes)
	}
	for _, t := range l.Timers.List() {
		if t == spec.Heartbeat && !c.Heartbeats {
			continue
		}
		wait := x.awaits(l, t, x.up)
		due, fire := x.due(l, wait), x.react(l, byTimer.of(uint64(t)), nil, x.up)
		timeout := fire.after(due...)
		timeout.edge, timeout.wait = edge(onTimeout, p, int(t), 0), wait
		x.add(timeout, free)
		for _, test := range due { // it is not due if any one test fails
			x.add(fire.after(mdd.Move{Level: test.Level, Map: not{test.Map}}), earlies)
		}
	}
	x.states[p] = append(x.states[p], l)
	for _, m := range x.inputs[p] {
		x.handle(l, m)
	}
}

// due returns the tests that a state must pass for l's timer to be due.
func (x *subgraph) due(l *local, wait model.Wait) (tests []mdd.Move) {
	if wait&model.ForQuiet != 0 {
		tests = x.quietTests()
	}
	for link := range x.n * x.n {
		if wait&model.ForReplies != 0 && (link/x.n == l.process || link%x.n == l.process) {
			tests = append(tests, x.onLink(link, not{holdsBack{x.tables, link, l.process}}))
		}
	}
	if wait&model.ForEver != 0 {
		tests = append(tests, x.onLocal(l.process, not{explore.Become{From: l.value, To: l.value}}))
	}
	if wait&model.ForStepDown != 0 {
		tests = append(tests, x.onLocal(l.leader, not{names{x.tables, l.leader, l.leader}}))
	}
	return tests
}

func (x *subgraph) meetHead(q *queue) {
	m, from, to, here := q.head, int(q.from), int(q.to), step{next: x.faultState}
	x.add(here.after(x.pop(m)), drops)
	if !has(x.up, from) {
		x.add(here.after(x.onLink(m.link, not{idle{}}), x.onLink(m.link, flush{})), free)
		if !has(x.up, to) {
			x.add(x.delivery(here, m), free)
		}
	}
	for _, p := range slices.Compact([]int{to, from}) {
		x.inputs[p] = append(x.inputs[p], m)
		for _, l := range x.states[p] {
			x.handle(l, m)
		}
	}
}

// handle adds what can happen when m is the oldest message on a link at l.
func (x *subgraph) handle(l *local, m *message) {
	from, to := m.link/x.n, m.link%x.n
	if l.process == to {
		x.add(x.delivery(x.react(l, byReceipt.of(m.serial), m, x.up), m), free)
	}
	if l.process == from && !has(x.up, to) {
		x.add(x.delivery(x.react(l, byReturn.of(m.serial), m, x.up), m), free)
	} else if l.process == from && x.world.Ring && x.affords(earlies) {
		x.add(x.react(l, byReturn.of(m.serial), m, x.up).after(x.onLink(m.link, headed{x.tables, m})), earlies)
	}
}

// react returns the step in which l answers a cause, and after which up are up.
func (x *subgraph) react(l *local, c cause, m *message, up uint64) step {
	e, err := x.effect(l, c, m)
	if err != nil {
		x.forest.Fail(err)
		e = &effect{after: l}
	}
	s := step{moves: []mdd.Move{x.onLocal(l.process, explore.Become{From: l.value, To: e.after.value})}, rule: e.rule, next: faultState{up, x.spent}}
	for _, send := range e.sends {
		if has(up, send.to) || x.world.Ring {
			s.moves = append(s.moves, x.onLink(l.process*x.n+send.to, push{x.diagrams, send.messages}))
		}
	}
	return s
}

// delivery returns the step as the delivery of m.
func (x *subgraph) delivery(s step, m *message) step {
	s.edge = edge(onDeliver, m.link/x.n, m.link%x.n, 0)
	return s.after(x.pop(m))
}

// after returns the step with other moves ahead of its own.
func (s step) after(moves ...mdd.Move) step {
	s.moves = slices.Concat(moves, s.moves)
	return s
}

// free stands for the budget of an event that spends nothing.
const free = -1

func (x *subgraph) affords(budget int) bool {
	return budget == free || x.spent[budget] < x.budget[budget]
}

func (x *subgraph) add(s step, budget int) {
	if !x.affords(budget) || x.Err() != nil {
		return
	}
	s.change, s.moves = x.Change(s.moves...), nil
	if budget == free {
		x.Add(s.change)
	} else {
		s.next.spent[budget]++
	}
	x.events = append(x.events, s)
}

func (x *subgraph) pop(m *message) mdd.Move { return x.onLink(m.link, pop{x.tables, m}) }
