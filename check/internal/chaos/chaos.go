// Package chaos tests any election program as real processes on one machine. It
// kills, pauses and restarts them, spoils their links, and reports whether they
// come to agree on a leader. It needs Unix.
//
// A test that has clients of its own gives them to Run in Hooks.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/internal/faults"
	"github.com/elect/elect/spec"
)

// Hooks let the caller take part in a run. Each may be nil.
type Hooks struct {
	// Clients runs beside each scenario, from before the first process starts.
	// ctx ends with the scenario. The processes stay as it left them until
	// Clients returns, so there is time for a last read. They are behind
	// proxies and on the real clock, since it could not reach into namespaces.
	Clients func(ctx context.Context, scenario string, members map[spec.ID]Addresses)

	// Progress is called as each scenario ends.
	Progress func(Outcome)
}

// Addresses are a process's {addr}, {status-addr} and {extra-addr}, each as
// HOST:PORT. They survive its restarts, and no cut stands before them.
type Addresses struct{ Peer, Status, Extra string }

// ErrNeverWorked comes with a Report, whose last scenario has the program's output.
var ErrNeverWorked = errors.New("the program did not get as far as its first election")

type run struct {
	Options // with the network, clock, hold and deadline that are in use
	asked   Options
	Hooks
	config cluster.Config
	kinds  faults.Kinds
	report Report
	began  time.Time
	worked bool // the program has converged once, so a crash is a finding and no mistake in the options

	scratch  string
	jobs     int
	cpus     chan int // that no job is using
	cleaning sync.WaitGroup
}

// Run plays each scenario on a fresh cluster, and leaves no process behind. It
// returns an error for bad options and for a program that does not start. The
// end of ctx is no error: the scenarios that remain are skipped.
func Run(ctx context.Context, options Options, hooks Hooks) (Report, error) {
	r := &run{Options: options, asked: options, Hooks: hooks, began: time.Now()}
	chosen, err := r.validate()
	if err != nil {
		return Report{}, err
	}
	if r.MaxTime > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, r.MaxTime-min(r.MaxTime/10, keeperGrace), errOutOfTime)
		defer cancel()
	}
	scratch, remove, err := child.TempDir("elect-chaos-")
	if err != nil {
		return Report{}, err
	}
	defer remove()
	defer r.cleaning.Wait()
	r.scratch = scratch
	cpus := clock.CPUs()
	if cpus == nil {
		cpus = []int{0}
	}
	r.cpus = make(chan int, len(cpus))
	for _, cpu := range cpus {
		r.cpus <- cpu
	}
	r.report = Report{Version: 1, IDs: r.IDs, Seed: r.Seed, Fenced: r.Fenced, Winner: r.config.Winner, Majority: r.config.Majority, Faults: r.kinds}
	if err := r.chooseSetting(ctx); err != nil {
		return Report{}, err
	}
	err = r.playInTime(ctx, chosen)
	for err == errBeginAgain {
		err = r.clearKept()
		if err == nil {
			err = r.playInTime(ctx, chosen)
		}
	}
	if err != nil && err != ErrNeverWorked {
		return Report{}, err
	}
	r.report.Verdict = r.report.verdict()
	return r.report, err
}

var (
	errOutOfTime  = errors.New("--max-time has passed: give more time, or fewer scenarios")
	errTooSlow    = fmt.Errorf("%v have passed: give more time with --max-time", longestDefault)
	errBeginAgain = errors.New("the program needs another setting")
)

// longestDefault ends a default run on the virtual clock, which takes a minute unless the program is slow.
const longestDefault = 5 * time.Minute

func (r *run) playInTime(ctx context.Context, chosen []scenario) error {
	if r.Clock == virtualClock && r.MaxTime == 0 && r.Runs == 0 && r.Repeat <= 1 && len(r.Scenarios)+len(r.Schedules) == 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, longestDefault, errTooSlow)
		defer cancel()
	}
	return r.playScenarios(ctx, chosen)
}

func (r *run) validate() (chosen []scenario, err error) {
	r.config, err = r.asked.config()
	if err != nil {
		return nil, err
	}
	r.kinds, err = faults.Choose(r.Faults, r.OneShot)
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(r.Keep); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty, and the processes must not find an earlier run's files", r.Keep)
	}
	return r.choose()
}

func (r *run) job(name, text string, seed uint64) job {
	j := job{Options: r.Options, Name: name, Text: text, Stretch: r.asked.Deadline == 0}
	j.Seed, j.Schedules = seed, nil
	return j
}

// plan returns the job of one repeat of a scenario. What the options give wins over what its schedule sets.
func (r *run) plan(s scenario, repeat int) job {
	seed := r.Seed + uint64(repeat)
	text := s.text(&writer{Options: r.Options, ranked: r.config.ByPrecedence(), quorum: r.config.Quorum(), kinds: r.kinds,
		cuts: r.report.Cuts, random: rand.New(rand.NewPCG(seed, 0))})
	j := r.job(s.name, text, *cmp.Or(s.set.Seed, &seed))
	j.Alone = len(r.Scenarios)+len(r.Schedules) == 1 && r.Repeat <= 1
	j.Hold, j.Deadline = cmp.Or(r.asked.Hold, s.set.Hold, r.Hold), cmp.Or(r.asked.Deadline, s.set.Deadline, r.Deadline)
	j.Stretch = j.Stretch && s.set.Deadline == 0
	return j
}

