package audit

import (
	"slices"

	"github.com/elect/elect/spec"
)

// An interleaver finds a causal order that looks like a run. In the order of the files,
// one process may be a million heartbeats ahead of the rest.
type interleaver struct {
	*ordering
	lastUse   []int32         // by send: the step at which it arrives or last comes back, or none
	lastStart []int32         // by step: the start that came last before it
	ahead     []int32         // by step: the one that comes before it on its link, or none
	done      []bool          // by step
	taken     map[int32]int32 // by process: how many of its steps are done
}

func newInterleaver(o *ordering) *interleaver {
	n := len(o.steps)
	v := &interleaver{ordering: o, lastUse: slices.Repeat([]int32{none}, len(o.sends)), lastStart: make([]int32, n),
		ahead: slices.Repeat([]int32{none}, n), done: make([]bool, n), taken: map[int32]int32{}}
	firstUse := slices.Clone(v.lastUse)
	for _, op := range []spec.Op{spec.OpUndeliverable, spec.OpReceive} { // what has arrived cannot come back
		for _, i := range o.sequence {
			if c := o.cause[i]; c != none && o.steps[i].is(op) {
				v.ahead[i], v.lastUse[c] = v.lastUse[c], i
				if firstUse[c] == none {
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
			v.lastStart[i] = start
		}
		for _, link := range process.links {
			previous := int32(none)
			for _, c := range link {
				if firstUse[c] != none {
					v.ahead[firstUse[c]], previous = previous, v.lastUse[c]
				}
			}
		}
	}
	return v
}

// interleave returns the steps up to any fault. One file that is in a causal order stays
// as it is. Otherwise messages arrive as soon as they can.
func (v *interleaver) interleave() []int32 {
	if len(v.files) == 1 && slices.IsSorted(v.sequence) {
		return v.sequence
	}
	order := make([]int32, 0, len(v.sequence))
	var due, ready []int32 // the steps whose messages are on their way, and those that can be taken now
	markReady := func(id int32) {
		if rest := v.process(spec.ID(id)).steps[v.taken[id]:]; len(rest) > 0 && v.placed[rest[0]] {
			if c := v.cause[rest[0]]; c != none && v.done[v.sends[c].step] {
				ready = append(ready, rest[0])
			}
		}
	}
	for rest := v.sequence; len(rest) > 0; {
		goals := &rest
		if len(ready) > 0 {
			goals = &ready
		} else if len(due) > 0 {
			goals = &due
		}
		if v.done[(*goals)[0]] {
			*goals = (*goals)[1:]
			continue
		}
		i := v.preferred(v.toward((*goals)[0]))
		order, v.done[i] = append(order, i), true
		v.taken[v.steps[i].process]++
		if v.fault != nil && i == v.sequence[len(v.sequence)-1] {
			break
		}
		markReady(v.steps[i].process)
		for n, end := v.sent(i); n < end; n++ {
			if v.lastUse[n] != none {
				due = append(due, v.lastUse[n])
				markReady(v.sends[n].to)
			}
		}
	}
	return order
}

// toward returns a step that can be taken now, and that the goal needs.
func (v *interleaver) toward(goal int32) int32 {
	for {
		i := v.actor(goal).steps[v.taken[v.steps[goal].process]]
		if v.cause[i] == none || v.done[v.sends[v.cause[i]].step] {
			return i
		}
		goal = v.sends[v.cause[i]].step
	}
}

// preferred returns i, or a step that the model's world would have before it: one
// that is ahead on its link, or the restart of a process to which it sends.
func (v *interleaver) preferred(i int32) int32 {
	for range v.ids { // these preferences may form a cycle
		first := v.ahead[i]
		for n, end := v.sent(i); n < end && (first == none || v.done[first]); n++ {
			if v.lastUse[n] != none {
				first = v.lastStart[v.lastUse[n]]
			}
		}
		if first == none || v.done[first] {
			break
		}
		i = v.toward(first)
	}
	return i
}
