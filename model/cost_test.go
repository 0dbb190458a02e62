package model_test

import (
	"slices"
	"testing"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// An ELECTION that arrives after its receiver has learnt the winner starts a new
// election. If all arrive so, each process holds as many as all below it together.
func TestBullysCostCanDoubleWithEachProcess(t *testing.T) {
	for n, want := range map[spec.ID]int{5: 40, 6: 87, 8: 373, 10: 1523, 12: 6129} {
		config := spec.Config{Algorithm: "bully", Budget: spec.Budget{Crashes: 1}}
		for p := range n {
			config.IDs = append(config.IDs, p+1)
		}
		w, err := model.NewWorld(config)
		if err != nil {
			t.Fatal(err)
		}
		s, _, err := w.Boot()
		if err != nil {
			t.Fatal(err)
		}
		sent := 0
		apply := func(e spec.Event) {
			var step spec.Step
			s, step, err = w.Apply(s, e)
			if err != nil {
				t.Fatal(err)
			}
			sent += len(step.Output.Send)
		}
		apply(spec.Event{Kind: spec.Crash, P: n})
		for p := range n - 1 {
			apply(spec.Event{Kind: spec.Timeout, P: p + 1, Timer: spec.Silence})
		}
		for !w.Settled(s) {
			// Only an ELECTION goes upward. It waits until its receiver names a leader.
			i := slices.IndexFunc(s.Flights, func(f *model.Flight) bool { return f.To < f.From || w.Local(s, f.To).Leader != spec.Name{} })
			if i >= 0 {
				apply(spec.Event{Kind: spec.Deliver, P: s.Flights[i].From, Q: s.Flights[i].To})
			} else {
				apply(spec.Event{Kind: spec.Timeout, P: n - 1, Timer: spec.Answer})
			}
		}
		if sent != want || want != 3<<(n-1)-int(n)-3 {
			t.Errorf("%d processes send %d messages, want %d", n, sent, want)
		}
	}
}
