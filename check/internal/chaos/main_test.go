//go:build unix

package chaos_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
)

var binaries string

// TestMain also makes this binary a program under test, as "toy FAULT ..." or "beacon WAY ...".
func TestMain(m *testing.M) {
	check.ServeHelpers()
	if len(os.Args) > 1 && os.Args[1] == "toy" {
		runToy(os.Args[2:])
	} else if len(os.Args) > 1 && os.Args[1] == "beacon" {
		runBeacon(os.Args[2:])
	}
	flag.Set("test.parallel", "4") // those on the real clock mostly wait
	var err error
	if binaries, err = os.MkdirTemp("", "elect-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	m.Run()
}

// elect builds the command, and returns its path.
var elect = sync.OnceValue(func() string {
	path := filepath.Join(binaries, "elect")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", path, "../../../cmd/elect").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	return path
})

// script is a program that runs a shell script with the id, the folder and more
// as its arguments, and prints lines such as "leader 3".
func script(text string, more ...string) chaos.Options {
	return chaos.Options{
		Command: append([]string{"sh", "-c", text, "sh", "{id}", "{dir}"}, more...), IDs: fixture.Ascending(3),
		Pattern: `^leader (\d+)`, Scenarios: []string{"quick-restart"}, Deadline: time.Minute, Hold: 30 * time.Millisecond,
	}
}

func run(t *testing.T, o chaos.Options) chaos.Report {
	t.Helper()
	report, err := chaos.Run(t.Context(), o, chaos.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// passes returns an error unless every scenario passed.
func passes(report chaos.Report) error {
	for _, outcome := range report.Scenarios {
		if outcome.Result != chaos.Passed {
			return fmt.Errorf("%v", outcome)
		}
	}
	return nil
}

// patiently is for a test that must wait out a time limit on the real clock. It tries short times
// first, and longer ones in case the machine is too busy for those.
func patiently(t *testing.T, try func(scale time.Duration) error) {
	t.Helper()
	for _, scale := range []time.Duration{1, 3, 9} {
		err := try(scale)
		if err == nil {
			return
		}
		t.Logf("with times scaled by %d: %v", int(scale), err)
	}
	t.Fail()
}

var whyNoVirtualClock = sync.OnceValue(func() error {
	o := script(namesThree)
	o.Clock = "virtual"
	_, err := chaos.Run(context.Background(), o, chaos.Hooks{})
	return err
})

// deep begins a test that starts real processes.
func deep(t *testing.T) {
	testenv.NeedsDeep(t)
	t.Parallel()
}

// virtual begins one that needs namespaces and the virtual clock too.
func virtual(t *testing.T) {
	deep(t)
	if err := whyNoVirtualClock(); err != nil {
		testenv.Missing(t, "%v", err)
	}
}

// inEachSetting runs a test on the virtual clock, and on the real one in namespaces and behind proxies.
func inEachSetting(t *testing.T, test func(t *testing.T, network, clock string)) {
	t.Parallel()
	for name, setting := range map[string][2]string{"virtual": {"namespaces", "virtual"}, "real": {"namespaces", "real"}, "proxies": {"proxies", "real"}} {
		t.Run(name, func(t *testing.T) {
			if name == "proxies" {
				deep(t)
			} else {
				virtual(t)
			}
			test(t, setting[0], setting[1])
		})
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

// own makes a program play one schedule, whose steps have "; " between them.
func own(o chaos.Options, steps string) chaos.Options {
	o.Scenarios, o.Schedules = nil, map[string]string{"own": strings.ReplaceAll(steps, "; ", "\n")}
	return o
}

func lacks(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
	return nil
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}
