package election

import (
	"context"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// The oracle's Silence sees that a leader which is up has stepped down, and a program that only
// pings does not. Take a run that breaks converges in the blind world alone. It is unfair here, so
// it visits a state in which Silence sees again and again: it rests there, or that state is on a
// cycle. Each method looks out for such a state, and only then is the blind world searched.

// BlindNote explains the mark on a verdict that fails in the blind world.
const BlindNote = `* Holds only if a follower notices that a leader which is still up has stepped down.
  A ping does not show that, and with --blind it fails.`

// checkBlind finds out whether converges, which holds, does so in the blind world too.
func (c checker) checkBlind(ctx context.Context, r *explore.Report, options explore.Options) error {
	seeing := func(s model.State) bool { return seesStepDown(&r.World.World, &s) }
	onCycle := r.Properties[spec.Converges].Method == "" && r.Search.Cyclic&sees != 0
	if !c.sawStepDown.Load() && !onCycle && !slices.ContainsFunc(r.ColdStates, seeing) {
		return nil
	}
	blind := r.World
	blind.Config.Blind = true
	found, err := blind.Check(ctx, options)
	if err != nil {
		return err
	}
	f := r.Properties[spec.Converges]
	f.Blind = found.Properties[spec.Converges].Verdict
	switch f.Blind {
	case spec.Fails:
		r.Remark += "\n" + BlindNote + "\n"
	case spec.Unknown:
		r.Remark += "\n* A follower here notices that a leader which is still up has stepped down.\n  The search without that, as with --blind, was cut off.\n"
	}
	r.Properties[spec.Converges] = f
	return nil
}

// seesStepDown reports whether Silence is due in a state just because a leader has stepped down.
func seesStepDown(w *model.World, s *model.State) bool {
	return s.Quiet() && slices.ContainsFunc(s.Processes, func(p *model.Process) bool {
		q, named := p.Leader.ID()
		return named && p.Timers.Has(spec.Silence) && w.Local(*s, q).Up && !w.Local(*s, q).Leader.Is(q)
	})
}

// markSeeing returns the mark sees if Silence sees in the state being expanded, which is
// quiet. It notes whether no other timer would change that state.
func (x *expander) markSeeing() (marks search.Marks) {
	goesOn := false
	for _, l := range x.procs {
		for _, t := range (l.Timers & x.firing).List() {
			if !x.due(l, t) {
				continue
			}
			if x.awaits(l, t, x.up)&model.ForStepDown != 0 {
				marks = sees
				continue
			}
			e, err := x.effect(l, byTimer.of(uint64(t)), nil)
			reachesSomebody := func(s send) bool { return has(x.up, s.to) || x.world.Ring }
			goesOn = goesOn || err == nil && (e.after != l || slices.ContainsFunc(e.sends, reachesSomebody))
		}
	}
	if marks != 0 && !goesOn {
		x.sawStepDown.Store(true)
	}
	return marks
}

// note is for a method that does not ask whether a run can rest or cycle where a timer fires.
func (t *tables) note(wait model.Wait) {
	if wait&model.ForStepDown != 0 {
		t.sawStepDown.Store(true)
	}
}
