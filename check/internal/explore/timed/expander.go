package timed

import (
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// An expander is timed.World's events again, on numbered values. Tests hold the
// two to the same graph, edge for edge.
type expander struct {
	*tables
	ids     []spec.ID
	kinds   map[spec.EventKind][]uint32 // the numbers of the events, by link
	deliver []uint32
	tick    uint32
	judged  map[uint64]search.Marks

	now, next unpacked
	fields    []uint32
	row       []uint64
	batch     *search.Batch
}

type unpacked struct {
	processes []*process
	queues    []*queue
	shared    *shared
}

func (t *tables) Expander(layout *search.Layout) search.Expander {
	t.layout = layout
	x := &expander{tables: t, ids: t.world.Base.Config.IDs, kinds: map[spec.EventKind][]uint32{}, judged: map[uint64]search.Marks{}, fields: make([]uint32, t.Fields())}
	for link := range t.n * t.n {
		var flights []flight
		for _, f := range t.initial.Flights {
			if m := t.message(*f.Flight); m.from*t.n+m.to == link {
				flights = append(flights, flight{m, f.Latest, f.Refusal, f.Stream})
			}
		}
		x.now.queues = append(x.now.queues, t.queue(link, flights))
		for _, kind := range []spec.EventKind{spec.Deliver, spec.Lose, spec.Drop, spec.Cut, spec.Heal, spec.Crash, spec.Recover, spec.Pause, spec.Resume} {
			e := spec.Event{Kind: kind, P: x.ids[link/t.n]}
			if kind.OnLink() {
				e.Q = x.ids[link%t.n]
			}
			x.kinds[kind] = append(x.kinds[kind], t.event(e))
		}
	}
	for place, p := range t.initial.Processes {
		x.now.processes = append(x.now.processes, t.process(place, p))
	}
	x.next = unpacked{slices.Clone(x.now.processes), slices.Clone(x.now.queues), t.share(t.initial.Shared)}
	x.deliver, x.tick = x.kinds[spec.Deliver], t.event(spec.Event{Kind: spec.Tick, N: 1})
	return x
}

func (x *expander) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	x.row, x.batch, x.err = row, batch, nil
	x.layout.Decode(row, x.fields)
	x.load(x.fields)
	marks, urgent := x.judge(), false
	for _, p := range x.now.processes {
		urgent = urgent || p.Ask != "" || p.Error != ""
	}
	if urgent {
		return marks | x.answer(marks), x.err
	}
	must, may, busy, wakes := timed.Never, timed.Never, false, false
	for link, q := range x.now.queues {
		if len(q.flights) == 0 {
			continue
		}
		head, by := q.flights[0], uint8(byReceipt)
		handler := x.now.processes[head.to]
		if !handler.Up {
			handler, by = x.now.processes[head.from], byReturn
		}
		if busy, may = true, 0; handler.Paused == 0 {
			must = min(must, head.latest)
		}
		if handler.Paused == 0 && x.now.shared.Severed>>link&1 == 0 {
			x.next.queues[link] = x.pop(q)
			x.step(x.deliver[link], handler, cause{by, head.serial, head.message})
		}
		if !x.now.processes[head.from].Up && slices.ContainsFunc(q.flights, flight.losable) {
			x.next.queues[link] = x.queue(link, slices.DeleteFunc(slices.Clone(q.flights), flight.losable))
			x.emit(search.Edge{Event: x.kinds[spec.Lose][link]})
		}
	}
	for _, p := range x.now.processes {
		must, may, wakes = min(must, p.must), min(may, p.may), wakes || x.now.shared.Wakes(p.Process)
		for i, t := range p.Running {
			if t.Soonest == 0 && p.Paused == 0 {
				x.step(p.timeouts[i], p, cause{op: byTimer, n: i})
			}
		}
	}
	if must > 0 {
		x.pass(timed.Stride(x.now.shared.Shared, may, wakes), must != timed.Never)
	} else {
		marks |= search.Urgent | search.Restless
	}
	x.faults(!x.world.Base.Config.Calm || !busy && marks&search.Unsettled == 0)
	return marks, x.err
}

