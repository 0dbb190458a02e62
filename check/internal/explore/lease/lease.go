package lease

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	contract "github.com/elect/elect/spec/lease"
)

var safety = []spec.Property{lease.SingleHolder, lease.NewestToken, lease.RisingTokens}

// The marks that are only counted. They follow those of the safety properties.
var (
	contended  = search.FirstMark << len(safety)
	handedOver = contended << 1
)

type checker struct{}

// Of returns w, whose policy is lease.Order, as a world to explore.
func Of(w model.World) explore.World { return explore.World{World: w, Checker: checker{}} }

// Headlines are the worlds of the table of results. Every mistake that the tests
// plant fails in one of those that hold: one with no stall would pass some.
func Headlines() []spec.Config {
	config := func(faults spec.Budget, stalls int, ids ...spec.ID) spec.Config {
		return spec.Config{Algorithm: "lease", IDs: ids, Budget: faults, Lease: spec.LeaseBudget{Nominations: 2, Stalls: stalls}}
	}
	return []spec.Config{
		config(spec.Budget{Crashes: 1, Recoveries: 1}, 1, 1, 2, 3),
		config(spec.Budget{}, 0, 1, 2, 3, 4),
		config(spec.Budget{Early: 1}, 0, 1, 2, 3),
	}
}

func (checker) About(w model.World) explore.About {
	return explore.About{
		Title: narrate.Config(w.Config), Safety: safety, Liveness: lease.GetsLeader, NamedTimers: true, Protocol: election.Protocol,
		Leads: "has the lease", Waits: "has no lease", Label: label, Notation: "A message is KIND(term) or KIND(term, round).",
		Scene: func(s model.State) explore.Scene { return scene(w, s) },
	}
}

func (checker) Pack(w explore.World, initial model.State) explore.Packed {
	return pack.New(remembering(w.World), initial, newJudge)
}

// remembering returns w with rules that answer each question once. The packer asks again for each
// process whose timers are in another order, which the rules do not see.
func remembering(w model.World) model.World {
	type question struct { // the rest of an input is the same throughout a world
		id spec.ID
		lease.Local
		from    spec.ID
		message contract.Message
		op      contract.Op
		timer   contract.Timers
		disk    contract.Term
	}
	type answer struct {
		out  contract.Output
		rule string
	}
	policy, answers := w.Time.(lease.Order), map[question]answer{}
	rules := policy.Rules
	policy.Rules = func(id spec.ID, ids []spec.ID, from lease.Local, in contract.Input) (contract.Output, string) {
		q := question{id: id, Local: from, from: in.From, message: in.Message, op: in.Op, timer: in.Timer, disk: in.Term}
		a, known := answers[q]
		if !known {
			a.out, a.rule = rules(id, ids, from, in)
			answers[q] = a
		}
		return a.out, a.rule
	}
	w.Time = policy
	return w
}

func newJudge() pack.Judge { return judge }

func judge(s *model.State) (marks search.Marks) {
	census := lease.Count(s)
	for i, property := range safety {
		if !census.Keeps(property) {
			marks |= search.FirstMark << i
		}
	}
	if !census.Keeps(lease.GetsLeader) {
		marks |= search.Unsettled
	}
	if census.Contended() {
		marks |= contended
	}
	if census.HandedOver() {
		marks |= handedOver
	}
	return marks
}

// Check turns to symmetry if the world is large. The rules must treat all members alike.
func (checker) Check(ctx context.Context, w explore.World, options explore.Options) (*explore.Report, error) {
	cover := func(ctx context.Context, options explore.Options) (explore.Cover, error) {
		return bySymmetry(ctx, w.World, options)
	}
	r, err := explore.Decide(ctx, w, options, explore.Reduction{Method: explore.Symmetry, Cover: cover})
	if err != nil {
		return nil, err
	}
	budget := w.Config.Lease
	r.Figures = map[string]int64{"nominations": int64(budget.Nominations), "resignations": int64(budget.Resignations), "stalls": int64(budget.Stalls)}
	if r.Method == explore.Plain {
		contention, handover := r.Search.Marked(contended), r.Search.Marked(handedOver)
		r.Figures["contention"], r.Figures["handover"] = contention, handover
		r.Remark = fmt.Sprintf("\nStates with several nominees: %s. With a holder after a handover: %s.\n", humanize.Comma(contention), humanize.Comma(handover))
	}
	return r, nil
}
