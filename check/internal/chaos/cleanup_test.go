//go:build unix

package chaos_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Each process starts a grandchild and, where it can, an orphan in a session of
// its own. All hold a pipe open, which therefore ends only when all are gone.
const family = `exec 3>"$1"
sleep 600 &
if [ "$2" = escape ] && [ "$(uname)" = Linux ]; then (setsid sleep 600 &); fi
echo started >&3
echo leader 3
while :; do sleep 0.1; echo "$3" >&3; done`

func TestNoProcessOutlivesTheHarness(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP) // or under nohup, elect would inherit that it is ignored
		defer stop()
		for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 3, syscall.SIGTERM: 3, syscall.SIGHUP: 3, syscall.SIGKILL: -1} {
			t.Run(signal.String(), func(t *testing.T) { endBySignal(t, network, clock, signal, want) })
		}
	})
}

// endBySignal ends a run while 3 is paused: 1 and 2 never name 2, so it stays there.
func endBySignal(t *testing.T, network, clock string, signal syscall.Signal, want int) {
	path, temporary, mode := filepath.Join(t.TempDir(), "pipe"), t.TempDir(), "escape"
	must(t, syscall.Mkfifo(path, 0o600))
	if signal == syscall.SIGKILL && network == "proxies" {
		mode = "stay" // only the process groups are then cleaned up
	}
	cmd := exec.CommandContext(t.Context(), elect(), "chaos", "--scenario", "pause-leader", "--hold", "20ms", "--deadline", "1h",
		"--network", network, "--clock", clock, "--pattern", `leader (\d+)`, "--", "sh", "-c", family, "sh", path, mode, "{id}")
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	pipe.SetDeadline(time.Now().Add(time.Minute))
	for lines, without3 := bufio.NewScanner(pipe), 0; without3 < 10; without3++ {
		if !lines.Scan() {
			t.Fatal("3 was never paused: ", lines.Err())
		} else if lines.Text() == "3" {
			without3 = 0
		}
	}

	cmd.Process.Signal(signal)
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("a process is left: %v", err)
	}
	cmd.Wait()
	if cmd.ProcessState.ExitCode() != want {
		t.Errorf("the harness ends with %v", cmd.ProcessState)
	}
	for limit := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if left, _ := os.ReadDir(temporary); len(left) == 0 {
			break
		} else if signal != syscall.SIGKILL || time.Now().After(limit) {
			t.Fatalf("%v is left", left)
		}
	}
}
