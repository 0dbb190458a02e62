package play

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A game is a run so far.
type game struct {
	setup
	world  explore.World
	trace  spec.Trace    // it fails the liveness property if it shows a way never to keep it
	states []model.State // from the end of the cold start
	paused bool          // its last steps were a pause of the lease's holder
}

// replay plays the events of an address from the cold start.
func (m Menu) replay(query url.Values) (g *game, err error) {
	g = &game{}
	g.setup, err = m.setupOf(query)
	if err != nil {
		return g, err
	}
	g.world, err = worlds.New(g.algorithm, g.config)
	if err != nil {
		return g, err
	}
	initial, trace, err := g.world.Boot()
	if err != nil {
		return g, err
	} else if trace.Fails != "" {
		return g, fmt.Errorf("the cold start breaks %s, so there is no state to begin in", trace.Fails)
	} else if len(query["do"]) > maxSteps {
		return g, fmt.Errorf("the run is longer than the limit of %d steps", maxSteps)
	}
	g.trace, g.states = trace, []model.State{initial}
	g.trace.Title = "A run of " + g.Name + ", played by hand"
	for i, text := range query["do"] {
		enabled, text := g.world.Enabled(g.now()), strings.Join(strings.Fields(text), " ")
		k := slices.IndexFunc(enabled, func(e spec.Event) bool { return strings.EqualFold(e.String(), text) })
		if k < 0 {
			return g, fmt.Errorf("step %d, %.60q, is not among the events that can happen there", i+1, text)
		}
		if err := g.take(enabled[k]); err != nil {
			return g, err
		}
	}
	g.findLoop()
	return g, nil
}

func (g *game) take(e spec.Event) error {
	next, step, err := g.world.Apply(g.now(), e)
	if err != nil {
		return err
	}
	g.states = append(g.states, next)
	g.trace.Steps = append(g.trace.Steps, step)
	return nil
}

func (g *game) now() model.State   { return g.states[len(g.states)-1] }
func (g *game) steps() []spec.Step { return g.trace.Steps[g.trace.Boot:] }

// scripted reports whether a script can hold the run, and elect run can play it. It cannot say that a run goes on for ever.
func (g *game) scripted() bool {
	c := g.world.Config
	return g.world.About().Scripted && g.trace.Fails == "" && !g.program && c.Own == nil && !c.Blind
}

// broken returns the first property that the run breaks as it stands, if there is one.
func (g *game) broken() spec.Property {
	if g.trace.Fails != "" {
		return g.trace.Fails
	}
	for _, property := range g.world.About().Safety {
		if _, clause := g.world.Breach(g.now(), property); clause != "" {
			return property
		}
	}
	return ""
}

// findLoop marks the run as a counterexample if its last state, or its way back to an earlier one, can last for ever.
func (g *game) findLoop() {
	const mostTries = 20 // each replays the run
	claim, key := g.trace, g.now().Key()
	claim.Fails = g.world.About().Liveness
	for tries := 0; tries < mostTries && claim.Loop < len(g.states); claim.Loop++ {
		if g.states[len(g.states)-1-claim.Loop].Key() != key {
			continue
		} else if _, err := explore.Confirm(g.world, claim); err == nil {
			g.trace = claim
			return
		}
		tries++
	}
}

// search looks for the shortest way from here to the failure of each property.
func (g *game) search(ctx context.Context) (*explore.Report, error) {
	limits := search.Limits{States: 2_000_000, Time: 10 * time.Second, Workers: 1}
	return explore.Run(ctx, g.world, explore.Options{Limits: limits, After: g.steps()})
}
