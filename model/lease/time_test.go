package lease

import (
	"math/rand/v2"
	"testing"

	"github.com/elect/elect/spec/lease"
)

// Whatever processes do with their timers, one is ripe exactly when no shorter
// one that binds it started no later. Here each timer has a number for its start.
func TestOrderAgreesWithStartingTimes(t *testing.T) {
	const n = 3
	random := rand.New(rand.NewPCG(1, 1))
	s := State{Nodes: make([]Node, n)}
	var starts [n][lease.GrantTimer + 1]int
	for now := range 50_000 {
		p := random.IntN(n)
		was := s.Nodes[p].Running
		out := lease.Output{Started: lease.Timers(random.IntN(8) & random.IntN(8))}
		out.Running = out.Started | was&lease.Timers(random.IntN(8)|random.IntN(8))
		if out.Extend = out.Running.Has(lease.RoundTimer) && random.IntN(3) == 0; out.Extend {
			out.Running |= lease.LeaseTimer
		}
		for _, timer := range out.Started.List() {
			starts[p][timer] = now
		}
		if out.Extend {
			starts[p][lease.LeaseTimer] = starts[p][lease.RoundTimer]
		}
		s.Nodes[p].Running = out.Running
		s.order(p, out)

		for p, node := range s.Nodes {
			for _, timer := range node.Running.List() {
				want := true
				for q, other := range s.Nodes {
					for _, short := range other.Running.List() {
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
