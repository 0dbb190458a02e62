package search

import (
	"slices"
	"strings"
)

// Shrink returns a run with no episode and no fault that the failure does not need.
// line is where the run failed. firstFailing plays runs until one fails in the same way,
// and returns its index, or -1.
func Shrink(r Run, line int, firstFailing func([]Run) int) Run {
	r.episodes = r.episodes[:r.lines()[line-1].episode+1]
	for {
		simpler := r.simpler()
		i := firstFailing(simpler)
		if i < 0 {
			return r
		}
		r = simpler[i]
	}
}

// simpler returns the runs that lack something of r, with those that lack most first.
func (r Run) simpler() (runs []Run) {
	add := func(episodes ...episode) {
		simpler := r
		simpler.episodes = episodes
		if len(episodes) == 0 || !episodes[0].isCold() {
			simpler.episodes = slices.Insert(episodes, 0, episode{moves: []move{startAll}})
		}
		text := simpler.Schedule()
		if len(text) < len(r.Schedule()) && !slices.ContainsFunc(runs, func(other Run) bool { return other.Schedule() == text }) {
			runs = append(runs, simpler)
		}
	}
	last := r.episodes[len(r.episodes)-1]
	add(last)
	if len(runs) > 0 { // the episodes that are gone took time, and drew random numbers
		again := runs[0]
		again.Seed++
		runs = append(runs, again)
	}
	for i := range len(r.episodes) - 1 {
		add(slices.Delete(slices.Clone(r.episodes), i, i+1)...)
	}
	for i, e := range r.episodes {
		for _, moves := range e.simpler() {
			episodes := slices.Clone(r.episodes)
			episodes[i].moves = moves
			add(slices.DeleteFunc(episodes, func(e episode) bool { return len(e.moves) == 0 })...)
		}
	}
	return runs
}

// simpler returns the episode's moves, each time without one of them, or without a sleep before one.
func (e episode) simpler() (all [][]move) {
	for i, m := range e.moves {
		if m.name != startAll.name {
			all = append(all, slices.Delete(slices.Clone(e.moves), i, i+1))
		}
		if len(m.steps) > 1 && strings.HasPrefix(m.steps[0], "sleep") {
			moves := slices.Clone(e.moves)
			moves[i].steps = m.steps[1:]
			all = append(all, moves)
		}
	}
	return all
}

// Unstalled returns the run's schedule with its strict stall as good as gone.
func (r Run) Unstalled() string {
	var text strings.Builder
	for _, l := range r.lines() {
		if strings.HasSuffix(l.step, alone) {
			l.step = "stall 1ns" + alone
		}
		text.WriteString(l.step + "\n")
	}
	return text.String()
}
