//go:build unix

package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/spec"
)

const (
	start   = `{"op":"start","id":2,"ids":[1,2,3]}`
	timeout = `{"op":"timeout","timer":"answer"}`
	good    = `{"send":[{"to":3,"message":{"kind":"election"}}],"leader":null,"timers":["answer"],"state":{}}`
)

func requests(t *testing.T) []*adapter.Request {
	first, err := adapter.NewRequest(spec.Input{Op: spec.OpStart, ID: 2, IDs: []spec.ID{1, 2, 3}})
	second, err2 := adapter.NewRequest(spec.Input{Op: spec.OpTimeout, Timer: spec.Answer})
	if err != nil || err2 != nil || first.Line != start || second.Line != timeout {
		t.Fatal(first, err, second, err2)
	}
	return []*adapter.Request{first, second}
}

// shell starts a script that has a child and a grandchild, and a good reply in
// $good. The test fails if any of the three outlives it. All of them hold a
// named pipe open, so its end shows that they are gone, whoever reaps them.
func shell(t *testing.T, ctx context.Context, script string, patience time.Duration) *adapter.Program {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	prelude := `exec 3>"$1"; good=$2; (sleep 120 & echo >&3; wait) >/dev/null 2>&1 &` + "\n"
	p, err := adapter.Start(ctx, []string{"sh", "-c", prelude + script, "sh", fifo, good}, election.Protocol, patience, nil)
	if err != nil {
		t.Fatal(err)
	}
	alive, err := os.Open(fifo)
	if err == nil {
		_, err = alive.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer alive.Close()
		_ = alive.SetDeadline(time.Now().Add(30 * time.Second)) // without one, the sleep ends the wait
		if _, err := io.ReadAll(alive); err != nil {
			t.Errorf("a process was left behind: %v", err)
		}
	})
	return p
}

func TestABreachOfTheProtocolIsQuotedAndLeavesNothingBehind(t *testing.T) {
	const once = `read r; echo "$good"; read r; ` // the second request is the one to quote
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"hangs":          {`sleep 120`, []string{"no reply in 100ms", "flush"}},
		"hangs deaf":     {`trap "" TERM INT HUP; sleep 120`, []string{"no reply in 100ms"}},
		"hangs mid-line": {`printf %s "$good"; sleep 120`, []string{"no reply in 100ms", "newline"}},
		"hangs in blank": {`yes ""`, []string{"no reply in 100ms"}},
		"hangs in noise": {`yes noise >&2`, []string{"no reply in 100ms"}},
		"exits at once":  {`read r`, []string{"ended (exit status 0) before it replied"}},
		"dies":           {once + `echo "KeyError: 'from'" >&2; exit 7`, []string{"exit status 7", timeout, "KeyError: 'from'"}},
		"is killed":      {once + `kill -9 $$`, []string{"signal: killed", timeout}},
		"closes":         {once + `exec >&-; sleep 120`, []string{"closed its standard output", timeout}},
		"debugs":         {once + `echo "timer fired"; echo "$good"; cat`, []string{timeout, "    timer fired\n", "standard error"}},
		"uses colours":   {once + `printf '\033[2Jhi\n'; cat`, []string{"�[2Jhi"}},
		"indents":        {`printf '{\n "leader": null,\n "timers": []\n}\n'; cat`, []string{"on one line"}},
		"sends astray":   {once + `echo "$good" | tr 3 4; cat`, []string{"sends to 4", "[1 2 3]", timeout, `"to":4`, "position"}},
		"names nobody 0": {`echo '{"leader":0,"timers":[]}'; cat`, []string{"names 0", "Nobody is null"}},
		"floods a line":  {`cat /dev/zero`, []string{"floods", "1048576", "newline"}},
		"floods replies": {`yes "$good"`, []string{"more lines than there were requests", good}},
		"says goodbye":   {once + `echo "$good"; read r; echo bye`, []string{"more lines", "bye"}},
	} {
		t.Run(name, func(t *testing.T) {
			patience := time.Minute
			if strings.HasPrefix(name, "hangs") {
				patience = 100 * time.Millisecond
			}
			p := shell(t, t.Context(), c.script, patience)
			_, err := p.Play(requests(t))
			if _, again := p.Play(requests(t)[:0]); again != err {
				t.Errorf("the conversation went on after %v", err)
			}
			text := fmt.Sprint(errors.Join(err, p.Close()))
			for _, phrase := range append(c.want, start) {
				if !strings.Contains(text, phrase) {
					t.Errorf("%q is missing from:\n%s", phrase, text)
				}
			}
			if len(text) > 8000 {
				t.Errorf("the error has %d bytes", len(text))
			}
		})
	}
}

func TestRepliesMayBeWrittenInManyWays(t *testing.T) {
	const loud = `{"Send":[{"TO":3,"Message":{"kind":"election"}}],"LEADER":null,"Timers":["Answer"],"State":{ }}`
	for name, script := range map[string]string{
		"plain":          `while read r; do echo "$good"; done`,
		"CRLF":           `while read r; do printf '%s\r\n' "$good"; done`,
		"a BOM":          `printf '\357\273\277'; while read r; do echo "$good"; done`,
		"UTF-16":         `printf '\377\376'; while read r; do echo "$good" | sed 's/./&~/g' | tr '~' '\000'; printf '\000'; done`,
		"blank lines":    `while read r; do printf '\n \t%s \n\r\n' "$good"; done; echo`,
		"letter case":    `while read r; do echo '` + loud + `'; done`,
		"standard error": `while read r; do echo "got $r" >&2; echo "$good"; done`,
		"never exits":    `while read r; do echo "$good"; done; sleep 120`,
	} {
		t.Run(name, func(t *testing.T) {
			p := shell(t, t.Context(), script, time.Minute)
			outputs, err := p.Play(requests(t))
			err = errors.Join(err, p.Close())
			if err != nil || len(outputs) != 2 {
				t.Fatal(outputs, err)
			}
			want := spec.Output{Send: []spec.Send{{To: 3, Message: spec.Message{Kind: spec.Election}}}, Timers: spec.Armed(spec.Answer)}
			for _, out := range outputs {
				if !out.Matches(want) || out.State != "{}" {
					t.Errorf("got %+v", out)
				}
			}
		})
	}
}

func TestTheEndOfTheContextKillsAll(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := shell(t, ctx, `sleep 120`, time.Hour)
	go cancel()
	if _, err := p.Play(requests(t)); !errors.Is(err, context.Canceled) || p.Close() != nil {
		t.Errorf("got %v", err)
	}
}

func TestACommandThatCannotStartIsNamed(t *testing.T) {
	for want, command := range map[string][]string{"no command": nil, "./absent": {"./absent"}} {
		if _, err := adapter.Start(t.Context(), command, election.Protocol, time.Second, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", command, err)
		}
	}
}
