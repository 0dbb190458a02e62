//go:build unix

package chaos_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
)

var binaries string

// TestMain also makes this binary a program under test, as "toy FAULT ..." or "beacon WAY ...".
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "toy" {
		runToy(os.Args[2:])
	} else if len(os.Args) > 1 && os.Args[1] == "beacon" {
		runBeacon(os.Args[2:])
	}
	if !testenv.Deep() {
		fmt.Println("skipped: these tests start real processes, so set ELECT_DEEP=1")
		return
	}
	flag.Set("test.parallel", "5") // they mostly wait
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

// patiently is for a test that must wait out a time limit. It tries short times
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

var whyNoNamespaces = sync.OnceValue(func() error {
	o := script(namesThree)
	o.Network = "namespaces"
	_, err := chaos.Run(context.Background(), o, chaos.Hooks{})
	return err
})

func needsNamespaces(t *testing.T) {
	if err := whyNoNamespaces(); err != nil {
		t.Skip("it needs namespaces: ", err)
	}
}

// onEachNetwork runs a test in namespaces, and behind proxies.
func onEachNetwork(t *testing.T, test func(t *testing.T, network string)) {
	t.Parallel()
	t.Run("namespaces", func(t *testing.T) { t.Parallel(); needsNamespaces(t); test(t, "namespaces") })
	t.Run("proxies", func(t *testing.T) { t.Parallel(); test(t, "proxies") })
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
