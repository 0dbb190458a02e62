//go:build unix

package chaos_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/internal/testenv"
)

func TestEveryWayOfSendingIsCut(t *testing.T) {
	virtual(t)
	for _, way := range []string{udp, broadcast, fixed, byName, ownName, portOnly, learning} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			report := run(t, beaconOptions(way, "", "start all; settle; cut leader from others; settle; heal; settle"))
			if err := passes(report); err != nil || report.Network != "namespaces" || report.Scenarios[0].Phases[1].Leader.String() != "2" {
				t.Error(report.Scenarios, report.Summary())
			}
		})
	}
}

// printed plays a schedule, and returns the output of process 1 and 3.
func printed(t *testing.T, way, clock, steps string) (first, third string) {
	o := beaconOptions(way, "namespaces", steps)
	o.Keep, o.Clock = t.TempDir(), clock
	if err := passes(run(t, o)); err != nil {
		t.Fatal(err)
	}
	return read(t, filepath.Join(o.Keep, "own", "1.out")), read(t, filepath.Join(o.Keep, "own", "3.out"))
}

func TestEachKindOfFaultDoesWhatItSays(t *testing.T) {
	virtual(t)
	for _, c := range []struct {
		way, fault    string
		refused, late bool
	}{
		{udp, "cut 3 to 1 2", false, false},
		{udp, "refuse 3 to 1 2", true, false},
		{fixed, "refuse 3 to 1 2", true, false},
		{udp, "hold 3 to 1 2", false, true},
		{udp, "delay 3 to 1 2 2s", false, true},
		{udp, "lose 3 to 1 2 99.999%", false, false},
	} {
		for _, clock := range []string{"virtual", "real"} {
			t.Run(c.fault+" "+clock, func(t *testing.T) {
				t.Parallel()
				first, third := printed(t, c.way, clock, "start 1 2; settle; start 3; settle; "+c.fault+"; sleep 2.5s; heal; settle; kill 3; settle")
				first = first[strings.Index(first, "leader 3"):strings.LastIndex(first, "leader 3")]
				if !strings.Contains(first, "leader 2") || strings.Contains(third, "refused by 1") != c.refused || strings.Contains(first, "late from 3") != c.late {
					t.Errorf("1 printed\n%s3 printed\n%s", first, third)
				}
			})
		}
	}
}

func TestAPortThatIsNotOpenYetRefuses(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		o := beaconOptions(dialOnce, network, "start all; settle; kill leader; settle")
		o.Clock = clock
		must(t, passes(run(t, o)))
	})
}

func TestACutThatTheProgramGetsRoundIsSkipped(t *testing.T) {
	virtual(t)
	for _, steps := range []string{"cut 3 from 2; sleep 1 hold; heal; settle", "cut 3 from 1 2; settle"} {
		patiently(t, func(scale time.Duration) error {
			o := beaconOptions(learning, "proxies", "start all; settle; "+steps)
			o.Deadline = scale * 2 * time.Second
			return lacks(run(t, o).Scenarios[0].String(), "own: skipped", "met no traffic")
		})
	}
}

func TestAOneWayCutWithNoTrafficCountsOnlyWithItsReverse(t *testing.T) {
	virtual(t)
	for steps, want := range map[string]chaos.Result{"hold 1 2 to 3": chaos.Skipped, "hold 1 2 to 3; hold 3 to 1 2": chaos.Passed} {
		if outcome := run(t, beaconOptions(downwards, "", "start all; settle; "+steps+"; sleep 1 hold; heal; settle")).Scenarios[0]; outcome.Result != want {
			t.Error(outcome)
		}
	}
}

func TestAScenarioThatDoesNotApplyIsLeftOutUnlessAskedFor(t *testing.T) {
	virtual(t)
	o := script(namesThree)
	o.Direct, o.Scenarios = true, []string{"refuse-leader", "bridge"}
	if report := run(t, o); len(report.Scenarios) != 2 || report.Scenarios[0].Result != chaos.Skipped || report.LeftOut != nil {
		t.Errorf("%+v", report)
	}
}

func TestAProgramThatUsesAServiceOfTheMachineGetsProxies(t *testing.T) {
	virtual(t)
	service, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	o := script(`bash -c ": <>/dev/tcp/127.0.0.1/$3" || exit; `+namesThree, fmt.Sprint(service.Addr().(*net.TCPAddr).Port))
	report := run(t, o)
	if err := cmp.Or(passes(report), lacks(report.Summary(), "no namespaces: the program uses "+service.Addr().String())); err != nil {
		t.Error(err)
	}
	o.Network = "namespaces"
	if report, _ := chaos.Run(t.Context(), o, chaos.Hooks{}); lacks(fmt.Sprint(report.Scenarios), "a service outside the cluster") != nil {
		t.Error(report.Scenarios)
	}
}

func TestNamespacesAndTheVirtualClockNeedNoRoot(t *testing.T) {
	virtual(t)
	asUser := []string{"unshare", "--map-user=1000", "--map-group=1000"}
	if output, err := exec.Command(asUser[0], append(asUser[1:], "true")...).CombinedOutput(); err != nil {
		testenv.Missing(t, "user namespaces: %v %s", err, output)
	}
	output, err := exec.Command(asUser[0], append(asUser[1:], elect(), "chaos", "--clock", "virtual", "--scenario", "split-and-heal",
		"--deadline", "1m", "--pattern", `leader (\d+)`, "--peer", "{addr}", "--",
		"sh", "-c", `[ "$(id -u)" = 1000 ] && grep -q 'CapEff:.0*$' /proc/self/status && exec "$@"`, "sh", os.Args[0], "beacon", byName, "{id}", "{peers...}")...).CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
