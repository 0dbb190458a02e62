package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// A played job has ended, or is about to.
type played struct {
	job
	seen chan observation
}

// playAll plays the jobs that next gives, on the virtual clock one on each CPU, and gives what each saw to
// done, in order. So what is played does not depend on which job ends first. next may give no job while
// others are under way, and is then asked again. If done returns false, the jobs under way are stopped.
func (r *run) playAll(ctx context.Context, next func(idle bool) (job, bool), done func(job, observation) bool) {
	ctx, stop := context.WithCancel(ctx)
	var waiting []played
	defer func() {
		stop()
		for _, p := range waiting {
			<-p.seen
		}
	}()
	turn := make(chan struct{}) // closed when the last job has got its CPU
	close(turn)
	for {
		for len(waiting) < r.window() {
			j, ok := next(len(waiting) == 0)
			if !ok {
				break
			}
			p := played{r.place(j), make(chan observation, 1)}
			turn = r.launch(ctx, p, turn)
			waiting = append(waiting, p)
		}
		if len(waiting) == 0 {
			return
		}
		first := waiting[0]
		waiting = waiting[1:]
		if !done(first.job, <-first.seen) {
			return
		}
	}
}

// each returns a next for playAll that gives some jobs.
func each(jobs ...job) func(bool) (job, bool) {
	return func(bool) (j job, ok bool) {
		if len(jobs) == 0 {
			return job{}, false
		}
		j, jobs = jobs[0], jobs[1:]
		return j, true
	}
}

// window is how many jobs may be under way. Until the program has worked, the next job may need other options.
func (r *run) window() int {
	if r.Clock != virtualClock || !r.worked || r.report.SharedFile != "" {
		return 1
	}
	return 256
}

// place gives a job its folder, unless it has one that is to be kept.
func (r *run) place(j job) job {
	r.jobs++
	j.Scratch = filepath.Join(r.scratch, fmt.Sprint(r.jobs))
	if j.Dir == "" {
		j.Dir = filepath.Join(j.Scratch, j.Name)
	}
	return j
}

func (r *run) launch(ctx context.Context, p played, turn chan struct{}) (nextTurn chan struct{}) {
	nextTurn = make(chan struct{})
	r.cleaning.Go(func() {
		<-turn
		p.CPU = <-r.cpus
		close(nextTurn)
		seen, wait := r.play(ctx, p.job)
		r.cpus <- p.CPU
		p.seen <- seen
		wait()
		os.RemoveAll(p.Scratch)
	})
	return nextTurn
}

func (r *run) play(ctx context.Context, j job) (seen observation, wait func()) {
	if ctx.Err() != nil {
		return observation{Interrupted: true}, func() {}
	} else if err := os.Mkdir(j.Scratch, 0o777); err != nil {
		return observation{Error: err.Error()}, func() {}
	} else if j.Network == namespaces {
		return j.playInKeeper(ctx)
	}
	return j.play(ctx, r.Clients), func() {}
}

// playOne plays a job by itself.
func (r *run) playOne(ctx context.Context, j job) (seen observation) {
	r.playAll(ctx, each(j), func(_ job, o observation) bool {
		seen = o
		return false
	})
	return seen
}
