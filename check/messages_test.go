package check_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func counted(t *testing.T, c spec.Config, options check.Options) (*election.Cost, string) {
	t.Helper()
	result, err := check.CountMessages(t.Context(), c, true, options)
	if err != nil {
		t.Fatal(err)
	}
	cost := result.Data.(*election.Cost)
	if (result.Verdict == spec.Unknown) != (cost.Cut != "") {
		t.Errorf("%+v: the verdict is %s", cost, result.Verdict)
	}
	return cost, result.Text
}

func TestCostsAreThoseOfTheManual(t *testing.T) {
	for n := 3; n <= 4 || n == 5 && testenv.Deep(); n++ {
		for _, want := range []struct {
			algorithm            string
			crashes, least, most int
			unbounded            bool
		}{
			{"bully", 1, n - 1, 3<<(n-1) - n - 3, false},
			{"bully-halt", 1, 3*n - 5, n*n + n - 5, true},
			{"ring", 1, 2 * n, 2 * n * (n - 1), false},
			{"ring-active", 1, n * (n - 1), n * (n - 1), false},
			{"chang-roberts", 0, 2 * n, n*(n+1)/2 + n, false},
		} {
			cost, text := counted(t, spec.Config{Algorithm: want.algorithm, IDs: fixture.Ascending(n), Budget: spec.Budget{Crashes: want.crashes}}, check.Options{})
			most := cost.Most
			if cost.Unbounded {
				most = cost.WithoutRetry
			}
			if *cost.Least != want.least || *most != want.most || cost.Unbounded != want.unbounded || cost.Endless {
				t.Errorf("want %+v, got\n%s", want, text)
			}
		}
	}
}

func TestCostsThatAreNoNumber(t *testing.T) {
	three := fixture.Ascending(3)
	for want, c := range map[string]spec.Config{
		"No run calls an election":                {Algorithm: "bully", IDs: three},
		"most   no bound\nSome elections never e": {Algorithm: "chang-roberts", IDs: three, Budget: spec.Budget{Crashes: 1}},
		"so the cost is unknown":                  {Algorithm: "bully", IDs: fixture.Ascending(5), Budget: spec.Budget{Crashes: 1}},
	} {
		if cost, text := counted(t, c, check.Options{Limits: check.Limits{States: 1000}}); !strings.Contains(text, want) || cost.Most != nil {
			t.Errorf("want %q, got\n%s", want, text)
		}
	}
}

// The cost is quadratic once TakeOver is left to the followers of the crashed leader.
func TestTakeOverIsWhatDoublesBullysCost(t *testing.T) {
	for n := 3; n <= 5; n++ {
		w := fixture.World(t, spec.Config{Algorithm: "bully", IDs: fixture.Ascending(n), Budget: spec.Budget{Crashes: 1}})
		reference := w.Rules
		w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
			out, rule, err := reference(self, ids, from, in)
			if rule == "TakeOver" && !from.Leader.Is(slices.Max(ids)) {
				out = spec.Output{Send: out.Send[:1], Leader: from.Leader, Timers: from.Timers}
			}
			return out, rule, err
		}
		if cost, err := election.Count(t.Context(), w, [][]spec.ID{w.Config.IDs}, explore.Options{}); err != nil || *cost.Most != n*n-3 {
			t.Errorf("%d processes: %+v, %v", n, cost, err)
		}
	}
}

func TestANodeDoublesItsElectionsOnlyWithVeryLateMessages(t *testing.T) {
	for _, c := range []struct {
		n       int
		latency time.Duration
		want    int
	}{
		{8, time.Hour, 1<<7 - 1},
		{12, time.Hour, 1<<11 - 1},
		{8, node.DefaultTimeout / 4, 43},
		{12, node.DefaultTimeout / 4, 111},
	} {
		if got := electionsAfterALowRestart(t, c.n, c.latency); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// electionsAfterALowRestart counts the ELECTIONs of Bully nodes' own step function. Each
// waits until its receiver names a leader, but at most latency. Other messages take no time.
func electionsAfterALowRestart(t *testing.T, n int, latency time.Duration) (elections int) {
	type flight struct {
		from spec.ID
		spec.Send
		due time.Duration
	}
	var (
		now       time.Duration
		flights   []flight
		ids       = fixture.Ascending(n)
		processes = map[spec.ID]spec.Process{}
		leaders   = map[spec.ID]spec.Name{}
		timers    = map[spec.ID]map[string]time.Duration{}
	)
	step := func(p spec.ID, in spec.Input) {
		out, err := processes[p].Step(in)
		if err != nil {
			t.Fatal(err)
		}
		leaders[p] = out.Leader
		for _, name := range append(out.Timed.Cancel, in.TimerName) {
			delete(timers[p], name)
		}
		for name, d := range out.Timed.Set {
			timers[p][name] = now + d
		}
		for _, send := range out.Send {
			flights = append(flights, flight{p, send, now + latency})
			if send.Message.Is(spec.Election) {
				elections++
			}
		}
	}
	start := func(p spec.ID) {
		processes[p], _ = node.NewProcess(node.Config{Algorithm: "bully"})
		timers[p] = map[string]time.Duration{}
		step(p, spec.Input{Op: spec.OpStart, ID: p, IDs: ids})
	}
	settle := func(delay bool) {
		for len(flights) > 0 || slices.ContainsFunc(ids, func(p spec.ID) bool { return !leaders[p].Is(ids[n-1]) }) {
			// Only ELECTIONs go upward, so each link stays in order.
			ready := func(f flight) bool { return !delay || f.To < f.from || leaders[f.To] != spec.Name{} || f.due <= now }
			if i := slices.IndexFunc(flights, ready); i >= 0 {
				f := flights[i]
				flights = slices.Delete(flights, i, i+1)
				step(f.To, spec.Input{Op: spec.OpReceive, From: f.from, Message: f.Message})
				continue
			}
			next, owner, timer := now+time.Hour, spec.ID(0), ""
			if len(flights) > 0 {
				next = flights[0].due
			}
			for _, p := range ids {
				for _, name := range slices.Sorted(maps.Keys(timers[p])) {
					if timers[p][name] < next {
						next, owner, timer = timers[p][name], p, name
					}
				}
			}
			now = next
			if timer != "" {
				step(owner, spec.Input{Op: spec.OpTimeout, TimerName: timer})
			}
		}
	}
	for _, p := range ids {
		start(p)
	}
	settle(false)
	elections = 0
	start(ids[0])
	settle(true)
	return elections
}
