package child

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// deathSignals has the kernel kill process groups when this process dies, so no
// other process has to be alive for that. Each group has a pair of sockets, both
// set to send it SIGKILL in place of SIGIO. Whichever the kernel closes first,
// the other sees the hang-up.
type deathSignals struct {
	lowest   int // of the sockets' descriptors
	pairs    map[int][2]int
	forgetAt int // this many pairs
}

func newDeathSignals(lowest int) *deathSignals {
	return &deathSignals{lowest: lowest, pairs: map[int][2]int{}}
}

// add takes a group, or a process that is about to make one.
func (d *deathSignals) add(group int) (err error) {
	d.forgetEmpty()
	pair, known := d.pairs[group]
	if !known {
		pair, err = d.newPair()
		if err != nil {
			return err
		}
		d.pairs[group] = pair
	}
	for _, fd := range pair { // a known one too, since the id may have been an earlier group's
		_, ownerErr := unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -group)
		_, signalErr := unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
		_, asyncErr := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC)
		err = cmp.Or(err, ownerErr, signalErr, asyncErr)
	}
	return err
}

func (d *deathSignals) newPair() (pair [2]int, err error) {
	made, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return pair, err
	}
	defer closePair(made)
	pair[0], err = unix.FcntlInt(uintptr(made[0]), unix.F_DUPFD_CLOEXEC, d.lowest)
	if err != nil {
		return pair, err
	}
	pair[1], err = unix.FcntlInt(uintptr(made[1]), unix.F_DUPFD_CLOEXEC, d.lowest)
	if err != nil {
		unix.Close(pair[0])
	}
	return pair, err
}

// forgetEmpty looks at all groups, and so only after their number has grown by an eighth.
func (d *deathSignals) forgetEmpty() {
	if len(d.pairs) < d.forgetAt {
		return
	}
	for group, pair := range d.pairs {
		if unix.Kill(group, 0) == unix.ESRCH && unix.Kill(-group, 0) == unix.ESRCH {
			closePair(pair)
			delete(d.pairs, group)
		}
	}
	d.forgetAt = len(d.pairs) * 9 / 8
}

func closePair(pair [2]int) {
	unix.Close(pair[0])
	unix.Close(pair[1])
}
