package timed

import (
	"math"
	"slices"

	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A subgraph is the events of one phase, as changes to its diagram. It knows none of them:
// but for a tick, an event reads only the phase, one process and one link. So the policy is
// shown a sample, a state that has just those parts, and a recorder notes what each event does.
type subgraph struct {
	*diagrams
	phase
	*mdd.Closure
	tick   *mdd.Change
	events []event

	processes [][]uint32        // by place, the values met so far
	heads     [][]*model.Flight // by place, the oldest messages met so far that it handles
}

// An event is one way in which a step, with all the answers to its questions, can go.
type event struct {
	change *mdd.Change
	next   phase
	rules  []string
}

func (d *diagrams) subgraph(f phase) *subgraph {
	n := len(d.world.Config.IDs)
	x := &subgraph{diagrams: d, phase: f, processes: make([][]uint32, n), heads: make([][]*model.Flight, n)}
	x.tick = x.onAll(func(p explore.Part) mdd.Map { return age{x, p} })
	x.Closure = d.forest.Closure(func(level int, value uint32) {
		if p := d.forest.Parts[level]; p.IsProcess {
			x.meetProcess(p.P, value)
		} else {
			x.meetLink(p.Link, value)
		}
	})
	x.record(sample{place: -1}, nil)
	return x
}

func (x *subgraph) onAll(of func(explore.Part) mdd.Map) *mdd.Change {
	var moves []mdd.Move
	for level, p := range x.forest.Parts {
		moves = append(moves, mdd.Move{Level: level, Map: of(p)})
	}
	return x.forest.Change(moves...)
}

func (x *subgraph) meetProcess(p int, value uint32) {
	if process := x.Process(p, value); process.Ask != "" || process.Error != "" {
		x.forest.Fail(unsuited) // it stops all the others
		return
	}
	x.processes[p] = append(x.processes[p], value)
	x.record(sample{place: p, value: value}, nil)
	for _, head := range x.heads[p] {
		x.record(sample{p, value, []*model.Flight{head}}, hasHead{x.diagrams, head})
	}
}

func (x *subgraph) meetLink(link model.Link, value uint32) {
	flights := x.Link(link, value)
	if flights == nil {
		return
	}
	x.record(sample{place: -1, flights: flights}, explore.Become{From: value, To: value})
	head, p := flights[0], link.Q
	if x.up>>p&1 == 0 {
		p = link.P
	}
	if slices.ContainsFunc(x.heads[p], func(met *model.Flight) bool { return met.Serial == head.Serial }) {
		return
	}
	x.heads[p] = append(x.heads[p], head)
	for _, value := range x.processes[p] {
		x.record(sample{p, value, flights[:1]}, hasHead{x.diagrams, head})
	}
}

// A sample has the process at a place, unless that is -1, and the messages of at most one link.
type sample struct {
	place   int
	value   uint32
	flights []*model.Flight
}

// neutral returns a state of the phase with no message, whose processes do nothing and set no bound on time.
func (x *subgraph) neutral() model.State {
	s := model.State{Shared: new(x.Shared)}
	for p := range x.processes {
		process := &model.Process{Local: model.Local{Up: x.up>>p&1 != 0}}
		if x.paused>>p&1 != 0 {
			process.Paused = math.MaxInt32
		}
		s.Processes = append(s.Processes, process)
	}
	return s
}

func (x *subgraph) state(of sample) model.State {
	s := x.neutral()
	s.Flights = of.flights
	if of.place >= 0 {
		s.Processes[of.place] = x.Process(of.place, of.value)
	}
	return s
}

// record adds the events that are about just the parts of a sample. test is what they need of its link.
func (x *subgraph) record(of sample, test mdd.Map) {
	r := &recorder{subgraph: x, sample: of}
	if test != nil {
		r.onLink(of.flights[0].Link, test)
	}
	r.offer(x.state(of))
}

// A recorder is the model.Store of one event in a sample, or of the steps so far of one that asks.
type recorder struct {
	*subgraph
	sample
	draft *model.Draft
	moves []mdd.Move
	rules []string

	asked    []*model.Process // the process in the middle of its step
	disturbs bool
	touched  bool // the event is about the sample's process
	foreign  bool // it is about another, so it is for another sample
}

// maxQuestions gives up on a step that asks and asks.
const maxQuestions = 16

func (r *recorder) offer(s model.State) {
	r.draft = &model.Draft{World: &r.world.World, Store: r, State: s}
	r.world.Policy().Offer(r.draft)
}

func (r *recorder) Take(k *model.Kind, m model.Move) {
	if k.Name == spec.Tick || r.asked == nil && (m.Head != nil) != (r.flights != nil) || r.forest.Failure() != nil {
		return
	}
	next := *r
	next.moves, next.rules, next.disturbs = slices.Clip(r.moves), slices.Clip(r.rules), r.disturbs || k.Disturbs()
	next.draft = &model.Draft{World: r.draft.World, Store: &next, State: r.draft.State}
	next.draft.Processes = slices.Clone(r.draft.Processes)
	next.draft.Apply(k, m)
	if next.foreign || next.touched != (r.place >= 0) {
		return
	}
	if r.place < 0 || next.draft.Processes[r.place].Ask == "" {
		next.finish()
	} else if len(r.asked) == maxQuestions || r.calm {
		r.forest.Fail(unsuited)
	} else {
		next.asked = append(slices.Clip(r.asked), next.draft.Processes[r.place])
		next.offer(next.draft.State)
	}
}

// finish adds the event. The states in the middle of a step are left out, so each must look like one that is not.
func (r *recorder) finish() {
	e := event{next: phaseOf(r.draft.State), rules: r.rules}
	if r.place >= 0 {
		before, after := r.Process(r.place, r.value), r.draft.Processes[r.place]
		r.moves = append(r.moves, r.forest.On(explore.ProcessAt(r.place), explore.Become{From: r.value, To: r.OfProcess(r.place, after)}))
		for _, middle := range r.asked {
			if !looksAlike(middle, before) && !looksAlike(middle, after) {
				r.forest.Fail(unsuited)
			}
		}
	}
	if r.disturbs == (e.next == r.phase) {
		r.forest.Fail(unsuited) // a process has ended itself
	}
	e.change = r.Change(r.moves...)
	if !r.disturbs {
		r.Add(e.change)
	}
	r.events = append(r.events, e)
}

func looksAlike(a, b *model.Process) bool { return a.Up == b.Up && a.Leader == b.Leader }

func (r *recorder) onLink(l model.Link, m mdd.Map) {
	r.moves = append(r.moves, r.forest.On(explore.Part{Link: l}, m))
}

func (r *recorder) touch(p int) bool {
	r.touched, r.foreign = true, r.foreign || p != r.place
	return !r.foreign
}

func (r *recorder) ChangeProcess(p int, c *model.Change[model.Process], n uint64) {
	if r.touch(p) {
		r.draft.Processes[p] = new(c.Apply(*r.draft.Processes[p], n))
	}
}

func (r *recorder) ChangeLink(l model.Link, c *model.Change[[]*model.Flight], n uint64) {
	r.onLink(l, edit{r.diagrams, l, c, n})
}

func (r *recorder) ChangeShared(c *model.Change[model.Shared], n uint64) {
	r.draft.Shared = new(c.Apply(*r.draft.Shared, n))
}

func (r *recorder) Send(f *model.Flight, latest int) {
	sent := *f
	sent.Latest = latest
	r.onLink(f.Link, push{r.diagrams, r.Flight(&sent)})
}

// A question is a cause at a process, which the rules are asked once.
type question struct {
	place, by, n, serial int
	value                uint32
}

func (r *recorder) React(p int, c model.Cause) *model.Effect {
	if !r.touch(p) {
		return nil
	}
	q := question{place: p, by: c.By, n: c.N, value: r.OfProcess(p, r.draft.Processes[p])}
	if c.Flight != nil {
		q.serial = c.Flight.Serial
	}
	if r.effects[q] == nil {
		e, err := r.world.Policy().React(&r.world.World, p, r.draft.Processes[p], c)
		if err != nil {
			r.forest.Fail(err)
			r.foreign = true
			return nil
		}
		r.effects[q] = e
	}
	e := r.effects[q]
	r.draft.Processes[p], r.rules = e.After, append(r.rules, e.Rule)
	return e
}
