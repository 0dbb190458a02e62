package pack

import (
	"math/bits"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
)

// An expander is one worker's model.Store. After an error it changes no more parts
// and remembers nothing, and the expansion is thrown away.
type expander struct {
	*Tables
	draft   model.Draft
	judge   Judge
	memo    memo
	known   [][]*part   // this worker's view of Tables.parts, which it reads without the lock
	recent  [4096]event // a cache of Tables.edges
	renamer *renamer    // with symmetry

	// The state being expanded, and the successor in the making.
	row       []uint64
	fields    []uint32
	busy      []*part
	now, next []*part
	changed   []int // the fields in which they may differ
	rule      uint8
	effect    model.Effect // the last one

	batch *search.Batch
	err   error
}

// Expander is that of a search.System.
func (t *Tables) Expander(layout *search.Layout) search.Expander {
	t.layout = layout
	x := &expander{
		Tables: t, judge: t.newJudge(), memo: memo{entries: make([]entry, 256)}, known: slices.Clone(t.parts),
		fields: apart[uint32](t.Fields()), row: apart[uint64](8)[:0], busy: apart[*part](t.n * t.n),
		now: apart[*part](t.Fields()), next: apart[*part](t.Fields()), changed: apart[int](t.Fields())[:0],
	}
	x.draft = model.Draft{World: &t.world, Store: x, KnownHeads: apart[*model.Flight](t.n * t.n)}
	x.draft.Processes, x.draft.Flights = apart[*model.Process](t.n), apart[*model.Flight](t.n*t.n)
	for field := range x.fields {
		x.loadField(field, 0)
	}
	if t.symmetry != nil {
		x.renamer = newRenamer(t.n)
		return symmetricExpander{x}
	}
	return x
}

// apart makes a slice that shares no cache line with another worker's.
func apart[T any](n int) []T { return make([]T, n+64)[32 : 32+n] }

func (x *expander) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	x.load(row, batch)
	return x.expand(), x.err
}

func (x *expander) load(row []uint64, batch *search.Batch) {
	x.batch, x.err = batch, nil
	for len(x.row) < len(row) { // the layout has been widened
		x.row = append(x.row, 0)
	}
	// States that follow each other differ in few fields.
	for changed := x.layout.DecodeChange(x.row, row, x.fields); changed != 0; changed &= changed - 1 {
		for field := bits.TrailingZeros64(changed); field < len(x.fields); field += 64 {
			x.loadField(field, x.fields[field])
		}
	}
	// Which links are busy is a coin toss, so they are gathered without a branch.
	busy, found := x.busy, 0
	for _, link := range x.now[x.n:x.sharedField()] {
		busy[found] = link
		found += int(uint64(-int64(len(link.flights))) >> 63)
	}
	d := &x.draft
	x.restore()
	flights, heads := d.Flights[:0], d.KnownHeads[:found]
	for i, link := range busy[:found] {
		heads[i] = link.flights[0]
		//lint:ignore S1011 for a few messages, a loop is faster than a copy
		for _, f := range link.flights {
			flights = append(flights, f)
		}
	}
	d.Flights, d.KnownHeads = flights, heads
	d.Spent = x.now[x.sharedField()].spent
	d.Now, d.Since, d.Restless, d.Urgent = 0, 0, false, false
}

func (x *expander) loadField(field int, value uint32) {
	if int(value) >= len(x.known[field]) {
		x.mu.Lock()
		copy(x.known, x.parts)
		x.mu.Unlock()
	}
	p := x.known[field][value]
	x.now[field], x.next[field] = p, p
}

func (x *expander) expand() search.Marks {
	marks := x.judge(&x.draft.State)
	x.world.Policy().Offer(&x.draft)
	if x.draft.Urgent {
		marks |= search.Urgent | search.Restless
	}
	return marks
}

// Take adds the successor after an event.
func (x *expander) Take(k *model.Kind, m model.Move) {
	known := &x.recent[(int(k.ID)*67+m.N*257+m.P*8+m.Q)&(len(x.recent)-1)]
	if known.kind != k || known.Link != m.Link || known.n != m.N || known.timerName != m.TimerName {
		x.mu.Lock()
		*known = event{k, m.Link, m.N, m.TimerName, x.edge(x.world.Event(k, m))}
		x.mu.Unlock()
	}
	edge := known.edge
	x.rule = 0
	x.draft.Apply(k, m)
	edge.Rule = x.rule
	if x.renamer != nil {
		x.emitRenamed(edge)
	} else {
		x.emit(edge)
	}
}

