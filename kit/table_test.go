package kit

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A row of testdata/sockets.txt is one behaviour of sockets.
type row struct {
	name  string
	steps []socketStep
}

type socketStep struct {
	who    int // 0 for a, and 1 for b
	action string
	want   []string
}

func readTable(t *testing.T) (rows []row) {
	data, err := os.ReadFile("testdata/sockets.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Split(string(data), "\n== ")[1:] {
		lines := strings.Split(text, "\n")
		if slices.Contains(lines, "only python") {
			continue
		}
		r := row{name: lines[0]}
		for _, line := range lines[1:] {
			if line == "" || line == "only go" || line[0] == '#' {
				continue
			}
			action, want, given := strings.Cut(line[2:], " -> ")
			if !given {
				want = "ok"
			}
			r.steps = append(r.steps, socketStep{int(line[0] - 'a'), action, strings.Split(want, "|")})
		}
		rows = append(rows, r)
	}
	return rows
}

// An endpoint takes the steps of one process, with real sockets or the kit's.
type endpoint struct {
	listen    func(network, address string) (net.Listener, error)
	dial      func(network, address string) (net.Conn, error)
	own, peer string
	listener  net.Listener
	conn      net.Conn
}

const socketTimeout = 100 * time.Millisecond

func (e *endpoint) do(action string) string {
	verb, argument, _ := strings.Cut(action, " ")
	var err error
	switch verb {
	case "listen":
		e.listener, err = e.listen("tcp", e.own)
	case "unlisten":
		err = e.listener.Close()
	case "connect":
		e.conn, err = e.dial("tcp", e.peer)
	case "accept":
		e.listener.(interface{ SetDeadline(time.Time) error }).SetDeadline(time.Now().Add(socketTimeout))
		e.conn, err = e.listener.Accept()
	case "write":
		_, err = io.WriteString(e.conn, argument)
	case "read":
		return e.read(argument)
	case "shutdown":
		err = e.conn.(interface{ CloseWrite() error }).CloseWrite()
	case "close":
		err = e.conn.Close()
	default:
		return "an unknown verb"
	}
	return resultOf(err)
}

func (e *endpoint) read(most string) string {
	size, err := strconv.Atoi(most)
	if err != nil {
		size = 100
	}
	data := make([]byte, size)
	e.conn.SetReadDeadline(time.Now().Add(socketTimeout))
	n, err := e.conn.Read(data)
	if err != nil {
		return resultOf(err)
	}
	return string(data[:n])
}

func resultOf(err error) string {
	for name, kind := range map[string]error{
		"ok": nil, "eof": io.EOF, "timeout": os.ErrDeadlineExceeded, "closed": net.ErrClosed,
		"ECONNREFUSED": syscall.ECONNREFUSED, "ECONNRESET": syscall.ECONNRESET, "EPIPE": syscall.EPIPE,
		"EADDRINUSE": syscall.EADDRINUSE, "ENOTCONN": syscall.ENOTCONN,
	} {
		if errors.Is(err, kind) {
			return name
		}
	}
	return err.Error()
}
