package audit

import (
	"cmp"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A replayer plays logged steps in the model's world.
type replayer struct {
	*interleaver
	world model.World
	state model.State
	rest  []int32 // the logged steps that are still to play
	trace spec.Trace
	taken map[spec.ID]int // how many steps of each process are past
}

// apply plays an event, if it can happen.
func (r *replayer) apply(e spec.Event, out spec.Output) bool {
	next, step, err := scripted(r.world, out).Apply(r.state, e)
	if err == nil {
		r.state, r.trace.Steps = next, append(r.trace.Steps, step)
	}
	return err == nil
}

// coldStart makes a cold start that stands for all before the steps: it leaves each
// process as its last step did, with those of its messages in flight that they use.
func (r *replayer) coldStart(last map[spec.ID]int32) {
	steps := r.rest
	for _, p := range r.ids {
		var out spec.Output
		before, started := last[p]
		if started {
			out = r.output(before)
			out.Send = nil
		}
		uses := slices.DeleteFunc(slices.Clone(steps), func(i int32) bool {
			from, _ := r.steps[i].link()
			return r.steps[i].message == 0 || from != p || r.cause[i] != none && slices.Contains(steps, r.sends[r.cause[i]].step)
		})
		// In the order of their sends, and then those that no log shows.
		slices.SortStableFunc(uses, func(a, b int32) int { return cmp.Compare(uint32(r.cause[a]), uint32(r.cause[b])) })
		for _, i := range slices.CompactFunc(uses, func(a, b int32) bool { return r.cause[a] == r.cause[b] && r.cause[a] != none }) {
			_, to := r.steps[i].link()
			out.Send = append(out.Send, spec.Send{To: to, Message: r.input(i).Message})
		}
		if started || out.Send != nil {
			r.apply(spec.Event{Kind: spec.Start, P: p}, out)
		}
	}
	r.trace.Boot = len(r.trace.Steps)
}

func (r *replayer) output(i int32) (out spec.Output) {
	if p := r.actor(i); p.fault != nil && p.faultAt == i {
		return *p.fault.Got
	}
	out.Timers = r.steps[i].timers
	if r.steps[i].leader != none {
		out.Leader = spec.Named(spec.ID(r.steps[i].leader))
	}
	for n, end := r.sent(i); n < end; n++ {
		out.Send = append(out.Send, spec.Send{To: spec.ID(r.sends[n].to), Message: r.message(r.sends[n].message)})
	}
	return out
}

// play plays the next logged step, after any events that it needs, if the world allows.
func (r *replayer) play() (played bool) {
	i := r.rest[0]
	step := r.steps[i]
	p := spec.ID(step.process)
	out := r.output(i)
	try := func(kind spec.EventKind, p, q spec.ID) bool {
		return r.apply(spec.Event{Kind: kind, P: p, Q: q, Timer: step.timer}, out)
	}
	switch from, to := step.link(); ops[step.op] {
	case spec.OpStart:
		played = try(spec.Start, p, 0) || try(spec.Recover, p, 0) || r.stop(p) && try(spec.Recover, p, 0)
	case spec.OpTimeout:
		played = r.playTimeout(p, func(kind spec.EventKind) bool { return try(kind, p, 0) })
	case spec.OpReceive:
		played = r.dropAhead(i) && try(spec.Deliver, from, to)
	case spec.OpUndeliverable:
		played = r.dropAhead(i)
		if played && r.cause[i] != none && r.lastUse[r.cause[i]] == i {
			r.stop(to)
		}
		played = played && (try(spec.Skip, from, to) || try(spec.Deliver, from, to))
	}
	r.taken[p]++
	if played && step.rule != none {
		r.trace.Steps[len(r.trace.Steps)-1].Rule = r.algorithm.RuleNames[step.rule]
	}
	return played
}

// playTimeout makes p's timer due if it can, by a crash or by drops, and otherwise lets it fire early.
func (r *replayer) playTimeout(p spec.ID, try func(spec.EventKind) bool) bool {
	played := try(spec.Timeout)
	for _, q := range r.ids {
		awaited := r.world.Local(r.state, p).Leader.Is(q) || len(r.link(p, q)) > 0
		played = played || q != p && awaited && r.stop(q) && try(spec.Timeout)
	}
	return played || r.dropUnneeded() && try(spec.Timeout) || try(spec.Early)
}

// stop crashes a process if its log ends here, or goes on with a restart.
func (r *replayer) stop(p spec.ID) bool {
	rest := r.process(p).steps[r.taken[p]:]
	stops := len(rest) == 0 && r.unchecked[p] == nil || len(rest) > 0 && r.steps[rest[0]].is(spec.OpStart)
	return stops && r.apply(spec.Event{Kind: spec.Crash, P: p}, spec.Output{})
}

// link returns the messages in flight from one process to another.
func (r *replayer) link(from, to spec.ID) (messages []spec.Message) {
	for _, f := range r.state.Flights {
		if f.From == from && f.To == to {
			messages = append(messages, f.Message)
		}
	}
	return messages
}

// dropAhead drops what is ahead of a step's message, if that is in flight.
func (r *replayer) dropAhead(i int32) bool {
	from, to := r.steps[i].link()
	ahead := slices.IndexFunc(r.link(from, to), r.input(i).Message.Equal)
	for range ahead {
		r.apply(spec.Event{Kind: spec.Drop, P: from, Q: to}, spec.Output{})
	}
	return ahead >= 0
}

// dropUnneeded drops the messages that the rest of the run can do without, since they
// would make a timer look early. It reports whether there were any.
func (r *replayer) dropUnneeded() bool {
	flights := r.state.Flights
	for _, f := range flights {
		if link := r.link(f.From, f.To); len(link) > 0 && r.suffices(link[1:], f.From, f.To) {
			r.apply(spec.Event{Kind: spec.Drop, P: f.From, Q: f.To}, spec.Output{})
		}
	}
	return len(r.state.Flights) < len(flights)
}

// suffices reports whether the rest of the run can happen with just these messages on a link.
func (r *replayer) suffices(link []spec.Message, from, to spec.ID) bool {
	for _, i := range r.rest {
		step := r.steps[i]
		if p, q := step.link(); step.message != 0 && p == from && q == to {
			k := slices.IndexFunc(link, r.input(i).Message.Equal)
			if k < 0 {
				return false
			}
			link = link[k:]
			if step.is(spec.OpReceive) || r.cause[i] == none || r.lastUse[r.cause[i]] == i {
				link = link[1:]
			}
		}
		for n, end := r.sent(i); n < end; n++ {
			if spec.ID(step.process) == from && spec.ID(r.sends[n].to) == to {
				link = append(link, r.message(r.sends[n].message))
			}
		}
	}
	return true
}