// needsTimes reports whether a scenario would use a hold time or a deadline that nobody has given.
func (r *run) needsTimes(s scenario) bool {
	return cmp.Or(r.asked.Hold, s.set.Hold) == 0 || cmp.Or(r.asked.Deadline, s.set.Deadline) == 0
}

// obstacle says why a scenario cannot be played, if it cannot, and whether it then does not apply.
func (r *run) obstacle(s scenario, j job) (why string, leftOut bool) {
	steps, _ := j.steps() // if they are wrong, the job says so
	if needed := schedule.KindsOf(steps); !s.own && !r.kinds.Has(needed...) {
		return fmt.Sprintf("it needs the faults %v", needed), !s.asked
	} else if s.needsMajority && !r.config.Majority {
		return "it needs --majority or --fenced", !s.asked
	} else if r.Clock != virtualClock && (s.searches || slices.ContainsFunc(steps, schedule.Step.IsAimed)) {
		return "it needs the virtual clock", !s.asked
	}
	for _, step := range steps {
		if kind := step.Fault.Kind; kind != "" && kind.NeedsPackets() && r.Network != namespaces {
			return fmt.Sprintf("it needs namespaces, to %s packets", kind), !s.asked
		} else if kind != "" && !r.report.Cuts {
			return "it needs cuts, and no proxies stand between the processes", s.needsMajority && !s.asked
		}
	}
	return "", false
}

// playScenarios plays the fixed schedules, and then searches.
func (r *run) playScenarios(ctx context.Context, chosen []scenario) (err error) {
	r.report.Scenarios, r.report.LeftOut, r.report.Covered, r.report.Derived = nil, nil, Coverage{}, false
	if r.Clock == virtualClock && slices.ContainsFunc(chosen, r.needsTimes) {
		r.deriveTimes(ctx)
	}
	var jobs []job
	var outcomes []Outcome // of those jobs before they are played, and of the scenarios that are skipped
	searches := false
	for _, s := range chosen {
		first := r.plan(s, 0)
		switch why, leftOut := r.obstacle(s, first); {
		case leftOut:
			r.report.LeftOut = append(r.report.LeftOut, s.name)
		case why != "":
			outcomes = append(outcomes, Outcome{Name: s.name, Result: Skipped, Reason: why})
		case s.searches:
			searches = true
		default:
			jobs, outcomes = r.repeat(s, first, jobs, outcomes)
		}
	}
	r.playAll(ctx, each(jobs...), func(j job, seen observation) bool {
		outcomes = r.addSkipped(outcomes)
		err = r.conclude(ctx, outcomes[0], j, seen)
		outcomes = outcomes[1:]
		return err == nil
	})
	if err != nil {
		return err
	}
	r.addSkipped(outcomes)
	if searches {
		return r.search(ctx)
	}
	return nil
}

// addSkipped reports the outcomes up to the next that has a job, and returns the rest.
func (r *run) addSkipped(outcomes []Outcome) []Outcome {
	for len(outcomes) > 0 && outcomes[0].Result == Skipped {
		r.add(outcomes[0])
		outcomes = outcomes[1:]
	}
	return outcomes
}

func (r *run) repeat(s scenario, j job, jobs []job, outcomes []Outcome) ([]job, []Outcome) {
	for i := range max(1, r.Repeat) {
		if i > 0 {
			j = r.plan(s, i)
		}
		outcome := Outcome{Name: s.name}
		if r.Repeat > 1 {
			outcome.Run = i + 1
		}
		if r.Keep != "" {
			j.Dir, _ = filepath.Abs(filepath.Join(r.Keep, outcome.label()))
		}
		jobs, outcomes = append(jobs, j), append(outcomes, outcome)
	}
	return jobs, outcomes
}

// weigh returns an error if what a job saw ends the whole run.
func (r *run) weigh(seen observation) error {
	spoiled := r.noteSharedFile(seen)
	r.worked = r.worked || len(seen.Phases) > 0 && seen.Phases[0].Converged
	switch {
	case seen.Error != "":
		return errors.New(seen.Error)
	case spoiled:
		return errBeginAgain
	case seen.Failure == nil || r.worked:
		return nil
	case seen.UseProxies && r.asked.Network == "" && word(r.asked.Clock) != virtualClock:
		// The first election has failed, and the program listens at ::1 or tries a loopback service of the machine.
		r.useNetwork(proxies, seen.Misfit)
		return errBeginAgain
	case seen.Failure.Symptom == cluster.Broken:
		return ErrNeverWorked
	}
	return nil
}

func (r *run) conclude(ctx context.Context, o Outcome, j job, seen observation) error {
	err := r.weigh(seen)
	if err != nil && err != ErrNeverWorked {
		return err
	}
	r.report.count(seen)
	r.report.HoldMillis, r.report.DeadlineMillis = j.Hold.Milliseconds(), j.Deadline.Milliseconds() // which its schedule may have set
	r.judge(ctx, &o, j, seen)
	r.add(o)
	return err
}

func (r *run) add(o Outcome) {
	o.brief = o.Covered == nil && r.report.number(Failed) > 0
	r.report.Scenarios = append(r.report.Scenarios, o)
	if r.Progress != nil {
		r.Progress(o)
	}
}
