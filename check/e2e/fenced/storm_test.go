package fenced

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// A storm is a series of faults, and then a lasting split with Majority on one side.
type storm struct {
	Algorithm string
	IDs       []spec.ID
	Faults    []fault
	Majority  []spec.ID
}

type fault struct {
	Kind       string
	P, Q       spec.ID
	Size, Wait time.Duration
	AtHolder   bool // P is whoever leads, if anyone does
}

var storms = rapid.Custom(func(t *rapid.T) storm {
	ids := rapid.OneOf(fixture.IDs(3, 5), fixture.IDs(1, 7)).Draw(t, "ids")
	id := rapid.SampledFrom(slices.SortedFunc(slices.Values(ids), func(a, b spec.ID) int { return cmp.Compare(b, a) }))
	kind := rapid.SampledFrom([]string{"isolate", "heal", "blackout", "restart", "delay", "cut", "kill", "stop", "drain"})
	span := rapid.Map(rapid.IntRange(0, 48), func(n int) time.Duration { return time.Duration(48-n) * timeout / 16 })
	faults := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) fault {
		return fault{kind.Draw(t, "kind"), id.Draw(t, "p"), id.Draw(t, "q"), span.Draw(t, "size"), span.Draw(t, "wait"), rapid.Bool().Draw(t, "at holder")}
	}), 6, 16)
	return storm{
		rapid.SampledFrom(node.Algorithms()).Draw(t, "algorithm"), ids, faults.Draw(t, "faults"),
		rapid.Permutation(ids).Draw(t, "order")[:rapid.IntRange(len(ids)/2+1, len(ids)).Draw(t, "majority")],
	}
})

func (c *cluster) suffer(f fault) {
	for id := range c.holders() {
		if f.AtHolder {
			f.P = id
		}
	}
	switch f.Kind {
	case "isolate":
		c.split(f.P)
	case "heal":
		c.split()
		c.start(c.ids...)
	case "cut":
		c.network.Cut(fmt.Sprint(f.P), fmt.Sprint(f.Q))
	case "delay":
		c.network.Delay(fmt.Sprint(f.P), fmt.Sprint(f.Q), f.Size/2)
	case "kill":
		c.kill(f.P)
	case "drain":
		if m := c.members[f.P]; m != nil {
			m.Drain(context.Background())
			time.AfterFunc(f.Size, m.Undrain)
		}
	case "stop":
		c.stop(f.P)
	case "restart":
		c.kill(f.P)
		c.start(f.P)
	case "blackout", "amnesia": // all but P restart, out of its reach
		c.split(f.P)
		others := slices.DeleteFunc(slices.Clone(c.ids), func(id spec.ID) bool { return id == f.P })
		for _, id := range others {
			c.kill(id)
			if f.Kind == "amnesia" {
				os.RemoveAll(c.folder(id))
			}
		}
		c.start(others...)
	}
	time.Sleep(f.Wait)
}

// run returns an error unless, in the end, the highest of the majority alone
// leads, and keeps its token, and the logs pass the audit.
func (s storm) run(t *testing.T) (leaderships []*leadership, err error) {
	leaderships = simulate(t, s.Algorithm, s.IDs, func(_ *testing.T, c *cluster) {
		var logs []string
		for _, id := range s.IDs {
			logs = append(logs, c.folder(id)+".log")
		}
		c.configure = func(config *node.Config) { config.LogFile = c.folder(config.ID) + ".log" }
		c.start(s.IDs...)
		time.Sleep(2 * timeout)
		for _, f := range s.Faults {
			c.suffer(f)
		}
		c.split(s.Majority...)
		c.start(s.IDs...)
		for _, m := range c.members {
			m.Undrain() // a restart may have come before the drain's end
		}
		time.Sleep(25 * timeout)
		first := c.holders()
		time.Sleep(3 * timeout)
		if top, last := slices.Max(s.Majority), c.holders(); len(last) != 1 || last[top] == 0 || last[top] != first[top] {
			err = fmt.Errorf("%d should lead for good, but the holders are %v and then %v", top, first, last)
		}
		c.stop(s.IDs...)
		err = cmp.Or(err, audit(s.Algorithm, logs))
	})
	return leaderships, cmp.Or(judge(leaderships), err)
}

func audit(algorithm string, paths []string) error {
	var logs []check.Log
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		logs = append(logs, check.Log{Name: path, Reader: file})
	}
	result, err := check.Audit(context.Background(), algorithm, logs...)
	if err == nil && result.Verdict != spec.Holds {
		err = errors.New(result.Text)
	}
	return err
}

func TestStorms(t *testing.T) {
	runs, changes := 0, 0
	testenv.Rapid(t, 8, func(r *rapid.T) {
		leaderships, err := storms.Draw(r, "storm").run(t)
		if err != nil {
			r.Fatal(err, leaderships)
		}
		runs++
		for i := 1; i < len(leaderships); i++ {
			if leaderships[i].id != leaderships[i-1].id {
				changes++
			}
		}
	})
	t.Logf("%d runs, %d changes of holder", runs, changes)
	if changes < runs {
		t.Error("the runs seldom change their holder")
	}
}

func TestTheJudgeCanFail(t *testing.T) {
	for _, bad := range []struct {
		fenced     bool
		kind, want string
	}{
		{false, "isolate", "two leaders"},
		{true, "amnesia", "does not rise"},
	} {
		err := judge(simulate(t, "bully", three, func(_ *testing.T, c *cluster) {
			c.config.Fenced = bad.fenced
			for _, id := range three { // the tokens are ahead of the clock, so they rest on the folders alone
				node.ForceMembers(three, map[spec.ID]string{id: c.folder(id)}, 1<<50)
			}
			c.start(three...)
			time.Sleep(3 * timeout)
			c.suffer(fault{Kind: bad.kind, P: 3, Wait: 5 * timeout})
		}))
		if err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
}
