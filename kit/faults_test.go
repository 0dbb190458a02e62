package kit

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// passes checks a program in which no failure may be found. That takes hundreds of schedules.
func passes(t *testing.T, p Program[*toy], o Options) (text string) {
	t.Helper()
	testenv.NeedsDeep(t)
	t.Setenv("TMPDIR", t.TempDir())
	result, err := Check(t, p, o)
	if err != nil || result.Verdict != spec.Unknown {
		t.Fatalf("it should pass: %v\n%s", err, result.Text)
	}
	return result.Text
}

type noLock struct{}

func (noLock) Lock()   {}
func (noLock) Unlock() {}

// forgetful asks 2 whether it lives, and only then forgets the last answer.
func forgetful(newLock func() sync.Locker) Program[*toy] {
	return toyProgram(func(n *toy) {
		lock, answered := newLock(), make(chan bool, 1)
		go func() {
			for kind := range Inbox[string](n.Member) {
				lock.Lock()
				if kind == "ping" {
					n.Send(1, "pong")
				} else {
					answered <- true
				}
				lock.Unlock()
			}
		}()
		if n.ID == 2 {
			return
		}
		lock.Lock()
		n.Send(2, "ping")
		if len(answered) > 0 {
			<-answered
		}
		lock.Unlock()
		time.Sleep(time.Second)
		if len(answered) == 0 {
			panic("the answer was wiped out")
		}
	})
}

func TestAStalledGoroutineLetsTheReplyComeFirst(t *testing.T) {
	racy, locked := forgetful(func() sync.Locker { return noLock{} }), forgetful(func() sync.Locker { return new(sync.Mutex) })
	stall := pair
	stall.Stalls = 1
	t.Run("with no stall", func(t *testing.T) { passes(t, racy, pair) })
	t.Run("with a stall", func(t *testing.T) { fails(t, racy, stall, spec.NoError, "wiped out", "stalls just after a send") })
	t.Run("under a mutex", func(t *testing.T) { passes(t, locked, stall) })
}

// The goroutine of an abandoned run never unlocks the mutex.
func TestAGlobalMutexOfAnEarlierLifeIsNoDeadlock(t *testing.T) {
	var global sync.Mutex
	stall := pair
	stall.Stalls = 1
	passes(t, toyProgram(func(n *toy) {
		global.Lock()
		defer global.Unlock()
		n.Send(3-n.ID, "hello")
	}), stall)
}

// twoLines has 1 write two lines, one soon after the other, which 2 reads with the given function.
func twoLines(read func(net.Conn)) Program[*toy] {
	return toyProgram(func(n *toy) {
		if n.ID == 1 {
			time.Sleep(time.Second)
			conn, err := n.Dial("tcp", "node2:80")
			if err != nil {
				return
			}
			io.WriteString(conn, "one\n")
			time.Sleep(50 * time.Millisecond)
			io.WriteString(conn, "two\n")
			return
		}
		l, _ := n.Listen("tcp", ":80")
		conn, _ := l.Accept()
		read(conn)
	})
}

func TestOneReadIsNotOneMessage(t *testing.T) {
	once := func(expects func(string) bool) func(net.Conn) {
		return func(conn net.Conn) {
			data := make([]byte, 100)
			n, _ := conn.Read(data)
			if !expects(string(data[:n])) {
				panic(fmt.Sprintf("read %q", data[:n]))
			}
		}
	}
	framing := pair
	framing.Framings = 1
	t.Run("a split", func(t *testing.T) {
		fails(t, twoLines(once(func(s string) bool { return len(s) >= 4 })), framing, spec.NoError, `read "on"`, "read in pieces")
	})
	t.Run("a join", func(t *testing.T) {
		fails(t, twoLines(once(func(s string) bool { return len(s) <= 4 })), framing, spec.NoError, `read "one\ntwo\n"`, "read together")
	})
	t.Run("a reader of lines", func(t *testing.T) {
		passes(t, twoLines(func(conn net.Conn) {
			if line, _ := bufio.NewReader(conn).ReadString('\n'); line != "one\n" {
				panic(line)
			}
		}), framing)
	})
}

func TestACutLosesNothingOfAConnection(t *testing.T) {
	o := pair
	o.Cuts, o.Faults.Drops, o.Require = 1, 1, []spec.Property{spec.NoError}
	passes(t, twoLines(func(conn net.Conn) {
		data := make([]byte, 8)
		if _, err := io.ReadFull(conn, data); err != nil || string(data) != "one\ntwo\n" {
			panic(fmt.Sprint(data, err))
		}
	}), o)
}

func TestACrashEndsAConnectionAtOnce(t *testing.T) {
	o := pair
	o.Faults.Crashes, o.Require = 1, []spec.Property{spec.NoError}
	fails(t, twoLines(func(conn net.Conn) {
		_, err := io.ReadAll(conn)
		panic(fmt.Sprint("the end of file, and ", err))
	}), o, spec.NoError, "1 crashes", "the end of file, and <nil>")
}

func TestAnExitIsACounterexample(t *testing.T) {
	for status, want := range map[int]string{0: "set Options.OneShot", 3: "exit status 3"} {
		t.Run(want, func(t *testing.T) {
			fails(t, toyProgram(func(*toy) {
				fmt.Fprintln(os.Stderr, "last words")
				os.Exit(status)
			}), pair, spec.NoError, want, "last words")
		})
	}
}

// 2 announces itself and ends. 1 reads to the end of the file, and finds that 2 is gone.
func TestAOneShotEndsWhenStartReturns(t *testing.T) {
	election := func(announced string) Program[*toy] {
		return toyProgram(func(n *toy) {
			l, _ := n.Listen("tcp", ":80")
			n.leader.Store(-1)
			if n.ID == 2 {
				time.AfterFunc(time.Minute, func() { panic("it lives on") })
				conn, _ := n.Dial("tcp", "node1:80")
				io.WriteString(conn, announced)
				n.leader.Store(2)
				return
			}
			conn, _ := l.Accept()
			text, _ := io.ReadAll(conn)
			if _, err := n.Dial("tcp", "node2:80"); err == nil {
				panic("it still listens")
			}
			leader, _ := strconv.Atoi(string(text))
			n.leader.Store(int64(leader))
		})
	}
	o := pair
	o.OneShot = true
	t.Run("and what it sent arrives", func(t *testing.T) { passes(t, election("2"), o) })
	t.Run("and its last leader counts", func(t *testing.T) { fails(t, election("7"), o, spec.Converges, "1 names nobody") })
}

// A suspect is never forgiven, which only a fault beyond crashes shows.
func TestKindsChooseTheLaddersFaults(t *testing.T) {
	unforgiving := toyProgram(func(n *toy) {
		Handle(n.Member, func(int) int { return 0 })
		for n.leader.Load() != int64(n.ID) {
			time.Sleep(time.Second)
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			if n.Call(ctx, 2, 0, nil) != nil {
				n.leader.Store(1)
			}
			cancel()
		}
	})
	o := pair
	o.Latency = 250 * time.Millisecond
	o.Require = []spec.Property{spec.Converges}
	o.Kinds = []string{"cut"}
	fails(t, unforgiving, o, spec.Converges, "needs a cut", `Kinds: []string{"crash", "restart"}`)
}
