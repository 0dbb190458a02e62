package memnet

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// connected gives test both ends of a connection from a to b, with a latency of one second.
func connected(t *testing.T, test func(t *testing.T, n *Network, a, b net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		n := New(time.Second)
		listener, _ := n.Host("b").Listen("b")
		defer listener.Close()
		dialled := make(chan net.Conn)
		go func() {
			a, _ := n.Host("a").Dial(t.Context(), "b")
			dialled <- a
		}()
		b, _ := listener.Accept()
		test(t, n, <-dialled, b)
	})
}

func expectAll(t *testing.T, from net.Conn, want string, after time.Duration) {
	t.Helper()
	began := time.Now()
	if got, err := io.ReadAll(from); err != nil || string(got) != want || time.Since(began) != after {
		t.Errorf("read %q and %v after %v, want %q after %v", got, err, time.Since(began), want, after)
	}
}

func TestWritesTravelTogetherAndNeverOvertake(t *testing.T) {
	connected(t, func(t *testing.T, n *Network, a, b net.Conn) {
		n.SetDelay("a", "b", 4*time.Second)
		io.WriteString(a, "1")
		io.WriteString(a, "2")
		n.SetDelay("a", "b", 0)
		io.WriteString(a, "3")
		a.Close()
		expectAll(t, b, "123", 5*time.Second)
	})
}

func TestACutHoldsOneDirectionUntilItHeals(t *testing.T) {
	connected(t, func(t *testing.T, n *Network, a, b net.Conn) {
		n.SetCut("a", "b", true)
		io.WriteString(a, "held")
		io.WriteString(b, "x")
		if count, _ := a.Read(make([]byte, 8)); count != 1 {
			t.Errorf("read %d bytes in the other direction", count)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := n.Host("b").Dial(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a dial across the cut gave %v", err)
		}
		a.Close()
		time.AfterFunc(time.Minute, func() { n.SetCut("a", "b", false) })
		expectAll(t, b, "held", time.Minute)
	})
}

func TestCloseInterruptsAReadAndAFullWindow(t *testing.T) {
	connected(t, func(t *testing.T, _ *Network, a, _ net.Conn) {
		results := make(chan error)
		go func() { _, err := a.Read(make([]byte, 1)); results <- err }()
		a.Write(make([]byte, window))
		go func() { _, err := a.Write([]byte{0}); results <- err }()
		time.Sleep(time.Hour)
		a.Close()
		for range 2 {
			if err := <-results; !errors.Is(err, net.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestMistakenAddressesAreNamed(t *testing.T) {
	connected(t, func(t *testing.T, n *Network, _, _ net.Conn) {
		_, taken := n.Host("b").Listen("b")
		_, foreign := n.Host("a").Listen("c")
		_, nobody := n.Host("a").Dial(t.Context(), "c")
		for want, err := range map[string]error{"already in use": taken, "the transport of a": foreign, "refused": nobody} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
