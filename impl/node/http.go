package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

type metrics struct {
	changes, sent, received, undeliverable, rejected, reachable, healthFailures atomic.Int64
}

// Handler serves read-only routes, for GET, HEAD and OPTIONS alike.
//
//	/status   the Status, as JSON
//	/leader   the same, with the code 200 on the leader and 503 elsewhere
//	/ready    the Details, with the code 200 if Ready and otherwise 503
//	/watch    the Status now and at each change, as lines of JSON
//	/metrics  Prometheus's text format
func (n *Node) Handler() http.Handler {
	mux := http.NewServeMux()
	watch := n.watchHandler()
	for _, method := range []string{"GET", "OPTIONS"} { // the second is HAProxy's default
		route := func(path string, answer func() (body any, ok bool)) {
			mux.HandleFunc(method+" "+path, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Cache-Control", "no-store")
				body, ok := answer()
				if !ok {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
				json.NewEncoder(w).Encode(body)
			})
		}
		route("/status", func() (any, bool) { return n.Status(), true })
		route("/leader", func() (any, bool) { status := n.Status(); return status, status.Leading })
		route("/ready", func() (any, bool) { details := n.Details(); return details, details.Ready })
		mux.HandleFunc(method+" /watch", watch)
		mux.HandleFunc(method+" /metrics", n.serveMetrics)
	}
	return mux
}

// maxWatchers keeps watchers from using up the connections that health checks need.
const maxWatchers = 128

func (n *Node) watchHandler() http.HandlerFunc {
	places := make(chan struct{}, maxWatchers)
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		default:
			w.Header().Set("Connection", "close")
			http.Error(w, fmt.Sprintf("%d clients watch already", maxWatchers), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("Cache-Control", "no-store")
		if r.Method != http.MethodGet {
			return
		}
		response := http.NewResponseController(w)
		for status := range n.publisher.watch(r.Context(), 64) {
			response.SetWriteDeadline(time.Now().Add(10 * time.Second))
			json.NewEncoder(w).Encode(status)
			if response.Flush() != nil {
				return
			}
			response.SetWriteDeadline(time.Time{}) // the next change may be days away
		}
	}
}

func (n *Node) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	status, details := n.Status(), n.Details()
	leader, named := status.Leader.ID()
	if !named {
		leader = -1
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	describe := func(name, kind, help string) {
		fmt.Fprintf(w, "# HELP elect_%[1]s %[2]s\n# TYPE elect_%[1]s %[3]s\n", name, help, kind)
	}
	for _, m := range []struct {
		name, kind, help string
		value            any
	}{
		{"leading", "gauge", "1 if this node leads, else 0.", bit(status.Leading)},
		{"leader_id", "gauge", "The id that this node names, or -1 for nobody.", leader},
		{"ready", "gauge", "1 if this node can vote, else 0.", bit(details.Ready)},
		{"fit", "gauge", "1 if this node stands for leader, else 0.", bit(details.Unfit == "")},
		{"drained", "gauge", "1 if this node is drained, else 0.", bit(details.Drained)},
		{"disk_failing", "gauge", "1 if this node's data folder takes no writes, else 0.", bit(details.DiskError != "")},
		{"token", "gauge", "The fencing token that this node holds, or 0.", status.Token},
		{"term", "gauge", "The highest term that this node has asked for or granted.", details.Term},
		{"lease_remaining_seconds", "gauge", "How long the lease lasts if it is not renewed, or 0.", details.LeaseLeft.Seconds()},
		{"peers_reachable", "gauge", "Peers that this node can send to.", n.metrics.reachable.Load()},
		{"leader_changes_total", "counter", "Changes of leader, to and from nobody too.", n.metrics.changes.Load()},
		{"messages_sent_total", "counter", "Messages sent, heartbeats too.", n.metrics.sent.Load()},
		{"messages_received_total", "counter", "Messages received.", n.metrics.received.Load()},
		{"messages_undeliverable_total", "counter", "Ring messages that a peer did not acknowledge.", n.metrics.undeliverable.Load()},
		{"messages_dropped_total", "counter", "Messages lost to a full queue.", n.mesh.Dropped.Load()},
		{"messages_rejected_total", "counter", "Messages ignored because no rule fits them.", n.metrics.rejected.Load()},
		{"health_failures_total", "counter", "Health checks that failed or were late.", n.metrics.healthFailures.Load()},
		{"connections_refused_total", "counter", "Connections that failed the handshake.", n.mesh.Refused.Load()},
	} {
		describe(m.name, m.kind, m.help)
		fmt.Fprintf(w, "elect_%s %v\n", m.name, m.value)
	}
	describe("peer_reachable", "gauge", "1 if this node can send to the peer, else 0.")
	for _, peer := range details.Peers {
		fmt.Fprintf(w, "elect_peer_reachable{peer=\"%d\"} %d\n", peer.ID, bit(peer.Reachable))
	}
	describe("peer_connected", "gauge", "1 if the peer has a connection open to this node, else 0.")
	for _, peer := range details.Peers {
		fmt.Fprintf(w, "elect_peer_connected{peer=\"%d\"} %d\n", peer.ID, bit(peer.Connected))
	}
	if first := firstToExpire(n.mesh.TLS()); first != nil {
		describe("certificate_expiry_timestamp_seconds", "gauge", "When this node's certificate, or one that signs it, expires, in Unix time.")
		fmt.Fprintln(w, "elect_certificate_expiry_timestamp_seconds", first.NotAfter.Unix())
		describe("certificate_expires_soon", "gauge", "1 if that is within 14 days, else 0.")
		fmt.Fprintln(w, "elect_certificate_expires_soon", bit(expiresSoon(first)))
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
