//go:build unix

package probe

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/netutil"

	"github.com/elect/elect/check/internal/chaos/host"
)

var pattern = regexp.MustCompile(`leader is (\w+)(?: #(?P<token>\w+))?$|(?P<self>I won)|election|I am (?P<me>\w+)`)

func TestOutputGivesTheLastWholeLineThatMatches(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	offset, _ := file.WriteString("leader is 9\n") // in an earlier life
	ask := Format{Pattern: pattern}.Output(file, int64(offset), false)
	for _, c := range []struct {
		text string
		want Answer
		err  bool
	}{
		{"leader is 1", Answer{}, true},
		{"0\r\n", Answer{Leader: "10", Lines: 1, Changes: 1}, false},
		{"leader is 10\n" + strings.Repeat("noise", maxText/4) + "\n", Answer{Leader: "10", Lines: 2, Changes: 1}, false},
		{"leader is 3\nleader is \x1b[1m10\x1b[0m\n", Answer{Leader: "10", Lines: 4, Changes: 3}, false},
		{"an election\n", Answer{Lines: 5, Changes: 4}, false},
		{"\xff I won\n", Answer{Self: true, Lines: 6, Changes: 5}, false},
		{"leader is 5 #12\n", Answer{Leader: "5", Token: 12, Lines: 7, Changes: 6}, false},
		{"leader is 5 #x\n", Answer{Leader: "5", Lines: 8, Changes: 6}, true},
		{"leader is 5\nI am eve\n", Answer{Leader: "5", Name: "eve", Lines: 9, Changes: 6}, false},
	} {
		file.WriteString(c.text)
		if got, err := ask.Ask(); got != c.want || (err != nil) != c.err {
			t.Errorf("after %.40q: %v, %v", c.text, got, err)
		}
	}
}

func dialer(address string) (Dial, error) {
	return func() (io.ReadWriteCloser, error) { return host.Connect(netip.MustParseAddrPort(address)) }, nil
}

func await(p Probe) (answer Answer, err error) {
	for range 60_000 {
		if answer, err = p.Ask(); err != ErrPending {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return answer, err
}

func TestAServerThatTakesOneConnectionAtATimeIsNotKept(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, `{"leader":3}`) }))
	server.Listener = netutil.LimitListener(server.Listener, 1)
	server.Start()
	defer server.Close()
	ask, _ := Format{Field: "leader"}.Status(server.URL, "", dialer)
	for range 3 {
		if answer, err := await(ask); err != nil || answer.Leader != "3" {
			t.Fatal(answer, err)
		}
	}
	peer := http.Client{Timeout: time.Minute}
	if response, err := peer.Get(server.URL); err != nil {
		t.Error("a peer is kept out: ", err)
	} else {
		response.Body.Close()
	}
}

func TestStatus(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	nested := Format{Field: "a.leader", Token: "term"}
	for _, c := range []struct {
		format Format
		code   int
		body   string
		want   string
	}{
		{nested, 200, `{"a":{"leader":0},"term":18446744073709551615}`, "{0 false false  18446744073709551615 false 0 0 <nil>} <nil>"},
		{nested, 503, `{"a":{"leader":" 7"},"term":null}`, "{7 false false  0 false 0 0 <nil>} <nil>"},
		{nested, 200, `{"a":{"leader":null}}`, "{ false false  0 false 0 0 <nil>} <nil>"},
		{nested, 200, `{"a":{"leader":true}}`, "{ true true  0 false 0 0 <nil>} <nil>"},
		{Format{Field: "1.leader", Name: "1.me"}, 200, `[{},{"me":"x"}]`, "{ false false x 0 false 0 0 <nil>} <nil>"},
		{Format{Pattern: regexp.MustCompile(`(?P<self>primary)|replica`)}, 503, "replica", "{ false true  0 false 0 0 <nil>} <nil>"},
		{nested, 200, `{"a":{"leader":1},"term":-1}`, `token "-1" is not a whole number`},
		{nested, 404, `<html>`, `no JSON field "a.leader": it answers 404 Not Found, "<html>"`},
		{nested, 302, ``, "302 Found"},
		{Format{Pattern: pattern}, 200, "the leader is 4\r\n", "{4 false false  0 false 0 0 <nil>} <nil>"},
		{Format{Pattern: pattern}, 200, "leader is 4\nleader is 5\nbusy\n", "{5 false false  0 false 0 0 <nil>} <nil>"},
		{Format{Pattern: regexp.MustCompile(`boss=(\d)`)}, 200, "boss=4 boss=5", "{5 false false  0 false 0 0 <nil>} <nil>"},
		{Format{Pattern: pattern}, 200, "ok", "the pattern does not match"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(c.code)
			io.WriteString(w, c.body)
		}))
		ask, err := c.format.Status(server.URL, "", dialer)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintln(await(ask)); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s", c.body, got)
		}
		ask.Cancel()
		server.Close()
	}
}
