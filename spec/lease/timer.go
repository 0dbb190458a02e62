package lease

import (
	"strings"
	"time"
)

// Timers is a set of timers. A timer is the set of itself alone.
type Timers uint8

// The timers, shortest first.
const (
	RoundTimer Timers = 1 << iota // a nominee asks again
	LeaseTimer                    // a holder's authority ends
	GrantTimer                    // a voter is free again
)

// MaxDrift bounds the drift of clocks: there is at most one holder as long as
// the rate of every clock is within this fraction of the true rate.
const MaxDrift = 0.1

// Has reports whether timer is in the set.
func (s Timers) Has(timer Timers) bool { return s&timer != 0 }

// List returns the timers of the set, shortest first.
func (s Timers) List() (list []Timers) {
	for t := RoundTimer; t <= GrantTimer; t <<= 1 {
		if s.Has(t) {
			list = append(list, t)
		}
	}
	return list
}

// Length returns how long a single timer runs, given the timeout that all
// members share.
func (s Timers) Length(timeout time.Duration) time.Duration {
	switch s {
	case RoundTimer:
		return timeout / 4
	case LeaseTimer:
		return timeout
	}
	return timeout + timeout/4
}

// String returns the names in the set, such as "round" or "round+lease".
func (s Timers) String() string {
	var names []string
	for i, name := range []string{"round", "lease", "grant"} {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}
