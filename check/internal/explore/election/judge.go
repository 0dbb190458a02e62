package election

import (
	"iter"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// keeps reports whether the diagram of a subgraph shows that a property holds in it.
func (x *subgraph) keeps(property spec.Property, reached mdd.Set) bool {
	if property == spec.Converges {
		return x.converges(reached)
	}
	for s := range x.emptied(reached, flush{}) { // safety is about the processes alone
		if x.world.Offenders(s, property) != nil {
			return false
		}
	}
	return true
}

// converges first tries to do without the fairness of a Silence that sees, which covers the blind world too.
func (x *subgraph) converges(reached mdd.Set) bool {
	blind := x.world
	blind.Config.Blind = true
	if x.restsSettled(reached, blind) && !x.mayCycle(reached, model.ForStepDown) {
		return true
	}
	if !slices.ContainsFunc(x.events, func(e step) bool { return e.wait&model.ForStepDown != 0 && x.Taken(e.change) }) {
		return false
	}
	x.sawStepDown.Store(true)
	return x.restsSettled(reached, x.world) && !x.mayCycle(reached, 0)
}

// restsSettled reports whether every state with no fair event in w is settled. No
// message is in flight in such a state.
func (x *subgraph) restsSettled(reached mdd.Set, w model.World) bool {
	for s := range x.emptied(reached, idle{}) {
		if !w.Settled(s) && !slices.ContainsFunc(w.Enabled(s), func(e spec.Event) bool { return e.Kind.Fair() }) {
			return false
		}
	}
	return true
}

// mayCycle is false only if no fair run that goes on for ever breaks converges.
// A timeout that waits for any of unfair need never be taken.
func (x *subgraph) mayCycle(reached mdd.Set, unfair model.Wait) bool {
	var all, whenQuiet, others []*mdd.Change
	fair := map[uint32][]*mdd.Change{}
	for _, e := range x.events {
		if e.next != x.faultState || !x.Taken(e.change) {
			continue
		}
		all = append(all, e.change)
		if e.wait&model.ForQuiet != 0 {
			whenQuiet = append(whenQuiet, e.change)
		} else {
			others = append(others, e.change)
		}
		if e.edge.Fair && e.wait&unfair == 0 {
			fair[e.edge.Event] = append(fair[e.edge.Event], e.change)
		}
	}
	if x.Ends(all) {
		return false
	}
	var events [][]*mdd.Change
	for _, event := range slices.Sorted(maps.Keys(fair)) {
		events = append(events, fair[event])
	}
	unsettled := x.Minus(reached, x.settled(reached))
	if x.Ends(others) { // then an endless run is quiet again and again
		return x.Recurrent(reached, unsettled, whenQuiet, events) != mdd.Empty
	}
	restless := x.Minus(reached, x.quiet(reached))
	return x.Recurrent(reached, unsettled, all, events) != mdd.Empty ||
		x.world.Config.Heartbeats && x.Recurrent(restless, restless, others, events) != mdd.Empty
}

// quiet returns those of the states that are Quiet.
func (x *subgraph) quiet(states mdd.Set) mdd.Set {
	return x.Image(states, x.Change(x.quietTests()...))
}

func (x *subgraph) quietTests() []mdd.Move {
	tests := x.onAllLinks(idle{})
	for p := range x.n {
		tests = append(tests, x.onLocal(p, not{armed{x.tables, p, spec.Armed(spec.Answer)}}))
	}
	return tests
}

// settled returns those of the states that are Settled.
func (x *subgraph) settled(states mdd.Set) (settled mdd.Set) {
	c := x.world.Config
	for winner, id := range c.IDs {
		var tests []mdd.Move
		if !c.Heartbeats {
			tests = x.onAllLinks(idle{})
		}
		mayWin := has(x.up, winner) || x.up == 0
		for p, other := range c.IDs {
			if has(x.up, p) {
				mayWin = mayWin && (c.Winner == spec.Any || !c.Winner.Outranks(other, id))
				tests = append(tests, x.onLocal(p, names{x.tables, p, winner}))
			}
			if c.Heartbeats {
				tests = append(tests, x.onLocal(p, not{armed{x.tables, p, electing}}))
			}
		}
		if mayWin {
			settled = x.Union(settled, x.Image(states, x.Change(tests...)))
		}
	}
	return settled
}

// emptied yields the states that come of applying a map to every link.
func (x *subgraph) emptied(states mdd.Set, m mdd.Map) iter.Seq[model.State] {
	return func(yield func(model.State) bool) {
		fields := make([]uint32, x.Fields())
		for budget, spent := range x.spent {
			fields[x.budgetField(budget)] = uint32(spent)
		}
		for values := range x.States(x.Image(states, x.Change(x.onAllLinks(m)...))) {
			for level, value := range values {
				fields[x.fieldAt(level)] = value
			}
			if !yield(x.State(fields)) {
				return
			}
		}
	}
}
