package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/internal/faults"
)

const maxFaults, maxUntried, maxEpisodes = 3, 50_000, 8

// A Config says which faults a program must bear.
type Config struct {
	Kinds     faults.Kinds
	Hold      time.Duration
	AnyWinner bool
	OneShot   bool // it elects once, so a run has one episode
	Seed      uint64
}

// A Planner chooses runs. Its choices depend on the seed and on what it is told, and on nothing else.
type Planner struct {
	Config
	random  *rand.Rand
	runs    int
	untried []episode
	known   map[string]bool // the episodes that have been added, without their times
	tried   map[[3]string]int
	routine map[string]bool // the labels of messages that are sent while all agree

	// ExcuseOverlaps is set once crashes alone have been seen to give two leaders, so that a stall cannot be blamed.
	ExcuseOverlaps bool
}

// NewPlanner returns a planner that knows nothing of the program.
func NewPlanner(c Config) *Planner {
	p := &Planner{Config: c, random: rand.New(rand.NewPCG(c.Seed, 2)), known: map[string]bool{}, tried: map[[3]string]int{}, routine: map[string]bool{}}
	p.addOpenings()
	return p
}

const calm = "calm"

func (p *Planner) addOpenings() {
	if p.OneShot {
		return
	}
	p.add(episode{moves: []move{{steps: []string{"sleep " + p.while()}, name: calm}}, faults: 1, cost: -1})
	for _, a := range openings {
		if p.Kinds.Has(a.kind) {
			m := p.move("sleep WHILE", a, "")
			p.add(episode{moves: []move{m}, faults: 1, action: m.name, cost: a.cost})
		}
	}
}

func (p *Planner) add(e episode) {
	var key strings.Builder
	for _, m := range e.moves {
		if link, _, isAimed := strings.Cut(m.steps[0], " saying "); isAimed {
			key.WriteString(link)
		}
		key.WriteString(m.name + "\n")
	}
	if !p.known[key.String()] && len(p.untried) < maxUntried {
		p.known[key.String()] = true
		p.untried = append(p.untried, e)
	}
}

// Next returns a run. It reports false if there is nothing to try until it has been told more.
func (p *Planner) Next() (r Run, ok bool) {
	r = Run{Seed: p.random.Uint64() >> 32, restarts: p.Kinds.Has(faults.Restart)}
	first, chosen := episode{moves: []move{startAll}, faults: 1}, p.runs == 0
	// The first runs are short, so that what they show is known soon.
	for range min(maxEpisodes, 1+p.runs/2) {
		e, found := p.take(func(e episode) bool { return !e.isCold() || !chosen })
		if !found {
			break
		}
		chosen = true
		if e.isCold() {
			first = e
		} else {
			r.episodes = append(r.episodes, e)
		}
		if p.OneShot || r.endsWith(e) {
			break
		}
	}
	r.episodes = slices.Insert(r.episodes, 0, first)
	p.runs++
	return r, chosen
}

// Again starts over with other times and seeds, once all has been tried. It reports false if that is of no use.
func (p *Planner) Again() bool {
	clear(p.known)
	p.addOpenings()
	return !p.OneShot
}

// take removes the episode that is least like those that have been tried, among a sample of them.
func (p *Planner) take(allowed func(episode) bool) (e episode, found bool) {
	const sample = 2000
	best, lowest := -1, 0.0
	for k := range min(sample, len(p.untried)) {
		i := k // the oldest are the simplest, so some of them are always looked at
		if len(p.untried) > sample && k > sample/4 {
			i = p.random.IntN(len(p.untried))
		}
		if score := p.score(p.untried[i]); allowed(p.untried[i]) && (best < 0 || score < lowest) {
			best, lowest = i, score
		}
	}
	if best < 0 {
		return episode{}, false
	}
	e = p.untried[best]
	p.untried = slices.Delete(p.untried, best, best+1)
	for _, key := range e.keys() {
		p.tried[key]++
	}
	return p.strict(e), true
}

func (e episode) keys() [3][3]string {
	return [3][3]string{{e.action, "-", "-"}, {e.action, e.target, "-"}, {e.action, e.target, e.context}}
}

func (p *Planner) score(e episode) float64 {
	keys := e.keys()
	score := float64(e.faults) + e.cost + p.random.Float64()/2
	score += 0.01 * float64(p.tried[keys[0]])
	score += 0.3 * float64(min(3, p.tried[keys[1]]))
	score += 0.8 * float64(p.tried[keys[2]])
	if p.routine[e.target] {
		score += 0.5
	}
	return score
}

// excusesNoOverlap reports whether the episode is a stall, after nothing but kills.
func (e episode) excusesNoOverlap() bool {
	last := len(e.moves) - 1
	return e.moves[last].kinds.Has(faults.Stall) && !slices.ContainsFunc(e.moves[:last], func(m move) bool {
		return m.name != calm && !strings.HasPrefix(m.steps[len(m.steps)-1], "kill")
	})
}

// strict makes a stall forbid an overlap, if nothing else could excuse one.
func (p *Planner) strict(e episode) episode {
	if last := len(e.moves) - 1; e.excusesNoOverlap() && !p.ExcuseOverlaps {
		m := e.moves[last]
		m.steps = []string{m.steps[0], m.steps[1] + alone}
		e.moves = append(e.moves[:last:last], m)
	}
	return e
}

const alone = " without overlap"

// Learn takes the points that followed the steps of a run, by their lines.
func (p *Planner) Learn(r Run, points map[int][]Point) {
	for i, l := range r.lines() {
		e := r.episodes[l.episode]
		after, played := points[i+1]
		switch {
		case !played || e.faults == maxFaults:
		case l.last:
			p.extend(e, after)
		case l.step == "recover" && !slices.ContainsFunc(e.moves, func(m move) bool { return m.name == recovery.name }):
			e.moves = append(slices.Clone(e.moves), recovery)
			e.cost += 0.3
			p.extend(e, after)
		}
	}
}

// extend adds the episodes that are e and one more fault.
func (p *Planner) extend(e episode, points []Point) {
	var context []string
	for _, m := range e.moves {
		context = append(context, m.name)
	}
	add := func(aim string, a action, target string) {
		if !p.Kinds.Has(a.kind) || !a.canFollow(e) {
			return
		}
		moves := append(slices.Clone(e.moves), p.move(aim, a, target))
		for i := range e.moves { // the new fault may excuse an overlap
			moves[i].steps = strings.Split(strings.TrimSuffix(strings.Join(moves[i].steps, "; "), alone), "; ")
		}
		longer := episode{moves, e.faults + 1, a.steps, target, strings.Join(context, "; "), max(0, e.cost) + a.cost}
		if longer.excusesNoOverlap() { // so it tests more than the same stall does elsewhere
			longer.action, longer.cost = a.steps+alone, max(0, e.cost)
		}
		p.add(longer)
	}
	for _, at := range points {
		p.routine[at.Label] = p.routine[at.Label] || len(e.moves) == 1 && e.moves[0].name == calm
		for _, a := range aimed {
			if a.canBeAimed(at) {
				add(p.await(at), a, at.Label)
			}
		}
	}
	for _, a := range timed {
		add("sleep WHILE", a, "")
	}
}
