package chaos

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/check/internal/chaos/search"
	"github.com/elect/elect/spec"
)

const searchName = "search"

// By default the search ends a while after the command began, but it has some time even if the
// fixed schedules were slow. A failure is then shrunk for a bounded time, and replayed.
const (
	usualEnd, leastSearch, longestShrink = 50 * time.Second, 20 * time.Second, 20 * time.Second
	replays                              = 4
	leastRuns                            = 8 // with fewer the search is too short to pass; even these need not play every first fault
)

// A finding is a run that failed.
type finding struct {
	run  search.Run
	job  job
	seen observation
}

func (r *run) searchJob(run search.Run) job {
	j := r.job(searchName, run.Schedule(), run.Seed)
	j.Searching = true
	return j
}

// searchContext leaves some of --max-time for a failure to be shrunk.
func (r *run) searchContext(ctx context.Context) (context.Context, func()) {
	if r.MaxTime > 0 {
		return context.WithDeadline(ctx, r.began.Add(r.MaxTime-min(r.MaxTime/8, longestShrink)))
	}
	return context.WithCancel(ctx)
}

// hasEnough reports whether a search with no limits of its own, which began at a time, may end.
func (r *run) hasEnough(covered *Coverage, began time.Time) bool {
	return r.MaxTime == 0 && r.Runs == 0 && covered.Runs >= leastRuns && time.Since(began) >= leastSearch && time.Since(r.began) >= usualEnd
}

func (r *run) search(ctx context.Context) error {
	planner := search.NewPlanner(search.Config{Kinds: r.kinds, Hold: r.Hold, AnyWinner: r.config.Winner == spec.Any, OneShot: r.OneShot, Seed: r.Seed})
	searching, stop := r.searchContext(ctx)
	defer stop()
	o := Outcome{Name: searchName, Result: Passed, Covered: &Coverage{}}
	for {
		found, err := r.find(searching, planner, &o)
		switch {
		case err == ErrNeverWorked:
			r.judge(ctx, &o, found.job, found.seen)
		case err != nil:
			return err
		case found != nil:
			found = r.shrink(ctx, *found)
			if found.seen.Failure.Symptom == cluster.Race && r.overlapsAnyway(ctx, found.run) {
				planner.ExcuseOverlaps = true
				continue
			}
			r.present(ctx, &o, *found)
		case ctx.Err() != nil:
			o.skip(interruption(ctx))
		case o.Covered.Runs < min(leastRuns, cmp.Or(r.Runs, leastRuns)) && searching.Err() != nil:
			o.skip("there was time for too few runs: give more with --max-time")
		}
		r.add(o)
		return err
	}
}

// find plays runs until one fails.
func (r *run) find(ctx context.Context, planner *search.Planner, o *Outcome) (found *finding, err error) {
	var underWay []search.Run
	began := time.Now()
	next := func(idle bool) (job, bool) {
		if ctx.Err() != nil || r.Runs > 0 && o.Covered.Runs+len(underWay) >= r.Runs {
			return job{}, false
		}
		if len(underWay) >= 4+o.Covered.Runs/4 { // whatever the number of CPUs, so that a seed gives one search on any machine
			return job{}, false
		}
		run, ok := planner.Next()
		if !ok && idle && planner.Again() {
			run, ok = planner.Next()
		}
		if ok {
			underWay = append(underWay, run)
		}
		return r.searchJob(run), ok
	}
	r.playAll(ctx, next, func(j job, seen observation) bool {
		run := underWay[0]
		underWay = underWay[1:]
		err = r.weigh(seen)
		o.Covered.add(seen)
		r.report.count(seen)
		o.skip(j.doubtOfOverlaps(seen))
		o.skip(seen.Late)
		excused := seen.Failure != nil && seen.Failure.Symptom == cluster.Race && planner.ExcuseOverlaps
		if seen.Failure != nil && !excused {
			found = &finding{run, j, seen}
		}
		planner.Learn(run, seen.Points)
		return err == nil && found == nil && !r.hasEnough(o.Covered, began)
	})
	return found, err
}

func (f finding) isRepeatedBy(seen observation) bool {
	return seen.Failure != nil && seen.Failure.Symptom == f.seen.Failure.Symptom
}

func (r *run) shrink(ctx context.Context, f finding) *finding {
	ctx, stop := context.WithTimeout(ctx, longestShrink)
	defer stop()
	f.run = search.Shrink(f.run, max(1, f.seen.Line), func(runs []search.Run) (failing int) {
		var jobs []job
		for _, run := range runs {
			jobs = append(jobs, r.searchJob(run))
		}
		failing, played := -1, 0
		r.playAll(ctx, each(jobs...), func(j job, seen observation) bool {
			if f.isRepeatedBy(seen) {
				failing, f.job, f.seen = played, j, seen
			}
			played++
			return failing < 0
		})
		return failing
	})
	return &f
}

// overlapsAnyway reports whether a run may have two leaders without its stall too.
func (r *run) overlapsAnyway(ctx context.Context, run search.Run) (anyway bool) {
	var jobs []job
	for i := range uint64(3) {
		j := r.searchJob(run)
		j.Text, j.Seed = run.Unstalled(), run.Seed+i
		jobs = append(jobs, j)
	}
	r.playAll(ctx, each(jobs...), func(_ job, seen observation) bool {
		anyway = seen.Interrupted || len(seen.Overlaps) > 0 && seen.Failure != nil
		return !anyway
	})
	return anyway
}

// present reports a failure by the steps that it took, and counts how often they repeat it.
func (r *run) present(ctx context.Context, o *Outcome, f finding) {
	var taken []string
	for i, step := range strings.Split(f.job.Text, "\n") {
		pending := i+1 > f.seen.Line // a process can end in the middle of an episode
		if !slices.Contains(f.seen.LeftOut, i+1) && !pending {
			taken = append(taken, step)
		}
	}
	if len(taken) == 0 || taken[len(taken)-1] != "settle" {
		taken = append(taken, "settle")
	}
	j := f.job
	j.Text, j.Searching, j.Dir = strings.Join(taken, "\n")+"\n", false, ""
	j.Deadline, j.Stretch = f.seen.Deadline, false
	steps, _ := j.steps()
	o.Needs, o.Steps, o.Replays = schedule.KindsOf(steps), taken, &Replays{}
	r.playAll(ctx, each(slices.Repeat([]job{j}, replays)...), func(_ job, seen observation) bool {
		if !seen.Interrupted {
			o.Replays.Played++
		}
		if j.failures(seen) != nil {
			o.Replays.Failed++
		}
		return true
	})
	o.Reason = ""
	r.judge(ctx, o, j, f.seen)
}
