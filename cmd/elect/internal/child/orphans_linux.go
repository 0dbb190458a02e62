package child

import "golang.org/x/sys/unix"

// adoptOrphans makes this process the parent of its descendants that lose theirs.
func adoptOrphans() (undo func()) {
	unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return func() { unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) }
}
