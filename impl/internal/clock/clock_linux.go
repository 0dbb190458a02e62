package clock

import "golang.org/x/sys/unix"

const countsSleep, skipsSleep = unix.CLOCK_BOOTTIME, unix.CLOCK_MONOTONIC
