// Package search chooses the runs of a search for failures, and shrinks the one
// that fails. It starts no process: a run is a schedule, which its caller plays.
//
// A run is a few episodes. Each begins and ends with a whole cluster that agrees, and
// has up to three faults. Each message that follows a fault is a point at which the
// next fault can be aimed, so what one episode shows gives the episodes to try next.
package search

import (
	"slices"
	"strings"

	"github.com/elect/elect/internal/faults"
)

// A move is a fault, with the steps that aim it.
type move struct {
	steps []string
	kinds faults.Kinds
	name  string // alike for moves that differ only in the link or the time
}

// leavesDamage reports whether something is down, paused or cut after the move.
func (m move) leavesDamage() bool {
	verb, _, _ := strings.Cut(m.steps[len(m.steps)-1], " ")
	return verb == "kill" || verb == "pause" || verb == "cut"
}

var (
	startAll = move{steps: []string{"start all"}, name: "start"}
	recovery = move{steps: []string{"settle", "recover"}, name: "recover"}
)

type episode struct {
	moves []move

	// What makes it worth trying.
	faults         int
	action, target string // of its last fault
	context        string // the moves before that
	cost           float64
}

func (e episode) isCold() bool { return e.moves[0].name == startAll.name }

func (e episode) crashes() bool {
	return slices.ContainsFunc(e.moves, func(m move) bool { return m.kinds.Has(faults.Crash) })
}

func (e episode) needsRecovery() (needs bool) {
	for _, m := range e.moves {
		needs = m.leavesDamage() || needs && m.steps[len(m.steps)-1] != "recover"
	}
	return needs
}

// A Run is episodes, of which the first starts the cluster.
type Run struct {
	Seed     uint64
	episodes []episode
	restarts bool // a process that is down may be started again
}

// A line is one step of a run's schedule.
type line struct {
	step    string
	episode int
	last    bool // it is the last step of its episode's last move
}

func (r Run) lines() (lines []line) {
	for i, e := range r.episodes {
		for _, m := range e.moves {
			for _, step := range m.steps {
				lines = append(lines, line{step: step, episode: i})
			}
		}
		lines[len(lines)-1].last = true
		lines = append(lines, line{step: "settle", episode: i})
		if e.needsRecovery() && !r.endsWith(e) {
			lines = append(lines, line{step: "recover", episode: i}, line{step: "settle", episode: i})
		}
	}
	return lines
}

// endsWith reports whether the cluster cannot be made whole after an episode.
func (r Run) endsWith(e episode) bool { return e.crashes() && !r.restarts }

// Schedule has one step on each line.
func (r Run) Schedule() string {
	var text strings.Builder
	for _, l := range r.lines() {
		text.WriteString(l.step + "\n")
	}
	return text.String()
}
