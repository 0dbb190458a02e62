package lease

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// A scenario is a storm of incidents, and then calm with Nominee alone nominated.
type scenario struct {
	IDs       []spec.ID
	Rates     []float64
	Incidents []incident
	Nominee   int
	Seed      uint64
}

type incident struct {
	Kind       string
	P, Q       int
	Size, Wait time.Duration
}

func scenarios(drift float64) *rapid.Generator[scenario] {
	return rapid.OneOf(storms(drift), storms(drift), closeCalls(drift))
}

// closeCalls cut off a holder with the slowest clock and late replies, among
// voters with the fastest clocks. Storms seldom come so near the drift bound.
func closeCalls(drift float64) *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) scenario {
		ids := fixture.IDs(3, 9).Draw(t, "ids")
		rates := append([]float64{1 - drift}, slices.Repeat([]float64{1 + drift}, len(ids)-1)...)
		span := rapid.Map(rapid.IntRange(0, 16), func(n int) time.Duration { return time.Duration(16-n) * timeout / 64 })
		return scenario{IDs: ids, Rates: rates, Seed: rapid.Uint64().Draw(t, "seed"), Incidents: []incident{
			{Kind: "latency", Size: span.Draw(t, "latency")},
			{Kind: "nominate", Wait: 3*timeout + span.Draw(t, "wait")},
			{Kind: "heal"},
			{Kind: "usurp", P: 1, Wait: 2 * timeout},
		}}
	})
}

func storms(drift float64) *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) scenario {
		ids := fixture.IDs(1, 9).Draw(t, "ids")
		place := rapid.IntRange(0, len(ids)-1)
		rate := rapid.OneOf(rapid.SampledFrom([]float64{1 + drift, 1 - drift}), rapid.Float64Range(1-drift, 1+drift))
		span := rapid.Map(rapid.IntRange(0, 80), func(n int) time.Duration { return time.Duration(n) * timeout / 32 })
		kind := rapid.SampledFrom([]string{"nominate", "usurp", "restart", "blackout", "heal", "latency", "resign", "pause", "cut", "crash", "noise"})
		incidents := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) incident {
			return incident{kind.Draw(t, "kind"), place.Draw(t, "p"), place.Draw(t, "q"), span.Draw(t, "size"), span.Draw(t, "wait")}
		}), 20, 60)
		return scenario{ids, rapid.SliceOfN(rate, len(ids), len(ids)).Draw(t, "rates"),
			incidents.Draw(t, "incidents"), place.Draw(t, "nominee"), rapid.Uint64().Draw(t, "seed")}
	})
}

var nominate, resign = lease.Input{Op: lease.OpNominate}, lease.Input{Op: lease.OpResign}

func (s *simulation) isolate(p int) {
	for q := range s.members {
		s.cut[[2]int{p, q}], s.cut[[2]int{q, p}] = true, true
	}
}

func (s *simulation) suffer(i incident) {
	switch m := s.members[i.P]; i.Kind {
	case "nominate":
		s.give(i.P, nominate)
	case "resign":
		s.give(i.P, resign)
	case "usurp": // the holder is cut off, and the others turn to P
		clear(s.cut)
		for q := range s.members {
			if s.leads(q) {
				s.isolate(q)
			} else if q != i.P {
				s.give(q, resign)
			}
		}
		s.give(i.P, nominate)
	case "blackout": // all but the holder restart, and P is nominated
		for q := range s.members {
			if !s.leads(q) {
				s.start(q)
			}
		}
		s.give(i.P, nominate)
	case "crash":
		m.up = false
	case "restart":
		s.start(i.P)
	case "pause":
		m.pausedUntil = s.now + i.Size
	case "cut":
		s.cut[[2]int{i.P, i.Q}] = true
	case "heal":
		clear(s.cut)
		s.latency, s.noise = time.Millisecond, 0
	case "latency":
		s.latency = 1 + i.Size
	case "noise":
		s.noise = 0.2
	}
	s.pass(i.Wait)
}

