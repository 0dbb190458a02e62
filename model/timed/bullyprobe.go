package timed

import (
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// BullyProbe returns the reference algorithm of the timed world.
func BullyProbe() model.Algorithm {
	return model.Algorithm{
		Name: "bully-probe", Rules: probeRules, Time: Ticks{Latency: 100 * time.Millisecond},
		RuleNames: strings.Fields("Start Claim Yield Retry Remind TakeOver Answer Follow Probe Suspect Confirm Rest Ignore"),
	}
}

// The timers of bully-probe. At most one runs, so it is the phase; a coordinator has none.
var probeTimers = map[string]time.Duration{
	"answer": 300 * time.Millisecond, // a candidate waits for an OK
	"result": 800 * time.Millisecond, // then for a COORDINATOR
	"period": 400 * time.Millisecond, // a follower rests
	"pong":   300 * time.Millisecond, // then waits for a PONG
}

type probe struct {
	id    spec.ID
	ids   []spec.ID
	timer string // between steps it is Local.State
	out   spec.Output
}

func probeRules(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	p := probe{self, ids, from.State, spec.Output{Leader: from.Leader}}
	if in.Op == spec.OpTimeout {
		p.timer = ""
	}
	rule := p.step(in)
	p.out.State = p.timer
	return p.out, rule, nil
}

func (p *probe) step(in spec.Input) (rule string) {
	brings := func(kind string) bool { return in.Op == spec.OpReceive && in.Message.Is(kind) }
	leader, follows := p.out.Leader.ID()
	switch q, leads := in.From, p.out.Leader.Is(p.id); {
	case in.Op == spec.OpStart:
		p.elect()
		return "Start"
	case in.TimerName == "answer":
		p.win()
		return "Claim"
	case brings(spec.OK) && p.timer == "answer":
		p.await("result")
		return "Yield"
	case in.TimerName == "result":
		p.elect()
		return "Retry"
	case brings(spec.Election) && leads:
		p.say(q, spec.OK)
		p.say(q, spec.Coordinator)
		return "Remind"
	case brings(spec.Election) && follows:
		p.say(q, spec.OK)
		p.elect()
		return "TakeOver"
	case brings(spec.Election):
		p.say(q, spec.OK)
		return "Answer"
	case brings(spec.Coordinator):
		p.out.Leader = spec.Named(q)
		p.await("period")
		return "Follow"
	case in.TimerName == "period":
		p.say(leader, "ping")
		p.await("pong")
		return "Probe"
	case in.TimerName == "pong":
		p.elect()
		return "Suspect"
	case brings("ping") && leads:
		p.say(q, "pong")
		return "Confirm"
	case brings("pong") && p.timer == "pong" && q == leader:
		p.await("period")
		return "Rest"
	}
	return "Ignore"
}

func (p *probe) elect() {
	if p.id == slices.Max(p.ids) {
		p.win()
		return
	}
	p.out.Leader = spec.Name{}
	p.await("answer")
	for _, q := range p.ids {
		if q > p.id {
			p.say(q, spec.Election)
		}
	}
}

func (p *probe) win() {
	p.out.Leader = spec.Named(p.id)
	for _, q := range p.ids {
		if q < p.id {
			p.say(q, spec.Coordinator)
		}
	}
}

// await starts a timer in place of the one that runs.
func (p *probe) await(timer string) {
	if p.timer != "" && p.timer != timer {
		p.out.Timed.Cancel = []string{p.timer}
	}
	p.timer, p.out.Timed.Set = timer, map[string]time.Duration{timer: probeTimers[timer]}
}

func (p *probe) say(to spec.ID, kind string) {
	p.out.Send = append(p.out.Send, spec.Send{To: to, Message: spec.Message{Kind: kind}})
}
