package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// A depth is the least run that takes a search.
type depth int

const (
	plain depth = iota
	deep
	long
)

func (d depth) require(t *testing.T) {
	if d == deep && !testenv.Deep() {
		t.Skip("it takes seconds: set ELECT_DEEP=1")
	} else if d == long && !testenv.Long() {
		t.Skip("it takes up to minutes: set ELECT_LONG=1")
	}
}

// Two lead for a time after a restart, as in the textbook's algorithms.
const overlap = "single-coordinator fails, highest-wins fails, "

var (
	one  = []spec.ID{1}
	two  = []spec.ID{2}
	both = []spec.ID{1, 2}
)

// These are the results in doc.go.
func TestTheNode(t *testing.T) {
	for _, c := range []struct {
		depth
		setting
		want string
	}{
		{plain, setting{algorithm: "bully", n: 3, ticks: 8, crashes: 1}, "1.50 T"},
		{plain, setting{algorithm: "bully", n: 3, ticks: 8, crashes: 1, silent: true}, "2.00 T"},
		{plain, setting{algorithm: "bully", n: 3, ticks: 8, crashes: 2, silent: true}, "2.88 T"},
		{long, setting{algorithm: "bully", n: 4, ticks: 8, crashes: 1, silent: true}, "2.12 T"},
		{deep, setting{algorithm: "bully", n: 3, ticks: 8, crashes: 2, restarts: 1, silent: true}, overlap + "3.25 T"},
		{plain, setting{algorithm: "bully", n: 3, ticks: 5, crashes: 1, silent: true}, "2.30 T"},
		{plain, setting{algorithm: "bully", n: 3, ticks: 4, crashes: 1, silent: true}, overlap + "3.00 T"},

		{plain, setting{algorithm: "bully-halt", n: 3, ticks: 8, crashes: 1}, "2.00 T"},
		{plain, setting{algorithm: "bully-halt", n: 3, ticks: 5, crashes: 1, silent: true}, "3.00 T"},
		{deep, setting{algorithm: "bully-halt", n: 3, ticks: 8, crashes: 2, restarts: 1}, "highest-wins fails, 3.00 T"},
		{long, setting{algorithm: "bully-halt", n: 3, ticks: 8, crashes: 2, restarts: 1, silent: true}, "highest-wins fails, 3.50 T"},
		{deep, fenced("bully-halt", setting{n: 3, deaf: two, mute: two}), "0.00 T"},

		{plain, setting{algorithm: "ring", n: 3, ticks: 8, crashes: 1}, "2.00 T"},
		{plain, setting{algorithm: "ring", n: 3, ticks: 8, crashes: 1, late: true}, "2.12 T"},
		{plain, setting{algorithm: "ring", n: 3, ticks: 8, crashes: 2}, "2.38 T"},
		{deep, setting{algorithm: "ring", n: 3, ticks: 8, crashes: 1, restarts: 1}, overlap + "2.00 T"},
		{deep, setting{algorithm: "ring", n: 3, ticks: 5, crashes: 1}, "2.60 T"},
		{deep, setting{algorithm: "ring", n: 3, ticks: 4, crashes: 1}, "converges fails"},

		{deep, fenced("bully", setting{n: 3, crashes: 1}), "1.75 T"},
		{long, fenced("ring", setting{n: 3, crashes: 1}), "3.83 T"},
		{deep, fenced("bully", setting{n: 2, crashes: 1, restarts: 1}), "highest-wins fails, 2.25 T"},
		{long, fenced("ring", setting{n: 2, crashes: 1, restarts: 1}), "highest-wins fails, 3.25 T"},
		{deep, fenced("bully", setting{n: 2, cuts: 1}), "highest-wins fails, 2.25 T"},
		{long, fenced("ring", setting{n: 2, cuts: 1}), "highest-wins fails, 3.25 T"},
		{plain, fenced("bully", setting{n: 3, deaf: two, mute: two}), "0.00 T"},
		{plain, fenced("ring", setting{n: 3, deaf: two, mute: two}), "0.00 T"},
		{plain, fenced("bully", setting{n: 3, deaf: two}), "0.00 T"},
		{plain, fenced("bully", setting{n: 3, mute: two}), "0.00 T"},
		{long, fenced("ring", setting{n: 3, deaf: one, mute: one}), "0.00 T"},
		{long, fenced("bully", setting{n: 3, deaf: both, mute: both}), overlap + "2.83 T"},
		{long, fenced("ring", setting{n: 3, deaf: both, mute: both}), overlap + "4.92 T"},
		{long, fenced("bully", setting{n: 3, deaf: both}), "highest-wins fails, 3.42 T"},
	} {
		t.Run(c.String(), func(t *testing.T) {
			c.require(t)
			report := c.search(t)
			if got := summary(report); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			t.Log(report.States, "states")
		})
	}
}

