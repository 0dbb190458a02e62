package election_test

import (
	"cmp"
	"context"
	"fmt"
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

// orderAgrees returns the properties that hold by partial order, and requires that they do.
func orderAgrees(t rapid.TB, w model.World, want *explore.Report) []spec.Property {
	t.Helper()
	initial, _, _ := w.Boot()
	cover, err := election.ByPartialOrder(context.Background(), w, initial, explore.Options{Limits: search.Limits{States: 2000}})
	if err != nil {
		t.Fatal(err)
	} else if !cover.Complete {
		return nil
	}
	for _, property := range cover.Holds {
		if want.Properties[property].Verdict != spec.Holds {
			t.Fatalf("%+v: %s holds by partial order, but %+v", w.Config, property, want.Properties[property])
		}
	}
	return cover.Holds
}

func TestPartialOrderReachesLargeRings(t *testing.T) {
	for _, c := range []struct {
		config spec.Config
		deep   bool
	}{
		{config("ring", 8, 1, 0, 0, 0), false},
		{among(config("ring", 0, 1, 0, 0, 0), 3, 0, 7, 5, 2, 6), false},
		{beating(config("ring", 3, 1, 0, 0, 0)), false},
		{config("ring", 12, 1, 0, 0, 0), true},
	} {
		t.Run(narrate.Config(c.config), func(t *testing.T) {
			if c.deep {
				testenv.NeedsDeep(t)
			}
			o := check(t, fixture.World(t, c.config), explore.Options{PlainStates: 1})
			if o.Method != explore.PartialOrder || o.Cover.Reduced == 0 || o.Cover.States != nil || o.Properties[spec.Converges].Method != o.Method || o.Properties.Verdict() != spec.Holds {
				t.Errorf("got %+v", o)
			}
		})
	}
}

// Ring-active needs its links to keep their order, which the reduction forgets.
func TestAFalseAlarmOfPartialOrderIsNoFailure(t *testing.T) {
	o := check(t, fixture.World(t, config("ring-active", 4, 1, 0, 0, 0)), explore.Options{Method: explore.PartialOrder})
	if f := o.Properties[spec.HighestWins]; f.Verdict != spec.Holds || f.Method != "" {
		t.Errorf("got %+v", o)
	}
}

// scripted has the processes 1 to 4, which name 4 and, once that is down, 3. A line
// of the script is "process state input: next state, and what it does".
func scripted(heartbeats bool, script ...string) model.World {
	c := spec.Config{Algorithm: "scripted", IDs: fixture.Ascending(4), Budget: spec.Budget{Crashes: 1}, Heartbeats: heartbeats}
	return model.World{Config: c, Rules: func(self spec.ID, _ []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out := spec.Output{Leader: from.Leader, Timers: from.Timers, State: cmp.Or(from.State, "-")}
		name := func(leader spec.ID) {
			out.Leader, out.Timers = spec.Named(leader), 0
			if leader == self {
				out.Timers = spec.Armed(spec.Heartbeat)
			} else if leader == 4 {
				out.Timers = spec.Armed(spec.Silence)
			}
		}
		input := in.Message.Kind
		if in.Op == spec.OpStart {
			name(4)
		} else if from.State == "stuck" {
			return out, "", nil
		} else if in.Op == spec.OpTimeout {
			input = in.Timer.String()
			if in.Timer != spec.Heartbeat {
				name(3)
			}
		}
		for _, line := range script {
			actions, fits := strings.CutPrefix(line, fmt.Sprintf("%d %s %s:", self, from.State, input))
			for i, word := range strings.Fields(actions) {
				switch kind, to, sends := strings.Cut(word, ">"); {
				case !fits:
				case word == "stuck":
					out = spec.Output{State: word}
				case i == 0:
					out.State = word
				case sends:
					out.Send = append(out.Send, spec.Send{To: spec.ID(to[0] - '0'), Message: spec.Message{Kind: kind}})
				case word == "nobody":
					out.Leader, out.Timers = spec.Name{}, spec.Armed(spec.Silence)
				case word == "disarm":
					out.Timers = 0
				case word == "answer":
					out.Timers = spec.Armed(spec.Answer)
				default:
					name(spec.ID(word[0] - '0'))
				}
			}
		}
		return out, "", nil
	}}
}

// Each script fails in just the runs that a reduction would miss without one of
// its conditions, and only by its last line.
func TestPartialOrderMissesNoOrderThatMatters(t *testing.T) {
	race := []string{"1 - silence: - a>2 go>3", "3 - go: - b>2"}
	for name, c := range map[string]struct {
		heartbeats bool
		script     []string
	}{
		"two messages leave different states": {false, append(race, "2 - a: x 3", "2 - b: y 3", "2 y a: stuck")},
		"two messages cause different sends":  {false, append(race, "2 - a: x", "2 - b: y", "2 x b: z", "2 y a: z", "1 - stop: stuck", "2 y a: z stop>1")},
		"a timeout overtakes a message":       {false, []string{"1 - silence: - a>2", "2 - silence: done", "2 - a: x b>2", "2 x b: done 3", "2 x silence: stuck"}},
		"an answer timer fires meanwhile":     {false, []string{"1 - silence: x answer a>2", "2 - a: - b>3", "3 - b: - c>1", "1 x c: done 3", "1 x answer: stuck"}},
		"a message is lost with its sender":   {true, []string{"3 - silence: - disarm", "4 - heartbeat: done a>1 b>2", "1 - a: - c>2", "2 - b: done", "2 x b: done 4", "2 - c: x nobody disarm"}},
		"a heartbeat unsettles a follower":    {true, []string{"3 - heartbeat: - a>1 a>2", "1 - a: - 3", "2 - a: - 3", "1 - b: - 3", "1 - a: - nobody b>1"}},
	} {
		t.Run(name, func(t *testing.T) {
			for lines, want := range map[int]spec.Verdict{len(c.script) - 1: spec.Holds, len(c.script): spec.Fails} {
				w := scripted(c.heartbeats, c.script[:lines]...)
				plain := run(t, w, explore.Options{})
				diagramsAgree(t, w, plain)
				if shown := slices.Contains(orderAgrees(t, w, plain), spec.Converges); !shown && want == spec.Holds && !strings.Contains(name, "answer") {
					t.Error("partial order does not show that it converges without the last line")
				}
				if plain.Properties[spec.Converges].Verdict != want {
					t.Errorf("with %d lines, converges %v", lines, plain.Properties[spec.Converges])
				}
			}
		})
	}
}
