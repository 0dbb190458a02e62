package mdd

import (
	"maps"
	"slices"
)

// A Closure finds all the states that some changes can reach. The changes need
// not be known in advance, since it announces each value that it meets.
type Closure struct {
	*Forest
	meet   func(level int, value uint32)
	met    []map[uint32]bool // by level
	byTop  [][]*Change       // by their top level
	taken  map[*Change]bool  // has each change, and is true if some state passed its tests
	closed map[Set]Set
}

// Closure returns a closure that calls meet once for each value at each level
// of a reachable state. By the time that meet has been given all the values
// that a change needs at the levels that it moves, the change must have been added.
func (f *Forest) Closure(meet func(level int, value uint32)) *Closure {
	return &Closure{
		Forest: f, meet: meet, met: valueSets(f.levels), byTop: make([][]*Change, f.levels),
		taken: map[*Change]bool{}, closed: map[Set]Set{Empty: Empty, unit: unit},
	}
}

func valueSets(levels int) (sets []map[uint32]bool) {
	for range levels {
		sets = append(sets, map[uint32]bool{})
	}
	return sets
}

// Add adds a change.
func (c *Closure) Add(change *Change) {
	if _, added := c.taken[change]; !added {
		c.taken[change], c.byTop[change.Level] = false, append(c.byTop[change.Level], change)
	}
}

// Taken reports whether some state reached so far passes the change's tests.
func (c *Closure) Taken(change *Change) bool { return c.taken[change] }

// Of returns the states that can be reached from those of s.
func (c *Closure) Of(s Set) Set { return c.close(0, s) }

// close saturates: it closes the lower levels before it tries the changes that
// begin at this one. Closing all their images together, and not each as it is
// made, is twenty times as fast for seven processes.
func (c *Closure) close(level int, from Set) Set {
	if s, known := c.closed[from]; known {
		return s
	}
	for s := from; c.err == nil; {
		base := len(c.work)
		for _, a := range c.of(s) {
			if !c.met[level][a.value] {
				c.met[level][a.value] = true
				c.meet(level, a.value)
			}
			a.rest = c.close(level+1, a.rest)
			c.work = append(c.work, a)
		}
		before := c.finish(base)
		s = before
		for _, change := range c.byTop[level] {
			if image := c.image(level, s, change); image != Empty {
				c.taken[change], s = true, c.Union(s, image)
			}
		}
		if s == before {
			c.closed[from], c.closed[s] = s, s
			return s
		}
	}
	return Empty
}

// Ends reports whether it can show that every run of these changes among the
// states reached is finite. It looks at each level alone, so false shows nothing.
//
// In an endless run some changes are made again and again. At each level that
// such a change moves, it either keeps the value, or leaves a value that such
// changes enter again and again. Ends discards what cannot meet that condition,
// until no change is left.
func (c *Closure) Ends(changes []*Change) bool {
	live := slices.DeleteFunc(slices.Clone(changes), func(change *Change) bool { return !c.taken[change] })
	for recurring := c.met; len(live) > 0 && c.err == nil; {
		before, entered := len(live), valueSets(c.levels)
		live = slices.DeleteFunc(live, func(change *Change) bool { return !c.mayRecur(change, recurring) })
		for _, change := range live {
			for ; change != nil; change = change.below(change.Level) {
				for value := range recurring[change.Level] {
					c.tick()
					if c.err != nil {
						return false
					}
					if next, ok := change.apply(change.Level, value); ok && next != value && recurring[change.Level][next] {
						entered[change.Level][next] = true
					}
				}
			}
		}
		if len(live) == before && slices.EqualFunc(entered, recurring, maps.Equal) {
			return false
		}
		recurring = entered
	}
	return c.err == nil
}

func (c *Closure) mayRecur(change *Change, recurring []map[uint32]bool) bool {
levels:
	for ; change != nil && c.err == nil; change = change.below(change.Level) {
		for value := range c.met[change.Level] {
			c.tick()
			if next, ok := change.apply(change.Level, value); ok && (next == value || recurring[change.Level][value]) {
				continue levels
			}
		}
		return false
	}
	return true
}
