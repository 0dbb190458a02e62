package kit

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

// refused checks a program that the kit cannot run.
func refused(t *testing.T, run func(*toy), want ...string) {
	t.Helper()
	_, err := Check(t, toyProgram(run), pair)
	contains(t, fmt.Sprint(err), want...)
}

func TestARealSocketIsRefusedWithItsLine(t *testing.T) {
	closed := freeAddresses(t)[0]
	for line, run := range map[string]func(*toy){
		"net.Dial(": func(*toy) {
			time.Sleep(time.Second)
			conn, _ := net.Dial("tcp", closed)
			conn.Close()
		},
		// On a busy machine the kit may see the socket at either line.
		"over TCP": func(*toy) {
			l, _ := net.Listen("tcp", "127.0.0.1:0") // over TCP
			l.Accept()                               // over TCP
		},
		"over UDP": func(*toy) {
			conn, _ := net.ListenPacket("udp", "127.0.0.1:0") // over UDP
			conn.ReadFrom(make([]byte, 1))                    // over UDP
		},
		"client.Get(": func(*toy) {
			client := http.Client{Transport: &http.Transport{}}
			client.Get("http://" + closed)
		},
	} {
		t.Run(line, func(t *testing.T) { refused(t, run, "real socket", "at refusals_test.go:", line, "elect chaos") })
	}
}

func TestAMisuseOfTheKitIsNoCounterexample(t *testing.T) {
	for want, run := range map[string]func(*toy){
		`"elsewhere:80" for none of the members`: func(n *toy) { n.Dial("tcp", "elsewhere:80") },
		"only TCP":                               func(n *toy) { n.Listen("udp", ":80") },
		"7 is none of the members":               func(n *toy) { n.Send(7, "") },
		"export its fields":                      func(n *toy) { n.Send(1, struct{ from int }{2}) },
		"one Inbox":                              func(n *toy) { Inbox[int](n.Member); Inbox[string](n.Member) },
		"only a net.Conn": func(n *toy) {
			l, _ := n.Listen("tcp", ":80")
			_ = l.(*net.TCPListener)
		},
	} {
		t.Run(want, func(t *testing.T) { refused(t, run, want, "at refusals_test.go:", "elect chaos") })
	}
}

func TestAnotherRuntimeGivesAnErrorAndNoVerdict(t *testing.T) {
	same := runtimeField
	for name, c := range map[string]struct{ field, with string }{
		"a complaint with no bubble": {"bubble", "absent"},
		"no list of timers":          {"heap", "absent"},
		"a field of another type":    {"when", "isChan"},
		"other times":                {"when", "period"},
		"another count":              {"running", "total"},
		"a count that stays":         {"running", "active"},
		"other kinds of timer":       {"isChan", "isFake"},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() { runtimeField = same }()
			runtimeField = strings.NewReplacer(c.field, c.with).Replace
			refused(t, nil, "cannot read the timers", runtime.Version(), "elect chaos")
		})
	}
}

func TestAPauseIsRefused(t *testing.T) {
	_, err := Check(t, toyProgram(nil), Options{Kinds: []string{"crash", "Pause"}})
	contains(t, fmt.Sprint(err), "cannot pause", "elect chaos")
}

func TestAMemberCannotFailTheTestUnseen(t *testing.T) {
	refused(t, func(*toy) { t.Error("in the child") }, "has called t.Error")
}

func TestAContextOfTheTestIsNamed(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	refused(t, func(*toy) { <-ctx.Done() }, "Make it in Create")
}

func TestAGlobalVariableIsSuspected(t *testing.T) {
	var starts int
	refused(t, func(n *toy) {
		starts++
		n.Send(3-n.ID, fmt.Sprint(os.Getpid(), starts))
	}, "global variable", "and later")
}

func TestAStepThatDoesNotEndIsNamed(t *testing.T) {
	testenv.NeedsDeep(t)
	for want, run := range map[string]func(*toy){
		"busy loop": func(n *toy) {
			for n.leader.Load() == 2 {
			}
		},
		"mutex": func(*toy) {
			var mu sync.Mutex
			for range 2 {
				mu.Lock()
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			refused(t, run, want, "at refusals_test.go:", "elect chaos")
		})
	}
}
