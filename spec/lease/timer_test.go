package lease

import (
	"testing"
	"time"
)

// The model's world assumes this order of the timers, and nothing else of time.
func TestTimersKeepTheirOrderWithinTheDriftBound(t *testing.T) {
	for _, timeout := range []time.Duration{time.Microsecond + 3, 200 * time.Millisecond, time.Hour} {
		for _, short := range []Timers{RoundTimer, LeaseTimer} {
			long := short << 1
			if float64(short.Length(timeout))/(1-MaxDrift) >= float64(long.Length(timeout))/(1+MaxDrift) {
				t.Errorf("at %v, a slow %v timer outlasts a fast %v timer", timeout, short, long)
			}
		}
	}
}
