package lease

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A subject is a reference process for a mistake to tamper with.
type subject struct {
	lease.Process
	ids    []spec.ID
	memory model.Memory // before the step
}

type mistake func(p *subject, in lease.Input) lease.Output

func (m mistake) newProcess() lease.Process {
	p := &subject{Process: model.NewProcess()}
	return stepFunc(func(in lease.Input) lease.Output {
		if in.Op == lease.OpStart {
			p.ids = in.IDs
		}
		out := m(p, in)
		p.memory = model.After(out).Memory()
		return out
	})
}

// rules is the mistake as rules that can go on from any state, which symmetry needs.
func (m mistake) rules(id spec.ID, ids []spec.ID, from model.Local, in lease.Input) (lease.Output, string) {
	return m(&subject{ids: ids, memory: from.Memory(), Process: stepFunc(func(in lease.Input) lease.Output {
		out, _ := model.Reference(id, ids, from, in)
		from = model.After(out)
		return out
	})}, in), ""
}

func noPersistence(p *subject, in lease.Input) lease.Output {
	in.Term = 0
	return p.Step(in)
}

func leaseFromReply(p *subject, in lease.Input) lease.Output {
	out := p.Step(in)
	if out.Extend {
		out.Extend, out.Started = false, out.Started|lease.LeaseTimer
	}
	return out
}

// majorityOffByOne makes up the last vote that a round needs.
func majorityOffByOne(p *subject, in lease.Input) lease.Output {
	out := p.Step(in)
	if m := model.After(out).Memory(); m.Round != 0 && bits.OnesCount64(m.Votes) == len(p.ids)/2 {
		won := p.Step(lease.Input{Op: lease.OpReceive, From: p.ids[bits.TrailingZeros64(^m.Votes)],
			Message: lease.Message{Kind: lease.Grant, Term: m.Term, Round: m.Round}})
		won.Started, won.Send = out.Started, out.Send
		return won
	}
	return out
}

func halfIsAMajority(p *subject, in lease.Input) lease.Output {
	if len(p.ids)%2 == 0 {
		return majorityOffByOne(p, in)
	}
	return p.Step(in)
}

func noWait(p *subject, in lease.Input) lease.Output {
	out := p.Step(in)
	if in.Op == lease.OpStart {
		return p.Step(lease.Input{Op: lease.OpTimeout, Timer: lease.GrantTimer})
	}
	return out
}

func staleReplyCounts(p *subject, in lease.Input) lease.Output {
	if in.Message.Kind == lease.Grant {
		in.Message.Round = p.memory.Round
	}
	return p.Step(in)
}

func neverSends(kind lease.Kind) mistake {
	return func(p *subject, in lease.Input) lease.Output {
		out := p.Step(in)
		out.Send = slices.DeleteFunc(out.Send, func(s lease.Send) bool { return s.Message.Kind == kind })
		return out
	}
}

var mistakes = []struct {
	name     string
	mistake  mistake
	budgets  string
	property spec.Property
	steps    int
}{
	{"no persistence", noPersistence, "crashes=1 recoveries=1", model.RisingTokens, 10},
	{"lease counted from the reply", leaseFromReply, "stalls=2", model.SingleHolder, 8},
	{"majority off by one", majorityOffByOne, "", model.SingleHolder, 2},
	{"half of four is a majority", halfIsAMajority, "n=4", model.SingleHolder, 6},
	{"no wait after a restart", noWait, "crashes=1 recoveries=1", model.SingleHolder, 8},
	{"a stale reply counts", staleReplyCounts, "stalls=2", model.SingleHolder, 8},
	{"a nominee never learns the term", neverSends(lease.Refuse), "crashes=1", model.GetsLeader, 8},
}

func TestMistakesAreCaught(t *testing.T) {
	for _, c := range mistakes {
		t.Run(c.name, func(t *testing.T) {
			w := world(t, c.budgets)
			w.Rules = c.mistake.rules
			var stopAt []spec.Property
			if c.property != model.GetsLeader {
				stopAt = append(stopAt, c.property)
			}
			if f := run(t, w, stopAt...).Properties[c.property]; f.Verdict != spec.Fails || f.Steps != c.steps {
				t.Errorf("%s %s in %d steps, want it to fail in %d: %v", c.property, f.Verdict, f.Steps, c.steps, f.Events)
			}
			if got, err := bySymmetry(t.Context(), w.world().World, explore.Options{}); err != nil || !got.Complete || slices.Contains(got.Holds, c.property) {
				t.Errorf("by symmetry: %+v, %v", got, err)
			}
			catchInTime(t, c.mistake.newProcess, lease.MaxDrift, c.property)
		})
	}
}

func TestEachMistakeFailsAHeadlineThatHolds(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, c := range mistakes {
		config := Headlines()[0]
		if c.budgets == "n=4" {
			config = Headlines()[1]
		}
		options := explore.Options{StopAt: safety, SafetyOnly: c.property != model.GetsLeader}
		r, err := setting{Config: config, Rules: c.mistake.rules}.plain(t.Context(), options)
		if err != nil || config.Early > 0 || r.Properties.Verdict() != spec.Fails {
			t.Errorf("%s: %v, %v", c.name, r.Properties, err)
		}
	}
}

// After a clock has broken the bound, the older of two holders must not be able
// to go on for ever with a token that resources refuse.
func TestOutdatedHolderStepsDown(t *testing.T) {
	testenv.NeedsDeep(t)
	w := world(t, "early=1 resignations=1")
	if f := run(t, w).Properties[model.GetsLeader]; f.Verdict != spec.Holds {
		t.Errorf("the reference: %v", f)
	}
	w.Rules = rulesOf(mistake(func(p *subject, in lease.Input) lease.Output {
		if in.Message.Kind != lease.Renew {
			return p.Step(in)
		}
		term := in.Message.Term
		in.Message.Term = max(term, p.memory.Fence)
		out := p.Step(in)
		for i := range out.Send {
			out.Send[i].Message.Term = term
		}
		return out
	}).newProcess)
	if f := run(t, w).Properties[model.GetsLeader]; f.Verdict != spec.Fails {
		t.Errorf("with no fence: %v", f)
	}
}

// A release that never comes breaks no property, so only the comparison sees it.
func TestComparisonSeesAHarmlessDifference(t *testing.T) {
	var difference error
	w := world(t, "nominations=1 resignations=1")
	w.Rules = rulesOf(beside(neverSends(lease.Release).newProcess, &difference))
	run(t, w)
	if difference == nil {
		t.Error("no difference was found")
	}
}
