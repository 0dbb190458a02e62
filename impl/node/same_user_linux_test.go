package node

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const otherUser = 4321

// asUser runs f on a thread whose new sockets belong to the user.
func asUser(t *testing.T, user int, f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setfsuid(user)
	defer unix.Setfsuid(os.Geteuid())
	if now, _ := unix.SetfsuidRetUid(user); now != user {
		t.Skip("only root can make a socket of another user")
	}
	f()
}

func expectRead(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	defer conn.Close()
	got := make([]byte, 5)
	_, err := io.ReadFull(conn, got)
	if said := fmt.Sprintf("%q %v", got, err); !strings.Contains(said, want) {
		t.Errorf("read %s, want %s", said, want)
	}
}

func TestOnLoopbackANodeHearsOnlyItsOwnUser(t *testing.T) {
	transport := newTCP(time.Minute)
	transport.sameUser = true
	for _, c := range []struct {
		name, listen string
		user         int
		hangUp       func(*net.TCPConn)
		want         string
	}{
		{"its own user", "127.0.0.1:0", os.Geteuid(), nil, "hello"},
		{"another user", "127.0.0.1:0", otherUser, nil, "belongs to user 4321"},
		{"another user over IPv6", "[::1]:0", otherUser, nil, "belongs to user 4321"},
		{"another user who has closed", "127.0.0.1:0", otherUser, func(c *net.TCPConn) { c.Close() }, "hung up"},
		{"another user who has reset", "127.0.0.1:0", otherUser, func(c *net.TCPConn) { c.SetLinger(0); c.Close() }, "hung up"},
	} {
		t.Run(c.name, func(t *testing.T) {
			listener, err := transport.Listen(c.listen)
			if err != nil {
				t.Skipf("cannot listen: %v", err)
			}
			defer listener.Close()
			var caller net.Conn
			asUser(t, c.user, func() { caller, err = net.Dial("tcp", listener.Addr().String()) })
			if err != nil {
				t.Fatal(err)
			}
			defer caller.Close()
			conn, _ := listener.Accept()
			io.WriteString(caller, "hello")
			if c.hangUp != nil {
				c.hangUp(caller.(*net.TCPConn))
			}
			expectRead(t, conn, c.want)
		})
	}
}

// Another user may listen at the address of a member that is down. A member's
// refusal must still be read, though its connection is closed by then.
func TestOnLoopbackANodeBelievesOnlyItsOwnUsersAnswer(t *testing.T) {
	transport := newTCP(time.Minute)
	transport.sameUser = true
	for user, want := range map[int]string{os.Geteuid(): "hello", otherUser: "belongs to user 4321"} {
		for _, closes := range []bool{false, true} {
			t.Run(fmt.Sprintf("user %d closes %t", user, closes), func(t *testing.T) {
				var listener net.Listener
				var err error
				asUser(t, user, func() { listener, err = net.Listen("tcp", "127.0.0.1:0") })
				if err != nil {
					t.Fatal(err)
				}
				defer listener.Close()
				conn, err := transport.Dial(t.Context(), listener.Addr().String())
				if err != nil {
					t.Fatal(err)
				}
				var answer net.Conn
				asUser(t, user, func() { answer, _ = listener.Accept() })
				defer answer.Close()
				io.WriteString(answer, "hello")
				if closes {
					answer.Close()
				}
				expectRead(t, conn, want)
			})
		}
	}
}

func TestInsecureLetsOtherUsersIn(t *testing.T) {
	for _, insecure := range []bool{false, true} {
		n, err := New(Config{ID: 1, Peers: []Peer{{1, "127.0.0.1:1"}}, Insecure: insecure})
		if err != nil || n.config.Transport.(*tcp).sameUser == insecure {
			t.Errorf("with Insecure %t, the users are not checked as they should be: %v", insecure, err)
		}
	}
}