// fenced has the longest latency, in whole ticks, at which a reply is always in time.
func fenced(algorithm string, s setting) setting {
	s.algorithm, s.fenced, s.ticks, s.silent = algorithm, true, 12, true
	return s
}

func (s setting) String() string {
	name := fmt.Sprintf("%s,n=%d,L=T:%d", s.algorithm, s.n, s.ticks)
	for _, part := range []string{
		fmt.Sprint("fenced=", s.fenced), fmt.Sprint("crashes=", s.crashes), fmt.Sprint("restarts=", s.restarts), fmt.Sprint("cuts=", s.cuts),
		fmt.Sprint("silent=", s.silent), fmt.Sprint("late=", s.late), fmt.Sprint("deaf=", s.deaf), fmt.Sprint("mute=", s.mute),
	} {
		if _, value, _ := strings.Cut(part, "="); value != "0" && value != "false" && value != "[]" {
			name += "," + strings.TrimSuffix(part, "=true")
		}
	}
	return name
}

// altering changes each output.
func altering(alter func(*spec.Output)) layer {
	return func(inner step) step {
		return func(in spec.Input) spec.Output {
			out := inner(in)
			alter(&out)
			return out
		}
	}
}

func without(timer string) layer {
	return altering(func(out *spec.Output) { delete(out.Timed.Set, timer) })
}

// Each setting holds without the mistake.
func TestPlantedMistakesFail(t *testing.T) {
	for _, c := range []struct {
		name string
		setting
		mistake layer
		breaks  spec.Property
	}{
		{"no result timer", setting{algorithm: "bully", n: 3, ticks: 8, crashes: 2, silent: true}, without("result"), spec.Converges},
		{"a turn that never ends", setting{algorithm: "ring", n: 3, ticks: 8, crashes: 2}, without("turn"), spec.Converges},
		{"a wait of one round trip", setting{algorithm: "bully", n: 3, ticks: 8, crashes: 1, silent: true}, altering(func(out *spec.Output) {
			if out.Timed.Set["answer"] > 0 {
				out.Timed.Set["answer"] = timeout / 4
			}
		}), spec.SingleCoordinator},
		{"a dead successor that is not bypassed", setting{algorithm: "ring", n: 3, ticks: 8, crashes: 1}, altering(func(out *spec.Output) {
			out.Timed.Refusals = false
		}), spec.Converges},
		{"replies that name no leader", fenced("bully", setting{n: 3, deaf: two, mute: two}), altering(func(out *spec.Output) {
			for i := range out.Send {
				out.Send[i].Message.Winner = spec.Name{}
			}
		}), spec.Converges},
		{"backing that never ends", fenced("bully", setting{n: 3, crashes: 1}), without("backing"), spec.Converges},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.fenced && c.crashes > 0 {
				deep.require(t)
			}
			report := c.search(t, c.mistake)
			if report.Properties[c.breaks].Verdict != spec.Fails {
				t.Errorf("got %q", summary(report))
			}
			t.Log(report.States, "states")
		})
	}
}

// Unlike the searches above, VerifyTimed also tests that State leaves nothing out.
func TestAUserCanVerifyTheNode(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, c := range []struct {
		depth
		node   node.Config
		config spec.Config
	}{
		{plain, node.Config{Algorithm: "bully"}, spec.Config{IDs: fixture.Ascending(3), Budget: spec.Budget{Crashes: 2}, Timing: spec.Timing{Latency: timeout / 8}}},
		{deep, node.Config{Fenced: true}, spec.Config{IDs: fixture.Ascending(2), Timing: spec.Timing{Latency: timeout / 12, Cuts: 1}}},
	} {
		t.Run(fmt.Sprint("fenced=", c.node.Fenced), func(t *testing.T) {
			c.require(t)
			c.node.Timeout = timeout
			result, err := check.VerifyTimed(t.Context(), func() spec.Process {
				process, _ := node.NewProcess(c.node)
				return process
			}, check.VerifyOptions{Config: c.config})
			if err != nil || result.Verdict != spec.Holds {
				t.Errorf("%v\n%s", err, result.Text)
			}
		})
	}
}