func (x *expander) load(fields []uint32) {
	for p := range x.now.processes {
		x.now.processes[p] = x.processes[p].values[fields[p]]
	}
	for link := range x.now.queues {
		x.now.queues[link] = x.queues[link].values[fields[x.n+link]]
	}
	x.now.shared = x.shared.values[fields[len(fields)-1]]
	copy(x.next.processes, x.now.processes)
	copy(x.next.queues, x.now.queues)
	x.next.shared = x.now.shared
}

// state returns the state being expanded, without its messages.
func (x *expander) state() timed.State {
	s := timed.State{Shared: x.now.shared.Shared}
	for _, p := range x.now.processes {
		s.Processes = append(s.Processes, p.Process)
	}
	return s
}

// judge asks the plain model, once for each way that the processes can look.
func (x *expander) judge() search.Marks {
	key := min(x.now.shared.Severed, 1) << 63
	for _, p := range x.now.processes {
		key |= p.looks
	}
	marks, known := x.judged[key]
	if !known {
		w, s := world{model: x.world}, wrap(x.state())
		for i, property := range w.About().Safety {
			if _, clause := w.Breach(s, property); clause != "" {
				marks |= search.FirstMark << i
			}
		}
		if !x.world.Agreed(own(s)) {
			marks |= search.Unsettled
		}
		x.judged[key] = marks
	} else if x.world.Goal != nil {
		if marks &^= search.Unsettled; !x.world.Agreed(x.state()) {
			marks |= search.Unsettled
		}
	}
	return marks
}

func (x *expander) answer(judged search.Marks) (marks search.Marks) {
	events, _ := x.world.Urgent(x.state().Processes)
	for _, e := range events {
		c := map[spec.EventKind]cause{spec.Clock: {op: byTime, n: x.now.shared.Clock}, spec.Choose: {op: byChoice, n: e.N}}[e.Kind]
		p := x.now.processes[slices.Index(x.ids, e.P)]
		if e.Kind == spec.Decline {
			c.op = byChoice
		}
		x.step(x.event(e), p, c)
		if e.Kind == spec.Decline {
			x.offered(p, judged)
		}
		marks = search.Urgent | search.Restless
	}
	return marks
}

// offered adds the fault that p offers, if it may happen.
func (x *expander) offered(p *process, judged search.Marks) {
	s := x.now.shared.Shared
	budget := s.Offers.Budget(p.Offer())
	busy := slices.ContainsFunc(x.now.queues, func(q *queue) bool { return len(q.flights) > 0 })
	if *budget == 0 || x.world.Base.Config.Calm && (busy || judged&search.Unsettled != 0) {
		return
	}
	*budget--
	x.next.shared = x.share(s)
	x.step(x.event(spec.Event{Kind: p.Offer(), P: x.ids[p.place]}), p, cause{op: byChoice, n: 1})
}

func (x *expander) pass(ticks int, pending bool) {
	for place, p := range x.now.processes {
		x.next.processes[place] = x.after(p, ticks)
	}
	for link, q := range x.now.queues {
		x.next.queues[link] = x.aged(q)
	}
	if s := x.now.shared.Shared; pending && x.world.Base.Config.Timing.Clock {
		s.Clock += ticks
		x.next.shared = x.share(s)
	}
	event := x.tick
	if ticks > 1 {
		event = x.event(spec.Event{Kind: spec.Tick, N: ticks})
	}
	x.emit(search.Edge{Event: event, Fair: true})
}