// An event is what tells a move from others, with its edge.
type event struct {
	kind *model.Kind
	model.Link
	n         int
	timerName string
	edge      search.Edge
}

// emit adds next as a successor, and makes it the state being expanded again.
func (x *expander) emit(edge search.Edge) (row []uint64) {
	row = x.batch.Add(edge, x.row)
	now, next := x.now, x.next[:len(x.now)]
	for _, field := range x.changed {
		was := now[field]
		was.code.Toggle(row)
		next[field].code.Toggle(row)
		next[field] = was
	}
	x.changed = x.changed[:0]
	x.restore()
	return row
}

// restore gives the draft the processes and what is shared of the state being expanded.
// Most have not changed, but to find out which would cost more.
func (x *expander) restore() {
	processes, now := x.draft.Processes, x.now
	for p, part := range now[:len(processes)] {
		processes[p] = part.process
	}
	x.draft.Shared = now[len(now)-1].shared
}

// learn answers a new question, under the lock. After an error the answer is empty.
func (x *expander) learn(q question, ask func() (answer, error)) *answer {
	if x.err != nil {
		return &answer{}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	a, known := x.answers[q]
	if !known {
		a, x.err = ask()
		if x.err != nil {
			return &answer{}
		}
		x.answers[q] = a
	}
	x.memo.put(q, a)
	return &a
}

// learnPart is learn for a question whose answer is a part.
func (x *expander) learnPart(q question, ask func() (*part, error)) *part {
	return x.learn(q, func() (answer, error) {
		p, err := ask()
		return answer{part: p}, err
	}).part
}

// set gives a field of the successor a part, unless there is none because of an error.
func (x *expander) set(field int, p *part) {
	if p == nil {
		return
	}
	if x.next[field] == x.now[field] {
		x.changed = append(x.changed, field)
	}
	x.next[field] = p
}

func (x *expander) ChangeProcess(p int, c *model.Change[model.Process], n uint64) {
	before := x.next[p]
	q := before.asked(c.ID, n)
	after := x.memo.find(q).part
	if after == nil {
		after = x.learnPart(q, func() (*part, error) { return x.process(p, new(c.Apply(*before.process, n))) })
	}
	x.set(p, after)
	x.draft.Processes[p] = x.next[p].process
}

func (x *expander) ChangeLink(l model.Link, c *model.Change[[]*model.Flight], n uint64) {
	field := x.linkField(l)
	before := x.next[field]
	if before.flights == nil {
		return
	}
	q := before.asked(c.ID, n)
	after := x.memo.find(q).part
	if after == nil {
		after = x.learnPart(q, func() (*part, error) { return x.link(field, c.Apply(before.flights, n)) })
	}
	x.set(field, after)
}

func (x *expander) ChangeShared(c *model.Change[model.Shared], n uint64) {
	field := x.sharedField()
	before := x.next[field]
	q := before.asked(c.ID, n)
	after := x.memo.find(q).part
	if after == nil {
		after = x.learnPart(q, func() (*part, error) { return x.shared(new(c.Apply(*before.shared, n))) })
	}
	x.set(field, after)
	x.draft.Shared = x.next[field].shared
}

func (x *expander) Send(f *model.Flight, latest int) {
	field := x.linkField(f.Link)
	before := x.next[field]
	q := before.asked(askSend, sent(f, latest))
	after := x.memo.find(q).part
	if after == nil {
		after = x.learnPart(q, func() (*part, error) {
			last := *f
			last.Latest = latest
			return x.link(field, append(slices.Clip(before.flights), &last))
		})
	}
	x.set(field, after)
}

func (x *expander) React(p int, c model.Cause) *model.Effect {
	before := x.next[p]
	q := before.asked(uint32(askReact-c.By), uint64(c.N))
	if c.Flight != nil {
		q.n = q.n<<32 | uint64(c.Flight.Serial)
	}
	a := &x.memo.find(q).answer
	if a.part == nil {
		a = x.learn(q, func() (answer, error) { return x.react(p, before.process, c) })
	}
	if a.part == nil {
		return nil
	}
	x.set(p, a.part)
	x.draft.Processes[p], x.rule = a.part.process, a.rule
	e := &x.effect
	e.After, e.Sends, e.Own, e.Wait = a.part.process, a.sends, a.own, a.wait
	return e
}
