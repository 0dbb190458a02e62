//go:build unix

package host

import (
	"fmt"
	"io"
	"net/netip"
	"syscall"
)

// A conn never blocks: it gives EAGAIN. So one thread can both ask a process and let it run.
type conn int

// Connect begins to connect by TCP. If that fails, so does the connection's first use.
func Connect(to netip.AddrPort) (io.ReadWriteCloser, error) {
	Forking.Lock()
	defer Forking.Unlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	syscall.SetNonblock(fd, true)
	err = syscall.Connect(fd, &syscall.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	if err != nil && err != syscall.EINPROGRESS {
		syscall.Close(fd)
		return nil, fmt.Errorf("%v: %w", to, err)
	}
	return conn(fd), nil
}

func (c conn) Read(data []byte) (int, error) {
	n, err := syscall.Read(int(c), data)
	if n == 0 {
		err = io.EOF
	}
	return max(0, n), err
}

func (c conn) Write(data []byte) (int, error) {
	n, err := syscall.Write(int(c), data)
	if err == syscall.ENOTCONN { // as the BSDs say while it connects
		err = syscall.EAGAIN
	}
	return max(0, n), err
}

func (c conn) Close() error { return syscall.Close(int(c)) }
