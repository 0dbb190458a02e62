package pack

import (
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
)

// Symmetry says how to rename the processes of a world whose rules treat all members
// alike. No message may name a member. Why it is sound is in ../lease/doc.go.
//
// Fairness is about each process, which a state that stands for all its renamings has lost
// track of. So for liveness, each quiet state that is Obliged has an edge to a copy with no
// budget left. From there the graph is the plain one.
type Symmetry struct {
	// Split parts a process into one that names no member, and what it says of the one at each place.
	Split func(*model.Process) (anonymous *model.Process, relations []uint8)

	// Rename returns a process as it is at its new place, once the member from each place from[i] has gone to i.
	Rename func(p *model.Process, place int, from []int) *model.Process

	// Obliged, if set, asks for liveness. It reports whether a run that stays in such states can break it.
	Obliged func(*model.State) bool
}

// The marks that symmetry adds.
const (
	SelfLoop search.Marks = 1 << (14 + iota) // a cycle of one step may break liveness
	Copied                                   // it is a copy, or follows one
)

// unreduced marks what is shared in a copy, by a budget that no other state has.
var unreduced = model.NewChange(func(s model.Shared, _ uint64) model.Shared {
	s.Left = model.Budgets{}
	s.Left.Spend(model.Crashes, 1)
	return s
})

type symmetricExpander struct{ *expander }

func (x symmetricExpander) Expand(row []uint64, batch *search.Batch) (search.Marks, error) {
	x.load(row, batch)
	r := x.renamer
	r.copied, r.loops = x.draft.Left.Of(model.Crashes) < 0, false
	if r.copied {
		return x.expand() | Copied, x.err
	}
	for field, p := range x.now[:x.sharedField()] {
		r.now.put(x.n, field, p)
	}
	marks := x.expand()&^search.Unsettled | search.Urgent
	switch {
	case x.symmetry.Obliged == nil || !x.symmetry.Obliged(&x.draft.State):
	case len(x.draft.Flights) == 0:
		x.ChangeShared(unreduced, 0)
		x.emit(search.Edge{})
	case r.loops:
		marks |= SelfLoop // the search for cycles passes over those of one step
	default:
		marks |= search.Restless // a cycle with no quiet state has no copy, so it counts as a failure
	}
	return marks, x.err
}

// emitRenamed is emit for the one state that stands for all the renamings of next.
func (x *expander) emitRenamed(edge search.Edge) {
	r := x.renamer
	if r.copied {
		x.emit(edge)
		return
	}
	copy(r.next, r.now)
	for _, field := range x.changed {
		if field != x.sharedField() {
			r.next.put(x.n, field, x.next[field])
		}
	}
	if from := r.canonical(); !slices.IsSorted(from) {
		x.rename(from)
	}
	edge.Fair = false
	row := x.emit(edge)
	r.loops = r.loops || slices.Equal(row, x.row)
}

// rename moves the member at place from[i] of the successor to place i.
func (x *expander) rename(from []int) {
	n, old, order := x.n, x.renamer.parts, x.renamer.number(from)
	copy(old, x.next)
	for i, p := range from {
		q := old[p].asked(askRename, order)
		after := x.memo.find(q).part
		if after == nil {
			after = x.learnPart(q, func() (*part, error) { return x.process(i, x.symmetry.Rename(old[p].process, i, from)) })
		}
		x.set(i, after)
		for j, q := range from {
			if moved, field := old[n+p*n+q], n+i*n+j; moved.anonymous != old[field].anonymous {
				x.set(field, x.moveLink(moved, model.Link{P: i, Q: j}))
			}
		}
	}
}

// moveLink returns the part that has the same messages on another link.
func (x *expander) moveLink(moved *part, to model.Link) *part {
	field := x.linkField(to)
	q := moved.asked(askRename, uint64(field))
	if known := x.memo.find(q).part; known != nil {
		return known
	}
	return x.learnPart(q, func() (*part, error) {
		var flights []*model.Flight
		for _, f := range moved.flights {
			f := *f
			f.Link, f.From, f.To = to, x.world.Config.IDs[to.P], x.world.Config.IDs[to.Q]
			flights = append(flights, &f)
		}
		return x.link(field, flights)
	})
}

// A vector is a state in numbers that a renaming only moves: one for each process, and
// then for each pair p, q, the link from p to q above the bits of what p says of q.
type vector []uint32

