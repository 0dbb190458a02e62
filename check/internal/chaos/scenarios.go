package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/spec"
)

// A scenario is a schedule, or what writes one.
type scenario struct {
	name  string
	steps string // with "; " between them, after all have started and settled
	write func(*writer)

	needsMajority bool // without the rule of a majority, nothing could be demanded in it
	searches      bool // its steps are followed by what the planner chooses
	asked         bool // by name, so where it does not apply it is skipped, and not left out
	own           bool // it is the user's schedule

	set schedule.Settings // by that schedule
}

var scenarios = []scenario{
	{name: "cold-start", write: func(w *writer) { w.step("start all; settle") }},
	{name: "steady", steps: "sleep 20 holds without overlap; settle"},
	{name: "kill-leader", steps: "kill leader; settle"},
	{name: "kill-leader-twice", steps: "kill leader; settle; start down; settle; kill leader; settle"},
	{name: "quick-restart", steps: "restart leader; settle"},
	{name: "restart-behind", steps: "kill leader; settle; restart leader; settle; restart leader; settle; start down; settle; restart leader; settle"},
	{name: "restart-all", steps: "restart all; settle"},
	{name: "pause-leader", steps: "pause leader; settle; resume paused; settle"},
	{name: "frozen-successor", steps: "pause successor; kill leader; settle; resume paused; settle"},
	{name: "split-and-heal", steps: "cut minority from others; settle; heal; settle"},
	// No agreement can be demanded of a network like this.
	{name: "cut-top-link", steps: "cut leader from successor; sleep 3 holds; heal; settle"},
	// The second time some renewals do arrive, and their replies come once another leads.
	{name: "hold-renewals", steps: "hold leader to others; settle others; heal; settle; " +
		"hold others to leader; sleep 0.5 holds; hold leader to others; settle others; heal; settle"},
	{name: "refuse-leader", steps: "refuse leader from others; settle; heal; settle"},
	{name: "slow-and-lossy", steps: "delay all to all 0.1 holds; lose all to all 30%; sleep 3 holds; heal; settle"},
	{name: "cut-outbound", steps: "cut leader to others; settle others; settle majority; heal; settle", needsMajority: true},
	{name: "cut-inbound", steps: "cut others to leader; settle others; settle majority; heal; settle", needsMajority: true},
	{name: "bridge", steps: "cut all-but-last from all-but-last; sleep 2 holds; settle majority; heal; settle", needsMajority: true},
	{name: "start-order", write: (*writer).startOrder},
	{name: "random", write: (*writer).randomRounds},
	{name: searchName, write: func(w *writer) { w.step("start all; settle") }, searches: true},
}

// Scenarios returns the names of the scenarios.
func Scenarios() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// A writer writes a schedule. Its choices depend on the seed alone, never on what the processes do.
type writer struct {
	strings.Builder
	Options
	ranked []spec.ID
	quorum int
	kinds  faults.Kinds
	cuts   bool
	random *rand.Rand
}

func (s scenario) text(w *writer) string {
	if s.write != nil {
		s.write(w)
	} else {
		w.step("start all; settle; %s", s.steps)
	}
	return w.String()
}

func (w *writer) step(format string, args ...any) {
	w.WriteString(strings.ReplaceAll(fmt.Sprintf(format, args...), "; ", "\n") + "\n")
}

// startOrder plays every order of up to four ids. Of more, it plays 24: falling, rising, and others at random.
func (w *writer) startOrder() {
	count := 24
	if len(w.IDs) == 3 {
		count = 6
	}
	rising := slices.Sorted(slices.Values(w.IDs))
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	orders := [][]spec.ID{falling, rising}
	for len(orders) < count {
		order := w.shuffled()
		if !slices.ContainsFunc(orders, func(o []spec.ID) bool { return slices.Equal(o, order) }) {
			orders = append(orders, order)
		}
	}
	for i, order := range orders {
		if i > 0 {
			w.step("kill all")
		}
		w.step("start %d", order[0])
		for _, id := range order[1:] {
			w.step("sleep 1 hold; start %d", id)
		}
		w.step("settle")
	}
}

func (w *writer) shuffled() []spec.ID {
	ids := slices.Clone(w.IDs)
	w.random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

func (w *writer) randomRounds() {
	down, rounds := map[spec.ID]string{}, cmp.Or(w.Rounds, 5)
	w.step("start all; settle")
	for round := 1; round <= rounds; round++ {
		w.randomFaults(down)
		for _, id := range w.shuffled() {
			if round == rounds || len(w.IDs)-len(down) < w.quorum {
				w.bringBack(down, id)
			}
		}
		w.step("settle")
	}
}

// randomFaults writes a few faults, and heals the network. down has the verb
// that brings back each process that is dead or paused.
func (w *writer) randomFaults(down map[spec.ID]string) {
	cut, cuts := false, w.cuts && w.kinds.Has(faults.Cut)
	for range 2 + w.random.IntN(4) {
		// Short gaps are the likeliest to land inside an election.
		gap := time.Duration(float64(w.Hold) * w.random.Float64() * w.random.Float64())
		w.step("sleep %v", gap.Truncate(time.Millisecond)+time.Millisecond)
		ids := w.shuffled()
		id, side := ids[0], 1+w.random.IntN(len(ids)-1)
		if leader := slices.IndexFunc(w.ranked, func(id spec.ID) bool { return down[id] == "" }); leader >= 0 && w.random.IntN(3) == 0 {
			id = w.ranked[leader]
		}
		switch choice := w.random.IntN(9); {
		case choice < 2 && cuts:
			w.step("cut %v from %v", ids[:side], ids[side:])
			cut = true
		case choice == 2 && cuts:
			w.step("hold %v to %v", ids[:side], ids[side:])
			cut = true
		case down[id] != "":
			w.bringBack(down, id)
		case choice%2 == 0 && w.kinds.Has(faults.Pause):
			w.step("pause %d", id)
			down[id] = "resume"
		default:
			w.step("kill %d", id)
			down[id] = "start"
		}
	}
	if cut {
		w.step("sleep 1 hold; heal")
	}
}

func (w *writer) bringBack(down map[spec.ID]string, id spec.ID) {
	if verb := down[id]; verb != "" {
		w.step("%s %d", verb, id)
		delete(down, id)
	}
}
