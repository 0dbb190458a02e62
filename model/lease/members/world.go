package members

import (
	"cmp"
	"slices"
)

// MaxNodes is the most nodes in a world.
const MaxNodes = 5

// A World is an operator who gives single nodes any of Lists, in any order.
type World struct {
	Nodes            int
	First            Set // the members at first
	Lists            Lists
	Changes, Crashes uint8
	Rules
}

// A State is everything that decides what can happen next. States share memory,
// so nobody may change one.
type State struct {
	Reports []Report // all that was ever reported, by sender and in order
	Rosters [MaxNodes]Roster
	Grants  [MaxNodes]Set // the list in which a node's vote may still count
	Waiting Set           // the nodes that are stopped, or in their wait after a start
	Knows   Set           // the nodes whose term is the newest token, or above it

	Changes, Crashes uint8 // what is left
}

// A Step is a rule, with the node and the list that it is for, and its result.
type Step struct {
	Rule string
	Node int // or -1
	List Set // or empty
	To   State
}

// Initial returns the state in which the first members run.
func (w World) Initial() State {
	s := State{Waiting: (1<<w.Nodes - 1) &^ w.First, Knows: w.First, Changes: w.Changes, Crashes: w.Crashes}
	for p := range w.Nodes {
		if w.First.Has(p) {
			s.Rosters[p].Members, s.Grants[p] = w.First, w.First
		}
	}
	return s
}

// Next returns all the steps from s.
func (w World) Next(s State) (steps []Step) {
	for p := range w.Nodes {
		steps = append(steps, w.Learn(s, p)...)
		steps = append(steps, w.disturb(s, p)...)
	}
	for _, list := range w.Lists.All() {
		for voters := range subsets(s.voters(list)) {
			if voters.size() == list.size()/2+1 { // the smallest majority is the worst
				steps = append(steps, Step{"Win", -1, list, s.won(voters)})
			}
		}
	}
	return steps
}

// disturb returns the steps that a fault or the operator makes node p take.
func (w World) disturb(s State, p int) (steps []Step) {
	r, stopped := s.Rosters[p], s
	stopped.Waiting |= 1 << p
	if s.Crashes > 0 && !s.Waiting.Has(p) {
		next := stopped
		next.Crashes--
		steps = append(steps, Step{"Crash", p, 0, next})
	}
	for _, list := range w.Lists.All() {
		if s.Changes > 0 && list != r.Members && (r.Members != 0 || list.Has(p)) {
			next := stopped
			next.Changes--
			next.Rosters[p] = w.Take(r, list)
			steps = append(steps, Step{"Take", p, list, next})
		}
		if s.Changes > 0 && r.Members == 0 && list.Has(p) && w.mayJoinEmpty(s, list) {
			next := stopped
			next.Changes--
			next.Rosters[p].Members = list
			steps = append(steps, Step{"Found", p, list, next})
		}
	}
	return steps
}

// mayJoinEmpty reports whether the members of some list that has taken effect have
// all run with it, and would accept the next.
func (w World) mayJoinEmpty(s State, list Set) bool {
	for q, r := range s.Rosters {
		if !r.Pending() && r.Members.Has(q) && s.allRan(r.Members) && w.Accepts(r.Members, list) {
			return true
		}
	}
	return false
}

func (s State) allRan(list Set) bool {
	for p, r := range s.Rosters {
		ran := r.Former.With(list) == r.Former || r.Members == list && !r.Unused
		if list.Has(p) && !ran {
			return false
		}
	}
	return true
}

// Learn returns the steps that node p takes by itself.
func (w World) Learn(s State, p int) (steps []Step) {
	r := s.Rosters[p]
	switch {
	case r.Members == 0:
		return nil
	case r.Unused:
		s.Rosters[p].Unused = false
		if !w.Waits {
			s.report(p)
		}
		return []Step{{"Start", p, 0, s}}
	case s.Waiting.Has(p):
		return []Step{{"Waited", p, 0, w.become(s, p, r, false)}}
	}
	stays := w.Stays && !r.Members.Has(p)
	var counted []Report
	var present Set
	for _, m := range s.Reports {
		if m.Members != r.Members {
			continue
		}
		present |= 1 << m.From
		if m.Epoch > r.Epoch {
			next := r
			next.Epoch = m.Epoch
			steps = append(steps, Step{"Adopt", p, 0, w.become(s, p, next, false)})
		}
		if r.Pending() && !stays && w.Believes(r, m) {
			steps = append(steps, Step{"Believe", p, 0, w.become(s, p, r.inEffect(m.Since), m.Knows)})
		}
		if r.Pending() && !(stays && m.Pending()) && w.Counts(r, m) {
			counted = append(counted, m)
		}
	}
	if !present.MajorityOf(r.Members) {
		return steps
	}
	for _, knows := range w.settle(counted) {
		steps = append(steps, Step{"Settle", p, 0, w.become(s, p, r.inEffect(r.Epoch), knows)})
	}
	return steps
}

