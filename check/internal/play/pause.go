package play

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	contract "github.com/elect/elect/spec/lease"
)

// The lease's world has no pause, since to the others a paused process is one whose messages are
// held up. To play that by hand takes a dozen events in the right order, so this file chooses them.

// holder returns the process that leads with the highest token in a state, if any does.
func (g *game) holder(s model.State) (holder spec.ID, token uint64) {
	if g.world.About().Liveness != lease.GetsLeader {
		return 0, 0
	}
	tokens := g.world.About().Scene(s).Tokens
	for _, p := range g.config.IDs {
		if tokens[p] > token {
			holder, token = p, tokens[p]
		}
	}
	return holder, token
}

// pause returns the game after its holder has been silent until another leads, or until it is
// plain that none can. The stalls and the nomination that this takes are added to the budgets.
func (m Menu) pause(g *game) (*game, error) {
	paused, token := g.holder(g.now())
	if token == 0 {
		return g, errors.New("nobody has the lease, so there is no holder to pause")
	}
	ample, err := m.replay(withBudgets(g.query(g.steps()), maxBudget, maxBudget))
	if err != nil {
		return g, err
	}
	taken := map[spec.EventKind]int{}
	for range 10 * len(g.config.IDs) {
		e, some := ample.nextInPause(paused)
		if !some {
			break
		} else if err := ample.take(e); err != nil {
			return g, err
		}
		taken[e.Kind]++
	}
	stalls := model.Stalls.In(g.config) + taken[lease.Stall]
	nominations := model.Nominations.In(g.config) + taken[lease.Nominate]
	after, err := m.replay(withBudgets(g.query(ample.steps()), stalls, nominations))
	after.paused = true
	return after, err
}

func withBudgets(query url.Values, stalls, nominations int) url.Values {
	query.Set(model.Stalls.Name, fmt.Sprint(min(stalls, maxBudget)))
	query.Set(model.Nominations.Name, fmt.Sprint(min(nominations, maxBudget)))
	return query
}

// nextInPause chooses the event that brings a takeover nearest, and delivers nothing to or from the paused process.
func (g *game) nextInPause(paused spec.ID) (next spec.Event, some bool) {
	holder, token := g.holder(g.now())
	if token != 0 && holder != paused {
		return next, false
	}
	enabled := g.world.Enabled(g.now())
	slices.Reverse(enabled) // the last id is the likeliest nominee
	runsOut := func(e spec.Event, timer string) bool {
		return (e.Kind == spec.Timeout || e.Kind == lease.Stall) && e.TimerName == timer
	}
	rival := func(e spec.Event) bool { return e.P != paused && runsOut(e, "round") }
	for _, wanted := range []func(spec.Event) bool{
		func(e spec.Event) bool { return e.Kind == spec.Deliver && e.P != paused && e.Q != paused },
		func(e spec.Event) bool { return e.P == paused && runsOut(e, "lease") },
		func(e spec.Event) bool { return e.P == paused && runsOut(e, "round") && token != 0 },
		func(e spec.Event) bool { return e.P != paused && runsOut(e, "grant") && !g.majorityIsFree(paused) },
		func(e spec.Event) bool {
			return e.P != paused && e.Kind == lease.Nominate && !slices.ContainsFunc(enabled, rival)
		},
		func(e spec.Event) bool { return rival(e) && !g.hasRetried(e.P) },
	} {
		if i := slices.IndexFunc(enabled, wanted); i >= 0 {
			return enabled[i], true
		}
	}
	return next, false
}

// majorityIsFree reports whether more than half are up and bound by no grant, not counting the paused process.
func (g *game) majorityIsFree(paused spec.ID) bool {
	free := 0
	for place, p := range g.now().Processes {
		if p.Up && g.config.IDs[place] != paused && !lease.NodeOf(p).Running.Has(contract.GrantTimer) {
			free++
		}
	}
	return 2*free > len(g.config.IDs)
}

// hasRetried reports whether a nominee has begun a new round since a timer of another kind last ran out.
func (g *game) hasRetried(nominee spec.ID) bool {
	for _, step := range slices.Backward(g.steps()) {
		if e := step.Event; e.TimerName != "" && (e.P == nominee || e.TimerName != "round") {
			return e.TimerName == "round"
		}
	}
	return false
}

// takeover says why it is safe that the lease has changed hands, or why after a pause it has not.
func (g *game) takeover() string {
	holder, token := g.holder(g.now())
	early := slices.ContainsFunc(g.steps(), func(s spec.Step) bool { return s.Event.Kind == spec.Early })
	for _, s := range slices.Backward(g.states) {
		old, oldToken := g.holder(s)
		switch {
		case early || oldToken == 0 || oldToken == token:
		case token == 0 && g.paused:
			return fmt.Sprintf("%d's lease has ended, but nobody has taken over. That needs a majority of other processes, with one nominee among them.", old)
		case token == 0 || old == holder:
			return ""
		default:
			return fmt.Sprintf("%d has taken over from %d. That is safe even if %[2]d is paused: a grant lasts longer than the lease that it gives, "+
				"so %[2]d's lease had ended before a majority was free to vote again. A resource that has seen token %d refuses a late write with token %d.",
				holder, old, token, oldToken)
		}
	}
	return ""
}
