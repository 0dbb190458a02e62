package probe

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var pattern = regexp.MustCompile(`leader is (\w+)(?: #(?P<token>\w+))?$|(?P<self>I won)|election`)

func TestOutputGivesTheLastWholeLineThatMatches(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	offset, _ := file.WriteString("leader is 9\n") // in an earlier life
	ask := Format{Pattern: pattern}.Output(5, file, int64(offset))
	for _, c := range []struct {
		text string
		want Answer
		err  bool
	}{
		{"leader is 1", Answer{}, true},
		{"0\r\n", Answer{"10", 0, 1}, false},
		{"leader is 10\n" + strings.Repeat("noise", maxText/4) + "\n", Answer{"10", 0, 1}, false},
		{"leader is 3\nleader is 10\n", Answer{"10", 0, 3}, false},
		{"an election\n", Answer{"", 0, 4}, false},
		{"\xff I won\n", Answer{"5", 0, 5}, false},
		{"leader is 5 #12\n", Answer{"5", 12, 6}, false},
		{"leader is 5 #x\n", Answer{"5", 0, 7}, true},
	} {
		file.WriteString(c.text)
		if got, err := ask(t.Context()); got != c.want || (err != nil) != c.err {
			t.Errorf("after %.40q: %v, %v", c.text, got, err)
		}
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
		{nested, 200, `{"a":{"leader":0},"term":18446744073709551615}`, "{0 18446744073709551615 0} <nil>"},
		{nested, 503, `{"a":{"leader":" 7"},"term":null}`, "{7 0 0} <nil>"},
		{nested, 200, `{"a":{"leader":null}}`, "{ 0 0} <nil>"},
		{nested, 200, `{"a":{"leader":1},"term":-1}`, `token "-1" is not a whole number`},
		{nested, 404, `<html>`, `no JSON field "a.leader": it answers 404 Not Found, "<html>"`},
		{nested, 302, ``, "302 Found"},
		{Format{Pattern: pattern}, 200, "the leader is 4\r\n", "{4 0 0} <nil>"},
		{Format{Pattern: pattern}, 200, "ok", "the pattern does not match"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(c.code)
			io.WriteString(w, c.body)
		}))
		ask, err := c.format.Status(1, server.URL, []int{server.Listener.Addr().(*net.TCPAddr).Port})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintln(ask(t.Context())); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s", c.body, got)
		}
		server.Close()
	}
}

func TestAnIDIsComparedAsANumber(t *testing.T) {
	for leader, want := range map[string]bool{"0": true, "00": true, "": false, "-1": false, "None": false, "10": false} {
		if (Answer{Leader: leader}).Names(0) != want {
			t.Errorf("%q is misread", leader)
		}
	}
}
