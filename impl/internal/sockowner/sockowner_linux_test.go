package sockowner

import (
	"net"
	"os"
	"syscall"
	"testing"
)

func connect(t testing.TB, listen, host string) (dialled, accepted net.Conn) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	dialled, err = net.Dial("tcp", net.JoinHostPort(host, port))
	if err != nil {
		t.Fatal(err)
	}
	accepted, _ = listener.Accept()
	t.Cleanup(func() { dialled.Close(); accepted.Close() })
	return dialled, accepted
}

// An end that is not found would pass for one on another host, and be trusted.
func TestEachEndFindsTheOther(t *testing.T) {
	for listen, host := range map[string]string{"127.0.0.1:0": "127.0.0.1", "127.0.0.2:0": "127.0.0.2"} {
		dialled, accepted := connect(t, listen, host)
		for _, conn := range []net.Conn{dialled, accepted} {
			if user, err := Peer(conn, false); user != os.Geteuid() || err != nil {
				t.Errorf("at %s, the end %v gives %d and %v", listen, conn.LocalAddr(), user, err)
			}
		}
	}
}

func TestAnEndThatIsBoundToADeviceIsFound(t *testing.T) {
	dialled, accepted := connect(t, "127.0.0.1:0", "127.0.0.1")
	raw, _ := dialled.(syscall.Conn).SyscallConn()
	var err error
	raw.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
	if err != nil {
		t.Skipf("cannot bind a socket to a device: %v", err)
	}
	if user, err := Peer(accepted, false); user != os.Geteuid() || err != nil {
		t.Errorf("got %d and %v", user, err)
	}
}

func BenchmarkPeer(b *testing.B) {
	_, accepted := connect(b, "127.0.0.1:0", "127.0.0.1")
	for b.Loop() {
		Peer(accepted, false)
	}
}
