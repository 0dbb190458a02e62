package schedule

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

func parse(line string) ([]Step, error) {
	steps, _, err := Parse("s", "\ufeffversion 1\r\n\r\nstart all # boot\r\n"+line+"\r\nsettle", []spec.ID{1, 2, 3}, 2*time.Second)
	return steps, err
}

func TestSteps(t *testing.T) {
	one, rest := []string{"1"}, []string{"2", "3"}
	for line, want := range map[string]Step{
		"  KILL 2, 3":                             {Verb: "kill", Who: rest},
		"cut [1] from [2 3]":                      {Verb: "cut", Who: one, Whom: rest, Fault: network.Fault{Kind: network.Cut, BothWays: true}},
		"delay 1 to 2 3 200 ms":                   {Verb: "delay", Who: one, Whom: rest, Fault: network.Fault{Kind: network.Delay, Delay: 200 * time.Millisecond}},
		"lose 1 to 2 3 12.5 %":                    {Verb: "lose", Who: one, Whom: rest, Fault: network.Fault{Kind: network.Lose, Percent: 12.5}},
		"sleep 1.5 holds":                         {Verb: "sleep", Time: 3 * time.Second},
		"await 1 to 2 3":                          {Verb: "await", Who: one, Whom: rest},
		"await 1 to 2 3 saying OK to within":      {Verb: "await", Who: one, Whom: rest, Words: []string{"ok", "to", "within"}},
		"await 1 to 2 3 saying ok within 2 holds": {Verb: "await", Who: one, Whom: rest, Words: []string{"ok"}, Time: 4 * time.Second},
		"duplicate":                               {Verb: "duplicate"},
		"overtake 1s":                             {Verb: "overtake", Time: time.Second},
		"stall 5 ms without overlap":              {Verb: "stall", Time: 5 * time.Millisecond, Alone: true},
		"settle majority # bridge":                {Verb: "settle", Who: []string{"majority"}},
	} {
		want.Line = 4
		if steps, err := parse(line); err != nil || len(steps) != 3 || !reflect.DeepEqual(steps[1], want) {
			t.Errorf("%s gives %+v, %v", line, steps, err)
		}
	}
}

func TestAnErrorHasItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"crash 1": "unknown step", "kill": "say whom", "kill 77": "77 is not among", "kill boss": "neither an id", "kill majority": "neither an id",
		"cut 1 2": "for both ways", "cut to 2": "for both ways", "heal 1": "stands alone", "version 3": "a later elect",
		"await": "write", "await 1 to": "write", "stall": "end with a time", "drop 1": "stands alone", "set": "write", "set seed -1": "whole number", "set hold 1 hold": "end with a time",
		"sleep": "end with a time", "sleep 5": "end with a time", "sleep 2h": "at most an hour", "sleep nan holds": "end with a time", "sleep 1s 1s": "end with a time",
		"delay 1 to 2": "end with a time", "lose": "a share", "lose 1 to 2 0.3": "a share", "lose 1 to 2 nan%": "a share",
	} {
		if _, err := parse(line); !strings.HasPrefix(fmt.Sprint(err), "s:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestAScheduleThatWouldJudgeNothingIsRefused(t *testing.T) {
	for _, text := range []string{"", "# nothing", "settle", "start all", "start all\nsettle\nkill 1"} {
		if _, _, err := Parse("s", text, []spec.ID{1, 2, 3}, time.Second); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestASavedHeaderGivesItsSettingsBack(t *testing.T) {
	want := Settings{Hold: 1500 * time.Millisecond, Deadline: time.Hour, Seed: new(uint64(0))}
	if _, got, err := Parse("s", want.Save("start all\nsettle"), []spec.ID{1, 2, 3}, time.Second); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKindsOfFault(t *testing.T) {
	for lines, want := range map[string]string{
		"settle": "", "kill 1": "crash", "kill 1\nrecover": "crash, restart", "pause 1\nrecover": "pause", "join\ndrop\nrestart 2": "crash, restart, loss, framing",
	} {
		if steps, err := parse(lines); err != nil || KindsOf(steps).String() != want {
			t.Errorf("%q needs %v (%v)", lines, KindsOf(steps), err)
		}
	}
}

func TestASavedScheduleHasOneHeaderAndAllItsSteps(t *testing.T) {
	settings := Settings{Seed: new(uint64(7)), Hold: time.Second, Deadline: time.Minute}
	const want = "version 2\nset seed 7\nset hold 1s\nset deadline 1m0s\n# why\nstart all\nsettle\n"
	for _, ending := range []string{"\n", "\r\n", "\r", "\n\ufeff"} {
		text := strings.ReplaceAll("\ufeffversion 1\nset seed 3\n# why\nstart all\nsettle", "\n", ending)
		if got := settings.Save(text); got != want {
			t.Errorf("%q is saved as %q", text, got)
		}
	}
}
