package child

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// A Helper is a job that a program gives to a second process of its own binary.
// It works only in a program whose main function, or TestMain, offers it to Serve.
type Helper struct {
	Name string // the process's first argument, which ps shows

	// Main does the job, and returns the exit status.
	Main func(args []string) int
}

var offered []string // the names that Serve was given

// Serve must be the first call in main. In a process that was started as one of
// the helpers, it runs that helper and exits. In any other it returns.
func Serve(helpers ...Helper) {
	for _, h := range helpers {
		if len(os.Args) > 0 && os.Args[0] == h.Name {
			os.Exit(h.Main(os.Args[1:]))
		}
		offered = append(offered, h.Name)
	}
}

// Offered reports whether this program has offered the helper to Serve.
func (h Helper) Offered() bool { return slices.Contains(offered, h.Name) }

// Command returns the command that starts the helper. It refuses a helper that
// was not offered, since that command would run the whole program again.
func (h Helper) Command(args ...string) (*exec.Cmd, error) {
	if !h.Offered() {
		return nil, fmt.Errorf("this program cannot start %s, since its main function does not offer that helper", h.Name)
	}
	path, err := os.Executable()
	if runtime.GOOS == "linux" {
		path = "/proc/self/exe" // this works even after an upgrade has replaced the file
	}
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: append([]string{h.Name}, args...)}, nil
}
