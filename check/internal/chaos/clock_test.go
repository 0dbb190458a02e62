//go:build unix

package chaos_test

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
)

// build runs a compiler, with OUT for a new folder, and returns that folder.
func build(t testing.TB, command string) (dir string) {
	dir = t.TempDir()
	words := strings.Fields(strings.ReplaceAll(command, "OUT", dir))
	cmd := exec.Command(testenv.NeedsProgram(t, words[0]), words[1:]...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// python returns the interpreter itself, since a version manager's script takes ten times as long to start.
func python(t testing.TB) string {
	path, err := exec.Command(testenv.NeedsProgram(t, "python3"), "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(path))
}

// Each program checks by its own clocks that each of its waits takes a minute. The test checks that by the harness's.
func TestEachRuntimeWaitsOnTheVirtualClock(t *testing.T) {
	virtual(t)
	for _, c := range []struct {
		name, build, run string
		minutes          float64
	}{
		{"C", "gcc -Wall -Wextra -Werror -Wno-unused-result -o OUT/a testdata/waits/waits.c", "OUT/a", 19},
		{"static C", "gcc -static -o OUT/a testdata/waits/waits.c", "OUT/a", 19},
		{"static Go", "go build -o OUT/a ./testdata/waits/static", "OUT/a", 3},
		{"Rust", "rustc -D warnings -o OUT/a testdata/waits/waits.rs", "OUT/a", 3},
		{"the JVM", "javac -Xlint:all -Werror -d OUT testdata/waits/Waits.java", "java -cp OUT Waits", 4},
		{"CPython", "", "python3 testdata/waits/waits.py", 5},
		{"Node", "", "node testdata/waits/waits.js", 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if c.build != "" {
				c.run = strings.ReplaceAll(c.run, "OUT", build(t, c.build))
			}
			o := own(chaos.Options{Command: strings.Fields(c.run), IDs: fixture.Ascending(3), Pattern: `leader (\d)`, OneShot: true}, "start 3; settle")
			o.Hold, o.Deadline = time.Minute, time.Hour
			testenv.NeedsProgram(t, o.Command[0])
			report, err := chaos.Run(t.Context(), o, chaos.Hooks{})
			if err := cmp.Or(passes(report), err); err != nil {
				t.Fatal(err)
			}
			if took := report.Scenarios[0].Phases[0].Millis / 60_000; math.Abs(took-c.minutes) > 0.1 {
				t.Errorf("it took %v minutes", took)
			}
		})
	}
}

func TestTheTimersOfTCPAreVirtual(t *testing.T) {
	virtual(t)
	const cut, pause = "cut 1 from 3; sleep 6s; heal", "pause 3; sleep 6s; resume 3"
	python := python(t)
	for _, c := range []struct{ name, fault, at string }{
		{"delayed_ack", "sleep 1s", "0.4"},
		{"retransmission", cut, "8.3"}, // 204 ms, doubled four times
		{"connect", cut, "9.0"},        // after 1, 2 and 4 s
		{"backlog", pause, "9.0"},
		{"keepalive", cut, "6.1"},
		{"user_timeout", cut, "5.0"},
		{"time_wait", "sleep 1s", "60.1"},
	} {
		o := own(script(""), "start all; sleep 1s; "+c.fault+"; sleep 70s; settle")
		o.Command, o.Keep, o.Hold = []string{python, "testdata/tcp_timers.py", c.name, "{id}"}, t.TempDir(), time.Second
		run(t, o)
		if got := read(t, filepath.Join(o.Keep, "own", "1.out")); got != "leader 3\ndone at "+c.at+"\n" {
			t.Errorf("%s: want it done at %s, got %s", c.name, c.at, got)
		}
	}
}

func TestWhatIsNotVirtualIsNamed(t *testing.T) {
	virtual(t)
	const program = `import ctypes, socket, struct, sys
socket.socket().setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 5))
assert ctypes.CDLL(None).syscall(425, 1, 0) == -1
socket.socket(socket.AF_UNIX).connect(sys.argv[1])
print("leader 3", flush=True)
sys.stdin.read()`
	o := script("")
	service, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	o.Command = []string{python(t), "-c", program, service.Addr().String()}
	report := run(t, o)
	must(t, passes(report), lacks(report.Summary(), "does not serve", "SO_LINGER", "io_uring", "a service outside the cluster", "--clock real"))
	if report := run(t, script(namesThree)); report.Unserved != nil || report.Clock != "virtual" {
		t.Error(report.Summary())
	}
}

func TestASeedFixesTheRandomBytes(t *testing.T) {
	virtual(t)
	python := python(t)
	draw := func(seed uint64) (first, second string) {
		o := script("")
		o.Command = []string{python, "-uc", "import random; print(random.random(), hash('a')); print('leader 3'); input()"}
		o.Seed, o.Keep, o.Scenarios = seed, t.TempDir(), []string{"cold-start"}
		run(t, o)
		return read(t, filepath.Join(o.Keep, "cold-start", "1.out")), read(t, filepath.Join(o.Keep, "cold-start", "2.out"))
	}
	one, two := draw(5)
	again, _ := draw(5)
	other, _ := draw(6)
	if one != again || one == two || one == other {
		t.Errorf("got %q", []string{one, two, again, other})
	}
}

func TestTheHoldAndTheDeadlineFollowTheProgramsTimers(t *testing.T) {
	virtual(t)
	for _, patience := range []time.Duration{400 * time.Millisecond, 20 * time.Second} {
		o := toyOptions("none", patience/(200*time.Millisecond), "pause-leader")
		o.Hold, o.Deadline = 0, 0
		report := run(t, o)
		must(t, passes(report))
		if hold := time.Duration(report.HoldMillis) * time.Millisecond; hold < 2*patience || hold > 5*patience || report.DeadlineMillis < 5*report.HoldMillis {
			t.Errorf("with a timeout of %v: %s", patience, report.Summary())
		}
	}
}

func TestMaxTimeEndsEvenARunThatWouldTakeAnHour(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		o := script(`echo leader 3; while :; do sleep 0.001; done`)
		o.Network, o.Clock, o.Hold, o.MaxTime, o.Scenarios = network, clock, time.Hour, time.Second, []string{"cold-start", "kill-leader"}
		report := run(t, o)
		must(t, lacks(fmt.Sprint(report.Verdict, report.Scenarios), "unknown", "cold-start: skipped", "kill-leader: skipped", "--max-time has passed"))
	})
}

