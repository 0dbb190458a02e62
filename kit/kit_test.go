package kit

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"net/rpc"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// A toy names 2 unless its function says otherwise.
type toy struct {
	*Member
	leader atomic.Int64
}

func toyProgram(run func(*toy)) Program[*toy] {
	return Program[*toy]{
		Create: func(m *Member) *toy {
			n := &toy{Member: m}
			n.leader.Store(2)
			return n
		},
		Start:   run,
		Leader:  func(n *toy) int { return int(n.leader.Load()) },
		Address: func(id int) string { return fmt.Sprint("node", id, ":80") },
	}
}

var pair = Options{IDs: []spec.ID{1, 2}, Latency: 100 * time.Millisecond}

func contains(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(text, w) {
			t.Errorf("%q is missing from:\n%s", w, text)
		}
	}
}

// fails checks a program that must fail, and returns the file of its run.
func fails(t *testing.T, p Program[*toy], o Options, property spec.Property, want ...string) (saved string) {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	result, err := Check(t, p, o)
	if err != nil || result.Verdict != spec.Fails || result.Trace.Fails != property {
		t.Fatalf("it should break %s: %v\n%s", property, err, result.Text)
	}
	contains(t, result.Text, want...)
	return regexp.MustCompile(`elect show '?([^'\n]+)`).FindStringSubmatch(result.Text)[1]
}

func TestAPanicInAnyGoroutineIsACounterexampleThatCanBeSteppedThrough(t *testing.T) {
	saved := fails(t, toyProgram(func(n *toy) {
		fmt.Println("printing is harmless")
		time.Sleep(time.Second)
		if n.ID == 1 {
			n.Send(2, "hello")
		}
		text := <-Inbox[string](n.Member)
		go func() { panic(text + " at " + time.Now().UTC().Format("15:04:05")) }()
	}), pair, spec.NoError, "panic: hello at 00:00:01", "at kit_test.go:", ": go func() { panic(text", "ELECT_DEBUG=")

	again := exec.Command(os.Args[0], "-test.run="+only(t.Name()))
	again.Env = append(os.Environ(), "ELECT_DEBUG="+saved+":2")
	text, _ := again.CombinedOutput()
	contains(t, string(text), "printing is harmless", `2 <- at 1s {"op":"receive"`, "panic: hello")
}

func TestARunThatNeverAgreesFailsWithinItsBound(t *testing.T) {
	o := pair
	o.Within = 2 * time.Second
	fails(t, toyProgram(func(n *toy) {
		time.Sleep(time.Second)
		n.leader.Store(-1)
		for {
			time.Sleep(time.Second)
		}
	}), o, spec.ConvergesInTime, "2 at kit_test.go:", ": time.Sleep(time.Second)")
}

// Each of these programs ends in a panic that tells what it saw.
func TestWhatAProgramSees(t *testing.T) {
	late := pair
	late.Faults.Crashes = 1
	for _, c := range []struct {
		name     string
		options  Options
		one, two func(*toy)
		want     string
	}{
		{"a call", pair, func(n *toy) {
			var double int
			time.Sleep(time.Second)
			panic(fmt.Sprint(n.Call(context.Background(), 2, 21, &double), double))
		}, func(n *toy) { Handle(n.Member, func(n int) int { return 2 * n }) }, "panic: <nil> 42"},
		{"a call that takes too long", pair, func(n *toy) {
			time.Sleep(time.Second)
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			panic(n.Call(ctx, 2, 0, nil))
		}, func(n *toy) { Handle(n.Member, func(int) int { select {} }) }, "deadline exceeded"},
		{"a call to a member that is down", late, func(n *toy) {
			time.Sleep(time.Second)
			if err := n.Call(context.Background(), 2, 0, nil); errors.Is(err, syscall.ECONNREFUSED) {
				panic(err)
			}
		}, func(n *toy) { Handle(n.Member, func(int) int { return 0 }) }, "call to 2"},
		{"a crash during a call", late, func(n *toy) {
			time.Sleep(time.Second)
			began := time.Now()
			err := n.Call(context.Background(), 2, 0, nil)
			if err != nil && time.Since(began) >= time.Second {
				panic(err)
			}
		}, func(n *toy) {
			Handle(n.Member, func(int) int {
				time.Sleep(time.Minute)
				return 0
			})
		}, "panic: call to 2"},
		{"half a close, and the ports", pair, func(n *toy) {
			conn, _ := n.Dial("tcp", "node2:80")
			conn.(interface{ CloseWrite() error }).CloseWrite()
			_, err := conn.Write([]byte("a"))
			seen, _ := io.ReadAll(conn)
			panic(fmt.Sprint(errors.Is(err, syscall.EPIPE), string(seen) == conn.LocalAddr().String(), strings.HasSuffix(string(seen), ":80")))
		}, func(n *toy) {
			l, _ := n.Listen("tcp", ":80")
			conn, _ := l.Accept()
			io.ReadAll(conn)
			fmt.Fprint(conn, conn.RemoteAddr())
			conn.Close()
		}, "panic: true true false"},
		{"one inbox, and clocks that differ", pair, func(n *toy) {
			began := time.Now().UnixNano()
			Inbox[int64](n.Member)
			panic(<-Inbox[int64](n.Member) != began)
		}, func(n *toy) { n.Send(1, time.Now().UnixNano()) }, "panic: true"},
		{"bytes, a deadline and the end", pair, func(n *toy) {
			conn, _ := n.Dial("tcp", "node2:80")
			conn.SetReadDeadline(time.Now().Add(time.Second))
			first, err := io.ReadAll(conn)
			conn.SetReadDeadline(time.Time{})
			second, end := io.ReadAll(conn)
			panic(fmt.Sprint(first, errors.Is(err, os.ErrDeadlineExceeded), second, end))
		}, func(n *toy) {
			l, _ := n.Listen("tcp", ":80")
			conn, _ := l.Accept()
			conn.Write([]byte{255})
			conn.Write([]byte{0})
			time.Sleep(2 * time.Second)
			conn.Write([]byte("a"))
			conn.Close()
		}, "panic: [255 0] true [97] <nil>"},
		{"HTTP", pair, func(*toy) {
			response, _ := http.Get("http://node2/x")
			body, _ := io.ReadAll(response.Body)
			panic(string(body))
		}, func(n *toy) {
			l, _ := n.Listen("tcp", ":80")
			http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", r.URL) }))
		}, "panic: got /x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.options.Require = []spec.Property{spec.NoError}
			fails(t, toyProgram(func(n *toy) { []func(*toy){c.one, c.two}[n.ID-1](n) }), c.options, spec.NoError, c.want)
		})
	}
}

