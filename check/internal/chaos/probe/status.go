package probe

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
)

// A Dial begins to connect to one address. The connection gives EAGAIN where it would block.
type Dial func() (io.ReadWriteCloser, error)

type status struct {
	Format
	url     string
	request []byte
	dial    Dial

	conn     io.ReadWriteCloser // of the pending question
	unsent   []byte
	received bytes.Buffer
	tries    int

	// An open connection would keep a server with one thread from its peers. So one is
	// used again only once the server has answered on a second while it was open.
	idle              io.ReadWriteCloser
	concurrent, alone bool
}

// Status returns a probe that asks at a URL, with a POST if post is not empty. It
// follows no redirect and uses no proxy, so it goes only where dialer lets it.
func (f Format) Status(address, post string, dialer func(hostPort string) (Dial, error)) (Probe, error) {
	const example = "http://127.0.0.1:{status-port}/status"
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" {
		return nil, fmt.Errorf("the status URL %.80q is not like %s", address, example)
	}
	dial, err := dialer(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")))
	if err != nil {
		return nil, fmt.Errorf("the status URL leads to %.80q, but %w, as in %s", u.Host, err, example)
	}
	request, err := http.NewRequest(http.MethodGet, u.String(), strings.NewReader(post))
	if err != nil {
		return nil, err
	}
	if post != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	if password, _ := u.User.Password(); u.User != nil {
		request.SetBasicAuth(u.User.Username(), password)
	}
	var text bytes.Buffer
	err = request.Write(&text)
	return &status{Format: f, url: u.String(), request: text.Bytes(), dial: dial}, err
}

func (s *status) Ask() (answer Answer, err error) {
	if s.conn == nil {
		if err := s.begin(); err != nil {
			return Answer{}, err
		}
	}
	s.tries++
	answer, keep, err := s.exchange()
	switch {
	case err == ErrPending && s.tries == 3 && s.idle != nil:
		s.alone = true
		s.closeIdle()
	case err == ErrPending:
	case keep && !s.alone:
		s.concurrent = s.concurrent || s.idle != nil
		s.closeIdle()
		s.idle, s.conn = s.conn, nil
	default:
		s.Cancel()
	}
	return answer, err
}

func (s *status) begin() (err error) {
	s.unsent, s.tries = s.request, 0
	s.received.Reset()
	if s.idle != nil {
		if _, err := s.idle.Read(make([]byte, 1)); !errors.Is(err, syscall.EAGAIN) { // the server has closed it
			s.closeIdle()
		}
	}
	if s.idle != nil && s.concurrent {
		s.conn, s.idle = s.idle, nil
		return nil
	}
	s.conn, err = s.dial()
	return err
}

func (s *status) closeIdle() {
	if s.idle != nil {
		s.idle.Close()
		s.idle = nil
	}
}

func (s *status) Cancel() {
	s.closeIdle()
	s.idle, s.conn = s.conn, nil
	s.closeIdle()
}

// exchange also reports whether the connection can take another question.
func (s *status) exchange() (answer Answer, keep bool, err error) {
	if len(s.unsent) > 0 {
		var n int
		n, err = s.conn.Write(s.unsent)
		s.unsent = s.unsent[n:]
	}
	if err == nil {
		_, err = s.received.ReadFrom(io.LimitReader(s.conn, int64(2*maxText-s.received.Len())))
	}
	open := errors.Is(err, syscall.EAGAIN)
	if s.received.Len() == 0 && open {
		return Answer{}, false, ErrPending
	} else if s.received.Len() == 0 {
		return Answer{}, false, fmt.Errorf("%s: %w", s.url, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	response, body, err := s.response(open)
	if err != nil && open {
		return Answer{}, false, ErrPending
	} else if err != nil {
		return Answer{}, false, fmt.Errorf("%s: %w", s.url, err)
	}
	answer, err = s.reply(s.url, response.Status, string(body))
	return answer, open && !response.Close && len(body) < maxText, err
}

// response returns an error unless a whole one has been received.
func (s *status) response(open bool) (response *http.Response, body []byte, err error) {
	response, err = http.ReadResponse(bufio.NewReader(bytes.NewReader(s.received.Bytes())), nil)
	if err != nil {
		return nil, nil, err
	} else if open && response.ContentLength < 0 && response.TransferEncoding == nil {
		return nil, nil, ErrPending // its end is the connection's
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, maxText))
	return response, body, err
}
