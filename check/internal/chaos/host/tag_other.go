//go:build !linux

package host

// Only Linux can follow a process out of its group.
type tag struct{}

func newTag(int) tag { return tag{} }

func (tag) signal(signal) (found bool) { return false }
