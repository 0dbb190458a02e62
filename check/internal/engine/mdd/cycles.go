package mdd

// Recurrent returns a set that has every state which a certain kind of run
// visits again and again, and maybe others. Such a run stays within some of the
// states reached, visits the marked ones again and again, makes the recurring
// changes again and again, and is strongly fair to each event, which is a list
// of changes. So Empty means that there is no such run.
//
// The states that the run keeps visiting all reach one another. So each follows
// a marked one and a recurring change, and one that enables an event follows
// that event. Recurrent discards the states that do not, until all do.
func (c *Closure) Recurrent(within, marked Set, recurring []*Change, events [][]*Change) Set {
	// What follows a set includes what does so by way of states that are discarded, which only keeps more.
	following := func(s Set) Set { return c.Intersect(within, c.Of(c.Intersect(within, s))) }
	for before := Empty; within != before && c.err == nil; {
		before = within
		within = following(c.images(within, recurring))
		within = following(marked)
		if within != before {
			continue // fairness costs the most, and is seldom needed
		}
		for _, event := range events {
			var enabled Set
			for _, change := range event {
				enabled = c.Union(enabled, c.Image(within, c.tests(change)))
			}
			if enabled != Empty {
				within = c.Minus(within, c.Minus(enabled, following(c.images(enabled, event))))
			}
		}
	}
	return within
}

func (f *Forest) images(s Set, changes []*Change) (images Set) {
	for _, change := range changes {
		images = f.Union(images, f.Image(s, change))
	}
	return images
}

// tests returns the change that has the tests of c, and moves nothing.
func (f *Forest) tests(c *Change) *Change {
	var moves []Move
	for ; c != nil; c = c.below(c.Level) {
		moves = append(moves, Move{c.Level, passes{c}})
	}
	return f.Change(moves...)
}

// passes tests what a change does at its top level.
type passes struct{ *Change }

func (p passes) Apply(value uint32) (uint32, bool) {
	_, ok := p.apply(p.Level, value)
	return value, ok
}
