//go:build unix

package chaos_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

const namesThree = `echo leader 3; read -r _`

func TestThePythonExamplePasses(t *testing.T) {
	virtual(t)
	testenv.NeedsProgram(t, "python3")
	if err := passes(run(t, chaos.Options{
		Command: []string{"python3", "../../../docs/examples/heartbeats.py", "{id}", "{port}", "{others...}"}, Peer: "{port}",
		IDs: fixture.Ascending(3), Pattern: `leader is (\d+)`,
		Scenarios: []string{"kill-leader-twice", "pause-leader", "split-and-heal"},
	})); err != nil {
		t.Error(err)
	}
}

func TestAScenarioThatCannotCutIsSkipped(t *testing.T) {
	virtual(t)
	direct, proxied, unproxied := script(namesThree, "{peers}"), script(namesThree, "{peers}"), script(namesThree)
	direct.Direct, proxied.Network, unproxied.Network = true, "proxies", "proxies"
	for _, o := range []chaos.Options{script(namesThree), proxied, unproxied, direct} {
		o.Deadline = 3 * time.Second
		o.Scenarios = []string{"quick-restart", " Split-And-Heal", "cut-top-link", "hold-renewals"}
		report := run(t, o)
		if report.Verdict != spec.Unknown || !strings.HasPrefix(report.Summary(), "1 passed, 0 failed, 3 skipped.") {
			t.Errorf("%q: %s\n%v", o.Command, report.Verdict, report.Scenarios)
		}
	}
}

func TestPrintedClaimsShowAnOverlapAndAReusedToken(t *testing.T) {
	virtual(t)
	o := script(`echo leader $1 token 7; read -r _`)
	o.PrintsChanges = true
	o.Pattern, o.Fenced = `leader (\d+) token (?P<token>\d+)`, true
	report, err := chaos.Run(t.Context(), o, chaos.Hooks{})
	must(t, lacks(fmt.Sprint(report.Scenarios, err), "failed", "no lasting agreement on 3", "two processes led at once", "both led with token 7"))
}

// In this program 2 takes over once 3 has stopped writing to a file. When 3 wakes, it claims the lead $4 more times.
const wakes = `while [ ! -e "$3/taken" ]; do
	echo leader 3 token 1; sleep 0.05
	case $1 in
	3) echo >>"$3/alive" ;;
	2) before=$(wc -c <"$3/alive"); sleep "$5"; [ "$before" = "$(wc -c <"$3/alive")" ] && touch "$3/taken" ;;
	esac
done
[ $1 = 3 ] && for _ in $(seq 1 "$4"); do echo leader 3 token 1; sleep 0.02; done
echo leader 2 token 2; read -r _`

func TestAWokenLeaderMayFinishOneLineAndNoMore(t *testing.T) {
	virtual(t)
	for claims, want := range map[string]string{"0": "passed", "5": "3 led with token 1 after 2 had led with token 2"} {
		o := own(script(wakes, t.TempDir(), claims, "0.3"), "start all; settle; pause 3; settle; resume 3; settle")
		o.Pattern, o.Fenced, o.Winner, o.Hold = `leader (\d+) token (?P<token>\d+)`, true, spec.Any, 500*time.Millisecond
		report, err := chaos.Run(t.Context(), o, chaos.Hooks{})
		must(t, lacks(fmt.Sprint(report.Scenarios, err), want))
	}
}

func TestTheFolderSurvivesARestartAndItsNameStaysText(t *testing.T) {
	virtual(t)
	o := script(`echo life >>"$2/lives"; ` + namesThree)
	o.Keep = filepath.Join(t.TempDir(), `a "b' $(echo c); {id}`)
	if err := passes(run(t, o)); err != nil {
		t.Fatal(err)
	}
	if lives, err := os.ReadFile(filepath.Join(o.Keep, "quick-restart", "3", "lives")); string(lives) != "life\nlife\n" {
		t.Errorf("got %q, %v", lives, err)
	}
	if _, err := chaos.Run(t.Context(), o, chaos.Hooks{}); lacks(fmt.Sprint(err), "is not empty") != nil {
		t.Errorf("a second run in that folder gives %v", err)
	}
}

func TestTheSeedFixesTheSchedule(t *testing.T) {
	virtual(t)
	schedule := func(seed uint64) (faults [][]string) {
		o := node("bully", false, "random")
		o.Seed, o.Rounds, o.Hold = seed, 3, 50*time.Millisecond
		for _, phase := range run(t, o).Scenarios[0].Phases {
			faults = append(faults, phase.Faults)
		}
		return faults
	}
	if a, b, c := schedule(5), schedule(5), schedule(6); len(a) != 4 || !reflect.DeepEqual(a, b) || reflect.DeepEqual(a, c) {
		t.Errorf("seeds 5, 5 and 6 give\n%q\n%q\n%q", a, b, c)
	}
}

