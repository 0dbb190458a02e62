package verify

import (
	"strings"
	"testing"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func TestAStrictCheckRefusesATraceThatAsksNothing(t *testing.T) {
	bully := model.Algorithms()[0]
	idle := spec.Trace{Config: spec.Config{Algorithm: "bully", IDs: []spec.ID{1}, Budget: spec.Budget{Crashes: 1}}}
	idle.Steps = []spec.Step{{Event: spec.Event{Kind: spec.Crash, P: 1}}}
	_, err := Run(t.Context(), InProcess(t.Context(), bully.Rules.Process), Options{Algorithm: bully, Strict: true, Traces: []spec.Trace{idle}})
	if err == nil || !strings.Contains(err.Error(), "not a run of the reference") {
		t.Errorf("got %v", err)
	}
}
