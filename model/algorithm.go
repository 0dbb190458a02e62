package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/elect/elect/spec"
)

// A Local is the state of one process. The zero Local is a process that is down.
type Local struct {
	Up     bool
	Leader spec.Name
	Timers spec.Timers
	State  string // whatever else it remembers
}

// Rules is a process as a pure function: what self does with an input in a
// given state, and the name of the rule that says so, if it has one.
type Rules func(self spec.ID, ids []spec.ID, from Local, in spec.Input) (out spec.Output, rule string, err error)

// An Algorithm is rules, with what they need of the world and what they must keep.
// The reference algorithms are values of it, and so is yours. Only Name and Rules are required.
type Algorithm struct {
	Name      string
	Rules     Rules
	RuleNames []string // if given, reports count the transitions that take each

	Time       TimePolicy // which timers may fire; nil is the untimed world's oracle
	Faults     []*Fault   // those that it can be searched under; nil is all that its policy has
	Properties []Property // if given, they take the place of the two safety properties of an election

	Ring       bool // messages to a process that is down come back to the sender
	Heartbeats bool // it has a rule for the heartbeat timer

	// Halts says that a process waits with its Answer timer for the OK to a HALT, as to an ELECTION.
	Halts bool

	// Leaderless says that a run begins with no leader, and that Silence is always
	// due at a process that names nobody. So a search takes every set of initiators.
	Leaderless bool
}

// A Property is a safety property of your own. Check says how a state breaks it, or is nil.
// It must not keep the state, nor depend on the order of messages on different links.
type Property struct {
	Name  spec.Property
	Check func(State) error
}

// Policy returns a.Time, or the oracle if that is nil.
func (a *Algorithm) Policy() TimePolicy {
	if a.Time == nil {
		return Oracle{}
	}
	return a.Time
}

// Algorithms returns the reference algorithms of the untimed world.
func Algorithms() []Algorithm {
	return []Algorithm{
		{Name: "bully", Rules: bullyRules, Heartbeats: true,
			RuleNames: strings.Fields("Start Suspect Retry Claim Reassert TakeOver Remind Answer Yield IgnoreOK Follow")},
		{Name: "bully-halt", Rules: bullyHaltRules, Heartbeats: true, Halts: true,
			RuleNames: strings.Fields("Start Suspect Retry Claim Announce Reassert Remind Answer Yield Count IgnoreOK Obey Refuse Follow")},
		{Name: "ring", Rules: ringRules, Ring: true, Heartbeats: true,
			RuleNames: strings.Fields("Start Suspect Retry Reassert Join Decide Finish Refuse Follow Bypass")},
		{Name: "ring-active", Rules: ringActiveRules, Ring: true,
			RuleNames: strings.Fields("Start Suspect Retry Record Decide Discard Withdraw Bypass")},
		{Name: "chang-roberts", Rules: changRobertsRules, Ring: true, Leaderless: true,
			RuleNames: strings.Fields("Start Suspect Retry Forward Replace Discard Decide Follow Finish Bypass")},
	}
}

// Lookup returns the algorithm with the given name, in any letter case.
func Lookup(name string) (Algorithm, error) {
	var names []string
	for _, a := range Algorithms() {
		if strings.EqualFold(a.Name, strings.TrimSpace(name)) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Algorithm{}, fmt.Errorf("unknown algorithm %.40q: those of the untimed world are %s", name, strings.Join(names, ", "))
}

// After returns the state in which out leaves a process.
func After(out spec.Output) Local {
	return Local{Up: true, Leader: out.Leader, Timers: out.Timers, State: out.State}
}

// Process returns a process that follows the rules.
func (r Rules) Process() spec.Process { return &running{rules: r} }

type running struct {
	rules Rules
	self  spec.ID
	ids   []spec.ID
	local Local
}

func (p *running) Step(in spec.Input) (spec.Output, error) {
	if in.Op == spec.OpStart {
		p.self, p.ids, p.local = in.ID, in.IDs, Local{}
	} else if !p.local.Up {
		return spec.Output{}, errors.New("the first input must be start")
	}
	out, _, err := p.rules(p.self, p.ids, p.local, in)
	if err != nil {
		return spec.Output{}, err
	}
	p.local = After(out)
	out.State = "{" + out.State + "}" // an empty State would mean "not given"
	return out, nil
}
