package lease

import (
	"encoding/json"

	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A Local is a process's state as the world sees it, in its last output.
type Local struct {
	Term, Token lease.Term
	Running     lease.Timers
	State       string
}

// After returns the state of the process that gave out.
func After(out lease.Output) Local { return Local{out.Term, out.Token, out.Running, out.State} }

// Memory decodes the state of a process that follows the reference rules.
func (l Local) Memory() (m Memory) {
	_ = json.Unmarshal([]byte(l.State), &m) // before the start there is none
	return m
}

// Rules give the answer of process id, in a state, to an input, and the name of
// the rule taken if they know it.
type Rules func(id spec.ID, ids []spec.ID, from Local, in lease.Input) (out lease.Output, rule string)

// Reference is the rules of spec/lease/doc.go.
func Reference(id spec.ID, ids []spec.ID, from Local, in lease.Input) (lease.Output, string) {
	p := process{Memory: from.Memory(), id: id, ids: ids}
	return p.answer(in)
}

// NewProcess returns a process that follows the reference rules.
func NewProcess() lease.Process { return &process{} }

func (p *process) Step(in lease.Input) lease.Output {
	if in.Op == lease.OpStart {
		p.id, p.ids = in.ID, in.IDs
	}
	out, _ := p.answer(in)
	return out
}

func (p *process) answer(in lease.Input) (_ lease.Output, rule string) {
	p.fresh, p.out = in.Fresh, lease.Output{}
	rule = p.step(in)
	state, _ := json.Marshal(p.Memory) // numbers and a Name cannot fail
	p.out.Term, p.out.Running, p.out.State = p.Term, p.Running, string(state)
	if p.Running.Has(lease.LeaseTimer) {
		p.out.Token = p.Term
	}
	return p.out, rule
}
