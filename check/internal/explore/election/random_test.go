package election_test

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// bestTwo needs the ids in ascending order.
func bestTwo(c spec.Config) (best, second spec.ID) {
	if c.Winner == spec.Lowest {
		return c.IDs[0], c.IDs[1]
	}
	return c.IDs[len(c.IDs)-1], c.IDs[len(c.IDs)-2]
}

// randomWorld has processes that answer each input at random, but always alike.
// They start in agreement, and tend to the next best leader once that one is down,
// so that a verdict often hangs on one order of events.
func randomWorld(seed uint64) model.World {
	r := rand.New(rand.NewPCG(seed, 0))
	one := func(in int) int { return r.IntN(in) / (in - 1) }
	ids := fixture.Ascending(2 + r.IntN(2) + one(4))
	c := spec.Config{
		Algorithm: "random", IDs: ids, Budget: spec.Budget{Crashes: 1 + one(12), Recoveries: one(12), Early: one(12), Drops: one(12)},
		Heartbeats: one(3) == 1, Calm: one(4) == 1, Blind: one(5) == 1, RestartLower: one(3) == 1, Winner: []spec.Winner{"", spec.Lowest, spec.Any}[r.IntN(3)],
	}
	best, second := bestTwo(c)
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	rarely, timers := 2+r.IntN(12), []int{16, 16, 2}[r.IntN(3)]
	watchful := one(4) == 1
	timersOf := func(self, leader spec.ID) spec.Timers {
		if self == leader {
			return spec.Armed(spec.Heartbeat)
		} else if leader == best || watchful {
			return spec.Armed(spec.Silence)
		}
		return 0
	}
	rules := func(self spec.ID, _ []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out := spec.Output{Leader: from.Leader, Timers: from.Timers, State: from.State}
		if in.Op == spec.OpStart {
			return spec.Output{Leader: spec.Named(best), Timers: timersOf(self, best)}, "Start", nil
		} else if from.State == "stuck" {
			return out, "Ignore", nil
		}
		h := fnv.New64()
		fmt.Fprint(h, self, in.Op, in.From, in.To, in.Timer, in.Message.Kind)
		usual := rand.New(rand.NewPCG(seed, h.Sum64()))
		fmt.Fprint(h, from)
		odd := rand.New(rand.NewPCG(seed, h.Sum64()))
		send := func(r *rand.Rand, kinds ...string) {
			out.Send = append(out.Send, spec.Send{To: ids[r.IntN(len(ids))], Message: spec.Message{Kind: kinds[r.IntN(len(kinds))]}})
		}
		switch {
		case in.Timer == spec.Heartbeat && self != second:
		case in.Op == spec.OpTimeout:
			if in.Timer != spec.Heartbeat {
				out.Leader, out.Timers = spec.Named(second), timersOf(self, second)
			}
			for range 1 + usual.IntN(2) {
				send(usual, "a", "b", "c")
			}
		case in.Message.Kind == "stop":
			return spec.Output{State: "stuck"}, "Stop", nil
		case in.Message.Kind == "a":
			send(usual, "b", "c")
		case usual.IntN(4) > 0:
			out.State = in.Message.Kind
		}
		if from.State != "" && odd.IntN(rarely) == 0 {
			switch odd.IntN(8) {
			case 0:
				out.Leader = []spec.Name{{}, spec.Named(self), spec.Named(best)}[odd.IntN(3)]
			case 1:
				out.Leader, out.Timers = spec.Name{}, spec.Timers(odd.IntN(timers))
			case 2, 4:
				out.Send = nil
				send(odd, "a", "b", "c", "stop")
			case 3:
				out.Send = nil
			default:
				out = spec.Output{State: "stuck"}
			}
		}
		return out, string(in.Op), nil
	}
	return model.World{Config: c, Algorithm: model.Algorithm{Ring: r.IntN(2) == 0}, Rules: rules}
}

func TestReductionsAgreeWithThePlainSearchOnRandomRules(t *testing.T) {
	worlds := uint64(250)
	if testenv.Deep() {
		worlds = 5000
	}
	counts := map[string]int{}
	for seed := range worlds {
		w := randomWorld(seed)
		want := run(t, w, explore.Options{Limits: search.Limits{States: 600}})
		if !want.Complete {
			continue
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			diagramsAgree(t, w, want)
			for _, property := range orderAgrees(t, w, want) {
				counts[fmt.Sprint(property, " with heartbeats ", w.Config.Heartbeats)]++
			}
		})
		counts[fmt.Sprint("converges ", want.Properties[spec.Converges].Verdict)]++
	}
	t.Log(counts)
	if len(counts) < 8 || slices.Min(slices.Collect(maps.Values(counts))) < 5 {
		t.Errorf("the worlds are too much alike: %v", counts)
	}
}
