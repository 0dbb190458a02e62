package probe

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/spec"
)

// The client follows no redirect and uses no proxy, so it goes only where it is sent.
var client = &http.Client{
	Timeout:       5 * time.Second,
	Transport:     &http.Transport{IdleConnTimeout: time.Second},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Status returns a probe that asks the process self at a URL. It refuses any
// URL but one at 127.0.0.1 and one of the process's ports.
func (f Format) Status(self spec.ID, address string, ports []int) (Probe, error) {
	const example = "http://127.0.0.1:{status-port}/status"
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" {
		return nil, fmt.Errorf("the status URL %.80q is not like %s", address, example)
	}
	port, _ := strconv.Atoi(u.Port())
	if name := strings.ToLower(u.Hostname()); name != "127.0.0.1" && name != "localhost" || !slices.Contains(ports, port) {
		return nil, fmt.Errorf("the status URL leads to %.80q, but only 127.0.0.1 and a process's own ports are asked, as in %s", u.Host, example)
	}
	u.Host = host.Address(port) // whatever a resolver would say
	address = u.String()
	return func(ctx context.Context) (Answer, error) {
		code, body, err := get(ctx, address)
		if err != nil {
			return Answer{}, err
		}
		answer, found, err := f.parse(strings.TrimSpace(body), self)
		if !found && f.Pattern != nil {
			err = fmt.Errorf("the pattern does not match at %s: it answers %s, %.200q", address, code, body)
		} else if !found {
			err = fmt.Errorf("%s has no JSON field %q: it answers %s, %.200q", address, f.Field, code, body)
		}
		return answer, err
	}, nil
}

func get(ctx context.Context, address string) (code, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxText))
	return response.Status, string(text), err
}
