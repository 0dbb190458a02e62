package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

const (
	limitStates   = 400_000          // for each search at another latency
	limitRequests = 10_000           // for all of them, at least
	limitTime     = 10 * time.Second // for all of them, if the check has a time limit
	leastWithin   = time.Minute
	noTimers      = 100 * time.Millisecond
)

// ticks is the policy of the world with a clock, where a subject is judged by the properties alone.
type ticks struct{}

func (ticks) admit(Options) error { return nil }

func (ticks) ladder(v *verifier) (spec.Config, []spec.Config, error) {
	base, err := v.withTiming(v.Config)
	rungs := timedLadder()
	if base.Timing.Punctual { // a process whose own clock fires its timers cannot be paused
		rungs = slices.DeleteFunc(rungs, func(c spec.Config) bool { return c.Timing.Pauses > 0 })
	}
	return base, rungs, err
}

// safe allows for this: nothing can keep two from leading after a fault that hides one from the other.
func (ticks) safe(c spec.Config) bool {
	lowRestarts := c.Recoveries == 0 || c.Winner != spec.Any && c.Calm && c.RestartLower
	offers := c.Timing.Offers // all but a stall can make a message later than the latency
	return lowRestarts && c.Drops+c.Timing.Cuts+c.Timing.Pauses+offers.Duplicates+offers.Reorders+offers.Framings == 0
}

func (ticks) reference(*verifier, spec.Config) (*explore.Report, error) {
	return &explore.Report{}, nil
}

func (ticks) world(c *cache, config spec.Config) (world, error) {
	config.Timing.Exact = true
	w, err := c.around(config)
	horizon, enough := c.horizon(config), c.enough(config)
	return world{w, func(s model.State, trace *spec.Trace) error { return watch(w.World, s, trace, horizon, enough) }}, err
}

// watch lets a cut last as long as a pause may and heals it, and runs on until the horizon after the last fault. A run
// that has not agreed for the last third of that time gives model.ErrStepLimit. One that has
// agreed for long enough ends there.
func watch(w model.World, s model.State, trace *spec.Trace, horizon, enough time.Duration) (err error) {
	end, agreed := int(horizon/timedmodel.Tick(w.Config.Timing)), true
	cut := int(w.Config.Timing.Pause / timedmodel.Tick(w.Config.Timing))
	calm, disagreed := int(enough/timedmodel.Tick(w.Config.Timing)), s.Now
	for {
		s, err = timedmodel.Settle(w, s, trace, 8000, func(s model.State) bool {
			if !timedmodel.Agreed(&w, s) {
				disagreed = s.Now
			}
			over := s.Since >= end || min(s.Since, s.Now-disagreed) >= calm
			agreed = agreed && (3*s.Since < 2*end || timedmodel.Agreed(&w, s))
			return !timedmodel.Urgent(s) && (s.Severed != 0 && s.Since >= cut || s.Severed == 0 && over || timedmodel.Late(&w, s))
		})
		if err != nil || trace.Fails != "" || s.Severed == 0 {
			break
		}
		events := w.Enabled(s)
		var step spec.Step
		s, step, _ = w.Apply(s, events[slices.IndexFunc(events, func(e spec.Event) bool { return e.Kind == spec.Heal })])
		trace.Steps, agreed = append(trace.Steps, step), true
	}
	if err == nil && trace.Fails == "" && !agreed {
		return model.ErrStepLimit
	}
	return err
}

func (ticks) reply(out spec.Output) spec.Output { return out }

func (ticks) schedules(r runner) []func(*rand.Rand) (run, error) {
	return []func(*rand.Rand) (run, error){r.lasting(), r.aimed, r.random}
}

func (ticks) provide(_ *cache, config *spec.Config, err error) bool {
	lacks := errors.Is(err, timedmodel.ErrClock)
	config.Timing.Clock = config.Timing.Clock || lacks
	return lacks
}

func (ticks) conclude(v *verifier, failed *Row) {
	rows := v.report.Rows
	twoCrashes := slices.IndexFunc(rows, func(row *Row) bool { return row.Crashes == 2 })
	v.measure(cmp.Or(failed, rows[max(0, twoCrashes)]))
}

