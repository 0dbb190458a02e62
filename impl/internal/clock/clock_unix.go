//go:build linux || darwin

package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

func withSleep() time.Duration    { return read(countsSleep) }
func withoutSleep() time.Duration { return read(skipsSleep) }

func read(clock int32) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(clock, &now); err != nil {
		panic(err) // every kernel that Go supports has both clocks
	}
	return time.Duration(now.Nano())
}
