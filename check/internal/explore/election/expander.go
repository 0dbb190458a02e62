package election

import (
	"math/bits"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// The safety properties, as marks of the states that break them.
const (
	twoCoordinators = search.FirstMark << iota
	wrongLeader
	sees // no property, but see blind.go
)

// The budgets, in the order of their fields.
const (
	crashes = iota
	recoveries
	earlies
	drops
	budgets
)

var faults = [budgets]*model.Fault{model.Crashes, model.Recoveries, model.Early, model.Drops}

func budgetsOf(c spec.Config) (all [budgets]int) {
	for i, fault := range faults {
		all[i] = fault.In(c)
	}
	return all
}

// The kinds of event, as numbered in an edge.
const (
	onTimeout = iota
	onDeliver
	onEarly
	onCrash
	onRecover
	onLose
	onSkip
	onDrop
)

var eventKinds = [...]spec.EventKind{spec.Timeout, spec.Deliver, spec.Early, spec.Crash, spec.Recover, spec.Lose, spec.Skip, spec.Drop}

// edge labels an event at p, where detail is a timer or the other end of a link.
func edge(kind, p, detail int, rule uint8) search.Edge {
	return search.Edge{Event: uint32(kind<<16 | p<<8 | detail), Rule: rule, Fair: kind <= onDeliver}
}

func (t *tables) Event(e search.Edge) spec.Event {
	ids := t.world.Config.IDs
	event := spec.Event{Kind: eventKinds[e.Event>>16], P: ids[uint8(e.Event>>8)]}
	if event.Kind.OnLink() {
		event.Q = ids[uint8(e.Event)]
	} else {
		event.Timer = spec.Timer(e.Event)
	}
	return event
}

// An expander is model.World's events again, on packed rows and without
// allocation. Tests hold the two to the same graph, edge for edge.
type expander struct {
	*tables
	budget    [budgets]int
	byRank    []int // the processes, the rightful winner first
	anyWins   bool
	crashable uint64      // as a set of places, like every uint64 below
	firing    spec.Timers // the timers that ever fire

	// This worker's view of the tables, which it reads without a lock.
	locals  [][]*local
	queues  [][]*queue
	effects memo[*effect]
	pushes  memo[search.Code]
	toggles memo[search.Code]

	// The state being expanded.
	row          []uint64
	fields       []uint32
	spent        [budgets]uint32
	allowed      [budgets]int
	procs        []*local
	gathered     []int
	busy         []*queue
	up           uint64
	coordinators uint64
	held         uint64 // those whose Answer timer is held back
	quiet        bool

	batch *search.Batch
	err   error
}

func (t *tables) Expander(layout *search.Layout) search.Expander {
	t.layout = layout
	c := t.world.Config
	x := &expander{
		tables: t, budget: budgetsOf(c),
		crashable: ^uint64(0), firing: spec.Armed(spec.Silence, spec.Answer, spec.Result),
		locals: slices.Clone(t.locals), queues: slices.Clone(t.queues),
		effects: newMemo[*effect](), pushes: newMemo[search.Code](), toggles: newMemo[search.Code](),
		fields: apart[uint32](t.Fields()), procs: apart[*local](t.n),
		gathered: apart[int](t.n * t.n), busy: apart[*queue](t.n * t.n),
	}
	for _, id := range slices.Backward(slices.Sorted(slices.Values(c.IDs))) {
		x.byRank = append(x.byRank, slices.Index(c.IDs, id))
	}
	if c.Winner == spec.Lowest {
		slices.Reverse(x.byRank)
	}
	x.anyWins = c.Winner == spec.Any
	if c.KeepHighest {
		x.crashable &^= 1 << x.byRank[0]
	}
	if c.Heartbeats {
		x.firing |= spec.Armed(spec.Heartbeat)
	}
	return x
}

// apart makes a slice that shares no cache line with another worker's.
func apart[T any](n int) []T { return make([]T, n+64)[32 : 32+n] }

func has(set uint64, p int) bool { return set>>(p&63)&1 != 0 }

func (x *expander) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	x.row, x.batch, x.err = row, batch, nil
	marks := x.load()
	for p, l := range x.procs {
		x.processEvents(p, l)
	}
	for _, link := range x.busy {
		x.linkEvents(link)
	}
	if x.quiet && marks&search.Unsettled != 0 {
		marks |= x.markSeeing()
	}
	return marks, x.err
}

const electing = spec.Timers(spec.Answer | spec.Result)

// load unpacks the row and judges the state.
func (x *expander) load() search.Marks {
	x.layout.Decode(x.row, x.fields)
	x.spent = [budgets]uint32(x.fields[x.budgetField(0):])
	var up, coordinators, named, held uint64
	var armed spec.Timers
	var undecided bool
	for p := range x.procs {
		if int(x.fields[p]) >= len(x.locals[p]) {
			x.refresh()
		}
		l := x.locals[p][x.fields[p]]
		x.procs[p] = l
		armed |= l.Timers
		if !l.Up {
			continue
		}
		up |= 1 << (p & 63)
		if l.leader < 0 {
			undecided = true
			continue
		}
		named |= 1 << (l.leader & 63)
		if l.leader == p {
			coordinators |= 1 << (p & 63)
		}
	}
	// Which links are busy is a coin toss, so they are gathered without a branch.
	links, gathered, found := x.fields[x.linkField(0):x.budgetField(0)], x.gathered, 0
	for link, value := range links {
		gathered[found] = link
		found += int(uint64(-int64(value)) >> 63)
	}
	busy := x.busy[:found]
	for i, link := range gathered[:found] {
		content := x.queue(link, links[link])
		busy[i] = content
		held |= content.holds
	}
	x.busy, x.up, x.coordinators, x.held = busy, up, coordinators, held
	x.quiet = len(busy) == 0 && !armed.Has(spec.Answer)
	return x.judge(named, armed, undecided)
}

