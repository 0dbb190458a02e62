package lease

import (
	"math/rand/v2"
	"testing"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// Whatever processes do with their timers, one is ripe exactly when no shorter
// one that binds it started no later. Here each timer has a number for its start.
func TestOrderAgreesWithStartingTimes(t *testing.T) {
	const n = 3
	random := rand.New(rand.NewPCG(1, 1))
	var out lease.Output
	policy := Order{Rules: func(spec.ID, []spec.ID, Local, lease.Input) (lease.Output, string) { return out, "" }}
	w, _ := model.Algorithm{Time: policy}.World(spec.Config{IDs: []spec.ID{0, 1, 2}, Lease: spec.LeaseBudget{Nominations: 50_000, Resignations: 50_000}})
	s, _, _ := w.Boot()
	var starts [n][lease.GrantTimer + 1]int
	for now := range 50_000 {
		p := random.IntN(n)
		was := NodeOf(s.Processes[p]).Running
		out = lease.Output{Started: lease.Timers(random.IntN(8) & random.IntN(8))}
		out.Running = out.Started | was&lease.Timers(random.IntN(8)|random.IntN(8))
		out.Extend = out.Running.Has(lease.RoundTimer) && random.IntN(3) == 0
		if out.Extend {
			out.Running |= lease.LeaseTimer
		}
		for _, timer := range out.Started.List() {
			starts[p][timer] = now
		}
		if out.Extend {
			starts[p][lease.LeaseTimer] = starts[p][lease.RoundTimer]
		}
		e := spec.Event{Kind: Nominate, P: spec.ID(p)} // any event will do that makes it step
		if NodeOf(s.Processes[p]).Nominated {
			e.Kind = Resign
		}
		var err error
		s, _, err = w.Apply(s, e)
		if err != nil {
			t.Fatal(err)
		}

		for p, process := range s.Processes {
			node := NodeOf(process)
			for _, timer := range node.Running.List() {
				want := true
				for q, other := range s.Processes {
					for _, short := range NodeOf(other).Running.List() {
						if short < timer && (q == p || timer == lease.GrantTimer) && starts[q][short] <= starts[p][timer] {
							want = false
						}
					}
				}
				if node.Ahead.ripe(timer) != want {
					t.Fatalf("after step %d, ripe is not %t for the %v timer at place %d", now, want, timer, p)
				}
			}
		}
	}
}
