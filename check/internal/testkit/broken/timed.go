package broken

import (
	"strings"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// Latency is the one at which the timed mistakes fail, and their references hold.
const Latency = 100 * time.Millisecond

// InTime gives an untimed algorithm real timers. In place of silence, a follower
// pings its leader, and only a process that names itself answers.
func InTime(rules model.Rules, ring bool) model.Rules {
	lengths := map[string]time.Duration{"period": 4 * Latency, "pong": 3 * Latency, "answer": 3 * Latency, "result": 8 * Latency}
	if ring {
		lengths["result"] = 18 * Latency
	}
	return func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (out spec.Output, rule string, err error) {
		running, state, _ := strings.Cut(from.State, " ")
		inner := model.Local{Up: from.Up, Leader: from.Leader, Timers: spec.Armed(untimed[running]), State: state}
		if from.Leader.Is(self) && running == "" {
			inner.Timers = spec.Armed(spec.Heartbeat)
		}
		leader, _ := from.Leader.ID()
		out, next := spec.Output{Leader: from.Leader, State: state}, running
		switch kind := in.Message.Kind; {
		case in.TimerName == "period":
			out.Send, next = []spec.Send{{To: leader, Message: spec.Message{Kind: "ping"}}}, "pong"
		case kind == "ping" && from.Leader.Is(self) && in.Op == spec.OpReceive:
			out.Send = []spec.Send{{To: in.From, Message: spec.Message{Kind: "pong"}}}
		case kind == "pong" && running == "pong" && in.From == leader:
			next = "period"
		case kind == "ping" || kind == "pong":
		default:
			in.Timer = untimed[in.TimerName]
			out, rule, err = rules(self, ids, inner, in)
			if err != nil {
				return out, rule, err
			}
			if in.Op == spec.OpTimeout || out.Timers != inner.Timers || out.Leader != from.Leader {
				next, running = map[spec.Timers]string{spec.Armed(spec.Silence): "period", spec.Armed(spec.Answer): "answer", spec.Armed(spec.Result): "result"}[out.Timers], ""
				out.Timed.Cancel = []string{"period", "pong", "answer", "result"}
			}
			out.Timed.Refusals = ring
		}
		if next != running && next != "" {
			out.Timed.Cancel, out.Timed.Set = []string{"period", "pong", "answer", "result"}, map[string]time.Duration{next: lengths[next]}
		}
		out.Timers, out.State = 0, next+" "+out.State
		return out, rule, nil
	}
}

var untimed = map[string]spec.Timer{"period": spec.Silence, "pong": spec.Silence, "answer": spec.Answer, "result": spec.Result}

// Timed returns the mistakes that only a world with a clock can show, as
// variations of bully-probe. Each fails some property that the reference holds.
func Timed() []Mistake {
	three, four := []spec.ID{1, 2, 3}, []spec.ID{1, 2, 3, 4}
	oneCrash := spec.Budget{Crashes: 1}
	return []Mistake{
		mistake("any process answers a ping", "bully-probe", three, spec.Budget{Crashes: 1, Recoveries: 1}, spec.Converges, func(s *step) {
			if s.in.Message.Is("ping") {
				s.out.Send = []spec.Send{{To: s.in.From, Message: spec.Message{Kind: "pong"}}}
			}
		}),
		mistake("the wait is just one round trip", "bully-probe", three, spec.Budget{}, spec.SingleCoordinator, func(s *step) {
			if s.out.Timed.Set["answer"]+s.out.Timed.Set["pong"] > 0 {
				s.out.Timed.Set[s.out.State] = 2 * Latency
			}
		}),
		mistake("timeouts are looked at only when a message arrives", "bully-probe", three, oneCrash, spec.Converges, func(s *step) {
			if s.rule == "Probe" { // the deadline is only noted
				s.out.Timed.Set = nil
			} else if s.from.State == "pong" && s.in.Op == spec.OpReceive && s.rule == "Ignore" {
				s.follow(s.self, s.ids, spec.Input{Op: spec.OpTimeout, TimerName: "pong"})
			}
		}),
		{"a timer of an earlier election is never cancelled", spec.Config{Algorithm: "bully-probe", IDs: four, Budget: oneCrash}, spec.SingleCoordinator, staleTimer},
		mistake("each sign of life starts an election", "bully-probe", three, spec.Budget{}, spec.Converges, func(s *step) {
			if s.rule == "Rest" {
				s.follow(s.self, s.ids, spec.Input{Op: spec.OpTimeout, TimerName: "pong"})
				s.out.Timed.Cancel = []string{"pong"}
			}
		}),
		{"the detector stops after its first alarm", spec.Config{Algorithm: "bully-probe", IDs: three, Budget: spec.Budget{Crashes: 2}}, spec.Converges, oneAlarm},
	}
}

var probe = timed.BullyProbe()

// staleTimer starts a new answer timer for each election. One that fires ends whichever election is then waiting.
func staleTimer(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	phase, running, _ := strings.Cut(from.State, " ")
	if number, stale := strings.CutPrefix(in.TimerName, "answer "); stale {
		running = strings.Replace(running, number, "", 1)
		if phase != "answer" {
			return spec.Output{Leader: from.Leader, State: phase + " " + running}, "Ignore", nil
		}
		in.TimerName = "answer"
	}
	from.State = phase
	out, rule, err := probe.Rules(self, ids, from, in)
	if d, elects := out.Timed.Set["answer"]; elects {
		number := strings.Map(func(r rune) rune { return map[bool]rune{true: -1, false: r}[strings.ContainsRune(running, r)] }, "123456789")[:1]
		out.Timed.Set, running = map[string]time.Duration{"answer " + number: d}, running+number
	}
	out.State += " " + running
	return out, rule, err
}

func oneAlarm(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	var alarmed bool
	from.State, alarmed = strings.CutSuffix(from.State, "!")
	out, rule, err := probe.Rules(self, ids, from, in)
	if alarmed || rule == "Suspect" {
		delete(out.Timed.Set, "period")
		out.State += "!"
	}
	return out, rule, err
}