// faults adds the events that end a fault, and if allowed those that begin one.
func (x *expander) faults(allowed bool) {
	s, base := x.now.shared.Shared, &x.world.Base
	spend := func(budget *int) bool {
		if !allowed || *budget == 0 {
			return false
		}
		*budget--
		x.next.shared = x.share(s)
		*budget++
		return true
	}
	pause := func(p *process, ticks int, kind spec.EventKind) {
		after := p.Process
		after.Paused = ticks
		x.next.processes[p.place] = x.process(p.place, after)
		x.emit(search.Edge{Event: x.kinds[kind][p.place*x.n]})
	}
	up := func(place int) bool { return x.now.processes[place].Up }
	for place, p := range x.now.processes {
		if p.Up && s.Left.Crashes > 0 && base.MayCrash(x.ids[place]) && spend(&s.Left.Crashes) {
			x.send(p.onCrash)
			x.next.processes[place] = x.down(p)
			x.stop(place)
			x.emit(search.Edge{Event: x.kinds[spec.Crash][place*x.n]})
		}
		if !p.Up && s.Left.Recoveries > 0 && base.MayRestart(x.ids[place], up) && spend(&s.Left.Recoveries) {
			x.step(x.kinds[spec.Recover][place*x.n], p, cause{op: byStart, n: base.Config.Recoveries - s.Left.Recoveries + 1})
		}
		if p.Paused > 0 {
			pause(p, 0, spec.Resume)
		} else if p.Up && spend(&s.Pauses) {
			pause(p, x.world.LongestPause()+1, spec.Pause)
		}
	}
	if s.Left.Drops+s.Cuts == 0 && s.Severed == 0 {
		return
	}
	for link, q := range x.now.queues {
		if len(q.flights) > 0 && q.flights[0].losable() && spend(&s.Left.Drops) {
			x.next.queues[link] = x.pop(q)
			x.emit(search.Edge{Event: x.kinds[spec.Drop][link]})
		}
		back := link%x.n*x.n + link/x.n
		if link >= back {
			continue
		}
		if s.Severed ^= 1<<link | 1<<back; s.Severed>>link&1 == 0 {
			x.next.shared = x.share(s)
			x.next.queues[link], x.next.queues[back] = x.streams(q, false), x.streams(x.now.queues[back], false)
			x.emit(search.Edge{Event: x.kinds[spec.Heal][link]})
		} else if spend(&s.Cuts) {
			x.next.queues[link], x.next.queues[back] = x.streams(q, true), x.streams(x.now.queues[back], true)
			x.emit(search.Edge{Event: x.kinds[spec.Cut][link]})
		}
		s.Severed = x.now.shared.Severed
	}
}

func (x *expander) down(p *process) *process {
	if p.crashed != nil {
		return p.crashed
	}
	crashed := x.process(p.place, p.Crashed())
	if x.err == nil {
		p.crashed = crashed
	}
	return crashed
}

// stop clears the links after the process at a place has gone down.
func (x *expander) stop(place int) {
	for link, q := range x.next.queues {
		if len(q.flights) == 0 || link/x.n != place && link%x.n != place {
			continue
		}
		var flights []flight
		for _, f := range q.flights {
			if f.refusal = f.refusal && f.from != place; f.refusal || x.next.processes[f.to].Up {
				flights = append(flights, f)
			}
		}
		x.next.queues[link] = x.queue(link, flights)
	}
}

// step adds the successor in which p has reacted to a cause and sent its messages.
func (x *expander) step(event uint32, p *process, c cause) {
	e := x.effect(p, c)
	x.next.processes[p.place] = e.after
	x.send(e.sends)
	if !e.after.Up {
		x.stop(p.place)
	}
	x.emit(search.Edge{Event: event, Rule: e.rule})
}

func (x *expander) send(flights []flight) {
	for _, f := range flights {
		link := f.from*x.n + f.to
		cut := x.now.shared.Severed>>link&1 != 0
		if cut {
			f.latest = x.world.StreamDelay(true)
		}
		if (!cut || f.stream) && (f.refusal || x.next.processes[f.to].Up) {
			x.next.queues[link] = x.push(x.next.queues[link], f)
		}
	}
}

// emit adds next as a successor, and makes it the state being expanded again.
func (x *expander) emit(edge search.Edge) {
	row := x.batch.Add(edge, x.row)
	for place, was := range x.now.processes {
		if is := x.next.processes[place]; is != was {
			was.code.Toggle(row)
			is.code.Toggle(row)
			x.next.processes[place] = was
		}
	}
	for link, was := range x.now.queues {
		if is := x.next.queues[link]; is != was {
			was.code.Toggle(row)
			is.code.Toggle(row)
			x.next.queues[link] = was
		}
	}
	if is, was := x.next.shared, x.now.shared; is != was {
		was.code.Toggle(row)
		is.code.Toggle(row)
		x.next.shared = was
	}
}
