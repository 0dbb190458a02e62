package router

import (
	"math"
	"slices"
	"sort"
	"time"
)

type event struct {
	at time.Duration
	do func()
}

// events has the latest first, since most that are added are among the earliest.
type events []event

// at keeps events of one time in the order in which they were added.
func (r *Router) at(when time.Duration, do func()) {
	i := sort.Search(len(r.events), func(i int) bool { return r.events[i].at <= when })
	r.events = slices.Insert(r.events, i, event{when, do})
}

// Next returns the time of the earliest event.
func (r *Router) Next() time.Duration {
	if len(r.events) == 0 {
		return math.MaxInt64
	}
	return r.events[len(r.events)-1].at
}

// Fire does the earliest event.
func (r *Router) Fire() {
	next := r.events[len(r.events)-1]
	r.events = slices.Delete(r.events, len(r.events)-1, len(r.events))
	next.do()
}