func (v vector) put(n, field int, p *part) {
	if field >= n {
		v[field] = p.anonymous<<8 | v[field]&0xff
		return
	}
	v[field] = p.anonymous
	pairs := v[n+field*n:][:n]
	for q, relation := range p.relations {
		pairs[q] = pairs[q]&^0xff | uint32(relation)
	}
}

// A renamer finds the renaming that makes a state the one that stands for all.
type renamer struct {
	n             int
	now, next     vector
	copied, loops bool // about the state being expanded

	sums        []uint64 // by process: a digest of its part in the state that no renaming changes
	from, best  []int    // the process that goes to each place
	least, try  vector
	parts       []*part
	orders      map[string]uint64
	orderAsText []byte
}

func newRenamer(n int) *renamer {
	size := n + n*n
	return &renamer{
		n: n, now: apart[uint32](size), next: apart[uint32](size), least: apart[uint32](size), try: apart[uint32](size),
		sums: apart[uint64](n), from: apart[int](n), best: apart[int](n),
		parts: apart[*part](size), orders: map[string]uint64{}, orderAsText: apart[byte](n),
	}
}

// number returns a number that stands for an order of the processes.
func (r *renamer) number(from []int) (order uint64) {
	if r.n <= 16 {
		for _, p := range from {
			order = order<<4 | uint64(p)
		}
		return order
	}
	for i, p := range from {
		r.orderAsText[i] = byte(p)
	}
	if r.orders[string(r.orderAsText)] == 0 {
		r.orders[string(r.orderAsText)] = uint64(len(r.orders) + 1)
	}
	return r.orders[string(r.orderAsText)]
}

// canonical returns the order that gives the least of the renamings of next that have the sums in order.
func (r *renamer) canonical() []int {
	const odd, other = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	n, sums, from := r.n, r.sums, r.from
	nodes, pairs := r.next[:n], r.next[n:]
	for p, f := range nodes {
		sums[p] = uint64(f) << 40 // so that the order seldom changes
	}
	for p, f := range nodes {
		for q, link := range pairs[p*n:][:n] {
			h := (uint64(link)<<32 | uint64(f^nodes[q]<<7)) * odd
			h ^= h >> 32
			sums[p] += h * odd >> 32
			sums[q] += h * other >> 32
		}
	}
	for p := range from {
		at := p
		for ; at > 0 && sums[from[at-1]] > sums[p]; at-- {
			from[at] = from[at-1]
		}
		from[at] = p
	}
	for i := 1; i < n; i++ {
		if p, q := from[i-1], from[i]; sums[p] == sums[q] && !r.alike(p, q) {
			r.rename(r.least)
			copy(r.best, from)
			r.tryOrders(0)
			return r.best
		}
	}
	return from
}

// alike reports whether to swap two processes changes nothing.
func (r *renamer) alike(p, q int) bool {
	n, nodes, pairs := r.n, r.next[:r.n], r.next[r.n:]
	for o := range n {
		if o != p && o != q && (pairs[p*n+o] != pairs[q*n+o] || pairs[o*n+p] != pairs[o*n+q]) {
			return false
		}
	}
	return nodes[p] == nodes[q] && pairs[p*n+p] == pairs[q*n+q] && pairs[p*n+q] == pairs[q*n+p]
}

// tryOrders tries each order of the processes with equal sums, from a place on.
func (r *renamer) tryOrders(at int) {
	if at == r.n {
		r.rename(r.try)
		if slices.Compare(r.try, r.least) < 0 {
			r.least, r.try = r.try, r.least
			copy(r.best, r.from)
		}
		return
	}
	for i := at; i < r.n && r.sums[r.from[i]] == r.sums[r.from[at]]; i++ {
		if i == at || !r.alike(r.from[at], r.from[i]) {
			r.from[at], r.from[i] = r.from[i], r.from[at]
			r.tryOrders(at + 1)
			r.from[at], r.from[i] = r.from[i], r.from[at]
		}
	}
}

func (r *renamer) rename(to vector) {
	n := r.n
	for i, p := range r.from {
		to[i] = r.next[p]
		row, old := to[n+i*n:][:n], r.next[n+p*n:][:n]
		for j, q := range r.from {
			row[j] = old[q]
		}
	}
}
