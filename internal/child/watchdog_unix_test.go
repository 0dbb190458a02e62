//go:build unix

package child

import (
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"testing"
)

func TestWithNoShellThisProgramIsTheWatchdog(t *testing.T) {
	defer func(path string) { shell = path }(shell)
	shell = "/no/shell"
	cmd := exec.Command("sleep", "30")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dismiss, input, err := startGroupWatchdog()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	defer dismiss()
	fmt.Fprintln(input, cmd.Process.Pid)
	input.(io.Closer).Close() // as the death of this process would
	if err := cmd.Wait(); fmt.Sprint(err) != "signal: killed" {
		t.Errorf("the command ended with %v", err)
	}
}
