//go:build unix

package linear

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// A server is a process of docs/examples/register.
type server struct {
	client  *http.Client
	address string
}

// ask returns the status code, or 0 if there is no whole answer.
func (s server) ask(ctx context.Context, method, path, body string) (code int, answer []byte) {
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, strings.NewReader(body))
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil {
		return 0, nil
	}
	return response.StatusCode, answer
}

func (s server) get(ctx context.Context, path string, into any) error {
	code, answer := s.ask(ctx, "GET", path, "")
	if code != http.StatusOK {
		return fmt.Errorf("status %d: %s", code, answer)
	}
	return json.Unmarshal(answer, into)
}

func (s server) write(ctx context.Context, value string) Outcome {
	code, _ := s.ask(ctx, "PUT", "/register", value)
	return map[int]Outcome{http.StatusOK: Acknowledged, http.StatusMisdirectedRequest: Refused}[code]
}

func (s server) read(ctx context.Context) (string, error) {
	var answer struct{ Value string }
	err := s.get(ctx, "/register", &answer)
	return answer.Value, err
}

func (s server) token(ctx context.Context) (uint64, bool) {
	var status node.Status
	err := s.get(ctx, "/status", &status)
	return status.Token, err == nil && status.Leading
}

// A trial is one scenario of elect chaos.
type trial struct {
	algorithm, scenario string
	nodes               int
	handovers           int // at least
}

// play returns what clients saw during the scenario, and in a last read at each node.
func (r trial) play(t *testing.T, program string, fenced bool) *History {
	options := chaos.Options{
		Command: []string{program, "--id", "{id}", "--peers", "{peers}", "--http-port", "{status-port}", "--algorithm", r.algorithm, "--timeout", timeout.String()},
		Status:  "http://{status-addr}/status", IDs: fixture.Ascending(r.nodes), Fenced: fenced,
		Scenarios: []string{r.scenario}, Seed: 5, Rounds: 10, Hold: 3 * timeout, Deadline: time.Minute,
	}
	if fenced {
		options.Command = append(options.Command, "--fenced", "--data", "{dir}")
	} else {
		options.Command = append(options.Command, "--unfenced")
	}
	h := new(History)
	report, err := chaos.Run(t.Context(), options, chaos.Hooks{Clients: func(ctx context.Context, _ string, addresses map[spec.ID]chaos.Addresses) {
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 3}}
		defer client.CloseIdleConnections()
		members := map[spec.ID]member{}
		for id, address := range addresses {
			members[id] = server{client, address.Status}
		}
		work(ctx, h, members, options.Seed, timeout)
		ctx, cancel := context.WithTimeout(t.Context(), options.Deadline)
		defer cancel()
		if err := readEverywhere(ctx, h, members); err != nil {
			t.Error(err)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	if outcome := report.Scenarios[0]; outcome.Result != chaos.Passed {
		t.Errorf("elect chaos: %s: %s", outcome.Result, outcome.Reason)
	}
	return h
}

func TestRealProcesses(t *testing.T) {
	testenv.NeedsDeep(t)
	t.Parallel()
	program := filepath.Join(t.TempDir(), "register")
	if output, err := exec.Command("go", "build", "-o", program, "../../../../docs/examples/register").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var trials []trial
	for _, algorithm := range algorithms {
		trials = append(trials, []trial{
			{algorithm, "cut-top-link", 3, 0}, // the leader keeps its majority, and so may keep its lease
			{algorithm, "hold-renewals", 3, 2},
			{algorithm, "restart-behind", 3, 2},
			{algorithm, "pause-leader", 3, 2},
			{algorithm, "restart-all", 3, 0},
			{algorithm, "random", 5, 2},
		}...)
	}
	t.Run("unfenced", func(t *testing.T) {
		h := trial{"bully", "split-and-heal", 3, 0}.play(t, program, false)
		if got := h.Register().Judge(time.Minute); got != ErrIllegal {
			t.Errorf("got %v, want %v, after %+v", got, ErrIllegal, h.Tally())
		}
	})
	for _, r := range trials {
		t.Run(r.algorithm+"/"+r.scenario, func(t *testing.T) {
			h := r.play(t, program, true)
			requireLegal(t, h, r.handovers)
			t.Logf("%+v", h.Tally())
		})
	}
}
