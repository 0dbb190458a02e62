package host

import (
	"fmt"
	"net"
	"runtime"
	"slices"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

func TestParseNetstat(t *testing.T) {
	got := fmt.Sprint(parseNetstat(`Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.12001        127.0.0.1.50000        ESTABLISHED
tcp4       0      0  127.0.0.1.12001        *.*                    LISTEN
tcp46      0      0  *.12002                *.*                    LISTEN
udp6       0      0  ::1.12003              *.*
udp4       0      0  *.*                    *.*
`))
	if want := "[{false 127.0.0.1:12001} {false 0.0.0.0:12002} {true [::1]:12003}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestASocketIsListedOnlyWhileItListens(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	for _, want := range []bool{true, false} {
		sockets, err := Sockets()
		if err != nil || runtime.GOOS == "windows" {
			testenv.Missing(t, "sockets cannot be listed here: %v", err)
		} else if slices.Contains(sockets, newSocket(false, address.Addr(), address.Port())) != want {
			t.Errorf("want %v for %v in %v", want, address, sockets)
		}
		listener.Close()
	}
}
