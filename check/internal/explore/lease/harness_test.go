package lease

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// holdToModel puts an implementation of the step interface through all that the
// reference goes through: the exhaustive search, a comparison of every local
// transition that the search reaches, and random runs with drifting clocks.
func holdToModel(t *testing.T, newProcess func() lease.Process, worlds ...string) {
	for _, budgets := range worlds {
		var difference error
		w := world(t, budgets)
		w.Rules = rulesOf(beside(newProcess, &difference))
		r := run(t, w)
		if difference != nil {
			t.Fatalf("%s: %v", budgets, difference)
		} else if got := failures(r); got != "" {
			t.Errorf("%s: %s", budgets, got)
		}
	}
	testenv.Rapid(t, 100, func(t *rapid.T) {
		var difference error
		_, err := scenarios(lease.MaxDrift).Draw(t, "scenario").run(beside(newProcess, &difference))
		if difference != nil || err != nil {
			t.Fatal(difference, err)
		}
	})
}

// rulesOf returns a process to a state by replaying the inputs that first
// reached it, so it need not be able to save or restore anything.
func rulesOf(newProcess func() lease.Process) model.Rules {
	type state struct {
		id spec.ID
		model.Local
	}
	histories := map[state][]lease.Input{}
	return func(id spec.ID, _ []spec.ID, from model.Local, in lease.Input) (out lease.Output, rule string) {
		p, history := newProcess(), append(slices.Clip(histories[state{id, from}]), in)
		for _, in := range history {
			out = p.Step(in)
		}
		if to := (state{id, model.After(out)}); histories[to] == nil {
			histories[to] = history
		}
		return out, ""
	}
}

type stepFunc func(lease.Input) lease.Output

func (f stepFunc) Step(in lease.Input) lease.Output { return f(in) }

// beside runs each process in step with the reference, and notes the first
// difference. The pair acts as the reference does, and its state is both of
// theirs, so a search reaches every pair of states.
func beside(newProcess func() lease.Process, difference *error) func() lease.Process {
	return func() lease.Process {
		reference, other := model.NewProcess(), newProcess()
		var history []lease.Input
		return stepFunc(func(in lease.Input) lease.Output {
			history = append(history, in)
			want, got := reference.Step(in), other.Step(in)
			theirs := got.State
			got.State = want.State
			if len(got.Send) == 0 {
				got.Send = nil
			}
			if *difference == nil && !reflect.DeepEqual(got, want) {
				*difference = fmt.Errorf("after %+v\n got %+v\nwant %+v", history, got, want)
			}
			if *difference == nil {
				want.State += theirs
			}
			return want
		})
	}
}

// A setting is a configuration, with the rules that its processes follow.
type setting struct {
	Config spec.Config
	Rules  model.Rules
	Clock  int
}

func (s setting) world() explore.World {
	a := model.Algorithm()
	a.Time = model.Order{Rules: s.Rules, Clock: lease.Term(s.Clock)}
	w, err := a.World(s.Config)
	if err != nil {
		panic(err)
	}
	return Of(w)
}

func (s setting) plain(ctx context.Context, options explore.Options) (*explore.Report, error) {
	options.Method = explore.Plain
	return s.world().Check(ctx, options)
}

// world reads budgets such as "n=4 crashes=1". Unless they say otherwise there
// are three processes and two nominations.
func world(t testing.TB, budgets string) setting {
	t.Helper()
	n, c := 3, spec.Config{Lease: spec.LeaseBudget{Nominations: 2}}
	var clock int
	fields := map[string]func(int){"n": func(value int) { n = value }, "clock": func(value int) { clock = value }}
	for _, fault := range (model.Order{}).Faults() {
		fields[fault.Name] = func(value int) { fault.Allow(&c, value) }
	}
	for field := range strings.FieldsSeq(budgets) {
		name, text, _ := strings.Cut(field, "=")
		value, err := strconv.Atoi(text)
		if err != nil {
			t.Fatal(err)
		}
		fields[name](value)
	}
	c.IDs = fixture.Ascending(n)
	return setting{c, model.Reference, clock}
}

func run(t testing.TB, w setting, stopAt ...spec.Property) *explore.Report {
	t.Helper()
	r, err := w.plain(t.Context(), explore.Options{StopAt: stopAt, SafetyOnly: stopAt != nil})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// failures lists the properties that are not known to hold.
func failures(r *explore.Report) string {
	var list []string
	for _, property := range r.World.About().Properties() {
		if f := r.Properties[property]; f.Verdict != spec.Holds {
			list = append(list, fmt.Sprintf("%s %s in %d", property, f.Verdict, f.Steps))
		}
	}
	return strings.Join(list, ", ")
}
