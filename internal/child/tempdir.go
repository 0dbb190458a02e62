package child

import "os"

// TempDir makes a temporary folder, which is removed even if this process is killed.
func TempDir(pattern string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", pattern)
	if err != nil {
		return "", nil, err
	}
	// The sleep is for the children, which may still write there.
	cancel, _, err := startWatchdog(`read -r _; sleep 1; rm -rf -- "$1"`, dir)
	if err != nil {
		os.Remove(dir)
		return "", nil, err
	}
	return dir, func() { os.RemoveAll(dir); cancel() }, nil
}
