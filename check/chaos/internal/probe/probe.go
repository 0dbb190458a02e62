// Package probe asks a running process whom it names.
package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// maxText is the longest reply or line that is read, in bytes.
const maxText = 1 << 20

// An Answer was true at some moment during the call that returned it.
type Answer struct {
	Leader  string // as the process spells it; "" is nobody
	Version string // if two answers differ in this, the leader changed in between
	Stale   bool   // it dates from before a pause
}

// A Probe asks one process, from its start until it dies.
type Probe interface {
	Ask(ctx context.Context) (Answer, error)

	// Paused tells the probe that the process is frozen.
	Paused()
}

// The client follows no redirect and uses no proxy, so it stays on loopback.
var client = &http.Client{
	Timeout:       5 * time.Second,
	Transport:     &http.Transport{IdleConnTimeout: time.Second},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type status struct{ url, field string }

// Status returns a probe that reads a field, such as "raft.leader", of the JSON
// at a URL. It refuses a URL that is not on loopback.
func Status(address, field string) (Probe, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" {
		return nil, fmt.Errorf("the status URL %.80q is not like http://127.0.0.1:{status-port}/status", address)
	}
	if strings.EqualFold(u.Hostname(), "localhost") {
		u.Host = net.JoinHostPort("127.0.0.1", u.Port()) // whatever a resolver would say
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); !ip.IsLoopback() {
		return nil, fmt.Errorf("the status URL's host %.80q is not on loopback: use 127.0.0.1, [::1] or localhost", u.Hostname())
	}
	return status{u.String(), field}, nil
}

func (status) Paused() {}

func (s status) Ask(ctx context.Context) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return Answer{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxText))
	if err != nil {
		return Answer{}, err
	}
	leader, found := lookUp(body, s.field)
	if !found {
		return Answer{}, fmt.Errorf("%s has no JSON field %q: it answers %s, %.200q", s.url, s.field, response.Status, body)
	}
	since, _ := lookUp(body, "since")
	return Answer{Leader: leader, Version: since}, nil
}

func lookUp(value json.RawMessage, path string) (text string, found bool) {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil || object[key] == nil {
			return "", false
		}
		value = object[key]
	}
	if json.Unmarshal(value, &text) != nil { // null leaves the text empty
		text = string(value)
	}
	return strings.TrimSpace(text), true
}

type output struct {
	file    io.ReaderAt
	offset  int64
	pattern *regexp.Regexp
	partial string
	last    Answer
}

// Output returns a probe that reads a growing file from an offset. Its answer
// is the pattern's first group, in the last whole line that matches.
func Output(file io.ReaderAt, offset int64, pattern *regexp.Regexp) Probe {
	return &output{file: file, offset: offset, pattern: pattern}
}

func (o *output) Paused() { o.last.Stale = true }

// Ask reads to the end, since an answer from part of the file might be old.
func (o *output) Ask(ctx context.Context) (Answer, error) {
	var buffer [8 << 10]byte
	for ctx.Err() == nil {
		n, err := o.file.ReadAt(buffer[:], o.offset)
		o.take(string(buffer[:n]))
		switch {
		case err == io.EOF && o.last.Version == "":
			return Answer{}, errors.New("no line of its output matches the pattern (does it flush each line?)")
		case err == io.EOF:
			return o.last, nil
		case err != nil:
			return Answer{}, err
		}
	}
	return Answer{}, ctx.Err()
}

func (o *output) take(text string) {
	for piece := range strings.Lines(text) {
		o.offset += int64(len(piece))
		if len(o.partial) < maxText {
			o.partial += piece
		}
		if !strings.HasSuffix(piece, "\n") {
			return
		}
		match := o.pattern.FindStringSubmatch(strings.TrimRight(o.partial, "\r\n"))
		if o.partial = ""; match == nil {
			continue
		}
		if leader := strings.TrimSpace(match[1]); leader != o.last.Leader || o.last.Stale || o.last.Version == "" {
			o.last = Answer{Leader: leader, Version: fmt.Sprint(o.offset)}
		}
	}
}