func (ticks) words(r *Report) words {
	w := words{
		heading:    "latency " + ms(r.LatencyMS),
		assumption: fmt.Sprintf("Each message arrives within %s, and no timer fires early or more than that late.", ms(r.LatencyMS)),
		noElection: "Unknown: no election ran, since no run leaves the processes without agreement. Allow the leader to crash.\n",
		tooLarge:   "Fewer processes (-n 3), a larger --latency, or a higher --max-time or --max-states may do.\n",
	}
	if r.Rows[0].Timing.Punctual {
		w.assumption = fmt.Sprintf("Each message arrives within %s, and no timer fires early or late, but for rounding up to a tick.", ms(r.LatencyMS))
	}
	if slices.ContainsFunc(r.Rows, func(row *Row) bool { return pauses(row.Config) }) {
		w.assumption += "\n- Nothing is asked while a process is paused or a link is cut, only afterwards."
	}
	if r.Rows[0].Timing.Within == 0 {
		w.unsettled = "To make a run that takes too long a failure, say how long it may take, as in --within 10s.\n"
	}
	return w
}

// pauses reports whether a configuration has a fault that lasts for Timing.Pause.
func pauses(c spec.Config) bool { return c.Timing.Pauses+c.Timing.Cuts > 0 }

// durations returns the shortest and the longest that the subject has set a timer
// to, and the greatest that divides them all. With no timers they are zero.
func (c *cache) durations() (shortest, longest, divisor time.Duration) {
	for _, m := range c.machines {
		for _, e := range m.edges {
			for _, d := range e.out.Timed.Set {
				if d > 0 {
					shortest, longest, divisor = min(d, cmp.Or(shortest, d)), max(longest, d), gcd(divisor, d)
				}
			}
		}
	}
	return shortest, longest, divisor
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// horizon returns how long a random run is watched after its last fault. A subject
// that reads the clock may wait for much longer than any of its timers.
func (c *cache) horizon(config spec.Config) time.Duration {
	shortest, longest, _ := c.durations()
	horizon := max(12*longest, 20*config.Timing.Latency, config.Timing.Within*3/2+longest)
	if config.Timing.Clock {
		return max(horizon, 100*shortest)
	}
	return horizon
}

// enough returns how long all must agree before a run is left. The states of a subject
// that reads the clock never repeat, so each of its runs would go on to the horizon.
func (c *cache) enough(config spec.Config) time.Duration {
	_, longest, _ := c.durations()
	if config.Timing.Clock && (c.failover > 0 || model.Faultless(config)) {
		return max(4*longest, 2*c.failover) + config.Timing.Pause
	}
	return c.horizon(config)
}

// deadline gives a configuration the time by which a subject whose states never repeat must agree.
// With no such bound, a run that never converges would be no failure.
func (ticks) deadline(v *verifier, config spec.Config) (spec.Config, bool) {
	if v.endless() == "" || config.Timing.Within > 0 {
		return config, false
	}
	_, longest, _ := v.cache.durations()
	config.Timing.Within = max(leastWithin, 12*longest, 12*v.cache.failover)
	return config, true
}

// withTiming fills in the latency and the length of a pause, if they are not given.
// It learns the subject's timers from one run, in which the leader crashes.
func (v *verifier) withTiming(c spec.Config) (spec.Config, error) {
	program := timed.Program()
	program.Properties = v.Algorithm.Properties
	v.cache.algorithm, c.Algorithm = program, program.Name
	trial := spec.Config{Algorithm: program.Name, IDs: c.IDs, Budget: spec.Budget{Crashes: 1}, Winner: c.Winner, Refusals: c.Refusals}
	trial.Timing = spec.Timing{Latency: max(time.Millisecond, c.Timing.Latency/10), Clock: c.Timing.Clock}
	if trial.IDs == nil {
		trial.IDs = timedLadder()[0].IDs
	}
	w, err := v.cache.around(trial)
	if err != nil {
		return c, err
	}
	v.cache.allow(runRequests)
	failover, err := timed.Failover(w.World)
	v.cache.failover = cmp.Or(v.cache.failover, failover)
	if errors.Is(err, search.TimeLimit) || err != nil && !errors.Is(err, model.ErrStepLimit) && !isCut(err) {
		return c, err
	}
	shortest, longest, divisor := v.cache.durations()
	if v.cache.stateless { // no proof gains from coarse ticks, and a wait may have to cover a connection and a call
		shortest /= 2
	}
	c.Timing.Latency = cmp.Or(c.Timing.Latency, defaultLatency(shortest, divisor))
	if latency := c.Timing.Latency; c.Timing.Punctual && divisor%latency != 0 && latency%2 == 0 {
		c.Timing.Tick = cmp.Or(c.Timing.Tick, latency/2) // or what is sent between two ticks could have only one delay
	}
	if pauses(c) || v.climbs() {
		c.Timing.Pause = cmp.Or(c.Timing.Pause, timed.DefaultPause(longest, v.cache.failover, c.Timing.Latency))
	}
	return c, nil
}

// defaultLatency is about a quarter of the shortest timer. If it can, it divides
// every duration, so that none is rounded.
func defaultLatency(shortest, divisor time.Duration) time.Duration {
	if shortest == 0 {
		return noTimers
	}
	for _, part := range []time.Duration{4, 3, 5, 6} {
		if latency := shortest / part; latency > 0 && shortest%part == 0 && divisor%latency == 0 {
			return latency
		}
	}
	return max(time.Microsecond, (shortest / 4).Truncate(time.Microsecond))
}

// refine shortens the ticks if the messages of a timer that is shorter than one have
// piled up: rounded down to nothing, it fires again and again while no time passes.
func (v *verifier) refine(row *Row) (refined bool) {
	shortest, _, _ := v.cache.durations()
	tick := cmp.Or(row.Timing.Tick, row.Timing.Latency)
	for row.Cut == pack.TooManyMessages && 0 < shortest && shortest < tick && tick%2 == 0 {
		tick /= 2
		row.Timing.Tick, refined = tick, true
	}
	return refined
}

// checkStart searches every schedule of a cold start whose one schedule does not end.
func (v *verifier) checkStart(row *Row) error {
	c := row.Config
	model.Budgets{}.Allow(&c)
	c.Timing.Pause = 0
	start, err := v.check(c)
	if err == nil && start.failure() != nil {
		*row = *start
	}
	return err
}

// measure finds the worst time of all the rows, and between which two latencies
// one row stops holding. It halves the gap while it is over a tenth and the searches fit.
func (v *verifier) measure(row *Row) {
	r, base := v.report, row.Timing.Latency
	slowest := slices.MaxFunc(r.Rows, func(a, b *Row) int {
		return cmp.Compare(*cmp.Or(a.WorstMS, new(math.Inf(1))), *cmp.Or(b.WorstMS, new(math.Inf(1))))
	})
	r.WorstMS, r.slowest, r.measured = slowest.WorstMS, slowest, row
	if v.endless() != "" {
		return
	}
	_, longest, divisor := v.cache.durations()
	holds, breaks, breaking := base, time.Duration(0), row.failure()
	if breaking != nil {
		holds, breaks = 0, base
	}
	if time.Until(v.cache.deadline) > limitTime {
		v.cache.deadline = time.Now().Add(limitTime)
	}
	v.cache.allow(max(limitRequests, v.cache.requests)) // a figure should not cost more than the verdict did
	for {
		c := row.Config
		c.Timing.Latency = nextLatency(base, longest, holds, breaks)
		if c.Timing.Latency == 0 {
			break
		}
		c.Timing.Tick = max(gcd(c.Timing.Latency, cmp.Or(row.Timing.Tick, base)), gcd(c.Timing.Latency, divisor))
		found, err := v.explore(c, limitStates, row.Required)
		if err != nil {
			break
		}
		tried := &Row{Required: row.Required}
		tried.take(found)
		if tried.failure() != nil {
			breaks, breaking = c.Timing.Latency, tried.failure()
		} else if tried.holds() && v.endless() == "" {
			holds = c.Timing.Latency
		} else {
			break
		}
	}
	if holds > 0 {
		r.HoldsUpToMS, r.BreaksAtMS, r.breaking = float64(holds)/1e6, float64(breaks)/1e6, breaking
	}
	v.tell()
}

// nextLatency returns the latency to try between one that holds and one that breaks, where
// zero is none yet. It returns zero once the gap is small enough.
func nextLatency(base, longest, holds, breaks time.Duration) time.Duration {
	switch {
	case holds == 0 && breaks > base/4:
		return breaks / 2
	case breaks == 0 && holds <= 2*longest:
		return 2 * holds
	case holds > 0 && breaks-holds > breaks/10:
		return (holds + breaks) / 2
	}
	return 0
}

// tell makes the report's trace the run that was asked for. A pass has the slowest by default.
func (v *verifier) tell() {
	r := v.report
	switch {
	case r.Verdict != spec.Holds:
	case v.Tell == "limit":
		r.Trace, r.told = r.breaking, v.Tell
	case r.slowest.worst == nil && r.WorstMS != nil && *r.WorstMS > 0: // only rounding gave that time
		o := v.limits()
		o.States, o.StopAt = r.slowest.States, nil
		if w, err := v.cache.around(r.slowest.Config); err == nil {
			r.Trace, r.ReachedMS, _ = timed.Slowest(v.ctx, w, o) // the verdict stands without them
		}
		r.told = v.Tell
	default:
		r.Trace, r.told = r.slowest.worst, v.Tell
	}
}
