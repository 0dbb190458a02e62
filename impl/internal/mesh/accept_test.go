package mesh

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/spec"
)

const helloFrom3 = `{"version":1,"algorithm":"ring","members":[1,2,3],"run":"r","from":3}`

func frames(payloads ...string) []byte {
	var buffer bytes.Buffer
	c := newConn(nil, &buffer)
	for _, payload := range payloads {
		c.write([]byte(payload))
	}
	c.out.Flush()
	return buffer.Bytes()
}

// call connects to member 1 from outside the mesh, and sends data.
func (r rig) call(data []byte) net.Conn {
	c, err := r.Host("stranger").Dial(r.Context(), "1")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { c.Close() })
	c.Write(data)
	return c
}

func TestADifferenceIsNamedAtBothEnds(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"the algorithm differs: node 2 has bully, and node 1 has ring":       func(c *Config) { c.Algorithm = "bully" },
		"the membership differs: node 2 has [1 2], and node 1 has [1 2 3]":   func(c *Config) { c.Members = []spec.ID{1, 2} },
		"the membership differs: node 2 has [2 1 3], and node 1 has [1 2 3]": func(c *Config) { c.Members = []spec.ID{2, 1, 3} },
	} {
		withRig(t, func(r rig) {
			a, b := r.start(1), r.start(2, change)
			r.expectLogged(a, want)
			r.expectLogged(b, want[:strings.Index(want, ":")]+": node 1 has")
			r.expect("opened at 1", a.seen(Opened, 2))
			r.expect("opened at 2", b.seen(Opened, 1))
		})
	}
}

func TestAnAddressThatLeadsToAnotherMemberIsNamed(t *testing.T) {
	withRig(t, func(r rig) {
		r.start(3)
		a := r.start(1, func(c *Config) {
			c.Dial = func(ctx context.Context, _ spec.ID) (net.Conn, error) { return r.Host("1").Dial(ctx, "3") }
		})
		r.expectLogged(a, "node 3 answers at the address given for node 2")
		r.expect("reachable", a.seen(Reachable, 2))
	})
}

func TestABadCallerIsRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct {
		sent []byte
		want string
	}{
		{frames(`{"version":2,"members":"of a new type","from":3}`), "the wire version differs: node 3 has 2, and node 1 has 1"},
		{frames(strings.Replace(helloFrom3, ":3}", ":1}", 1)), "both ends have the id 1"},
		{frames(strings.Replace(helloFrom3, ":3}", ":4}", 1)), "node 4 is not a member"},
		{frames(strings.Replace(helloFrom3, `"run":"r",`, "", 1)), "node 3 is of a release that is too old"},
		{frames("hello"), "its first frame is not a hello"},
		{frames(""), "its first frame is not a hello"},
		{frames(strings.Repeat(" ", MaxPayload+1)), "16385 bytes is over the limit of 16384"},
		{[]byte("GET / HTTP/1.1\r\n\r\n"), "the other end is not a node"},
		{nil, "did not finish the handshake in time"},
		{frames(helloFrom3)[:20], "did not finish the handshake in time"},
		{frames(helloFrom3), "did not finish the handshake in time"},
	} {
		withRig(t, func(r rig) {
			a := r.start(1)
			io.Copy(io.Discard, r.call(c.sent)) // until it hangs up
			r.expectLogged(a, c.want)
			r.expect("opened", a.seen(Opened, 3))
			if refused := a.Refused.Load(); refused != 1 {
				r.Errorf("%.20q counts as %d refusals", c.sent, refused)
			}
		})
	}
}

func TestAnOversizedFrameEndsAMembersConnection(t *testing.T) {
	withRig(t, func(r rig) {
		a := r.start(1)
		io.Copy(io.Discard, r.call(frames(helloFrom3, "", "1", strings.Repeat("2", MaxPayload+1), "3")))
		r.expect("received", a.seen(Received, 3), 1)
		r.expect("closed", a.seen(Closed, 3), 0)
	})
}

func TestAnOlderConnectionNeverFollowsANewer(t *testing.T) {
	withRig(t, func(r rig) {
		a := r.start(1)
		unconfirmed := r.call(frames(helloFrom3))
		older := r.call(frames(helloFrom3, "", "1"))
		newer := r.call(frames(helloFrom3, "", "2"))
		time.Sleep(5 * latency)
		older.Write(frames("-1"))
		unconfirmed.Write(frames("", "-2"))
		newer.Write(frames("3"))
		time.Sleep(5 * latency)
		r.expect("received", a.seen(Received, 3), 1, 2, 3)
	})
}

func TestStalledConnectionsAreBoundedAndLockNobodyOut(t *testing.T) {
	withRig(t, func(r rig) {
		a := r.start(1, func(c *Config) { c.Limit = time.Hour })
		var open atomic.Int64
		for range maxHandshakes + 100 {
			c := r.call(nil)
			open.Add(1)
			go func() { io.Copy(io.Discard, c); open.Add(-1) }()
		}
		time.Sleep(5 * latency)
		if open.Load() != maxHandshakes {
			r.Errorf("%d connections are open, want %d", open.Load(), maxHandshakes)
		}
		r.start(2).sendNumber(1, 7)
		time.Sleep(latency)
		r.expect("received", a.seen(Received, 2), 7)
		a.locked(func() {
			if lines := strings.Count(a.log.String(), "refused a connection"); lines != 1 {
				r.Errorf("%d warnings in the log, want 1", lines)
			}
		})
	})
}

func TestAPeerThatAcknowledgesWronglyIsDropped(t *testing.T) {
	for _, reply := range []byte{ack, 'x'} {
		withRig(t, func(r rig) {
			listener := r.listen(3)
			r.start(1)
			c, _ := listener.Accept()
			c.Write(append(frames(helloFrom3), reply))
			io.Copy(io.Discard, c) // the bubble reports a deadlock unless it hangs up
		})
	}
}

// FuzzAccept gives a listening mesh any bytes as a caller's whole stream.
func FuzzAccept(f *testing.F) {
	f.Add(frames(helloFrom3, "", "1", "22"))
	f.Add(frames(`{"version":2}`))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		withRig(t, func(r rig) {
			a := r.start(1)
			r.call(data).Close()
			time.Sleep(5 * latency)
			a.stop()
			var payloads []string
			for _, event := range a.events {
				if event.Kind == Received {
					payloads = append(payloads, string(event.Payload))
					if len(event.Payload) > MaxPayload || event.Peer != 2 && event.Peer != 3 {
						r.Errorf("delivered %d bytes from %d", len(event.Payload), event.Peer)
					}
				}
			}
			if !bytes.Contains(data, frames(payloads...)) {
				r.Errorf("delivered %q, which was not sent", payloads)
			}
		})
	})
}