// judge takes the places that some process names, all the timers, and whether some process names nobody.
func (x *expander) judge(named uint64, armed spec.Timers, undecided bool) (marks search.Marks) {
	up, busy := x.up, len(x.busy) > 0
	for _, p := range x.byRank {
		if has(up, p) && (!x.anyWins || has(named, p)) {
			named &^= 1 << (p & 63) // what remains is named in error
			break
		}
	}
	if bits.OnesCount64(x.coordinators) > 1 {
		marks |= twoCoordinators
	}
	if named&up != 0 && !x.anyWins {
		marks |= wrongLeader
	}
	heartbeats := x.firing.Has(spec.Heartbeat)
	if undecided || named != 0 || heartbeats && armed&electing != 0 || !heartbeats && busy {
		marks |= search.Unsettled
	}
	if heartbeats && !x.quiet {
		marks |= search.Restless
	}
	if x.world.Config.Calm && (!x.quiet || marks&search.Unsettled != 0) {
		x.allowed = [budgets]int{}
	} else {
		x.allowed = x.budget
	}
	return marks
}

func (x *expander) processEvents(p int, l *local) {
	if !l.Up {
		if x.affords(recoveries) && x.world.MayRestart(x.world.Config.IDs[p], func(q int) bool { return has(x.up, q) }) {
			x.spend(x.step(onRecover, p, 0, l, byStart, nil, nil), recoveries)
		}
		return
	}
	for armed := l.Timers & x.firing; armed != 0; armed &= armed - 1 {
		t := spec.Timer(armed & -armed)
		if x.due(l, t) {
			x.step(onTimeout, p, int(t), l, byTimer.of(uint64(t)), nil, nil)
		} else if x.affords(earlies) {
			x.spend(x.step(onEarly, p, int(t), l, byTimer.of(uint64(t)), nil, nil), earlies)
		}
	}
	if x.affords(crashes) && has(x.crashable, p) {
		next := x.step(onCrash, p, 0, l, byCrash, nil, nil)
		x.spend(next, crashes)
		for _, link := range x.busy {
			if int(link.to) == p && !x.world.Ring {
				x.empty(next, link)
			}
		}
	}
}

func (x *expander) due(l *local, t spec.Timer) bool {
	wait := x.awaits(l, t, x.up)
	return wait&model.ForEver == 0 && (wait&model.ForQuiet == 0 || x.quiet) &&
		(wait&model.ForReplies == 0 || !has(x.held, l.process)) &&
		(wait&model.ForStepDown == 0 || !has(x.coordinators, l.leader))
}

func (x *expander) linkEvents(link *queue) {
	p, q, m, serial := int(link.from), int(link.to), link.head, uint64(link.headSerial)
	switch {
	case has(x.up, q):
		link.pop.Toggle(x.step(onDeliver, p, q, x.procs[q], byReceipt.of(serial), m, link))
	case has(x.up, p):
		link.pop.Toggle(x.step(onDeliver, p, q, x.procs[p], byReturn.of(serial), m, link))
	default:
		link.pop.Toggle(x.batch.Add(edge(onDeliver, p, q, 0), x.row))
	}
	if !has(x.up, p) {
		x.empty(x.batch.Add(edge(onLose, p, q, 0), x.row), link)
	} else if x.affords(earlies) && x.world.Ring && has(x.up, q) {
		x.spend(x.step(onSkip, p, q, x.procs[p], byReturn.of(serial), m, nil), earlies)
	}
	if x.affords(drops) {
		next := x.batch.Add(edge(onDrop, p, q, 0), x.row)
		link.pop.Toggle(next)
		x.spend(next, drops)
	}
}

// step adds the successor in which l has reacted to a cause and sent its
// messages. If the caller takes the head off a queue, that queue is popped.
func (x *expander) step(kind, p, detail int, l *local, c cause, m *message, popped *queue) []uint64 {
	key := l.serial<<32 | uint64(c)
	e := x.effects.entry(key).value
	if e == nil {
		e = x.learnEffect(key, l, c, m)
	}
	label := edge(kind, p, detail, e.rule)
	label.Sent = e.sent
	next := x.batch.Add(label, x.row)
	e.change.Toggle(next)
	for _, s := range e.sends {
		if !has(x.up, s.to) && !x.world.Ring && s.to != l.process {
			continue
		}
		link := l.process*x.n + s.to
		q := x.queues[link][x.fields[x.linkField(link)]]
		if q == popped {
			q = q.rest
		}
		key := uint64(q.serial)<<32 | s.serial
		known := x.pushes.entry(key)
		if known.key == 0 {
			known = x.learnPush(key, q, s.messages)
		}
		known.value.Toggle(next)
	}
	return next
}

func (x *expander) affords(budget int) bool {
	return int(x.spent[budget]) < x.allowed[budget]
}

func (x *expander) spend(next []uint64, budget int) {
	x.toggle(next, x.budgetField(budget), x.spent[budget]^(x.spent[budget]+1))
}

func (x *expander) empty(next []uint64, link *queue) {
	x.toggle(next, x.linkField(link.head.link), link.value)
}
