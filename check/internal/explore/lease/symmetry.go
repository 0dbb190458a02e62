package lease

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
)

// bySymmetry needs rules that keep a lease.Memory and treat all members alike,
// as the reference does. Why it is sound is in doc.go.
func bySymmetry(ctx context.Context, w model.World, options explore.Options) (explore.Cover, error) {
	o := search.Options{Limits: options.Limits, Liveness: !options.SafetyOnly, Progress: options.Progress}
	// Which renaming is stored depends on the workers' timing, and so does the number of
	// copies. They are not reported, and must not decide whether a limit is met.
	if o.States > 0 {
		o.Workers = 1
	}
	policy := w.Time.(lease.Order)
	policy.Anonymous = true
	w.Time = policy
	initial, _, err := w.Boot()
	if err != nil {
		return explore.Cover{}, err
	}
	names := members(w.Config.IDs)
	symmetry := &pack.Symmetry{Split: names.split, Rename: names.rename}
	if o.Liveness {
		symmetry.Obliged = mustLead
	}
	packed := pack.NewSymmetric(w, initial, newJudge, symmetry)
	result, err := search.Run(ctx, packed, o)
	if err != nil {
		return explore.Cover{}, err
	}

	cover := explore.Cover{Reduced: result.States - result.Marked(pack.Copied), Complete: result.Complete, Cut: result.Cut, Reached: []string{}}
	for i, property := range safety {
		if result.Marked(search.FirstMark<<i) == 0 {
			cover.Holds = append(cover.Holds, property)
		}
	}
	if o.Liveness && result.Cut == "" && result.Lasso == nil && result.Marked(pack.SelfLoop) == 0 {
		cover.Holds = append(cover.Holds, lease.GetsLeader)
	}
	for i, rule := range packed.Rules() {
		if rule != "" && result.Taken[i] > 0 {
			cover.Reached = append(cover.Reached, rule)
		}
	}
	slices.Sort(cover.Reached)
	return cover, nil
}

func mustLead(s *model.State) bool {
	census := lease.Count(s)
	return census.MustLead()
}

type members []spec.ID

// A process names others in four sets of places: whom it has granted, who has voted for
// it, and whose rounds and leases are ahead. Besides, a holder names itself.
type named [4]uint64

func (ids members) namedBy(p *model.Process) (sets named) {
	n := lease.NodeOf(p)
	m := n.Memory()
	if id, some := m.Grantee.ID(); some {
		sets[0] = 1 << slices.Index(ids, id)
	}
	sets[1], sets[2], sets[3] = m.Votes, n.Ahead.Rounds, n.Ahead.Leases
	return sets
}

// naming returns p as it is at a place, with other sets.
func (ids members) naming(p model.Process, place int, sets named) *model.Process {
	n := *lease.NodeOf(&p)
	m := n.Memory()
	m.Grantee, m.Votes, n.Ahead.Rounds, n.Ahead.Leases = spec.Name{}, sets[1], sets[2], sets[3]
	for q, id := range ids {
		if sets[0]>>q&1 != 0 {
			m.Grantee = spec.Named(id)
		}
	}
	if n.State != "" {
		text, _ := json.Marshal(m) // numbers and a Name cannot fail
		n.State = string(text)
	}
	if n.Token != 0 {
		p.Leader = spec.Named(ids[place])
	}
	p.Own = &n
	return &p
}

func (ids members) split(p *model.Process) (anonymous *model.Process, relations []uint8) {
	relations = make([]uint8, len(ids))
	for i, set := range ids.namedBy(p) {
		for q := range ids {
			relations[q] |= uint8(set>>q&1) << i
		}
	}
	return ids.naming(*p, 0, named{}), relations
}

func (ids members) rename(p *model.Process, place int, from []int) *model.Process {
	var moved named
	for i, set := range ids.namedBy(p) {
		for to, q := range from {
			moved[i] |= set >> q & 1 << to
		}
	}
	return ids.naming(*p, place, moved)
}
