package child

import (
	"math/rand/v2"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A tag marks a process and all that descend from it, even those that leave its
// group, its session and its parent. It is a huge random value of a limit that
// is inherited, and that Linux has not enforced since 2.4. Zero is no tag.
type tag uint64

func newTag(pid int) tag {
	limit := unix.Rlimit{Cur: 1<<61 + rand.Uint64N(1<<61), Max: unix.RLIM_INFINITY}
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil) != nil {
		return 0
	}
	return tag(limit.Cur)
}

// signal signals each process that has the tag, and reports whether one of them is alive.
func (t tag) signal(s unix.Signal) (alive bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var limit unix.Rlimit
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && tag(limit.Cur) == t {
			alive = unix.Kill(pid, s) == nil && !isZombie(pid) || alive
		}
	}
	return alive
}
