//go:build unix

package proxy

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connected returns a link that is up, and the two ends of a connection through it.
func connected(t *testing.T) (l *Link, dialler, target net.Conn) {
	ports, claim, err := host.ClaimPorts(2)
	if err != nil {
		t.Fatal(err)
	}
	listener := must(net.Listen("tcp", host.Address(ports[1])))
	l = New(host.Address(ports[0]), host.Address(ports[1]))
	t.Cleanup(func() { l.Close(); listener.Close(); claim.Close() })
	if err := l.SetUp(true); err != nil || l.Connected() {
		t.Fatal("a new link is used, or gives ", err)
	}
	dialler, target = must(net.Dial("tcp", l.address)), must(listener.Accept())
	t.Cleanup(func() { dialler.Close(); target.Close() })
	io.WriteString(dialler, "hello")
	receives(t, target, "hello")
	return l, dialler, target
}

func receives(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	conn.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadFull(conn, got); string(got) != want {
		t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

func isSilent(t *testing.T, conn net.Conn) {
	t.Helper()
	conn.SetReadDeadline(time.Now().Add(30 * time.Millisecond))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("%d bytes and %v have crossed a cut", n, err)
	}
}

func TestACutHoldsBackOneDirectionUntilItHeals(t *testing.T) {
	for _, d := range []Direction{Forth, Back} {
		l, muted, other := connected(t)
		if d == Back {
			muted, other = other, muted
		}
		l.Cut(d)
		io.WriteString(other, "passes")
		receives(t, muted, "passes")
		io.WriteString(muted, "waits")
		muted.Close()
		isSilent(t, other)
		l.Heal()
		other.SetReadDeadline(time.Now().Add(time.Minute))
		if got, err := io.ReadAll(other); string(got) != "waits" || err != nil || l.Stopped(d) == 0 || l.Stopped(Back-d) > 0 {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestADeadTargetRefusesButNotAcrossACut(t *testing.T) {
	l, _, _ := connected(t)
	dial := func(limit time.Duration) error {
		conn, err := net.DialTimeout("tcp", l.address, limit)
		if err == nil {
			conn.Close()
		}
		return err
	}
	l.SetUp(false)
	if err := dial(time.Minute); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("a dead target gives %v", err)
	}
	l.Cut(Back)
	t.Run("an attempt across the cut times out", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux leaves an attempt to connect unanswered")
		}
		var timeout net.Error
		for tries := 0; ; tries++ { // the first may beat the plug
			err := dial(30 * time.Millisecond)
			if errors.As(err, &timeout) && timeout.Timeout() {
				break
			}
			time.Sleep(10 * time.Millisecond)
			if err != nil || tries == 1000 {
				t.Fatalf("it gives %v", err)
			}
		}
	})
	l.SetUp(true)
	l.Heal()
	if err := dial(time.Minute); err != nil {
		t.Fatalf("a healed link gives %v", err)
	}
}
