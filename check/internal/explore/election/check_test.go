package election_test

import (
	"context"
	"reflect"
	"testing"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/testkit/broken"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/spec"
)

func TestTheMethodIsChosenByCounts(t *testing.T) {
	for _, c := range []struct {
		config       spec.Config
		plain, limit int64
		method       explore.Method
		verdict      spec.Verdict
	}{
		{config("bully", 4, 1, 0, 0, 0), 350, 0, explore.Plain, spec.Holds},
		{config("bully", 4, 1, 0, 0, 0), 349, 0, explore.Diagrams, spec.Holds},
		{config("bully", 4, 1, 0, 0, 0), 200, 100, explore.Plain, spec.Unknown}, // the user's limit comes first
		{config("bully", 3, 1, 1, 0, 0), 100, 0, explore.Diagrams, spec.Fails},
		{config("bully", 3, 0, 0, 1, 1), 2, 0, explore.Plain, spec.Fails},
	} {
		o := check(t, fixture.World(t, c.config), explore.Options{PlainStates: c.plain, Limits: search.Limits{States: c.limit}})
		if o.Method != c.method || o.Properties.Verdict() != c.verdict {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

func TestEveryMethodCatchesEachMistake(t *testing.T) {
	for _, m := range broken.All() {
		w := fixture.World(t, m.Config)
		w.Rules = m.Rules
		want := check(t, w, explore.Options{Method: explore.Plain})
		for _, method := range methods {
			if check(t, w, alone(method)).Properties[m.Property].Verdict == spec.Holds {
				t.Errorf("%s: %s holds by %s", m.Name, m.Property, method)
			}
		}
		for property, f := range check(t, w, explore.Options{PlainStates: 1}).Properties {
			f.Method = ""
			if !reflect.DeepEqual(f, want.Properties[property]) {
				t.Errorf("%s: %s: got %+v, want %+v", m.Name, property, f, want.Properties[property])
			}
		}
	}
}

var methods = []explore.Method{explore.Diagrams, explore.PartialOrder}

func TestCutOffDiagramsReportFailuresNearTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w := fixture.World(t, config("bully", 8, 1, 1, 0, 0))
	o, err := election.Of(w).Check(ctx, explore.Options{Method: explore.Diagrams, Progress: func(p search.Progress) {
		if p.Nodes > 0 {
			cancel()
		}
	}})
	if f := o.Properties[spec.SingleCoordinator]; err != nil || o.Cover.Cut != search.Interrupted || f.Steps != 4 || o.Properties[spec.Converges].Verdict != spec.Unknown {
		t.Errorf("got %+v, %v", o, err)
	}
}
