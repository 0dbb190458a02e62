package election_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// alone forces a method, and leaves it without the plain search.
func alone(method explore.Method) explore.Options {
	return explore.Options{Method: method, Limits: search.Limits{States: 1}}
}

var (
	withDiagrams = explore.Options{Method: explore.Diagrams}
	unaided      = alone(explore.Diagrams)
)

func check(t rapid.TB, w model.World, options explore.Options) *explore.Report {
	t.Helper()
	outcome, err := election.Of(w).Check(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// diagramsAgree requires the plain search's count of states and rules, and that
// what holds by the diagrams alone is true. For safety they must miss nothing.
func diagramsAgree(t rapid.TB, w model.World, want *explore.Report) {
	t.Helper()
	got := check(t, w, unaided)
	if want.Complete && (!got.Cover.Complete || got.Cover.States.Int64() != want.States || !slices.Equal(got.Cover.Reached, slices.Sorted(maps.Keys(want.Rules)))) {
		t.Fatalf("with diagrams %+v\nwithout %+v", got, want)
	}
	for property, f := range got.Properties {
		if f.Trace != nil && f.Trace.Boot == 0 { // neither search has the cold start
			continue
		}
		if holds := want.Properties[property].Verdict == spec.Holds; (f.Verdict == spec.Holds) != holds && (property != spec.Converges || !holds) {
			t.Fatalf("%+v: the diagrams alone say that %s %s", w.Config, property, f.Verdict)
		}
	}
}

func TestDiagramsShowEachPinnedResultThatHolds(t *testing.T) {
	for _, row := range pinned {
		t.Run(narrate.Config(row.config), func(t *testing.T) {
			if row.config.Crashes+row.config.Recoveries >= 3 {
				testenv.NeedsDeep(t)
			}
			got := check(t, fixture.World(t, row.config), unaided)
			for i, property := range election.Properties() {
				if want := strings.Fields(row.want); got.Cover.Exact != want[0] || (got.Properties[property].Method == explore.Diagrams) != (want[1+i] == "holds") {
					t.Errorf("%+v: got %+v, want %s", row.config, got, row.want)
				}
			}
		})
	}
}

// altered returns a world in which one rule of the reference does something more.
func altered(t *testing.T, c spec.Config, name string, alter func(self spec.ID, out *spec.Output) error) model.World {
	w := fixture.World(t, c)
	reference := w.Rules
	w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := reference(self, ids, from, in)
		if rule == name {
			err = alter(self, &out)
		}
		return out, rule, err
	}
	return w
}

func TestDiagramsJudgeRunsWithoutFaults(t *testing.T) {
	w := altered(t, beating(config("bully", 2, 0, 0, 0, 0)), "Reassert", func(_ spec.ID, out *spec.Output) error {
		*out = spec.Output{}
		return nil
	})
	if p := check(t, w, withDiagrams); p.Properties[spec.Converges].Verdict != spec.Fails {
		t.Errorf("the coordinator gives up, but got %+v", p)
	}
}

func TestDiagramsKeepWhatARestartedProcessSendsItself(t *testing.T) {
	w := altered(t, config("bully", 2, 1, 1, 0, 0), "Start", func(self spec.ID, out *spec.Output) error {
		out.Send = append(out.Send, spec.Send{To: self, Message: spec.Message{Kind: spec.OK}})
		return nil
	})
	diagramsAgree(t, w, run(t, w, explore.Options{}))
}

func TestDiagramsPassOnAnErrorOfTheRules(t *testing.T) {
	broke := errors.New("broke")
	w := altered(t, config("bully", 3, 1, 0, 0, 0), "Suspect", func(spec.ID, *spec.Output) error { return broke })
	if p, err := election.Of(w).Check(t.Context(), unaided); !errors.Is(err, broke) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestDiagramsNameTheLimitOfThePlainSearch(t *testing.T) {
	p := check(t, fixture.World(t, config("bully", 3, 0, 0, 1, 1)), unaided)
	if !p.Cover.Complete || p.Cover.Cut != search.StateLimit || p.Properties[spec.Converges].Verdict != spec.Unknown {
		t.Errorf("got %+v", p)
	}
}

func TestDiagramsReachTheClassicExample(t *testing.T) {
	for n, want := range map[int]string{5: "70085", 6: "199104678", 7: "17777351840047", 8: "149334678800167832888"} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			if n == 8 {
				testenv.NeedsDeep(t)
			}
			p := check(t, fixture.World(t, config("bully", n, 1, 0, 0, 0)), unaided)
			if p.Cover.States.String() != want || p.Properties.Verdict() != spec.Holds || len(p.Properties) != 3 {
				t.Errorf("got %+v", p)
			}
		})
	}
}

func TestCutOffDiagramsNeverHold(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for cut, c := range map[search.Cut]struct {
		ctx    context.Context
		limits search.Limits
	}{
		search.Interrupted: {cancelled, search.Limits{}},
		search.TimeLimit:   {t.Context(), search.Limits{Time: 1}},
		search.MemoryLimit: {t.Context(), search.Limits{Memory: 1}},
	} {
		p, err := election.Of(fixture.World(t, config("bully", 6, 1, 0, 0, 0))).Check(c.ctx, explore.Options{Method: explore.Diagrams, Limits: c.limits})
		if err != nil || p.Cover.Complete || p.Cover.Cut != cut || len(p.Properties) != 3 {
			t.Fatalf("%s: %+v, %v", cut, p, err)
		}
		for property, f := range p.Properties {
			if f.Verdict != spec.Unknown {
				t.Errorf("%s: %s %s", cut, property, f.Verdict)
			}
		}
	}
}

func TestDiagramsJudgeCyclesOfHeartbeats(t *testing.T) {
	if o := check(t, fixture.World(t, beating(config("bully", 5, 1, 0, 0, 0))), unaided); o.Cover.Exact != "920673733" || o.Properties.Verdict() != spec.Holds {
		t.Errorf("got %+v", o)
	}
}

func TestDiagramsJudgeCyclesAfterASecondCrash(t *testing.T) {
	for n, want := range map[int]string{5: "4821460", 6: "1690672843969"} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			if n == 6 {
				testenv.NeedsDeep(t)
			}
			o := check(t, fixture.World(t, config("bully", n, 2, 0, 0, 0)), unaided)
			if o.Cover.Exact != want || o.Properties.Verdict() != spec.Holds {
				t.Errorf("got %+v", o)
			}
		})
	}
}

func BenchmarkDiagrams(b *testing.B) {
	for n := 6; n <= 8; n++ {
		b.Run(fmt.Sprint("bully/n=", n), func(b *testing.B) {
			for b.Loop() {
				check(b, fixture.World(b, config("bully", n, 1, 0, 0, 0)), unaided)
			}
		})
	}
}
