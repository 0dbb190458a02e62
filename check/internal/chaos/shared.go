package chaos

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// harmless matches the files that clusters can share: devices, files with no name, and the caches of CPython and the JVM.
var harmless = regexp.MustCompile(`^/(proc|sys|memfd:|dev/(null|zero|tty|pts|u?random))|/__pycache__/|/hsperfdata_|/#\d+ \(deleted\)$`)

// sharedFile returns a file that the program has written outside its cluster's folder, if there is one.
func sharedFile(written []string, dir string) string {
	dir, _ = filepath.EvalSymlinks(dir)
	for _, path := range written {
		if !harmless.MatchString(path) && !strings.HasPrefix(path, dir+string(filepath.Separator)) {
			return path
		}
	}
	return ""
}

// noteSharedFile makes clusters run one at a time once they have been seen to share a file. It reports
// whether others may have run beside this one, so that what they showed does not count.
func (r *run) noteSharedFile(seen observation) (spoiled bool) {
	if seen.SharedFile == "" || r.report.SharedFile != "" {
		return false
	}
	spoiled = r.window() > 1
	r.report.SharedFile = seen.SharedFile
	return spoiled
}

// clearKept is for a new beginning. The folder was empty at the first.
func (r *run) clearKept() error {
	entries, _ := os.ReadDir(r.Keep)
	for _, entry := range entries {
		if err := os.RemoveAll(filepath.Join(r.Keep, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
