//go:build !linux

package host

// Only Linux can follow a process out of its group.
type tag uint64

func newTag(int) tag { return 0 }

func (tag) signal(signal) (alive bool) { return false }
