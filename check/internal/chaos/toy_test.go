//go:build unix

package chaos_test

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
)

// A toy is an election as they are often written: it pings its peers over HTTP,
// and names the highest that answers. It can have one of these faults.
const (
	complacent = "a leader looks for a higher process only when one starts"
	trusting   = "a ping has no timeout"
	usurping   = "a successor never yields to the life that it deposed"
	forgetful  = "a process that came back is not pinged again"
	sleepy     = "a process whose restart went unnoticed holds no election"
	polite     = "a process that finds a leader at its start never stands"
	juggling   = "the lead passes round every 3 ms, by the clock"
)

func toyOptions(fault string, scale time.Duration, scenarios ...string) chaos.Options {
	patience := scale * 200 * time.Millisecond
	return chaos.Options{
		Command: []string{os.Args[0], "toy", fault, patience.String(), "{id}", "{peers...}"}, Peer: "{addr}",
		IDs: fixture.Ascending(3), Status: "http://{addr}/", Scenarios: scenarios, Hold: 2 * patience, Deadline: 10 * patience,
	}
}

type toyStatus struct {
	Leader int  `json:"leader"` // 0 is nobody
	Life   int  `json:"life"`
	Late   bool `json:"late"`
}

type toyPeer struct {
	address       string
	heard         time.Time
	life, deposed int
	returned      bool
}

type toy struct {
	fault    string
	patience time.Duration
	id       int
	peers    []toyPeer // by id, from 1
	client   http.Client
	late     bool
	leader   atomic.Int64
	greeted  atomic.Bool
}

func runToy(args []string) {
	t := &toy{fault: args[0], peers: []toyPeer{{}}}
	t.patience, _ = time.ParseDuration(args[1])
	t.id, _ = strconv.Atoi(args[2])
	for _, address := range args[3:] {
		t.peers = append(t.peers, toyPeer{address: address, heard: time.Now()})
	}
	if t.fault != trusting {
		t.client.Timeout = t.patience
	}
	var named []int
	for id := 1; id < len(t.peers); id++ {
		if status, ok := t.get(id, "/"); ok && status.Leader != 0 {
			named = append(named, status.Leader)
		}
	}
	t.late = t.fault == polite && named != nil
	if t.fault != sleepy || !slices.Contains(named, t.id) {
		go t.elect()
	}
	log.Fatal(http.ListenAndServe(t.peers[t.id].address, t))
}

func (t *toy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "hello") {
		t.greeted.Store(true)
	}
	leader := t.leader.Load()
	if t.fault == juggling {
		leader = 1 + time.Now().UnixMilli()/3%3
	}
	json.NewEncoder(w).Encode(toyStatus{int(leader), os.Getpid(), t.late})
}

func (t *toy) get(id int, path string) (status toyStatus, ok bool) {
	response, err := t.client.Get("http://" + t.peers[id].address + path)
	if err != nil {
		return status, false
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&status)
	return status, err == nil
}

func (t *toy) elect() {
	for id := 1; id < t.id; id++ {
		go func() {
			time.Sleep(t.patience / 4) // by then it listens
			t.get(id, "/hello")
		}()
	}
	for ; ; time.Sleep(t.patience / 8) {
		if t.fault != complacent || t.leader.Load() != int64(t.id) || t.greeted.Swap(false) {
			t.leader.Store(int64(t.choose()))
		}
	}
}

func (t *toy) choose() int {
	last := int(t.leader.Load())
	for id := len(t.peers) - 1; id > 0; id-- {
		p := &t.peers[id]
		if id == t.id && !t.late {
			if last > id {
				t.peers[last].deposed = t.peers[last].life
			}
			return id
		} else if t.fault == forgetful && p.returned {
			return id
		}
		status, ok := t.get(id, "/")
		if ok && !status.Late && (t.fault != usurping || status.Life != p.deposed) {
			p.returned = p.life != 0 && p.life != status.Life
			p.life, p.heard = status.Life, time.Now()
			return id
		} else if time.Since(p.heard) < t.patience {
			return last
		}
	}
	return 0
}