// Member 1 calls 2 from between two ticks, and a round trip takes at most 200 ms.
func TestAMessageFromBetweenTwoTicksIsInTime(t *testing.T) {
	for patience, want := range map[time.Duration]spec.Verdict{201 * time.Millisecond: spec.Unknown, 150 * time.Millisecond: spec.Fails} {
		t.Run(patience.String(), func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			result, err := Check(t, toyProgram(func(n *toy) {
				Handle(n.Member, func(int) int { return 0 })
				time.Sleep(1010 * time.Millisecond)
				ctx, cancel := context.WithTimeout(context.Background(), patience)
				defer cancel()
				if n.ID == 1 && n.Call(ctx, 2, 0, nil) != nil {
					n.leader.Store(1)
				}
			}), pair)
			if err != nil || result.Verdict != want {
				t.Error(err, result.Text)
			}
		})
	}
}

func TestMessagesFromBetweenTwoTicksDifferInTheirDelay(t *testing.T) {
	fails(t, toyProgram(func(n *toy) {
		time.Sleep(10 * time.Millisecond)
		for range 2 {
			if n.ID == 2 {
				n.Send(1, "beat")
				time.Sleep(time.Second)
				continue
			}
			select {
			case <-Inbox[string](n.Member):
			case <-time.After(1020 * time.Millisecond):
				n.leader.Store(1)
			}
		}
	}), pair, spec.SingleCoordinator)
}

func TestWhatIsGlobalInTheStandardLibraryBeginsAfresh(t *testing.T) {
	passes(t, toyProgram(func(*toy) {
		http.HandleFunc("/", http.NotFound)
		if err := rpc.Register(Doubler{}); err != nil {
			panic(err)
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		<-ctx.Done()
	}), pair)
}

var planted = flag.String("planted", "", "what TestTheChildHasTheFlagsAndTheSeed's program throws")

func TestTheChildHasTheFlagsAndTheSeed(t *testing.T) {
	if *planted == "" {
		again := exec.Command(os.Args[0], "-test.run", only(t.Name()), "-planted", "mistake", "-test.v")
		if text, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
		return
	}
	o := pair
	o.Seed = uint64(os.Getpid())
	random := newMember(spec.Input{ID: 1}, o.Seed).Rand
	random.Int64() // for the global generator
	fails(t, toyProgram(func(n *toy) { panic(fmt.Sprint(*planted, n.Rand.Int())) }), o, spec.NoError, fmt.Sprint("panic: mistake", random.Int()))
}

func TestAPassSaysWhatWasShown(t *testing.T) {
	p := toyProgram(func(*toy) {})
	p.Leader = func(*toy) int {
		time.Sleep(time.Until(time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC))) // the end of synctest's first second
		return 2
	}
	o := pair
	o.Require = []spec.Property{spec.NoError}
	text := passes(t, p, o)
	contains(t, text, "Unknown", "only imitates", "elect chaos", "Leader sometimes had to wait")
	if strings.Contains(strings.ToLower(text), "holds") || strings.Contains(text, "--seed") {
		t.Errorf("it speaks of a proof or of a flag:\n%s", text)
	}
}

type Doubler struct{}

func (Doubler) Double(n int, double *int) error {
	*double = 2 * n
	return nil
}

// A long run needs several children, of which some first call and some first answer.
func TestGobGivesTheSameBytesInEveryChild(t *testing.T) {
	testenv.NeedsDeep(t)
	fails(t, toyProgram(func(n *toy) {
		server := rpc.NewServer()
		server.Register(Doubler{})
		l, _ := n.Listen("tcp", ":80")
		go server.Accept(l)
		time.Sleep(time.Second)
		if n.ID == 2 {
			return
		}
		conn, _ := n.Dial("tcp", "node2:80")
		client, power := rpc.NewClient(conn), 1
		for range 12 {
			client.Call("Doubler.Double", power, &power)
		}
		panic(power)
	}), pair, spec.NoError, "panic: 4096")
}

func TestRandomNumbersAndRandomCasesDoNotSpoilAReplay(t *testing.T) {
	ready := func() chan int {
		c := make(chan int)
		close(c)
		return c
	}
	result, err := Check(t, toyProgram(func(n *toy) {
		select {
		case <-ready():
			n.Send(3-n.ID, "left")
		case <-ready():
			n.Send(3-n.ID, "right")
		}
		time.Sleep(time.Second)
		n.Send(3-n.ID, []int{rand.Int(), n.Rand.Int()})
	}), pair)
	if err != nil || result.Verdict != spec.Unknown {
		t.Fatal(err, result.Text)
	}
	contains(t, result.Text, "seed 0", "Races inside one process")
	if _, err := Check(t, toyProgram(nil), pair); err == nil {
		t.Error("one test checked two programs")
	}
}