func TestACommandThatDoesNotWorkIsAnError(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		patiently(t, func(scale time.Duration) error {
			missing, mute := script(""), script(`echo 'boss: 3'; read -r _`)
			missing.Command, mute.Deadline = []string{"./no-such-program"}, scale*200*time.Millisecond
			deaf, wrongField := mute, toyOptions("none", scale, "quick-restart")
			deaf.Pattern, deaf.Status = "", "http://localhost:{status-port}/"
			wrongField.Field, wrongField.Deadline = "boss.id", scale*500*time.Millisecond
			unprepared := script(namesThree)
			unprepared.Prepare = "echo no disk; exit 4"
			for _, c := range []struct {
				options chaos.Options
				phrases []string
			}{
				{missing, []string{"cannot start", "./no-such-program"}},
				{script(`printf 'no \033[2Jconfig\r\n' >&2; exit 7`), []string{"ended by itself (exit status 7)", "command: sh -c", "| no [2Jconfig"}},
				{script(`echo leader 3`), []string{"ended by itself (exit status 0)"}},
				{mute, []string{"no process has said whom it names", "matches the pattern", "| boss: 3"}},
				{unprepared, []string{"--prepare failed for process 1 (exit status 4)", "| no disk"}},
				{deaf, []string{"connection refused", "| boss: 3"}},
				{wrongField, []string{`has no JSON field "boss.id"`, `leader`, "It printed nothing."}},
			} {
				c.options.Hold = time.Minute // so that nothing can pass first
				c.options.Network, c.options.Clock = network, clock
				report, err := chaos.Run(t.Context(), c.options, chaos.Hooks{})
				if err == nil || (err == chaos.ErrNeverWorked) != (report.Verdict == spec.Fails) {
					return fmt.Errorf("%q gives %v and %v", c.options.Command, report, err)
				} else if err := lacks(fmt.Sprint(report.Scenarios, err), c.phrases...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func TestACrashOfAProgramThatHasWorkedIsAFinding(t *testing.T) {
	virtual(t)
	report := run(t, script(`mkdir "$2/lock" || { echo stale lock; exit 1; }; `+namesThree))
	if err := lacks(report.Scenarios[0].Reason, "process 3 ended by itself", "| stale lock"); err != nil || report.Verdict != spec.Fails {
		t.Errorf("the verdict is %s: %v", report.Verdict, err)
	}
}

func TestOnlyItsOwnPortsAreAsked(t *testing.T) {
	deep(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, status := range []string{"http://%s/", "http://{status-addr}@%s/", "http://%s/#{status-addr}"} {
		o := script(namesThree)
		o.Network = "proxies"
		o.Pattern, o.Status = "", fmt.Sprintf(status, listener.Addr())
		if _, err := chaos.Run(t.Context(), o, chaos.Hooks{}); lacks(fmt.Sprint(err), "a process's own ports") != nil {
			t.Errorf("%s gives %v", o.Status, err)
		}
	}
	listener.SetDeadline(time.Now().Add(10 * time.Millisecond))
	if _, err := listener.Accept(); err == nil {
		t.Error("the harness connected to a port that it had not handed out")
	}
}

func TestAProgramIsSetUpPreparedNudgedAndAsked(t *testing.T) {
	inEachSetting(t, func(t *testing.T, network, clock string) {
		o := own(script(`read -r _`), "start all; settle; restart 1; settle")
		o.Network, o.Clock, o.Pattern, o.Name, o.Winner = network, clock, "", "Server {id}", " Lowest"
		o.Env, o.Files = map[string]string{"DIR": "{dir}"}, map[string]string{"etc/peers": "{id}: {peers}"}
		o.Prepare = `mkdir "$DIR/once" && grep -q "^{id}: 1=127" "$DIR/etc/peers" && echo '{"leader":null}' >"$DIR/says"`
		o.Nudge = `mkdir "$DIR/tried" || echo '{"leader":"server 1"}' >"$DIR/says"; grep -q server "$DIR/says"`
		o.Ask = `cat "$DIR/says"`
		report := run(t, o)
		if err := cmp.Or(passes(report), lacks(report.Scenarios[0].String(), "start 1 2 3, nudge 1 2 3: all name 1", "kill 1, start 1: ")); err != nil {
			t.Error(err)
		}
	})
}

func TestWaysToSpeakOfTheLeader(t *testing.T) {
	deep(t)
	for _, c := range []struct{ script, pattern string }{
		{`echo leader 003`, ""},
		{`echo leader Node-3`, ""},
		{`echo leader ${5#*=}`, ""},
		{`[ $1 = 3 ] && echo I lead || echo I follow`, `(?P<self>I lead)|I follow`},
		{`echo I am x$((7*$1)); echo leader x21`, `I am (?P<me>\w+)|leader (\w+)`},
	} {
		o := script(c.script+"; read -r _", "{peers...}")
		o.Pattern, o.Network = cmp.Or(c.pattern, `leader (\S+)`), "proxies"
		agreement := "all name 3 after"
		if strings.Contains(c.pattern, "<self>") { // the others say only that they do not lead
			agreement = "only 3 leads after"
		}
		report := run(t, o)
		if err := cmp.Or(passes(report), lacks(report.Scenarios[0].String(), agreement)); err != nil {
			t.Errorf("%s: %v", c.script, err)
		}
	}
}

func TestPythonNeedNotFlush(t *testing.T) {
	deep(t)
	o := script("")
	o.Command = []string{testenv.NeedsProgram(t, "python3"), "-c", "import os; print('leader 3'); os.read(0, 1)"}
	must(t, passes(run(t, o)))
}

func TestAnyIDsGetTheVirtualClock(t *testing.T) {
	virtual(t)
	o := script(namesThree)
	o.IDs, o.Clock = []spec.ID{0, 3, 2}, "virtual"
	must(t, passes(run(t, o)))
}

func TestAHintNeedsItsCause(t *testing.T) {
	virtual(t)
	for says, hint := range map[string]string{"1": "--winner lowest", "2": "add --winner any", "boss": "--name", "$1": ""} {
		o := script("echo leader " + says + "; read -r _")
		o.Pattern = `leader (\S+)`
		report := run(t, o)
		reason := report.Scenarios[0].Reason
		if report.Verdict != spec.Fails || hint == "" && strings.Contains(reason, "--winner") {
			t.Errorf("%s: %s", report.Verdict, reason)
		}
		must(t, lacks(reason, hint))
	}
	o := script("")
	o.Command = []string{"sh", "-c", "echo leader 1; read -r _"}
	must(t, lacks(run(t, o).Scenarios[0].Reason, "put {id} into the command"))
}

func TestLinesThatMayBeOutOfDateProveNoOverlap(t *testing.T) {
	virtual(t)
	for clock, text := range map[string]string{"real": `echo leader $1`, "virtual": `echo leader $1; echo leader $1`} {
		o := script(text + `; sleep 1; echo leader 3; read -r _`)
		o.FailOnOverlap, o.Clock = true, clock
		if outcome := run(t, o).Scenarios[0]; outcome.Result != chaos.Skipped || outcome.Overlaps != nil || outcome.Possible == nil {
			t.Error(outcome)
		}
	}
}

func TestOnTheVirtualClockAnOverlapAndAFailoverAreExact(t *testing.T) {
	virtual(t)
	for _, text := range []string{`[ $1 = 1 ] && echo leader 1 && sleep 1.25; echo leader 3`, `echo leader $(($1 == 1 ? 1 : 3)) >$2/says; sleep 1.25; echo leader 3 >$2/says`} {
		o := own(script(text+"; read -r _"), "start all; settle")
		o.FailOnOverlap = true
		if strings.Contains(text, "says") {
			o.Ask, o.Hold = "cat {dir}/says", time.Minute
		}
		outcome := run(t, o).Scenarios[0]
		near := func(ms float64) bool { return 1249 <= ms && ms <= 1252 }
		if outcome.Result != chaos.Failed || len(outcome.Overlaps) != 1 || !near(outcome.Overlaps[0].Millis) || !near(outcome.Phases[0].Millis) {
			t.Error(outcome)
		}
	}
}

func TestAFailureIsSavedAndPlaysAgain(t *testing.T) {
	virtual(t)
	o := script(`echo "<b>$1 wakes"; ` + namesThree)
	o.Scenarios, o.Repeat, o.SaveDir, o.Deadline = []string{"kill-leader-twice"}, 2, t.TempDir(), 7*time.Second
	first := run(t, o).Scenarios[1]
	if first.Saved == nil || first.Run != 2 {
		t.Fatal(first)
	}
	o.Repeat, o.Hold, o.Deadline = 1, 0, 0 // the schedule has them
	report := run(t, own(o, read(t, first.Saved.Schedule)))
	again := report.Scenarios[0]
	must(t, lacks(report.Summary(), "The hold time was 30ms and the deadline 7s."))
	must(t, lacks(again.Reason, "no lasting agreement on 2 within 7s", first.Reason),
		lacks(read(t, first.Saved.Text), "== kill 3", "2 names 3", "1 | <b>1 wakes"),
		lacks(read(t, first.Saved.Page), "&lt;b&gt;1 wakes"))
}

func TestAStepThatCannotBeTakenIsAnErrorWithItsLine(t *testing.T) {
	virtual(t)
	for steps, want := range map[string]string{
		"start 1":                   "own:3: cannot start 1, which is running",
		"resume paused":             `own:3: "paused" is no process now`,
		"heal":                      "own:3: there is nothing to heal",
		"cut 1 from 1":              "is on no link",
		"cut 1 from 2":              "own:4: the cuts leave no separate groups",
		"cut 1 to others":           "own:4: the cuts leave no separate groups",
		"kill all":                  "own:4: no process is running",
		"kill 1 2; settle majority": "own:4: no majority is running",
	} {
		_, err := chaos.Run(t.Context(), own(script(namesThree, "{peers}"), "start all; settle; "+steps+"; settle"), chaos.Hooks{})
		if err := lacks(fmt.Sprint(err), want); err != nil {
			t.Error(err)
		}
	}
}

func TestScenariosHaveTheirPlaceInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/chaos.md")
	if i := slices.IndexFunc(chaos.Scenarios(), func(name string) bool { return lacks(string(manual), "| `"+name+"`") != nil }); i >= 0 {
		t.Errorf("the table lacks %s (%v)", chaos.Scenarios()[i], err)
	}
}
