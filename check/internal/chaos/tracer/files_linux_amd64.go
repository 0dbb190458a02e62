package tracer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// openFlags gives the argument that has the flags, for each call that opens a file. Only an open for writing is stopped.
var openFlags = map[uint64]int{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}

const forWriting = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT

func (t *Tracer) open(th *thread, r registers) {
	th.follow(r, func(fd uint64) {
		if path, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", th.id, int64(fd))); err == nil {
			t.wrote(path)
		}
	})
}

// bindPath is for a Unix socket. One with an abstract name is its host's alone.
func (t *Tracer) bindPath(th *thread, r registers) {
	const family = 2 // bytes
	name := make([]byte, min(max(r.Rdx, family)-family, 108))
	th.transfer(unix.SYS_PROCESS_VM_READV, r.Rsi+family, name)
	path := unix.ByteSliceToString(name)
	if path != "" && !filepath.IsAbs(path) {
		folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", th.id))
		path = filepath.Join(folder, path)
	}
	t.wrote(path)
}

func (t *Tracer) wrote(path string) {
	if len(t.Written) < 1000 && filepath.IsAbs(path) && !slices.Contains(t.Written, path) {
		t.Written = append(t.Written, path)
	}
}
