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
	ahead   []int32         // by step: the one that comes before it on its link, or none
	done    []bool          // by step
	taken   map[int32]int32 // by process: how many of its steps are done
}

func newPacer(o *ordering) *pacer {
	n := len(o.steps)
	p := &pacer{ordering: o, lastUse: slices.Repeat([]int32{none}, len(o.sends)), life: make([]int32, n),
		ahead: slices.Repeat([]int32{none}, n), done: make([]bool, n), taken: map[int32]int32{}}
	firstUse := slices.Clone(p.lastUse)
	for _, op := range []spec.Op{spec.OpUndeliverable, spec.OpReceive} { // what has arrived cannot come back
		for _, i := range o.sequence {
			if c := o.cause[i]; c != none && o.steps[i].is(op) {
				if p.ahead[i], p.lastUse[c] = p.lastUse[c], i; firstUse[c] == none {
					firstUse[c] = i
				}
			}
		}
	}
	for _, process := range o.processes {
		var start int32
		for _, i := range process.steps {
			if o.steps[i].is(spec.OpStart) {
				start = i
			}
			p.life[i] = start
		}
		for _, link := range process.links {
			previous := int32(none)
			for _, c := range link {
				if firstUse[c] != none {
					p.ahead[firstUse[c]], previous = previous, p.lastUse[c]
				}
			}
		}
	}
	return p
}

// pace returns the steps up to any fault. One file that is in a causal order stays
// as it is. Otherwise messages arrive as soon as they can.
func (p *pacer) pace() []int32 {
	if len(p.files) == 1 && slices.IsSorted(p.sequence) {
		return p.sequence
	}
	paced := make([]int32, 0, len(p.sequence))
	var due, ready []int32 // the steps whose messages are on their way, and those that can be taken now
	wake := func(id int32) {
		if rest := p.process(spec.ID(id)).steps[p.taken[id]:]; len(rest) > 0 && p.placed[rest[0]] {
			if c := p.cause[rest[0]]; c != none && p.done[p.sends[c].step] {
				ready = append(ready, rest[0])
			}
		}
	}
	for rest := p.sequence; len(rest) > 0; {
		goals := &rest
		if len(ready) > 0 {
			goals = &ready
		} else if len(due) > 0 {
			goals = &due
		}
		if p.done[(*goals)[0]] {
			*goals = (*goals)[1:]
			continue
		}
		i := p.yield(p.toward((*goals)[0]))
		paced, p.done[i] = append(paced, i), true
		if p.taken[p.steps[i].process]++; p.fault != nil && i == p.sequence[len(p.sequence)-1] {
			break
		}
		wake(p.steps[i].process)
		for n, end := p.sent(i); n < end; n++ {
			if p.lastUse[n] != none {
				due = append(due, p.lastUse[n])
				wake(p.sends[n].to)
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

// yield returns i, or a step that the model's world would have before it: one
// that is ahead on its link, or the restart of a process to which it sends.
func (p *pacer) yield(i int32) int32 {
	for range p.ids { // these wishes may go round in a circle
		first := p.ahead[i]
		for n, end := p.sent(i); n < end && (first == none || p.done[first]); n++ {
			if p.lastUse[n] != none {
				first = p.life[p.lastUse[n]]
			}
		}
		if first == none || p.done[first] {
			break
		}
		i = p.toward(first)
	}
	return i
}