func (c scenario) run(newProcess func() lease.Process) (*simulation, error) {
	s := newSimulation(newProcess, c.IDs, c.Rates, c.Seed)
	for _, i := range c.Incidents {
		s.suffer(i)
	}

	// A bare majority will do, so only that many are brought back.
	s.suffer(incident{Kind: "heal", Wait: 5 * timeout})
	for i := range c.IDs {
		p := (c.Nominee + i) % len(c.IDs)
		if !s.members[p].up && 2*i <= len(c.IDs) {
			s.start(p)
		}
		if i == 0 {
			s.give(p, nominate)
		} else {
			s.give(p, resign)
		}
	}
	s.pass(4 * timeout)
	holdings := len(s.holdings)
	s.pass(2 * timeout)
	if !s.leads(c.Nominee) || len(s.holdings) > holdings {
		s.broken[model.GetsLeader] = fmt.Errorf("the nominee does not lead for good, with the holdings %v", s.holdings)
	}
	return s, cmp.Or(s.broken[model.SingleHolder], s.broken[model.NewestToken], s.broken[model.RisingTokens], s.broken[model.GetsLeader])
}

func TestClocksWithinTheBound(t *testing.T) {
	runs, handovers := 0, 0
	testenv.Rapid(t, 200, func(t *rapid.T) {
		s, err := scenarios(lease.MaxDrift).Draw(t, "scenario").run(model.NewProcess)
		if err != nil {
			t.Fatal(err)
		}
		runs++
		for i := 1; i < len(s.holdings); i++ {
			if s.holdings[i].holder != s.holdings[i-1].holder {
				handovers++
			}
		}
	})
	t.Logf("%d runs, %d changes of holder", runs, handovers)
	if handovers < runs {
		t.Error("the runs seldom change their holder")
	}
}

func TestTokensRiseWithWildClocks(t *testing.T) {
	testenv.Rapid(t, 100, func(t *rapid.T) {
		if s, _ := scenarios(0.9).Draw(t, "scenario").run(model.NewProcess); s.broken[model.RisingTokens] != nil {
			t.Fatal(s.broken[model.RisingTokens])
		}
	})
}

// catchInTime fails unless some random run breaks the property.
func catchInTime(t *testing.T, newProcess func() lease.Process, drift float64, property spec.Property) {
	t.Helper()
	for seed := range 1000 {
		if s, _ := scenarios(drift).Example(seed).run(newProcess); s.broken[property] != nil {
			t.Logf("run %d: %v", seed+1, s.broken[property])
			return
		}
	}
	t.Errorf("no random run breaks %s", property)
}

func TestDriftBeyondTheBoundIsCaught(t *testing.T) {
	catchInTime(t, model.NewProcess, 0.15, model.SingleHolder)
}

// led returns three processes with true clocks, of which the last leads.
func led(seed uint64) *simulation {
	s := newSimulation(model.NewProcess, fixture.Ascending(3), []float64{1, 1, 1}, seed)
	s.give(2, nominate)
	s.pass(2*timeout + time.Duration(s.random.Int64N(int64(timeout))))
	return s
}

func TestTimeToTheNextHolder(t *testing.T) {
	const trips = 5 * time.Millisecond
	for name, c := range map[string]struct {
		fault  func(*simulation)
		within time.Duration
	}{
		"killed":   {func(s *simulation) { s.members[2].up = false }, timeout*3/2 + trips},
		"frozen":   {func(s *simulation) { s.members[2].pausedUntil = time.Hour }, timeout*3/2 + trips},
		"resigned": {func(s *simulation) { s.give(2, resign) }, timeout/4 + trips},
		"outranked by one that has just restarted": {func(s *simulation) { s.give(2, resign); s.start(1) }, timeout/4 + trips},
	} {
		for seed := range uint64(50) {
			s := led(seed)
			c.fault(s)
			s.give(1, nominate)
			s.pass(c.within)
			if !s.leads(1) || len(s.holdings) != 2 || len(s.broken) > 0 {
				t.Fatalf("%s, seed %d: after %v the holdings are %v; %v", name, seed, c.within, s.holdings, s.broken)
			}
		}
	}
}

// Process 2 is nominated while it cannot reach the holder, 3. Later its vote
// is the only one that the holder can get.
func TestMinorityNomineeDeposesNobody(t *testing.T) {
	s := led(1)
	s.cut[[2]int{1, 2}], s.cut[[2]int{2, 1}] = true, true
	s.give(1, nominate)
	s.pass(20 * timeout)
	clear(s.cut)
	s.give(1, resign)
	s.members[0].up = false
	s.pass(20 * timeout)
	if !s.leads(2) || len(s.holdings) != 1 {
		t.Errorf("the holdings are %v", s.holdings)
	}
	for p, want := range []int{1, 2, 1} {
		if got := s.members[p].writes; got != want {
			t.Errorf("process %d wrote to its disk %d times, want %d", p+1, got, want)
		}
	}
}
