package audit

import (
	"slices"

	"github.com/elect/elect/spec"
)

// A pacer finds a causal order that looks like a run. In the order of the files,
// one process may be a million heartbeats ahead of the rest.
type pacer struct {
	*ordering
	lastUse []int32         // by send: the step at which it arrives or last comes back, or none
	life    []int32         // by step: the start that came last before it
	done    []bool          // by step
	taken   map[int32]int32 // by process: how many of its steps are done
}

func newPacer(o *ordering) *pacer {
	n := len(o.steps)
	p := &pacer{o, slices.Repeat([]int32{none}, len(o.sends)), make([]int32, n), make([]bool, n), map[int32]int32{}}
	starts := map[int32]int32{}
	for _, i := range o.sequence {
		s := o.steps[i]
		if s.is(spec.OpStart) {
			starts[s.process] = i
		}
		p.life[i] = starts[s.process]
		if c := o.cause[i]; c != none && (p.lastUse[c] == none || !o.steps[p.lastUse[c]].is(spec.OpReceive)) {
			p.lastUse[c] = i
		}
	}
	return p
}

// pace returns the steps up to any fault. One file that is in a causal order stays
// as it is. Otherwise the oldest message arrives as soon as it can.
func (p *pacer) pace() []int32 {
	if len(p.files) == 1 && slices.IsSorted(p.sequence) {
		return p.sequence
	}
	paced := make([]int32, 0, len(p.sequence))
	var due []int32 // the steps whose messages are on their way
	for rest := p.sequence; len(rest) > 0; {
		goals := &due
		if len(due) == 0 {
			goals = &rest
		}
		if p.done[(*goals)[0]] {
			*goals = (*goals)[1:]
			continue
		}
		i := p.afterRestarts(p.toward((*goals)[0]))
		paced, p.done[i] = append(paced, i), true
		if p.taken[p.steps[i].process]++; p.fault != nil && i == p.sequence[len(p.sequence)-1] {
			break
		}
		for n, end := p.sent(i); n < end; n++ {
			if p.lastUse[n] != none {
				due = append(due, p.lastUse[n])
			}
		}
	}
	return paced
}

// toward returns a step that can be taken now, and that the goal needs.
func (p *pacer) toward(goal int32) int32 {
	for {
		i := p.actor(goal).steps[p.taken[p.steps[goal].process]]
		if p.cause[i] == none || p.done[p.sends[p.cause[i]].step] {
			return i
		}
		goal = p.sends[p.cause[i]].step
	}
}

// afterRestarts returns i, or a step to take first so that what i sends is not
// on its way while its receiver is down.
func (p *pacer) afterRestarts(i int32) int32 {
	for range p.ids {
		before := i
		for n, end := p.sent(i); n < end && i == before; n++ {
			if use := p.lastUse[n]; use != none && !p.done[p.life[use]] {
				i = p.toward(p.life[use])
			}
		}
		if i == before {
			break
		}
	}
	return i
}