// The program fails if it finds that another cluster has written its file. The second writes it only after a restart.
func TestClustersThatShareAFileRunOneAtATime(t *testing.T) {
	virtual(t)
	const keeps = `echo "$2" >"$3/$1"; echo leader 3; while [ "$(cat "$3/$1")" = "$2" ]; do sleep 1; done`
	for text, shares := range map[string]bool{
		keeps: true,
		`mkdir "$2/once" && echo leader 3 && read -r _; ` + keeps: true,
		`echo >"$2/own" >/dev/null; ` + namesThree:                false,
	} {
		o := own(script(text, t.TempDir()), "start all; settle; restart all; sleep 20s; settle")
		o.Repeat, o.Hold, o.Deadline, o.Faults = 4, 0, 0, []string{"none"}
		report := run(t, o)
		if err := passes(report); err != nil || len(report.Scenarios) != 4 || strings.Contains(report.Summary(), "one cluster ran at a time") != shares {
			t.Errorf("%s: %v\n%s", text, err, report.Summary())
		}
	}
}

func TestAProgramThatPollsForALongTimeoutIsNeitherFailedNorPassedUnasked(t *testing.T) {
	virtual(t)
	o := own(script(`mkdir "$2/once" || for _ in $(seq 20); do sleep 10; done; `+namesThree), "start all; settle; restart 3; settle")
	o.Hold, o.Deadline = time.Second, 0
	must(t, lacks(run(t, o).Scenarios[0].String(), "own: skipped", "agreed only in 3m20s", "--deadline"))
	o.Deadline = 4 * time.Minute
	report := run(t, o)
	must(t, passes(report), lacks(report.Summary(), "The slowest agreement took 3m20"))
	o.Deadline = time.Minute
	if report, _ := chaos.Run(t.Context(), o, chaos.Hooks{}); report.Scenarios[0].Result != chaos.Failed {
		t.Error("a deadline that was given has been extended")
	}
}
