//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

const nobody = -1

// A report is a line from a member: a change of leader, or its counters.
type report struct {
	Leader   int
	At       time.Time
	Counters *counters
}

type counters struct{ Bytes, Messages int }

func (r report) print() { json.NewEncoder(os.Stdout).Encode(r) }

// A system starts one member, and returns a count of the messages it has sent.
type system func(timeout time.Duration, id int, addresses []string) (messages func() int)

var systems = map[string]system{
	"raft": startRaft,

	"bully": startElect(node.Config{Algorithm: "bully"}),
	"ring":  startElect(node.Config{Algorithm: "ring"}),

	"fenced-bully": startElect(node.Config{Algorithm: "bully", Fenced: true}),
	"fenced-ring":  startElect(node.Config{Algorithm: "ring", Fenced: true}),
}

// run answers each line of input with its counters, and ends with its parent.
func (start system) run(timeout time.Duration, id int, addresses []string) {
	messages := start(timeout, id, addresses)
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		report{Counters: &counters{int(written.Load()), messages()}}.print()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func startElect(config node.Config) system {
	return func(timeout time.Duration, id int, addresses []string) func() int {
		config.ID, config.Timeout, config.Transport = spec.ID(id), timeout, meteredTCP{}
		config.Logger = slog.New(slog.DiscardHandler)
		if config.Fenced {
			config.DataDir = fmt.Sprint(id) // within the cluster's folder
		}
		for i, address := range addresses {
			config.Peers = append(config.Peers, node.Peer{ID: spec.ID(i), Address: address})
		}
		config.OnChange = func(status node.Status) {
			leader, named := status.Leader.ID()
			if !named || leader == config.ID && !status.Leading { // a nominee counts once it has the lease
				leader = nobody
			}
			report{Leader: int(leader), At: time.Now()}.print()
		}
		n := must(node.New(config))
		go func() { log.Fatal(n.Run(context.Background())) }()
		handler := n.Handler()
		return func() (sent int) {
			page := httptest.NewRecorder()
			handler.ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
			_, rest, _ := strings.Cut(page.Body.String(), "\nelect_messages_sent_total ")
			must(fmt.Sscan(rest, &sent))
			return sent
		}
	}
}

// startRaft keeps raft's defaults, but for the three times that the package comment explains.
func startRaft(timeout time.Duration, id int, addresses []string) func() int {
	config := raft.DefaultConfig()
	config.LocalID, config.LogOutput = raft.ServerID(fmt.Sprint(id)), io.Discard
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = timeout, timeout, timeout
	var members raft.Configuration
	for i, address := range addresses {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(fmt.Sprint(i)), Address: raft.ServerAddress(address)})
	}
	transport := raft.NewNetworkTransport(raftStreams{must(meteredTCP{}.Listen(addresses[id]))}, 3, 10*time.Second, io.Discard)
	store, snapshots := raft.NewInmemStore(), raft.NewInmemSnapshotStore()
	must(0, raft.BootstrapCluster(config, store, store, snapshots, transport, members))
	r := must(raft.NewRaft(config, &raft.MockFSM{}, store, store, snapshots, transport))
	reportLeader := leaderReporter(r)
	r.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		if _, ok := o.Data.(raft.LeaderObservation); ok {
			reportLeader()
		}
		return false
	}))
	reportLeader()
	return func() int { return 0 }
}

// leaderReporter asks raft whom it names, since its observations can come out of
// order. A leader that wakes steps down in one goroutine while another hears its
// successor, so "nobody" can be the last observation of a node that names somebody.
func leaderReporter(r *raft.Raft) func() {
	var mu sync.Mutex
	last := nobody
	return func() {
		mu.Lock()
		defer mu.Unlock()
		_, name := r.LeaderWithID()
		leader, err := strconv.Atoi(string(name))
		if err != nil {
			leader = nobody
		}
		if leader != last {
			last = leader
			report{Leader: leader, At: time.Now()}.print()
		}
	}
}

type raftStreams struct{ net.Listener }

func (raftStreams) Dial(address raft.ServerAddress, limit time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return meteredTCP{}.Dial(ctx, string(address))
}

// written counts the bytes that this process has given to its sockets.
var written atomic.Int64

type (
	meteredTCP      struct{}
	meteredListener struct{ net.Listener }
	meteredConn     struct{ net.Conn }
)

func (meteredTCP) Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	return meteredListener{listener}, err
}

func (meteredTCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return meteredConn{conn}, err
}

func (l meteredListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return meteredConn{conn}, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	written.Add(int64(n))
	return n, err
}
