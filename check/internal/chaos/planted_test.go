//go:build unix

package chaos_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/spec"
)

// Each fault must fail its scenario at the step and in the way that it should.
// It must pass another, so that it is the scenario that exposes it.
// Both clocks must give those verdicts.
func TestEachPlantedFaultFailsItsScenarioOnBothClocks(t *testing.T) {
	virtual(t)
	for _, c := range []struct{ fault, fails, step, symptom, passes string }{
		{complacent, "split-and-heal", "heal:", "2 leads, 3 leads", "kill-leader-twice"},
		{trusting, "frozen-successor", "pause 2, kill 3:", "1 names 3", "kill-leader-twice"},
		{usurping, "pause-leader", "resume 3:", "1 names 3, 2 leads, 3 leads", "kill-leader-twice"},
		{forgetful, "kill-leader-twice", "kill 3:", "1 names 3, 2 names 3", "pause-leader"},
		{sleepy, "quick-restart", "kill 3, start 3:", `3 names "0"`, "kill-leader"},
		{polite, "start-order", "kill 1 2 3, start 1 2 3:", "1 leads, 2 names 1, 3 names 1", "pause-leader"},
	} {
		try := func(t *testing.T, clock string, scale time.Duration) error {
			o := toyOptions(c.fault, scale, c.fails)
			o.Clock = clock
			report := run(t, o)
			outcome := report.Scenarios[0]
			if report.Verdict != spec.Fails || outcome.Result != chaos.Failed || report.Clock != clock {
				return fmt.Errorf("the verdict is %s on the %s clock\n%v", report.Verdict, report.Clock, outcome)
			}
			o.Scenarios = []string{c.passes}
			return cmp.Or(lacks(outcome.String(), fmt.Sprintf("%-22s no agreement", c.step)), lacks(outcome.Reason, c.symptom), passes(run(t, o)))
		}
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			must(t, try(t, "virtual", 1))
			patiently(t, func(scale time.Duration) error { return try(t, "real", scale) })
		})
	}
}

// A beacon names the highest that it hears, and knows nothing of majorities or of links that work one way.
func TestEachFaultOfTheNetworkExposesABeacon(t *testing.T) {
	virtual(t)
	for _, c := range []struct{ way, scenario, symptom string }{
		{udp, "split-and-heal", "the minority has not given up the lead"},
		{udp, "cut-outbound", "of a majority on a sole leader"},
		{udp, "cut-inbound", "1 names 3, 2 names 3"},
		{udp, "bridge", "1 names 3, 2 leads, 3 leads"},
		{dialOnce, "refuse-leader", "no lasting agreement on 3"},
	} {
		o := beaconOptions(c.way, "", "")
		o.Schedules, o.Scenarios, o.Majority, o.Deadline = nil, []string{c.scenario}, c.way == udp, 2*time.Second
		outcome := run(t, o).Scenarios[0]
		if len(outcome.Phases) < 2 {
			t.Errorf("it failed before the fault: %v", outcome)
		}
		must(t, lacks(outcome.Reason, c.symptom))
	}
}

func TestTheToyWithoutAFaultPassesThoseScenarios(t *testing.T) {
	virtual(t)
	must(t, passes(run(t, toyOptions("none", 1, "split-and-heal", "frozen-successor", "pause-leader", "kill-leader-twice", "quick-restart", "start-order"))))
}

func TestQuickHandoversAreNoOverlap(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		patiently(t, func(scale time.Duration) error {
			o := toyOptions(juggling, scale, "quick-restart")
			o.Deadline, o.Network, o.Clock = scale*time.Second, network, clock
			report, err := chaos.Run(t.Context(), o, chaos.Hooks{})
			if err != nil {
				return err
			}
			if outcome := report.Scenarios[0]; outcome.Result != chaos.Failed || outcome.Overlaps != nil {
				t.Errorf("want no agreement and no overlap, got %v", outcome)
			}
			return nil
		})
	})
}

func TestTwoLeadersWithNoFaultFail(t *testing.T) {
	virtual(t)
	o := script(`while echo leader 3; do sleep 9; [ $1 = 2 ] || read -r _; echo leader 2; sleep 0.05; done`)
	o.Scenarios, o.Hold = []string{"cold-start", "steady"}, time.Second
	report := run(t, o)
	must(t, lacks(fmt.Sprint(report.Scenarios), "cold-start: passed", "steady: failed", "2 and 3 led at once for 50 ms, though all had agreed"))
}