// settle returns, for the choices of reports that suffice, whether one knows the newest token.
func (w World) settle(reports []Report) (outcomes []bool) {
	var chosen []Report
	for choice := 1; choice < 1<<len(reports); choice++ {
		chosen = chosen[:0]
		knows := false
		for i, m := range reports {
			if choice>>i&1 != 0 {
				chosen = append(chosen, m)
				knows = knows || m.Knows
			}
		}
		if !slices.Contains(outcomes, knows) && w.Suffice(chosen) {
			outcomes = append(outcomes, knows)
		}
	}
	return outcomes
}

func (r Roster) inEffect(since uint8) Roster {
	return Roster{Members: r.Members, Epoch: r.Epoch, Since: since}
}

// become gives node p, past its wait, a roster, and perhaps the newest token.
func (w World) become(s State, p int, r Roster, learnsToken bool) State {
	s.Rosters[p], s.Grants[p] = r, 0
	s.Waiting &^= 1 << p
	if w.Votes(r) && r.Members.Has(p) {
		s.Grants[p] = r.Members
	}
	if learnsToken && w.TakesTerms {
		s.Knows |= 1 << p
	}
	s.report(p)
	return s
}

// report keeps the first report of each roster, which has the lowest term. One
// of epoch 0 is of no use to a pending node.
func (s *State) report(p int) {
	m := Report{s.Rosters[p], uint8(p), s.Knows.Has(p)}
	if m.Epoch == 0 || slices.ContainsFunc(s.Reports, func(old Report) bool { return old.From == m.From && old.Roster == m.Roster }) {
		return
	}
	s.Reports = append(slices.Clip(s.Reports), m)
	slices.SortStableFunc(s.Reports, func(a, b Report) int { return cmp.Compare(a.From, b.From) })
}

// won returns the state after voters have given a new token, which nobody else knows.
func (s State) won(voters Set) State {
	s.Knows, s.Reports = voters, slices.Clone(s.Reports)
	for i := range s.Reports {
		s.Reports[i].Knows = false
	}
	return s
}

func (s State) voters(list Set) (voters Set) {
	for p, granted := range s.Grants {
		if granted == list {
			voters |= 1 << p
		}
	}
	return voters
}

func subsets(s Set) func(func(Set) bool) {
	return func(yield func(Set) bool) {
		for subset := s; subset != 0 && yield(subset); {
			subset = (subset - 1) & s
		}
	}
}

// OneList reports whether at most one list has a majority of running votes. With
// the lease's single-holder for each list, there is then at most one holder.
func (w World) OneList(s State) bool {
	count := 0
	for _, list := range w.Lists.All() {
		if s.voters(list).MajorityOf(list) {
			count++
		}
	}
	return count <= 1
}

// KnowsNewest reports whether each majority that could give a token has a node
// that knows the last one, so that tokens rise.
func (w World) KnowsNewest(s State) bool {
	return !slices.ContainsFunc(w.Lists.All(), func(list Set) bool { return (s.voters(list) &^ s.Knows).MajorityOf(list) })
}

// Completes reports false if every node has one list or is excused from it, they
// have nothing more to learn, and yet one is pending.
func (w World) Completes(s State) bool {
	rosters := s.Rosters[:w.Nodes]
	i := slices.IndexFunc(rosters, Roster.Pending)
	if i < 0 {
		return true
	}
	list := rosters[i].Members
	for p, r := range rosters {
		if r.Members != list && !s.excused(p, list) {
			return true
		}
	}
	for p, r := range rosters {
		if r.Members == list && len(w.Learn(s, p)) > 0 {
			return true
		}
	}
	return false
}

// excused reports whether node p left in the last change, and is not on the next list.
func (s State) excused(p int, list Set) bool {
	r := s.Rosters[p]
	left := r.Members != 0 && !r.Pending() && !r.Members.Has(p)
	later := func(other Roster) bool { return other.Since > r.Since+1 }
	return left && !list.Has(p) && !slices.ContainsFunc(s.Rosters[:], later)
}
