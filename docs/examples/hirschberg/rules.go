package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// hirschbergSinclair elects on a ring whose links go both ways. In phase k a candidate probes
// 2^k processes to each side, and goes on only if none of them is higher. The one whose probe
// comes all the way round leads. Timeouts, Remind and the way past a dead process are added to the textbook's.
var hirschbergSinclair = model.Algorithm{
	Name:       "hirschberg-sinclair",
	Rules:      rules,
	RuleNames:  strings.Fields("Start Suspect Retry Forward Echo Remind Swallow Decide Return Count Advance Discard Follow Finish Withdraw Bypass"),
	Ring:       true, // a message to a process that is down comes back
	Leaderless: true, // any set of processes may begin
}

// A route is what a message carries besides its Candidate.
type route struct {
	Way   int `json:"way"` // 1 is in ring order, and -1 against it
	Phase int `json:"phase,omitempty"`
	Hops  int `json:"hops,omitempty"` // how many processes a probe has yet to visit
}

// memory is what a candidate remembers between steps.
type memory struct {
	Phase   int
	Awaited []int // the ways from which a reply has yet to come; none if it is no candidate
}

type process struct {
	id  spec.ID
	ids []spec.ID
	out spec.Output
	memory
}

// rules is one step of one process, as a pure function.
func rules(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	p := process{id: self, ids: ids, out: spec.Output{Leader: from.Leader, Timers: from.Timers}}
	if from.State != "" {
		if err := json.Unmarshal([]byte(from.State), &p.memory); err != nil {
			return spec.Output{}, "", err
		}
	}
	rule := p.step(in)
	state, err := json.Marshal(p.memory)
	p.out.State = string(state)
	return p.out, rule, err
}

func (p *process) step(in spec.Input) (rule string) {
	switch {
	case in.Op == spec.OpStart:
		p.out.Timers = spec.Armed(spec.Silence)
		return "Start"
	case in.Timer == spec.Silence:
		p.probe(0)
		return "Suspect"
	case in.Timer == spec.Result:
		p.probe(0)
		return "Retry"
	case in.Op == spec.OpUndeliverable && in.Message.Candidate.Is(in.To):
		return "Withdraw"
	case in.Op == spec.OpUndeliverable:
		p.sendBeyond(in.To, in.Message)
		return "Bypass"
	}
	return p.receive(in.Message)
}

func (p *process) receive(m spec.Message) (rule string) {
	j, _ := m.Candidate.ID()
	switch {
	case m.Is("probe"):
		return p.probed(j, routeOf(m))
	case m.Is("reply") && j != p.id:
		p.sendBeyond(p.id, m)
		return "Return"
	case m.Is("reply"):
		return p.count(routeOf(m))
	case j != p.id:
		p.adopt(j)
		p.sendBeyond(p.id, m)
		return "Follow"
	}
	return "Finish"
}

func (p *process) probed(j spec.ID, r route) (rule string) {
	switch {
	case j > p.id && r.Hops > 1:
		p.memory = memory{}
		p.send("probe", j, route{r.Way, r.Phase, r.Hops - 1})
		return "Forward"
	case j > p.id:
		p.memory = memory{}
		p.send("reply", j, route{Way: -r.Way, Phase: r.Phase})
		return "Echo"
	case j < p.id && p.out.Leader.Is(p.id):
		p.send(spec.Coordinator, p.id, route{Way: 1})
		return "Remind"
	case j < p.id:
		return "Swallow"
	case p.Awaited != nil:
		p.adopt(p.id)
		p.send(spec.Coordinator, p.id, route{Way: 1})
		return "Decide"
	}
	return "Discard"
}

func (p *process) count(r route) (rule string) {
	if r.Phase != p.Phase || !slices.Contains(p.Awaited, -r.Way) {
		return "Discard"
	}
	p.Awaited = slices.DeleteFunc(p.Awaited, func(way int) bool { return way == -r.Way })
	if len(p.Awaited) > 0 {
		return "Count"
	}
	p.probe(p.Phase + 1)
	return "Advance"
}

// probe begins a phase.
func (p *process) probe(phase int) {
	p.out.Leader, p.out.Timers = spec.Name{}, spec.Armed(spec.Result)
	p.memory = memory{phase, []int{1, -1}}
	p.send("probe", p.id, route{1, phase, 1 << phase})
	p.send("probe", p.id, route{-1, phase, 1 << phase})
}

func (p *process) adopt(leader spec.ID) {
	p.out.Leader, p.out.Timers, p.memory = spec.Named(leader), spec.Armed(spec.Silence), memory{}
	if leader == p.id {
		p.out.Timers = 0
	}
}

func (p *process) send(kind string, candidate spec.ID, r route) {
	extra, _ := json.Marshal(r) // numbers cannot fail
	p.sendBeyond(p.id, spec.Message{Kind: kind, Candidate: spec.Named(candidate), Extra: string(extra)})
}

// sendBeyond sends a message to the process that comes after q on its way. If that is p, p handles it at once.
func (p *process) sendBeyond(q spec.ID, m spec.Message) {
	n := len(p.ids)
	if next := p.ids[(slices.Index(p.ids, q)+routeOf(m).Way+n)%n]; next != p.id {
		p.out.Send = append(p.out.Send, spec.Send{To: next, Message: m})
	} else {
		p.receive(m)
	}
}

func routeOf(m spec.Message) (r route) {
	_ = json.Unmarshal([]byte(m.Extra), &r) // send wrote it
	return r
}
