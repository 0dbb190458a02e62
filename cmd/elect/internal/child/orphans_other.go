//go:build unix && !linux

package child

func adoptOrphans() (undo func()) { return func() {} }
