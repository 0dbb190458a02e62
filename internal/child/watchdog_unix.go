//go:build unix

package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// killGroup reads a process group's id, and kills the group when its input
// ends. The kernel ends that input however this process dies.
const killGroup = `read -r id || exit; read -r _; kill -s KILL -- "-$id"`

// shell runs killGroup where it exists, since it is far smaller than a copy of this program.
var shell = "/bin/sh"

// killGroupMain does as killGroup does.
func killGroupMain([]string) int {
	var id int
	_, err := fmt.Fscanln(os.Stdin, &id)
	if err == nil && id > 1 {
		io.Copy(io.Discard, os.Stdin)
		syscall.Kill(-id, syscall.SIGKILL)
	}
	return 0
}

func startGroupWatchdog() (dismiss func(), input io.Writer, err error) {
	if _, err := exec.LookPath(shell); err == nil {
		return startWatchdog(killGroup)
	}
	if !Watchdog.Offered() {
		return func() {}, io.Discard, nil
	}
	cmd, err := Watchdog.Command()
	if err != nil {
		return nil, nil, err
	}
	return detach(cmd)
}

// startWatchdog starts a script that is to outlive this process, unless it is dismissed.
func startWatchdog(script string, args ...string) (dismiss func(), input io.Writer, err error) {
	return detach(exec.Command(shell, append([]string{"-c", script, "elect"}, args...)...))
}

func detach(cmd *exec.Cmd) (dismiss func(), input io.Writer, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or Ctrl-C would end it
	input, err = cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return func() { cmd.Process.Kill(); wait(cmd) }, input, start(cmd)
}
