package main

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/impl/example/register"
	"github.com/elect/elect/impl/node"
)

func TestRoutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := register.New(node.Config{
			ID: 1, Peers: []node.Peer{{ID: 1, Address: "a"}}, Fenced: true, DataDir: t.TempDir(),
			Transport: node.NewMemoryNetwork(0).Transport("a"),
		})
		if err != nil {
			t.Fatal(err)
		}
		expect := func(method, path, body, want string) {
			t.Helper()
			answer := httptest.NewRecorder()
			routes(r).ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
			if got := fmt.Sprint(answer.Code, " ", answer.Body); !strings.HasPrefix(got, want) {
				t.Errorf("%s %s: got %q, want %q", method, path, got, want)
			}
		}
		expect("PUT", "/register", "early", "421 not written: this node does not lead")
		expect("GET", "/register", "", "503")
		done := make(chan error)
		go func() { done <- r.Run(t.Context()) }()
		t.Cleanup(func() { <-done })
		time.Sleep(time.Second)
		expect("PUT", "/register", "blue", "200 written")
		expect("PUT", "/register", strings.Repeat("x", register.MaxSize+1), "400 not written")
		expect("GET", "/register", "", `200 {"value":"blue","possibly_stale":false}`)
		expect("GET", "/register/stale", "", `200 {"value":"blue","possibly_stale":true}`)
		expect("GET", "/leader", "", "200")
	})
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--peers 0=127.0.0.1:7001 --http-port 8001":                   "usage",
		"--id 1 --peers 127.0.0.1:7001 --http-port 8001":              "is not ID=HOST:PORT",
		"--id 2 --peers 1=127.0.0.1:7001 --http-port 8001 --unfenced": "not among the peers",
		"--id 1 --peers 1=127.0.0.1:7001 --http-port 8001 --fenced":   "--data",
		"--id 1 --peers 1=127.0.0.1:7001 --http-port 8001":            "accept that with --unfenced",
	} {
		if err := run(t.Context(), strings.Fields(args)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
