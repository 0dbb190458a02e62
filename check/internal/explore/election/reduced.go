package election

import (
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// reduced is the world after its last fault, with two changes. Its links may
// reorder, which only adds runs, and lets two messages to one process commute.
// And where it can, it follows only a stubborn set of a state's events.
type reduced struct {
	*bounds
	watch   *search.Watch
	entries [][]inbox
	sets    map[question]setKind
}

// An inbox is a process with the messages that it is to handle. A state has one for each process.
type inbox struct {
	*local
	waiting string // sorted inputs
}

// A setKind says which events, with the delivery and the loss of a message, make a stubborn set.
type setKind int

const (
	noOthers    setKind = iota + 1
	itsTimeouts         // those of the process that handles the message
	allEvents
)

// selfLoop marks a cycle of one step, which the search for cycles passes over.
const selfLoop = search.FirstMark

func (r *reduced) addEntry(fields []uint32) {
	s := make([]inbox, r.n)
	for p := range s {
		s[p].local = r.tables.locals[p][fields[p]]
		r.addLocal(s[p].local)
	}
	for link, queues := range r.queues {
		r.post(s, r.addMessages(queues[fields[r.linkField(link)]]))
	}
	r.entries = append(r.entries, s)
}

func (r *reduced) post(s []inbox, messages []input) {
	for _, m := range messages {
		box := &s[r.handler(r.messages[m])]
		waiting := []input(box.waiting)
		at, _ := slices.BinarySearch(waiting, m)
		box.waiting = string(slices.Insert(waiting, at, m))
	}
}

// system has a lasso unless every run comes to a final state. It is for one
// worker. Its initial state is no state of the world, and leads to the entries.
func (r *reduced) system() search.System {
	return &search.Plain[[]inbox, inbox]{
		Initial: make([]inbox, r.n), Join: slices.Clone[[]inbox], Next: r.next,
		Split: func(s, parts []inbox) []inbox { return append(parts, s...) },
	}
}

func (r *reduced) next(s []inbox, emit func(search.Edge, []inbox)) (marks search.Marks, err error) {
	if s[0].local == nil {
		for _, entry := range r.entries {
			emit(search.Edge{}, entry)
		}
		return 0, nil
	}
	next := make([]inbox, r.n)
	take := func(p int, in input, answer reply) {
		copy(next, s)
		r.apply(next, p, in, answer)
		r.runOn(next)
		if slices.Equal(next, s) {
			marks |= selfLoop
		}
		marks |= search.Urgent // so that only a state with no event can last
		emit(search.Edge{}, next)
	}
	chosen, kind := r.stubborn(s)
	quiet := !slices.ContainsFunc(s, func(box inbox) bool { return box.waiting != "" })
	for p, box := range s {
		if kind != allEvents && p != chosen.process {
			continue
		}
		for _, m := range box.waiting {
			if kind != allEvents && m != chosen.input {
				continue
			}
			take(p, m, r.replies[box.local][m])
			if r.mayBeLost(m) {
				take(p, m, reply{after: box.local})
			}
		}
		for _, t := range r.timers(box.local) {
			wait := r.wait(box.local, t)
			if kind != noOthers && (wait == 0 || quiet && (wait&model.ForStepDown == 0 || s[box.leader].leader != box.leader)) {
				r.note(wait)
				take(p, -input(t), r.replies[box.local][-input(t)])
			}
		}
	}
	if quiet {
		if final, err := r.final(s, marks != 0); final || err != nil {
			return 0, err
		}
	}
	return marks | search.Restless, nil
}

// apply changes s by p's answer to an input.
func (r *reduced) apply(s []inbox, p int, in input, answer reply) {
	if in >= 0 {
		s[p].waiting = strings.Replace(s[p].waiting, string(in), "", 1)
	}
	s[p].local = answer.after
	r.post(s, answer.sent)
}

// runOn passes through states that have just one successor, which are not worth
// storing. None is quiet, so none is final.
func (r *reduced) runOn(s []inbox) {
	for range 4 * r.n { // they may never end
		q, kind := r.stubborn(s)
		if kind != noOthers || r.mayBeLost(q.input) {
			return
		}
		r.apply(s, q.process, q.input, r.replies[q.local][q.input])
	}
}

func (r *reduced) mayBeLost(m input) bool { return !has(r.up, r.messages[m].link/r.n) }

// final reports whether a quiet state, and all that can follow it, is settled.
func (r *reduced) final(s []inbox, hasEvents bool) (bool, error) {
	var state model.State
	for _, box := range s {
		state.Processes = append(state.Processes, &box.Process)
	}
	if settled := r.world.Settled(state); !settled || !r.world.Config.Heartbeats {
		return settled && !hasEvents, nil
	}
	later := newBounds(r.tables, r.up)
	later.stable = true
	for _, box := range s {
		later.addLocal(box.local)
	}
	err, winner := later.close(r.watch), r.world.Winner(state)
	return !later.any(func(l *local) bool { return l.Leader != winner || l.Timers&electing != 0 }), err
}

// stubborn returns a message in flight whose stubborn set is of the smallest kind.
func (r *reduced) stubborn(s []inbox) (best question, kind setKind) {
	kind = allEvents
	for _, box := range s {
		for _, m := range box.waiting {
			q := question{box.local, m}
			if r.sets[q] == 0 {
				r.sets[q] = r.setOf(q)
			}
			if r.sets[q] < kind {
				best, kind = q, r.sets[q]
			}
			if kind == noOthers {
				return best, kind
			}
		}
	}
	return best, kind
}

func (r *reduced) setOf(q question) setKind {
	timeouts := []input{-input(spec.Silence)} // no other is due while a message is in flight
	others := slices.DeleteFunc(slices.Clone(r.inputs[q.process]), func(m input) bool { return m == q.input })
	switch {
	case r.goFirst(q.local, []input{q.input}, append(timeouts, others...)):
		return noOthers
	case r.goFirst(q.local, append(timeouts, q.input), others):
		return itsTimeouts
	}
	return allEvents
}

// goFirst reports whether, from l on, an input of the set that comes after some
// of the others could as well have come before them.
func (r *reduced) goFirst(l *local, set, others []input) bool {
	seen := map[*local]bool{l: true}
	for queue := []*local{l}; len(queue) > 0; queue = queue[1:] {
		for _, other := range others {
			for _, in := range set {
				if late, possible := r.inTurn(queue[0], other, in); possible {
					early, possible := r.inTurn(queue[0], in, other)
					if !possible || early.after != late.after || !slices.Equal(early.sent, late.sent) {
						return false
					}
				}
			}
			if answer, possible := r.inTurn(queue[0], other); possible && !seen[answer.after] {
				seen[answer.after], queue = true, append(queue, answer.after)
			}
		}
	}
	return true
}

// inTurn returns what some inputs do to l while a message is in flight, unless one is a timer that is not due.
func (r *reduced) inTurn(l *local, inputs ...input) (all reply, possible bool) {
	all.after = l
	for _, in := range inputs {
		answer, armed := r.replies[all.after][in]
		if in < 0 && (!armed || r.wait(all.after, spec.Timer(-in)) != 0) {
			return reply{}, false
		}
		all.after, all.sent = answer.after, append(all.sent, answer.sent...)
	}
	slices.Sort(all.sent)
	return all, true
}
