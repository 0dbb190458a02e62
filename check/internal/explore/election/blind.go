package election

import (
	"context"
	"slices"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// The oracle's Silence sees that a leader which is up has stepped down, and a program
// that only pings does not. Each method notes whether that ever happens. If it does not,
// the blind world has the same graph, and needs no search.

// BlindNote explains the mark on a verdict that fails in the blind world.
const BlindNote = `* Holds only if a follower notices that a leader which is still up has stepped down.
  A ping does not show that, and with --blind it fails.`

// checkBlind finds out whether converges, which holds, does so in the blind world too.
func (c checker) checkBlind(ctx context.Context, r *explore.Report, options explore.Options) error {
	sees := func(s model.State) bool { return seesStepDown(&r.World.World, &s) }
	if !c.sawStepDown.Load() && !slices.ContainsFunc(r.ColdStates, sees) {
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

// note is told what each timer that fires has waited for.
func (t *tables) note(wait model.Wait) {
	if wait&model.ForStepDown != 0 {
		t.sawStepDown.Store(true)
	}
}
