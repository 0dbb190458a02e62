package tlc

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// configs lists the configurations whose names begin with an algorithm's.
func configs(t *testing.T) (names []string) {
	for _, a := range model.Algorithms() {
		files, err := filepath.Glob("../../../../tla/configs/" + a.Name + "-*.cfg")
		must(t, err)
		for _, file := range files {
			names = append(names, strings.TrimSuffix(filepath.Base(file), ".cfg"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestSpecsAreTheGoModel(t *testing.T) {
	for _, config := range configs(t) {
		t.Run(config, func(t *testing.T) {
			t.Parallel()
			m, w := electionModel(t, config)
			g, outcomes := explored(t, m, w)
			record := m.Verify(t, g, outcomes)
			m.Listed(t, record, "SingleCoordinator", "HighestWins", "Converges", "Refines")
		})
	}
}

// Equal graphs say nothing about a rule or a fault that no configuration reaches.
func TestConfigurationsReachEverything(t *testing.T) {
	reached := map[string]bool{}
	for _, config := range configs(t) {
		_, w := electionModel(t, config)
		nodes, err := explore.Graph(t.Context(), election.Of(w), search.Limits{})
		must(t, err)
		for _, node := range nodes {
			for _, e := range node.Edges {
				reached[w.Config.Algorithm+" "+e.Rule] = true
				reached[w.Config.Algorithm+" "+string(e.Event.Kind)] = true
			}
		}
	}
	for _, a := range model.Algorithms() {
		wanted := append(strings.Fields("deliver timeout crash lose recover early drop"), a.RuleNames...)
		if a.Ring {
			wanted = append(wanted, "skip")
		}
		for _, name := range wanted {
			if !reached[a.Name+" "+name] {
				t.Errorf("no configuration of %s reaches %s", a.Name, name)
			}
		}
	}
}

func TestChangedSpecIsCaught(t *testing.T) {
	for _, c := range []struct{ name, config, file, old, new, want string }{
		{"rule", "bully-crash", "Bully.tla", "Elect(p, Answered(p, q))", "Elect(p, Popped(q, p))", "has the edge TakeOver"},
		{"world", "ring-two-crashes", "World.tla", "Busy(p, q) /\\ p \\notin up\n", "FALSE\n", "only Go has the edge Lose"},
		{"fairness", "bully-crash", "Bully.tla", "SF_vars(OnTime(p, t, Timeout(p)))", "TRUE", "Converges:fails"},
		{"property", "bully-recovery", "Election.tla", "=> p = q", "=> TRUE", "SingleCoordinator:holds"},
		{"syntax", "bully-crash", "Bully.tla", "Next ==", "Next =", "TLC gave no verdict"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, w := electionModel(t, c.config)
			g, outcomes := explored(t, m, w)
			m.Edited(t, c.file, c.old, c.new).Refute(t, g, outcomes, c.file+" has changed", c.want)
		})
	}
}

func TestChangedGoRuleIsCaught(t *testing.T) {
	for name, change := range map[string]func(out *spec.Output, rule *string){
		"sends no OK":      func(out *spec.Output, _ *string) { out.Send = out.Send[1:] },
		"has another name": func(_ *spec.Output, rule *string) { *rule = "Answer" },
	} {
		t.Run("TakeOver "+name, func(t *testing.T) {
			t.Parallel()
			m, w := electionModel(t, "bully-crash")
			rules := w.Rules
			w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
				out, rule, err := rules(self, ids, from, in)
				if rule == "TakeOver" {
					change(&out, &rule)
				}
				return out, rule, err
			}
			g, outcomes := explored(t, m, w)
			m.Refute(t, g, outcomes, "the graph is not the one in records/bully-crash.json", "has the edge")
		})
	}
}

func TestRecord(t *testing.T) {
	m, w := electionModel(t, "bully-recovery")
	g, outcomes := explored(t, m, w)
	check := func(m Model) error {
		_, err := m.againstRecord(g, outcomes)
		return err
	}
	for _, file := range []string{"World.tla", m.configFile(), m.recordFile()} {
		must(t, check(m.Edited(t, file, "\n", "\r\n")))
	}
	wantError(t, check(m.Edited(t, m.configFile(), "Drops = 0", "Drops = 1")), "bully-recovery.cfg has changed")
	wantError(t, check(m.Edited(t, m.recordFile(), `"version": 1`, `"version": 2`)), "version 2")
	wantError(t, check(m.Edited(t, m.recordFile(), `"sources"`, `"nothing"`)), "Bully.tla has changed")
	wantError(t, check(m.Edited(t, m.recordFile(), `"steps": 4`, `"steps": 5`)), "the verdicts differ", "fails in 5")
	wantError(t, check(m.Edited(t, m.recordFile(), "{", "")), "records/bully-recovery.json")

	_, err := m.Edited(t, m.configFile(), "\nINVARIANT HighestWins", " HighestWins").claims()
	wantError(t, err, "one name after each INVARIANT")
}
