// Package tlc lets a test show that a Go model and a TLA+ spec are one model:
// the same states, the same labelled edges and the same verdicts. It runs TLC
// if there is one, and otherwise relies on the record of a run. It knows no
// particular model; election_test.go shows how to map one.
package tlc

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"testing"

	"github.com/elect/elect/spec"
)

var rewrite = flag.Bool("record", false, "run TLC and rewrite the records in tla/records")

// A Model is Dir/Module.tla with Dir/configs/Config.cfg. Its record is
// Dir/records/Config.json.
type Model struct{ Dir, Module, Config string }

// Outcomes are the results for a configuration's invariants and properties,
// by their names in the spec.
type Outcomes map[string]Outcome

// An Outcome is a verdict, with the length of the shortest counterexample if
// it is an invariant that fails.
type Outcome struct {
	Verdict spec.Verdict `json:"verdict"`
	Steps   int          `json:"steps,omitempty"`
}

func (o Outcome) String() string {
	if o.Steps > 0 {
		return fmt.Sprintf("%s in %d", o.Verdict, o.Steps)
	}
	return string(o.Verdict)
}

// Verify fails the test unless TLC finds, or is on record as finding, exactly
// the graph and the outcomes that the Go side gives. It returns the record.
func (m Model) Verify(t *testing.T, g Graph, outcomes Outcomes) Record {
	t.Helper()
	if Available() {
		found, err := m.againstTLC(t.Context(), g, outcomes)
		switch {
		case err != nil:
			t.Fatal(err)
		case *rewrite && found.Graph != g.summary():
			t.Fatalf("TLC %s leaves the arguments out of its labels; a record needs tla2tools 1.8.0 or later", found.TLC)
		case *rewrite:
			if err := m.save(found); err != nil {
				t.Fatal(err)
			}
		}
		t.Logf("TLC %s agrees: %d states, %d edges, %v", found.TLC, found.Graph.States, found.Graph.Edges, found.Outcomes)
	} else if *rewrite {
		t.Fatal("only TLC may write a record: set TLA2TOOLS_JAR, or put tlc on the PATH")
	}
	record, err := m.againstRecord(g, outcomes)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func (m Model) againstTLC(ctx context.Context, g Graph, outcomes Outcomes) (Record, error) {
	found, graph, err := m.run(ctx)
	if err != nil {
		return found, err
	}
	if !graph.hasArguments() {
		g = g.withoutArguments()
	}
	return found, errors.Join(difference(graph, g), found.Outcomes.difference(outcomes))
}

func (m Model) againstRecord(g Graph, outcomes Outcomes) (Record, error) {
	record, err := m.load()
	if err == nil {
		err = record.Outcomes.difference(outcomes)
		if s := g.summary(); s != record.Graph {
			err = errors.Join(fmt.Errorf("the graph is not the one in %s:\n  TLC %+v\n  Go  %+v", m.recordFile(), record.Graph, s), err)
		}
	}
	if err != nil {
		return record, fmt.Errorf("%w\nTo have TLC show the first difference, or renew the record if there is none, run this in the failing package:\n"+
			"  TLA2TOOLS_JAR=/path/to/tla2tools.jar go test -timeout 1h -record", err)
	}
	return record, nil
}

func (o Outcomes) difference(model Outcomes) error {
	if maps.Equal(o, model) {
		return nil
	}
	return fmt.Errorf("the verdicts differ:\n  TLC %v\n  Go  %v", o, model)
}
