package lease

import (
	"testing"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec/lease"
)

func TestCoreFollowsTheModel(t *testing.T) {
	worlds := []string{"n=1 resignations=1 crashes=1 recoveries=1 stalls=1", "n=2 resignations=1 crashes=1 recoveries=1 clock=3", "crashes=1"}
	if testenv.Deep() {
		worlds = append(worlds, "nominations=3 resignations=1", "crashes=1 recoveries=1 drops=1 stalls=1", "n=4")
	}
	holdToModel(t, core.NewLease, worlds...)
}

func TestCoreAnswersEveryInputAsTheModelDoes(t *testing.T) {
	n, maxTerm := 4, lease.Term(2)
	if testenv.Deep() {
		n, maxTerm = 5, 3
	}
	transitions, err := tryEveryInput(core.NewLease, n, maxTerm)
	t.Logf("%d transitions", transitions)
	if err != nil || transitions == 0 {
		t.Fatal(err)
	}
}

// tryEveryInput compares process 1 of n with the reference on every input in
// every state, up to a term. No world limits which messages can come.
func tryEveryInput(newProcess func() lease.Process, n int, maxTerm lease.Term) (transitions int, difference error) {
	ids := fixture.Ascending(n)
	inputs := []lease.Input{nominate, resign}
	for _, timer := range (^lease.Timers(0)).List() {
		inputs = append(inputs, lease.Input{Op: lease.OpTimeout, Timer: timer})
	}
	for term := range maxTerm + 1 {
		for _, floor := range []lease.Term{0, maxTerm - 1} {
			inputs = append(inputs, lease.Input{Op: lease.OpStart, ID: 1, IDs: ids, Term: term, Floor: floor})
		}
		for _, q := range ids[1:] {
			for _, kind := range []lease.Kind{lease.Ask, lease.Renew, lease.Grant, lease.Refuse, lease.Release} {
				for round := range uint64(model.LatestRound + 1) {
					inputs = append(inputs, lease.Input{Op: lease.OpReceive, From: q, Message: lease.Message{Kind: kind, Term: term, Round: round}})
				}
			}
		}
	}
	rules := rulesOf(beside(newProcess, &difference))
	seen := map[model.Local]bool{}
	for queue := []model.Local{{}}; len(queue) > 0 && difference == nil; queue = queue[1:] {
		from := queue[0]
		for _, in := range inputs {
			if (from == model.Local{}) != (in.Op == lease.OpStart) || in.Timer&^from.Running != 0 {
				continue
			}
			in.Fresh = model.LatestRound
			out, _ := rules(1, ids, from, in)
			transitions++
			if out.Term <= maxTerm && !seen[model.After(out)] {
				seen[model.After(out)] = true
				queue = append(queue, model.After(out))
			}
		}
	}
	return transitions, difference
}

// Each slip is one misread rule, made by changing what the core is given.
func TestComparisonCatchesSlipsInTheCore(t *testing.T) {
	as := func(kind, other lease.Kind) func(*lease.Input) {
		return func(in *lease.Input) {
			if in.Message.Kind == kind {
				in.Message.Kind = other
			}
		}
	}
	for name, slip := range map[string]func(*lease.Input){
		"it forgets its disk":          func(in *lease.Input) { in.Term = 0 },
		"it reuses a round":            func(in *lease.Input) { in.Fresh = 1 },
		"it takes an ASK for a RENEW":  as(lease.Ask, lease.Renew),
		"it takes a RENEW for an ASK":  as(lease.Renew, lease.Ask),
		"it takes no notice of REFUSE": as(lease.Refuse, ""),
	} {
		var drawn error
		newProcess := func() lease.Process {
			p := core.NewLease()
			return stepFunc(func(in lease.Input) lease.Output { slip(&in); return p.Step(in) })
		}
		_, searched := tryEveryInput(newProcess, 3, 2)
		for seed := 0; seed < 200 && drawn == nil; seed++ {
			scenarios(lease.MaxDrift).Example(seed).run(beside(newProcess, &drawn))
		}
		if searched == nil || drawn == nil {
			t.Errorf("%s: the search caught it: %t; the random runs did: %t", name, searched != nil, drawn != nil)
		}
	}
}
