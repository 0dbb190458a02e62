package timed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// diagrams hold every state of a world in decision diagrams, one for each phase. Time passes
// a tick at a time, with no idle time skipped. Why that is sound is in doc.go.
type diagrams struct {
	pack.Values
	forest  *explore.Forest
	world   explore.World // without Calm, which is a test of the whole state
	calm    bool
	effects map[question]*model.Effect

	holds []spec.Property // in all the phases so far
	worst int             // in ticks
}

// Unless diagrams were asked for, they get this many nodes. Six processes with one crash take 3 million.
const autoNodes = 8_000_000

// unsuited ends the diagrams of a world, and leaves it to the plain search.
const unsuited search.Cut = "kind of step that diagrams cannot store"

func byDiagrams(ctx context.Context, w explore.World, options explore.Options) (explore.Cover, error) {
	initial, _, err := w.Boot()
	if err != nil {
		return explore.Cover{}, err
	}
	d := &diagrams{world: w, calm: w.Config.Calm, effects: map[question]*model.Effect{}}
	d.world.Config.Calm = false
	d.Values = pack.NewValues(d.world.World, initial)
	d.holds = slices.Collect(maps.Keys(explore.Undecided(w.About(), options)))
	d.forest = explore.NewForest(ctx, w.Config.IDs, options, autoNodes, 10)

	cover := explore.Cover{Reached: []string{}}
	err = d.run(phaseOf(initial), &cover)
	if err != nil && !errors.As(err, &cover.Cut) {
		return cover, err
	}
	cover.Reached = slices.DeleteFunc(cover.Reached, func(rule string) bool { return rule == "" })
	cover.Nodes, cover.Complete, cover.Holds, cover.WorstTicks = d.forest.Nodes(), cover.Cut == "", d.holds, d.worst
	return cover, nil
}

// A phase is what only a fault, or the end of one, can change. A run never returns to one.
type phase struct {
	model.Shared
	up, paused uint64 // as sets of places
}

func phaseOf(s model.State) phase {
	f := phase{Shared: *s.Shared}
	for p, process := range s.Processes {
		f.up |= model.Bit(process.Up) << p
		f.paused |= model.Bit(process.Paused > 0) << p
	}
	return f
}

// compare puts a phase before all that it can lead to: a fault lowers a budget, and its end what lasts.
func (f phase) compare(other phase) int {
	lasting := func(f phase) int { return bits.OnesCount64(f.paused) + bits.OnesCount64(f.Severed) }
	return cmp.Or(
		slices.Compare(other.Left[:], f.Left[:]), cmp.Compare(lasting(other), lasting(f)),
		cmp.Compare(f.up, other.up), cmp.Compare(f.paused, other.paused), cmp.Compare(f.Severed, other.Severed))
}

// run takes the phases in order, so that all the ways into each are known before it begins.
func (d *diagrams) run(first phase, cover *explore.Cover) error {
	entries := map[phase]mdd.Set{first: d.forest.Zero()}
	for len(entries) > 0 && len(d.holds) > 0 {
		x := d.subgraph(slices.MinFunc(slices.Collect(maps.Keys(entries)), phase.compare))
		byTicks := x.follow(entries[x.phase])
		delete(entries, x.phase)
		reached := sync.OnceValue(func() (all mdd.Set) { // most states are in the last phases, which need no union
			for _, states := range byTicks {
				all = x.Union(all, states)
			}
			return all
		})
		for _, e := range x.events {
			taken := x.Taken(e.change)
			if e.next != x.phase {
				image := x.Image(x.before(e, reached()), e.change)
				taken = image != mdd.Empty
				if taken {
					entries[e.next] = x.Union(entries[e.next], image)
				}
			}
			if taken {
				cover.Reached = slices.Compact(slices.Sorted(slices.Values(append(cover.Reached, e.rules...))))
			}
		}
		if slices.Contains(d.holds, spec.Converges) && !x.timePasses(reached) {
			d.doubt(spec.Converges, spec.ConvergesInTime)
		}
		if err := d.forest.Failure(); err != nil {
			return err
		}
	}
	return nil
}

func (d *diagrams) doubt(properties ...spec.Property) {
	d.holds = slices.DeleteFunc(d.holds, func(p spec.Property) bool { return slices.Contains(properties, p) })
}

// follow returns the states that come 0, 1, 2 and more ticks after those of the entry, until no
// new one comes. It judges them, and raises the worst time to the last at which not all agree.
func (x *subgraph) follow(entry mdd.Set) (byTicks []mdd.Set) {
	timing := x.world.Config.Timing
	var since mdd.Set // the states since that time; or all, once converges is in doubt
	for states := x.Of(entry); x.Minus(states, since) != mdd.Empty; states = x.Of(x.Image(states, x.tick)) {
		ticks, repeats := len(byTicks), slices.Contains(byTicks, states)
		byTicks = append(byTicks, states)
		since = x.Union(since, states)
		if x.judge(states) == states || !slices.Contains(x.holds, spec.Converges) {
			continue
		}
		since, x.worst = mdd.Empty, max(x.worst, ticks)
		late := timing.Within > 0 && ticks > int(timing.Within/timed.Tick(timing))
		if repeats || late { // only the plain search has a run that shows it
			x.doubt(spec.Converges, spec.ConvergesInTime)
		}
	}
	return byTicks
}

// judge has the plain model judge each way that the processes can look, which is all that the
// properties read. It returns those of the states in which all agree.
func (x *subgraph) judge(states mdd.Set) (agreed mdd.Set) {
	safety, all := x.world.About().Safety, 0
	var settled [][]uint32
	for leaders := range x.States(x.Image(states, x.onAll(func(p explore.Part) mdd.Map { return toLeader{x.diagrams, p} }))) {
		s := x.neutral()
		for p, process := range s.Processes {
			if leader := leaders[x.forest.Level(explore.ProcessAt(p))]; leader > 0 {
				process.Leader = spec.Named(x.world.Config.IDs[leader-1])
			}
		}
		for _, property := range safety {
			if _, clause := x.world.Breach(s, property); clause != "" {
				x.doubt(property)
			}
		}
		all++
		if timed.Agreed(&x.world.World, s) {
			settled = append(settled, slices.Clone(leaders))
		}
	}
	if len(settled) == all {
		return states
	}
	for _, leaders := range settled {
		names := x.onAll(func(p explore.Part) mdd.Map { return hasLeader{toLeader{x.diagrams, p}, leaders[x.forest.Level(p)]} })
		agreed = x.Union(agreed, x.Image(states, names))
	}
	return agreed
}

// before returns those of the states in which the configuration allows a fault.
func (x *subgraph) before(e event, states mdd.Set) mdd.Set {
	if !x.calm || e.next.Left == x.Left {
		return states
	}
	return x.judge(x.Image(states, x.onAll(func(p explore.Part) mdd.Map { return isQuiet{x.diagrams, p} })))
}

// timePasses is true only if no run stays for ever among states in which no tick can come.
func (x *subgraph) timePasses(reached func() mdd.Set) bool {
	var steps []*mdd.Change
	for _, e := range x.events {
		if e.next == x.phase && x.Taken(e.change) {
			steps = append(steps, e.change)
		}
	}
	if x.Ends(steps) {
		return true
	}
	urgent := x.Minus(reached(), x.Image(reached(), x.onAll(func(p explore.Part) mdd.Map { return mayAge{age{x, p}} })))
	return x.Recurrent(urgent, urgent, steps, nil) == mdd.Empty
}
