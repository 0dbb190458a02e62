package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/elect/elect/impl/node"
)

// A control is a command for a running node: POST /NAME on its socket.
type control struct {
	name, short string
	act         func(*node.Node, context.Context) error
}

var controls = []control{
	{"status", "Print a running node's status and details", func(*node.Node, context.Context) error { return nil }},
	{"ready", "Wait until a node can vote", func(n *node.Node, ctx context.Context) error { return awaitReady(ctx, n) }},
	{"resign", "Make a fenced leader hand over, and wait for that", (*node.Node).Resign},
	{"drain", "Keep a node from leading, and wait until it does not", (*node.Node).Drain},
	{"undrain", "Let a drained node lead again", func(n *node.Node, _ context.Context) error { n.Undrain(); return nil }},
}

const controlPoll = 20 * time.Millisecond

func awaitReady(ctx context.Context, n *node.Node) error {
	return awaitDetails(ctx, n, func(d node.Details) bool { return d.Ready })
}

func awaitDetails(ctx context.Context, n *node.Node, done func(node.Details) bool) error {
	for !done(n.Details()) && ctx.Err() == nil {
		time.Sleep(controlPoll)
	}
	return ctx.Err()
}

func serveControl(path string, n *node.Node, logger *slog.Logger) (stop func(), err error) {
	listener, err := listenUnix(path)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", n.Handler())
	for _, c := range controls {
		mux.HandleFunc("POST /"+c.name, func(w http.ResponseWriter, r *http.Request) { c.serve(w, r, n) })
	}
	mux.HandleFunc("POST /resign/{to}", func(w http.ResponseWriter, r *http.Request) {
		control{act: func(n *node.Node, ctx context.Context) error {
			successor, err := parseNodeID(r.PathValue("to"))
			if err != nil {
				return err
			}
			return n.ResignTo(ctx, successor)
		}}.serve(w, r, n)
	})
	server := &http.Server{Handler: mux, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn)}
	go server.Serve(listener)
	return func() { server.Close(); listener.Close() }, nil
}

func (c control) serve(w http.ResponseWriter, r *http.Request, n *node.Node) {
	io.Copy(io.Discard, r.Body) // or the context would not end with the connection
	before := n.Details()
	if err := c.act(n, r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	// Unfit follows Drained a moment later, and the answer should not contradict itself.
	awaitDetails(r.Context(), n, func(d node.Details) bool { return d.Drained == before.Drained || d.Unfit != before.Unfit })
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(struct {
		node.Status
		node.Details
	}{n.Status(), n.Details()})
}

// listenUnix takes the place of a socket that a killed node left, but of nothing else.
func listenUnix(path string) (net.Listener, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSocket == 0 {
		return nil, fmt.Errorf("%s exists, and is not a socket", path)
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		conn.Close()
		return nil, fmt.Errorf("another process listens at %s: give each node its own", path)
	}
	if info != nil && !errors.Is(err, fs.ErrPermission) {
		os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil && len(path) > 100 {
		return nil, fmt.Errorf("%w: a socket's path can have only about 100 bytes", err)
	} else if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
