package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
)

type metrics struct {
	changes, sent, received, undeliverable, rejected, reachable atomic.Int64
}

// Handler serves three read-only routes. GET /status gives the Status as JSON.
// GET /leader gives the same, with the code 200 on the leader and 503 elsewhere.
// GET /metrics gives Prometheus's text format.
func (n *Node) Handler() http.Handler {
	status := func(codeUnlessLeading int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Cache-Control", "no-store")
			status := n.Status()
			if !status.Leading {
				w.WriteHeader(codeUnlessLeading)
			}
			json.NewEncoder(w).Encode(status)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /status", status(http.StatusOK))
	mux.Handle("GET /leader", status(http.StatusServiceUnavailable))
	mux.HandleFunc("GET /metrics", n.serveMetrics)
	return mux
}

func (n *Node) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	status := n.Status()
	leading := 0
	if status.Leading {
		leading = 1
	}
	leader, named := status.Leader.ID()
	if !named {
		leader = -1
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, m := range []struct {
		name, kind, help string
		value            any
	}{
		{"leading", "gauge", "1 if this node leads, else 0.", leading},
		{"leader_id", "gauge", "The id that this node names, or -1 for nobody.", leader},
		{"peers_reachable", "gauge", "Peers that this node can send to.", n.metrics.reachable.Load()},
		{"leader_changes_total", "counter", "Changes of leader, to and from nobody too.", n.metrics.changes.Load()},
		{"messages_sent_total", "counter", "Messages sent, heartbeats too.", n.metrics.sent.Load()},
		{"messages_received_total", "counter", "Messages received.", n.metrics.received.Load()},
		{"messages_undeliverable_total", "counter", "Ring messages that a peer did not acknowledge.", n.metrics.undeliverable.Load()},
		{"messages_dropped_total", "counter", "Messages lost to a full queue.", n.mesh.Dropped.Load()},
		{"messages_rejected_total", "counter", "Messages ignored because no rule fits them.", n.metrics.rejected.Load()},
		{"connections_refused_total", "counter", "Connections that failed the handshake.", n.mesh.Refused.Load()},
	} {
		fmt.Fprintf(w, "# HELP elect_%[1]s %[2]s\n# TYPE elect_%[1]s %[3]s\nelect_%[1]s %[4]d\n", m.name, m.help, m.kind, m.value)
	}
}
