package script

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/testkit/fixture"
)

func parse(t *testing.T, text string) *Script {
	s, err := Parse("s.txt", strings.NewReader(strings.ReplaceAll(text, ";", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAStreamedRunReadsAsAWholeOne(t *testing.T) {
	for _, text := range []string{
		"algorithm bully;ids 1 2 3",
		"algorithm bully;ids 1 2 3;crash 3;timeout 2;timeout 2;recover 3;deliver 2->1;settle",
		"algorithm bully;ids 1 2 3;early 2;drop 2->3;timeout 2;settle",
		"algorithm bully;ids 1 2 3;crash 3;crash 3",
		"algorithm ring;ids 3 1 2;crash 3;settle;recover 3;settle;expect 1",
		"algorithm ring-active;ids 1 2 3;crash 3;timeout 1;recover 3;settle",
	} {
		trace, wantErr := parse(t, text).Run(nil)
		want, _ := narrate.Run(election.Of(fixture.World(t, trace.Config)), trace)
		for _, keep := range []bool{false, true} {
			var got strings.Builder
			kept, err := parse(t, text).Narrate(t.Context(), &got, keep)
			if got.String() != want || (err == nil) != (wantErr == nil) || keep != (len(kept.Steps) == len(trace.Steps)) {
				t.Errorf("%s: %v\n%s\nwant:\n%s", text, err, &got, want)
			}
		}
	}
}

func TestAStreamedRunHoldsOneCommandsSteps(t *testing.T) {
	room := func(rounds int) int {
		s := parse(t, "algorithm bully;ids 1 2 3 4;"+strings.Repeat("crash 4;settle;recover 4;settle;", rounds))
		trace, err := s.Narrate(t.Context(), io.Discard, false)
		if err != nil {
			t.Fatal(err)
		}
		return cap(trace.Steps)
	}
	if short, long := room(1), room(200); long != short {
		t.Errorf("room for %d steps after one round, and for %d after 200", short, long)
	}
}

func TestAnInterruptEndsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(t, "algorithm bully;ids 1 2").Narrate(ctx, io.Discard, false); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
