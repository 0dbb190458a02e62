package audit

import (
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/spec"
)

// An ordering puts the steps in a causal order, up to the first fault: each comes
// after the earlier ones of its process, and after the send of its message.
type ordering struct {
	*history
	lenient bool // a truncated line may stand for any sends

	sequence []int32 // the steps; if there is a fault, the last is the one at fault
	cause    []int32 // by step: the send of its message, or none
	placed   []bool  // by step
	progress map[*process]*progress
	cursors  map[[2]spec.ID]*cursor

	fault     *Note
	matched   int
	unchecked map[spec.ID][]int32 // by sender: the steps whose message its log cannot show
}

type progress struct {
	placed int   // how many of the process's steps
	awaits int32 // the step that its next one is waiting for, or none
	hidden bool  // what it awaits is the last step before a truncation, which may hide the send
}

// A cursor has two places among the sends of a link.
type cursor struct {
	arrived  int // those before this have arrived or are lost
	returned int // those before this can no longer come back
}

// order keeps to the order of the files, but for sends that it must fetch from
// further on.
func (h *history) order(lenient bool) *ordering {
	n := len(h.steps)
	o := &ordering{history: h, lenient: lenient, sequence: make([]int32, 0, n), cause: make([]int32, n), placed: make([]bool, n),
		progress: map[*process]*progress{}, cursors: map[[2]spec.ID]*cursor{}, unchecked: map[spec.ID][]int32{}}
	for _, p := range h.processes {
		o.progress[p] = &progress{awaits: none}
	}
	for i := 0; i < n && o.fault == nil; i++ {
		o.reach(int32(i))
	}
	return o
}

// reach places a step and all that must come before it. It recurses at most once
// for each process.
func (o *ordering) reach(goal int32) {
	p := o.actor(goal)
	for at := o.progress[p]; !o.placed[goal] && o.fault == nil; at.placed++ {
		i := p.steps[at.placed]
		cause, problem := o.match(i)
		if first := o.prerequisite(i, cause, problem); first != none && !o.placed[first] {
			sender := o.actor(first)
			at.awaits, at.hidden = first, cause == none
			if o.progress[sender].awaits != none {
				o.blameCycle(sender)
			} else {
				o.reach(first)
			}
			at.awaits = none
			if o.fault != nil {
				return
			}
		}
		o.put(i, cause)
		if problem != "" {
			o.blame(i, problem)
			if o.steps[i].is(spec.OpReceive) {
				o.fault.hint = fmt.Sprintf("If the log of %d was truncated, or was still being written, that could be why.\n", o.steps[i].peer)
			}
		}
		// A message that nobody sent explains a wrong answer to it, but not that no rule fits.
		if p.fault != nil && p.faultAt == i && (problem == "" || p.fault.Expected == nil) {
			o.fault = p.fault
		}
	}
}

// prerequisite returns the step that sent a step's message or, if a truncation may hide
// that, the sender's last step before the truncation.
func (o *ordering) prerequisite(i, cause int32, problem string) int32 {
	if cause != none {
		return o.sends[cause].step
	}
	if s := o.steps[i]; problem == "" && s.is(spec.OpReceive) {
		if sender := o.process(spec.ID(s.peer)); sender.file != nil {
			if k, _ := slices.BinarySearch(sender.steps, sender.file.whole); k > 0 {
				return sender.steps[k-1]
			}
		}
	}
	return none
}

func (o *ordering) put(i, cause int32) {
	o.sequence, o.placed[i], o.cause[i] = append(o.sequence, i), true, cause
	if cause != none {
		o.matched++
	}
}

func (o *ordering) cursor(from, to spec.ID) *cursor {
	key := [2]spec.ID{from, to}
	if o.cursors[key] == nil {
		o.cursors[key] = &cursor{}
	}
	return o.cursors[key]
}

// match finds the send of a step's message, or says why there can be none. It
// takes the earliest that the link's order allows, which leaves the most for later
// receipts and asks the least of causality: if that fails, every choice does.
func (o *ordering) match(i int32) (cause int32, problem string) {
	s := o.steps[i]
	if s.message == 0 {
		return none, ""
	}
	from, to := s.link()
	sender, returned, at := o.process(from), s.is(spec.OpUndeliverable), o.cursor(from, to)
	link, next := sender.links[to], &at.arrived
	if returned {
		next = &at.returned
	}
	same := func(n int32) bool { return o.sends[n].message == s.message }
	k := slices.IndexFunc(link[*next:], same)
	cause = none
	if k >= 0 && (!returned || o.sends[link[*next+k]].step < i) {
		cause = link[*next+k]
	}

	// A process's own steps before a truncation cannot depend on what the truncation hides.
	truncated := o.lenient && sender.file != nil && sender.file.isTruncated() && from != to && (!returned || i >= sender.file.whole)
	switch {
	case sender.file == nil || truncated && (cause == none || o.sends[cause].step >= sender.file.whole):
		*next = len(link)
		o.unchecked[from] = append(o.unchecked[from], i)
		return none, ""
	case cause != none && returned:
		*next += k // it may come back again, since a skip leaves it in flight
		return cause, ""
	case cause != none:
		*next += k + 1
		return cause, ""
	}
	return none, o.whyUnmatched(i, link[:*next])
}

// whyUnmatched says what is wrong with a step's message, given the sends of its link that are used up.
func (o *ordering) whyUnmatched(i int32, used []int32) string {
	s := o.steps[i]
	from, to := s.link()
	returned := s.is(spec.OpUndeliverable)
	for _, n := range slices.Backward(used) {
		if o.sends[n].message != s.message {
			continue
		}
		where := o.place(o.sends[n].step)
		if returned {
			return fmt.Sprintf("out of order: it was sent at %v, and a later message has come back already", where)
		}
		return fmt.Sprintf("twice or out of order: it was last sent at %v, and that or a later message has arrived already", where)
	}
	if returned {
		return fmt.Sprintf("but it has sent %d no such message", to)
	}
	return fmt.Sprintf("but the log of %d shows no such message to %d", from, to)
}

// blameCycle reports processes that each wait for a send that comes after the
// next one's wait. The fault is put on the one that began to wait first.
func (o *ordering) blameCycle(p *process) {
	at := o.progress[p]
	i := p.steps[at.placed]
	o.put(i, none)
	problem := "before it is sent: the first send that it can be, at %v, depends on this step"
	if at.hidden {
		problem = "but no such send is left before the sender's log is truncated, and its last step before that, at %v, depends on this step"
	}
	o.blame(i, fmt.Sprintf(problem, o.place(at.awaits)))
}

func (o *ordering) blame(i int32, problem string) {
	o.fault = &Note{Place: o.place(i), Text: narrate.Input(spec.ID(o.steps[i].process), o.input(i)) + ", " + problem}
}
