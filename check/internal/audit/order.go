package audit

import (
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/narrate"
	"github.com/elect/elect/spec"
)

// A link is all that one process sent another, through any restarts of either.
type link struct {
	sends    []sent
	arrived  int // the sends before this have arrived or are lost
	returned int // those before this can no longer come back
	excused  int // receipts that were put down to the sender's torn line
}

type sent struct {
	step, index, message int32
}

// maxPerStep is the most messages that a rule sends to one peer.
const maxPerStep = 2

// order puts the steps in a causal order, up to the first fault. It keeps to
// the order of the files, but for sends that it must fetch from further on.
func (h *history) order() {
	for i := range h.steps {
		if h.report.Fault == nil {
			h.reach(int32(i))
		}
	}
}

// reach gives a position to a step and to all that must come before it. It
// recurses at most once for each process.
func (h *history) reach(goal int32) {
	p := h.process(spec.ID(h.steps[goal].process))
	for h.steps[goal].position == 0 && h.report.Fault == nil {
		i := p.steps[p.ordered]
		cause, problem := h.match(i)
		if cause != nil && h.steps[cause.step].position == 0 {
			sender := h.process(spec.ID(h.steps[cause.step].process))
			if p.awaits = cause; sender.awaits != nil {
				h.blameCircle(sender)
				return
			}
			if h.reach(cause.step); h.report.Fault != nil {
				return
			}
			p.awaits = nil
		}
		if h.position(i, cause); problem != "" {
			h.blame(i, problem)
		}
		// A message that nobody sent explains a wrong answer to it, but not that no rule fits.
		if p.fault != nil && p.faultAt == i && (problem == "" || p.fault.Expected == nil) {
			h.report.Fault = p.fault
		}
		p.ordered++
	}
}

// position makes a step the next in the causal order.
func (h *history) position(i int32, cause *sent) {
	h.ordered++
	if h.steps[i].position = h.ordered; cause != nil {
		h.report.Matched++
	}
	if h.keep {
		e := h.entries[i]
		if cause != nil {
			e.Cause, e.Send = int(h.steps[cause.step].position-1), int(cause.index)
		}
		h.report.Entries = append(h.report.Entries, e)
	}
}

// match finds the send of a step's message, or says why there can be none. It
// takes the earliest that the link's order allows, which leaves the most for later
// receipts and asks the least of causality: if that fails, every choice does.
func (h *history) match(i int32) (cause *sent, problem string) {
	s := h.steps[i]
	if s.message == 0 {
		return nil, ""
	}
	from, to := spec.ID(s.peer), spec.ID(s.process)
	if s.returned {
		from, to = to, from
	}
	sender := h.process(from)
	l, same := sender.link(to), func(m sent) bool { return m.message == s.message }
	next := l.arrived
	if s.returned {
		next = l.returned
	}
	switch k := slices.IndexFunc(l.sends[next:], same); {
	case k >= 0 && !s.returned:
		l.arrived += k + 1
		return &l.sends[next+k], ""
	case k >= 0 && l.sends[next+k].step < i:
		l.returned += k // it may come back again, since a skip leaves it in flight
		return &l.sends[next+k], ""
	case sender.file == nil || from != to && !s.returned && sender.file.torn > 0 && l.excused < maxPerStep:
		l.excused++
		sender.unchecked++
		return nil, ""
	}
	for _, m := range slices.Backward(l.sends[:next]) {
		if same(m) && s.returned {
			return nil, fmt.Sprintf("out of order: it was sent at %v, and a later message has come back already", h.place(m.step))
		} else if same(m) {
			return nil, fmt.Sprintf("twice or out of order: it was last sent at %v, and that or a later message has arrived already", h.place(m.step))
		}
	}
	if s.returned {
		return nil, fmt.Sprintf("but it has sent %d no such message", to)
	}
	return nil, fmt.Sprintf("but the log of %d shows no such message to %d", from, to)
}

// blameCircle reports processes that each wait for a send that comes after the
// next one's wait. The fault is put on the one that began to wait first.
func (h *history) blameCircle(p *process) {
	i, send := p.steps[p.ordered], p.awaits.step
	h.position(i, nil)
	h.blame(i, fmt.Sprintf("before it is sent: the first send that it can be, at %v, depends on this step", h.place(send)))
}

func (h *history) blame(i int32, problem string) {
	s := h.steps[i]
	in := spec.Input{Op: spec.OpReceive, From: spec.ID(s.peer), To: spec.ID(s.peer), Message: h.messages.message(s.message)}
	if s.returned {
		in.Op = spec.OpUndeliverable
	}
	h.report.Fault = &Note{Place: h.place(i), Text: narrate.Input(spec.ID(s.process), in) + ", " + problem}
}
