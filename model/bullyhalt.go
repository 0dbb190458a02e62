package model

import (
	"slices"

	"github.com/elect/elect/spec"
)

// A bullyHalt remembers, with `answer` armed, whom it is still halting, and
// with `result` armed, who has halted it.
type bullyHalt struct{ process }

// bullyHaltRules follows Garcia-Molina's paper, whose AreYouThere is ELECTION here, and
// whose return of a call is OK. The rules depart from the paper in three ways:
//
//   - It makes its calls one after another. Here those of a phase go out together.
//   - It hands out work between NewCoordinator and Ready. With no work to hand out, the
//     two are one COORDINATOR.
//   - Its coordinator polls the others, and calls a new election if one has no leader.
//     Here Remind and Reassert tell them, so Follow also takes a COORDINATOR that no HALT
//     preceded.
func bullyHaltRules(self spec.ID, ids []spec.ID, from Local, in spec.Input) (spec.Output, string, error) {
	p := bullyHalt{resume(self, ids, from)}
	if err := p.recall(from); err != nil {
		return spec.Output{}, "", err
	}
	return p.done(p.step(in), in)
}

func (p *bullyHalt) step(in spec.Input) (rule string) {
	switch {
	case in.Op == spec.OpStart:
		p.elect()
		return "Start"
	case fires(in, spec.Silence):
		p.elect()
		return "Suspect"
	case fires(in, spec.Result):
		p.elect()
		return "Retry"
	case fires(in, spec.Answer) && p.pending() == nil:
		p.halt()
		return "Claim"
	case fires(in, spec.Answer):
		p.win()
		return "Announce"
	case fires(in, spec.Heartbeat):
		p.win()
		return "Reassert"
	}
	return p.receive(in)
}

func (p *bullyHalt) receive(in spec.Input) (rule string) {
	switch q := in.From; {
	case brings(in, spec.Election) && p.armed(spec.Heartbeat):
		p.say(spec.OK, q)
		p.say(spec.Coordinator, q)
		return "Remind"
	case brings(in, spec.Election):
		p.say(spec.OK, q)
		return "Answer"
	case brings(in, spec.OK) && q > p.id && p.armed(spec.Answer):
		p.await(spec.Result)
		return "Yield"
	case brings(in, spec.OK) && slices.Contains(p.pending(), q):
		p.memory = slices.DeleteFunc(p.memory, spec.Named(q).Is)
		if len(p.memory) == 0 {
			p.win()
		}
		return "Count"
	case brings(in, spec.OK):
		return "IgnoreOK"
	case brings(in, spec.Halt):
		p.await(spec.Result, q)
		p.say(spec.OK, q)
		return "Obey"
	case brings(in, spec.Coordinator) && p.heedsAbove(q):
		return "Refuse"
	case brings(in, spec.Coordinator):
		p.adopt(q)
		return "Follow"
	}
	return ""
}

func (p *bullyHalt) elect() {
	if p.id == slices.Max(p.ids) {
		p.halt()
		return
	}
	p.await(spec.Answer)
	p.say(spec.Election, p.higher()...)
}

func (p *bullyHalt) halt() {
	if p.id == slices.Min(p.ids) {
		p.win()
		return
	}
	p.await(spec.Answer, p.lower()...)
	p.say(spec.Halt, p.lower()...)
}

func (p *bullyHalt) win() {
	p.adopt(p.id)
	p.say(spec.Coordinator, p.lower()...)
}

func (p *bullyHalt) pending() []spec.ID {
	if p.armed(spec.Answer) {
		return p.memory
	}
	return nil
}

// heedsAbove reports whether p names, or is halted by, a process higher than q.
func (p *bullyHalt) heedsAbove(q spec.ID) bool {
	leader, named := p.out.Leader.ID()
	return named && leader > q || p.armed(spec.Result) && p.memory != nil && p.memory[0] > q
}
