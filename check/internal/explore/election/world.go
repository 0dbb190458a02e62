package election

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Properties returns the properties in the order in which reports show them.
func Properties() []spec.Property {
	return []spec.Property{spec.SingleCoordinator, spec.HighestWins, spec.Converges}
}

// Safety returns the safety properties that a configuration is judged by.
func Safety(c spec.Config) []spec.Property {
	if c.Winner == spec.Any {
		return Properties()[:1:1]
	}
	return Properties()[:2:2]
}

// Protocol is that of the untimed world.
var Protocol = explore.Protocol{
	ReadInput: (*spec.Input).UnmarshalJSON, ReadOutput: (*spec.Output).UnmarshalJSON, WriteOutput: spec.Output.MarshalJSON,
	Fields: []string{"send", "leader", "timers", "state", "refusals"},
	Hint: func(fields map[string]json.RawMessage, err error) string {
		if fields["set"] != nil || fields["timers"] == nil && fields["leader"] != nil || strings.Contains(err.Error(), "unknown timer") {
			return "; for timers with any names and real durations, use --timed"
		}
		return ""
	},
}

type checker struct {
	sawStepDown *atomic.Bool // set by any search that finds a reason to try the blind world: see blind.go
}

// Of returns w, whose policy is the oracle, as a world to explore.
func Of(w model.World) explore.World {
	return explore.World{World: w, Checker: checker{new(atomic.Bool)}}
}

// Check uses whichever method suits w. Each is sound for any rules, and asks them in
// the same order every time if there is one worker.
func (checker) Check(ctx context.Context, w explore.World, options explore.Options) (*explore.Report, error) {
	c := checker{new(atomic.Bool)}
	w.Checker = c
	r, err := explore.Decide(ctx, w, options, c.reductions(w.World)...)
	if err != nil {
		return nil, err
	}
	if options.TryBlind && !w.Config.Blind && r.Properties[spec.Converges].Verdict == spec.Holds {
		err = c.checkBlind(ctx, r, options)
	}
	if w.Ring && !w.Config.Refusals && len(w.Config.IDs) > 2 {
		r.Remark += "\nThis is one order of the ids. On a ring, another order can have other verdicts.\n"
	}
	return r, err
}

func (c checker) reductions(w model.World) []explore.Reduction {
	if !fitsTables(w) {
		return nil
	}
	type method func(context.Context, *tables, explore.Options) (explore.Cover, error)
	reduction := func(name explore.Method, cover method) explore.Reduction {
		return explore.Reduction{Method: name, Cover: func(ctx context.Context, options explore.Options) (explore.Cover, error) {
			initial, _, err := w.Boot()
			if err != nil {
				return explore.Cover{}, err
			}
			return cover(ctx, newTables(w, initial, c.sawStepDown), options)
		}}
	}
	reductions := []explore.Reduction{reduction(explore.Diagrams, byDiagrams), reduction(explore.PartialOrder, byPartialOrder)}
	if w.Ring {
		slices.Reverse(reductions)
	}
	return reductions
}

func (checker) About(w model.World) explore.About { return About(w) }

// About is that of an election's world. The timed world adds to it.
func About(w model.World) explore.About {
	about := explore.About{
		Title: narrate.Config(w.Config), Liveness: spec.Converges, Room: 12, Protocol: Protocol, Scripted: hasOnlyTheFour(w.Config),
		Leads: "names itself", Waits: "names nobody", Label: spec.Message.String,
	}
	for _, property := range w.Properties {
		about.Safety = append(about.Safety, property.Name)
	}
	if about.Safety == nil {
		about.Safety = Safety(w.Config)
	}
	return about
}

func (c checker) Pack(w explore.World, initial model.State) explore.Packed {
	if fitsTables(w.World) {
		return newTables(w.World, initial, c.sawStepDown)
	}
	return c.packWithKernel(w, initial)
}

// fitsTables reports whether the fast path and the reductions know all that there is to a
// world. A property of somebody's own may read anything.
func fitsTables(w model.World) bool { return w.Properties == nil && hasOnlyTheFour(w.Config) }

// hasOnlyTheFour reports whether a configuration has no fault but those of the TLA+ specs.
func hasOnlyTheFour(c spec.Config) bool {
	other := func(f *model.Fault) bool { return f.In(c) > 0 && !slices.Contains(faults[:], f) }
	return !slices.ContainsFunc(model.Faults(), other)
}

// packWithKernel returns a world in the packer that all policies share.
func (c checker) packWithKernel(w explore.World, initial model.State) explore.Packed {
	var one sync.Mutex // a property of somebody's own is never checked concurrently
	safety := w.About().Safety
	judge := func(s *model.State) search.Marks {
		one.Lock()
		defer one.Unlock()
		if seesStepDown(&w.World, s) {
			c.sawStepDown.Store(true)
		}
		marks := w.Broken(s, safety)
		if !w.Settled(*s) {
			marks |= search.Unsettled
		}
		if w.Config.Heartbeats && !s.Quiet() {
			marks |= search.Restless
		}
		return marks
	}
	return pack.New(w.World, initial, func() pack.Judge { return judge })
}

func (checker) Describe(w model.World, s model.State) string { return narrate.Names(w, s) }

func (checker) Tell(w model.World, before model.State, step spec.Step) string {
	return narrate.Step(w, before, step)
}

func (checker) Breach(w model.World, s model.State, property spec.Property) ([]spec.ID, string) {
	return narrate.Breach(w, s, property)
}

func (checker) Endless(w model.World, loop []model.State) string {
	if sentence := narrate.Disagreement(w, loop); sentence != "" {
		return sentence
	}
	unsettled := slices.ContainsFunc(loop, func(s model.State) bool { return !w.Settled(s) })
	switch leader := w.Winner(loop[0]); {
	case unsettled && w.Config.Heartbeats:
		return fmt.Sprintf("It never settles: all name %v, but again and again a process calls an election.", leader)
	case unsettled:
		return fmt.Sprintf("It never settles: all name %v, but the messages never end.", leader)
	case w.Config.Heartbeats && !slices.ContainsFunc(loop, model.State.Quiet):
		return fmt.Sprintf("It never settles: all name %v, but the world is never quiet again.", leader)
	}
	return ""
}
