// Package clock is the clock of leases. Go's monotonic clock stands still while
// the machine is suspended, so a holder that woke would think its lease young.
package clock

import (
	"math"
	"sync/atomic"
	"time"
)

// Now is time.Now, plus the time for which the machine has been suspended since
// this process began. Compare it only with other results of Now.
func Now() time.Time {
	asleep := system.asleep() // first, so that a pause in between can only add to the sum
	return time.Now().Add(asleep)
}

var system = newSleepMeter(withSleep, withoutSleep)

// A sleepMeter finds a suspend as the gap between two clocks. They cannot be read
// at one instant, so it takes the first gap too wide and all later ones too narrow.
// Without a suspend it thus gives exactly 0, as the virtual time of tests needs.
type sleepMeter struct {
	with, without func() time.Duration
	firstGap      time.Duration
	longest       atomic.Int64
}

func newSleepMeter(with, without func() time.Duration) *sleepMeter {
	m := &sleepMeter{with: with, without: without, firstGap: math.MaxInt64}
	for range 5 { // one pair of readings may have a pause between them
		before := without()
		m.firstGap = min(m.firstGap, with()-before)
	}
	return m
}

// asleep never falls.
func (m *sleepMeter) asleep() time.Duration {
	before := m.with()
	gap := before - m.without() - m.firstGap
	for longest := m.longest.Load(); int64(gap) > longest; longest = m.longest.Load() {
		m.longest.CompareAndSwap(longest, int64(gap))
	}
	return time.Duration(m.longest.Load())
}
