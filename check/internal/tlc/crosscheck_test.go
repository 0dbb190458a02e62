package tlc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func configs(t *testing.T, algorithm string) (names []string) {
	files, err := filepath.Glob("../../../tla/configs/" + algorithm + "-*.cfg")
	must(t, err)
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".cfg"))
	}
	return names
}

func TestSpecsAreTheGoModel(t *testing.T) {
	for _, config := range append(configs(t, "bully"), configs(t, "ring")...) {
		t.Run(config, func(t *testing.T) {
			t.Parallel()
			m, w := election(t, config)
			g, outcomes := explored(t, m, w)
			record := m.Verify(t, g, outcomes)

			manifest, err := m.read("configs/README.md")
			must(t, err)
			if row := manifestRow(m, w.Config, record); !strings.Contains(manifest, row) {
				t.Errorf("tla/configs/README.md should have the row\n%s", row)
			}
		})
	}
}

func manifestRow(m Model, c spec.Config, r Record) string {
	var faults []string
	for i, n := range []int{c.Crashes, c.Recoveries, c.Early, c.Drops} {
		if n > 0 {
			faults = append(faults, fmt.Sprint([]string{"crashes ", "recoveries ", "early ", "drops "}[i], n))
		}
	}
	if c.Heartbeats {
		faults = append(faults, "heartbeats")
	}
	o := r.Outcomes
	return fmt.Sprintf("| `%s` | %s | %s | %d | %d | %v | %v | %v | %v |", m.Config, join(idValues(c.IDs), ","), strings.Join(faults, ", "),
		r.Graph.States, r.Graph.Edges, o["SingleCoordinator"], o["HighestWins"], o["Converges"], o["Refines"])
}

// Equal graphs say nothing about a rule or a fault that no configuration reaches.
func TestConfigurationsReachEverything(t *testing.T) {
	reached := map[string]bool{}
	for _, config := range append(configs(t, "bully"), configs(t, "ring")...) {
		_, w := election(t, config)
		nodes, err := explore.Graph(t.Context(), w)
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

// edited returns m in a copy of the specs, with text replaced in one file.
func edited(t *testing.T, m Model, file, old, new string) Model {
	t.Helper()
	text, err := m.read(file)
	must(t, err)
	if !strings.Contains(text, old) {
		t.Fatalf("%s does not contain %q", file, old)
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(m.Dir)))
	must(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(text, old, new)), 0o666))
	m.Dir = dir
	return m
}

func TestChangedSpecIsCaught(t *testing.T) {
	for _, c := range []struct{ name, config, file, old, new, want string }{
		{"rule", "bully-crash", "Bully.tla", "Send({q}, OK) & Elect(p)", "Elect(p)", "has the edge TakeOver"},
		{"world", "ring-two-crashes", "World.tla", "Busy(p, q) /\\ p \\notin up\n", "FALSE\n", "only Go has the edge Lose"},
		{"fairness", "bully-crash", "Bully.tla", "SF_vars(OnTime(p, t, Timeout(p)))", "TRUE", "Converges:fails"},
		{"property", "bully-recovery", "Election.tla", "=> p = q", "=> TRUE", "SingleCoordinator:holds"},
		{"syntax", "bully-crash", "Bully.tla", "Next ==", "Next =", "TLC gave no verdict"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, w := election(t, c.config)
			g, outcomes := explored(t, m, w)
			m = edited(t, m, c.file, c.old, c.new)
			_, err := m.againstRecord(g, outcomes)
			wantError(t, err, c.file+" has changed", "go test -timeout 1h -record")
			if Available() {
				_, err = m.againstTLC(t.Context(), g, outcomes)
				wantError(t, err, c.want)
			}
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
			m, w := election(t, "bully-crash")
			rules := w.Rules
			w.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
				out, rule, err := rules(self, ids, from, in)
				if rule == "TakeOver" {
					change(&out, &rule)
				}
				return out, rule, err
			}
			g, outcomes := explored(t, m, w)
			_, err := m.againstRecord(g, outcomes)
			wantError(t, err, "the graph is not the one in records/bully-crash.json")
			if Available() {
				_, err = m.againstTLC(t.Context(), g, outcomes)
				wantError(t, err, "has the edge")
			}
		})
	}
}

func TestRecord(t *testing.T) {
	m, w := election(t, "bully-recovery")
	g, outcomes := explored(t, m, w)
	check := func(m Model) error {
		_, err := m.againstRecord(g, outcomes)
		return err
	}
	for _, file := range []string{"World.tla", m.configFile(), m.recordFile()} {
		must(t, check(edited(t, m, file, "\n", "\r\n")))
	}
	wantError(t, check(edited(t, m, m.configFile(), "Drops = 0", "Drops = 1")), "bully-recovery.cfg has changed")
	wantError(t, check(edited(t, m, m.recordFile(), `"version": 1`, `"version": 2`)), "version 2")
	wantError(t, check(edited(t, m, m.recordFile(), `"sources"`, `"nothing"`)), "Bully.tla has changed")
	wantError(t, check(edited(t, m, m.recordFile(), `"steps": 4`, `"steps": 5`)), "the verdicts differ", "fails in 5")
	wantError(t, check(edited(t, m, m.recordFile(), "{", "")), "records/bully-recovery.json")

	_, err := edited(t, m, m.configFile(), "\nINVARIANT HighestWins", " HighestWins").Claims()
	wantError(t, err, "one name after each INVARIANT")
}
