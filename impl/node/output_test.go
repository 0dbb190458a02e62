package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/spec"
)

func TestTheRoutes(t *testing.T) {
	forEach(t, []spec.ID{0, 7}, func(c *cluster) {
		c.boot()
		nodes := map[spec.ID]*Node{0: c.up[0].Node, 7: c.up[7].Node}
		expect := func(id spec.ID, request string, code int, text string) {
			c.Helper()
			method, path, _ := strings.Cut(request, " ")
			page := httptest.NewRecorder()
			nodes[id].Handler().ServeHTTP(page, httptest.NewRequest(method, path, nil))
			if page.Code != code || !strings.Contains(page.Body.String(), text) {
				c.Errorf("%s on %d: want %d and %q, got %d and\n%s", request, id, code, text, page.Code, page.Body)
			}
		}
		expect(0, "GET /status", 200, `{"id":0,"leader":7,"leading":false,"since":"2000-`)
		expect(0, "GET /leader", 503, `"leader":7`)
		expect(7, "GET /leader", 200, `"leading":true`)
		expect(7, "HEAD /leader", 200, "")
		expect(7, "POST /leader", 405, "")
		expect(7, "OPTIONS /leader", 200, `"leading":true`)
		expect(0, "OPTIONS /leader", 503, `"leader":7`)
		expect(7, "GET /", 404, "")
		expect(7, "POST /drain", 404, "")
		expect(0, "GET /ready", 200, `"ready":true`)
		expect(0, "GET /metrics", 200, "\nelect_peer_reachable{peer=\"7\"} 1\n")
		expect(7, "GET /metrics", 200, "# TYPE elect_leading gauge\nelect_leading 1\n")
		expect(0, "GET /metrics", 200, "\nelect_peers_reachable 1\n")
		c.stop(7)
		c.agreeOn(0, DefaultTimeout)
		expect(7, "GET /leader", 503, `"leader":null`)
		expect(7, "GET /ready", 503, `"ready":false`)
		expect(7, "GET /metrics", 200, "\nelect_fit 0\n")
		expect(0, "GET /metrics", 200, "\nelect_peer_connected{peer=\"7\"} 0\n")
		expect(7, "GET /metrics", 200, "\nelect_leader_id -1\n")
		expect(0, "GET /metrics", 200, "\nelect_leader_id 0\n")
		expect(0, "GET /metrics", 200, "\nelect_peers_reachable 0\n")
	})
}

func TestAFencedNodeIsReadyOnceItCanVote(t *testing.T) {
	forEach(t, upTo(3), func(c *cluster) {
		dir := t.TempDir()
		c.configure = func(config *Config) { config.Fenced, config.DataDir = true, filepath.Join(dir, fmt.Sprint(config.ID)) }
		get := func(id spec.ID, path string) *httptest.ResponseRecorder {
			page := httptest.NewRecorder()
			c.up[id].Handler().ServeHTTP(page, httptest.NewRequest("GET", path, nil))
			return page
		}
		c.boot()
		token, _ := c.up[3].Token()
		for _, id := range []spec.ID{1, 2, 1, 2} {
			c.stop(id)
			c.start(id)
			for began := time.Now(); get(id, "/ready").Code != 200; time.Sleep(time.Millisecond) {
				if time.Since(began) > 2*DefaultTimeout {
					c.Fatalf("node %d is not ready: %s", id, get(id, "/ready").Body)
				}
			}
		}
		time.Sleep(settling)
		want := fmt.Sprintf(`(?s)\nelect_fit 1\n.*\nelect_token %d\n.*\nelect_term %[1]d\n.*\nelect_lease_remaining_seconds 0\.\d+\n`, token)
		if page := get(3, "/metrics").Body.String(); token == 0 || !regexp.MustCompile(want).MatchString(page) {
			c.Errorf("the lease of token %d should have outlasted the restarts:\n%s", token, page)
		}
	})
}

func TestTheLogReplaysAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	forEach(t, upTo(3), func(c *cluster) {
		path := filepath.Join(dir, c.algorithm)
		c.configure = func(config *Config) { config.LogFile = fmt.Sprint(path, config.ID) }
		c.boot()
		c.stop(2)
		c.start(2)
		c.stop(3)
		c.agreeOn(2, DefaultTimeout)
		c.close()

		text, _ := os.ReadFile(path + "2")
		process, _ := core.New(c.algorithm)
		var headers int
		var last spec.Output
		for line := range bytes.Lines(text) {
			var entry spec.LogEntry
			if bytes.HasPrefix(line, []byte(`{"format":"elect-log"`)) {
				headers++
				process, _ = core.New(c.algorithm)
				continue
			}
			readErr := json.Unmarshal(line, &entry)
			out, err := process.Step(entry.Input)
			last = out
			if err != nil || !out.Matches(entry.Output) || entry.Process != 2 {
				c.Fatalf("%s does not replay: %v", line, errors.Join(readErr, err))
			}
		}
		if headers != 2 || !last.Leader.Is(2) {
			c.Errorf("the log has %d headers, and ends naming %v", headers, last.Leader)
		}
	})
}
