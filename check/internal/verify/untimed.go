package verify

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// untimed is the policy of the oracle, where a subject must keep what the reference keeps.
type untimed struct{}

func (untimed) admit(o Options) error {
	if o.Config.Timing != (spec.Timing{}) || o.Tell != "" || o.OneShot || o.Faults != nil {
		return errors.New("a latency, cuts, pauses, times, --faults and --one-shot are for the timed world")
	}
	return nil
}

func (untimed) ladder(v *verifier) (spec.Config, []spec.Config, error) {
	return v.Config, ladder(v.Algorithm, v.Config.Heartbeats), nil
}

// safe allows for this: if any may win, any that restarts may be the winner.
func (untimed) safe(c spec.Config) bool { return c.Recoveries == 0 || c.Winner != spec.Any }

// reference searches the reference algorithm where it stands as the subject does in c.
func (untimed) reference(v *verifier, c spec.Config) (*explore.Report, error) {
	c.IDs = slices.Clone(c.IDs)
	if c.Winner == spec.Lowest {
		for i, id := range c.IDs {
			c.IDs[i] = spec.MaxID - id
		}
	}
	c.Winner, c.Refusals = spec.Highest, false
	w, err := worlds.New(v.Algorithm, c)
	if err != nil {
		return nil, err
	}
	return w.Check(v.ctx, v.limits())
}

func (untimed) world(c *cache, config spec.Config) (world, error) {
	w, err := c.around(config)
	n := len(config.IDs)
	return world{w, func(s model.State, trace *spec.Trace) error {
		_, err := w.Settle(s, trace, 60+10*n*n)
		return err
	}}, err
}

func (untimed) reply(out spec.Output) spec.Output {
	out.Timed = spec.Timed{}
	return out
}

func (untimed) schedules(r runner) []func(*rand.Rand) (run, error) {
	return []func(*rand.Rand) (run, error){r.random}
}

func (untimed) deadline(_ *verifier, config spec.Config) (spec.Config, bool) { return config, false }

func (untimed) provide(c *cache, config *spec.Config, _ error) bool {
	before := *config
	config.Refusals = config.Refusals || c.refusals
	config.Variants = config.Variants || c.withholdsOK()
	return config.Refusals != before.Refusals || config.Variants != before.Variants
}

// withholdsOK reports whether a Bully has met an ELECTION with no OK. Then a
// COORDINATOR must count as the answer, or the Answer timer would fire before it.
func (c *cache) withholdsOK() bool {
	for _, m := range c.machines {
		for _, e := range m.edges {
			answers := func(s spec.Send) bool { return s.To == e.in.From && s.Message.Is(spec.OK) }
			if !c.algorithm.Ring && e.in.Op == spec.OpReceive && e.in.Message.Is(spec.Election) && !slices.ContainsFunc(e.out.Send, answers) {
				return true
			}
		}
	}
	return false
}

// conclude sees whether heartbeats would repair a failure to converge.
func (untimed) conclude(v *verifier, failed *Row) {
	if failed == nil || v.report.Trace.Fails != spec.Converges || failed.Heartbeats || v.cache.stateless {
		return
	}
	config := failed.Config
	config.Heartbeats = true
	v.cache.allow(searchRequests)
	found, err := v.explore(config, hintStates, nil)
	v.report.NeedsHeartbeats = err == nil && found.Properties[spec.Converges].Verdict == spec.Holds
}

func (untimed) words(r *Report) words {
	w := words{
		heading: r.Algorithm,
		assumption: "Timers know what no program can: none fires before the messages that it waits for have arrived, and\n" +
			"  silence sees that the leader is down, or no longer names itself, which a ping cannot. --timed checks real timers.",
		noElection: "Unknown: no election ran after the cold start, so nothing was checked. Allow a crash, or use --timed,\nwhich searches every schedule of the start.\n",
	}
	if r.Rows[0].Variants {
		w.assumption += "\n- The program does not answer every ELECTION with OK, so a COORDINATOR on its way keeps the answer timer from firing too.\n" +
			"  elect check also has the runs in which it does not, and so counts more states."
	}
	if r.Growing == "" {
		w.tooLarge = "Does \"state\" have a counter or a log that keeps growing, or do messages multiply? A timer that stays\n" +
			"armed can fire again and again here; --timed gives it its period.\n" +
			"If the program only sends more messages than the reference, a higher --max-states may do.\n"
	}
	if slices.Contains(r.NeverFired, spec.Heartbeat.String()) {
		w.neverFired = " --heartbeats fires heartbeat."
	}
	return w
}
