package election

import (
	"cmp"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Bounds are local states and messages that include all that some states can
// lead to with no further fault. They are found by giving every local state
// every input, whether or not a run could, so they take no search.
type bounds struct {
	*tables
	up       uint64
	stable   bool       // they are void unless every leader goes on naming itself
	locals   [][]*local // by process
	inputs   [][]input  // by process: the messages that it handles
	messages []*message // by input
	numbers  map[*message]input
	replies  map[*local]map[input]reply
	pending  []question
}

// An input is a message's number in the bounds, or the negative of a timer.
type input = rune

type question struct {
	*local
	input
}

// A reply is what an input does to a local state.
type reply struct {
	after *local
	sent  []input
}

// maxQuestions gives up on rules whose bounds are large or endless. It also
// keeps every input a valid rune.
const maxQuestions = 50_000

const boundsLimit search.Cut = "limit on local states and messages"

func newBounds(t *tables, up uint64) *bounds {
	return &bounds{
		tables: t, up: up, locals: make([][]*local, t.n), inputs: make([][]input, t.n),
		numbers: map[*message]input{}, replies: map[*local]map[input]reply{},
	}
}

// handler returns the process to which m is delivered or comes back. It is down only if both ends are.
func (b *bounds) handler(m *message) int {
	if has(b.up, m.link%b.n) {
		return m.link % b.n
	}
	return m.link / b.n
}

func (b *bounds) wait(l *local, t spec.Timer) model.Wait {
	return b.awaits(l, t, b.up)
}

// timers returns those of l's timers that ever fire.
func (b *bounds) timers(l *local) []spec.Timer {
	return slices.DeleteFunc(l.Timers.List(), func(t spec.Timer) bool {
		return t == spec.Heartbeat && !b.world.Config.Heartbeats || b.wait(l, t) == model.ForEver ||
			b.stable && b.wait(l, t)&model.ForStepDown != 0
	})
}

func (b *bounds) addLocal(l *local) {
	if b.replies[l] != nil {
		return
	}
	b.replies[l], b.locals[l.process] = map[input]reply{}, append(b.locals[l.process], l)
	for _, t := range b.timers(l) {
		b.pending = append(b.pending, question{l, -input(t)})
	}
	for _, in := range b.inputs[l.process] {
		b.pending = append(b.pending, question{l, in})
	}
}

// addMessages returns the numbers of the messages in a queue.
func (b *bounds) addMessages(q *queue) (numbers []input) {
	for ; q.head != nil; q = q.rest {
		in, known := b.numbers[q.head]
		if p := b.handler(q.head); !known {
			in = input(len(b.messages))
			b.numbers[q.head], b.messages, b.inputs[p] = in, append(b.messages, q.head), append(b.inputs[p], in)
			for _, l := range b.locals[p] {
				b.pending = append(b.pending, question{l, in})
			}
		}
		numbers = append(numbers, in)
	}
	return numbers
}

// close asks every question that is pending, and all that the answers raise.
func (b *bounds) close(watch *search.Watch) error {
	for i := 0; i < len(b.pending); i++ {
		if max(len(b.pending), len(b.messages)) > maxQuestions {
			return boundsLimit
		}
		q := b.pending[i]
		r, err := b.ask(q)
		err = cmp.Or(err, watch.Check(search.Progress{}, 0))
		if err != nil {
			return err
		}
		b.replies[q.local][q.input] = r
		b.addLocal(r.after)
	}
	return nil
}

func (b *bounds) ask(q question) (reply, error) {
	if !q.Up {
		return reply{after: q.local}, nil
	}
	c, m := byTimer.of(uint64(-q.input)), (*message)(nil)
	if q.input >= 0 {
		m, c = b.messages[q.input], byReceipt
		if !has(b.up, m.link%b.n) {
			c = byReturn
		}
		c = c.of(m.serial)
	}
	e, err := b.effect(q.local, c, m)
	if err != nil {
		return reply{}, err
	}
	r := reply{after: e.after}
	for _, s := range e.sends {
		if has(b.up, s.to) || b.world.Ring {
			r.sent = append(r.sent, b.addMessages(s.messages)...)
		}
	}
	return r, nil
}

// any reports whether some local state of a process that is up passes the test.
func (b *bounds) any(test func(*local) bool) bool {
	return slices.ContainsFunc(slices.Concat(b.locals...), func(l *local) bool { return l.Up && test(l) })
}

// keep reports whether every combination of the local states keeps a safety
// property. Neither property takes more than two processes to break, and it is
// enough to try one state for each leader that a process names.
func (b *bounds) keep(property spec.Property) bool {
	s, names := model.State{Processes: make([]*model.Process, b.n)}, make([]map[spec.Name]bool, b.n)
	for p, locals := range b.locals {
		s.Processes[p], names[p] = &model.Process{Local: model.Local{Up: has(b.up, p)}}, map[spec.Name]bool{}
		for _, l := range locals {
			names[p][l.Leader] = true
		}
	}
	for p := range b.n {
		for q := range p + 1 {
			for s.Processes[p].Leader = range maps.Keys(names[p]) {
				for s.Processes[q].Leader = range maps.Keys(names[q]) {
					if b.world.Offenders(s, property) != nil {
						return false
					}
				}
			}
			s.Processes[p].Leader, s.Processes[q].Leader = spec.Name{}, spec.Name{}
		}
	}
	return true
}
