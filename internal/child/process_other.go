//go:build unix && !linux

package child

import "syscall"

// Only Linux can follow a process out of its group, or adopt one.
type tag uint64

func newTag(int) tag { return 0 }

func (tag) signal(syscall.Signal) (alive bool) { return false }

func adoptOrphans() (undo func()) { return func() {} }

func children() []int                      { return nil }
func descendants([]int) []process          { return nil }
func living(processes []process) []process { return processes }
