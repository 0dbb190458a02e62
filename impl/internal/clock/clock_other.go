//go:build !linux && !darwin

package clock

import "time"

// Here Go's own clock has to do.
func withSleep() time.Duration    { return 0 }
func withoutSleep() time.Duration { return 0 }
