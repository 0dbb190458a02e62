//go:build unix

package chaos_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/check/internal/testkit/fixture"
)

// A beacon sends its id and the time to its peers, and prints the highest id that
// it has heard lately. It sends in one of these ways.
const (
	udp       = "UDP to its peers' addresses"
	broadcast = "UDP to everybody"
	fixed     = "TCP to 127.0.0.1 at port 50050 + id"
	byName    = "TCP to its peers' host names, all at one port"
	ownName   = "TCP to its own host name, at port 9000 + id"
	portOnly  = "TCP to :9000 + id"
	downwards = "UDP to lower ids alone"
	learning  = "TCP to its peers' addresses, and then to the real ones that they tell it"
	dialOnce  = "one TCP connection to each peer, whose end it takes for a crash"
)

const patience = 400 * time.Millisecond

func beaconOptions(way, network, steps string) chaos.Options {
	return own(chaos.Options{
		Command: []string{os.Args[0], "beacon", way, "{id}", "{peers...}"}, Peer: "{addr}", IDs: fixture.Ascending(3),
		Pattern: `leader (\d+)`, Network: network, Hold: 2 * patience, Deadline: 20 * time.Second,
	}, steps)
}

type beacon struct {
	way string
	id  int

	mu      sync.Mutex
	address []string // by id, from 1
	heard   [4]time.Time
}

func runBeacon(args []string) {
	b := &beacon{way: args[0], address: args[1:]}
	b.id, _ = strconv.Atoi(args[1])
	name, _ := os.Hostname()
	listen := b.address[b.id]
	for id := 1; id <= 3; id++ {
		switch b.way {
		case broadcast:
			listen, b.address[id] = ":7000", "255.255.255.255:7000"
		case fixed:
			listen, b.address[id] = fmt.Sprint("127.0.0.1:", 50050+b.id), fmt.Sprint("127.0.0.1:", 50050+id)
		case ownName:
			listen, b.address[id] = fmt.Sprint(name, ":", 9000+b.id), fmt.Sprint(name, ":", 9000+id)
		case portOnly:
			listen, b.address[id] = fmt.Sprint(":", 9000+b.id), fmt.Sprint(":", 9000+id)
		case byName:
			listen, b.address[id] = name+":80", fmt.Sprintf("node-%d:80", id)
		}
	}
	if b.way == dialOnce {
		time.Sleep(time.Duration(b.id) * patience) // so that lower ids dial before it listens
	}
	b.listen(listen)
	for id := 1; id <= 3; id++ {
		if id < b.id || id > b.id && b.way != downwards {
			go b.send(id)
		}
	}
	for ; ; time.Sleep(patience / 8) {
		leader := 3
		b.mu.Lock()
		for leader > b.id && time.Since(b.heard[leader]) > patience {
			leader--
		}
		b.mu.Unlock()
		fmt.Println("leader", leader)
	}
}

func (b *beacon) listen(address string) {
	if strings.HasPrefix(b.way, "UDP") {
		conn, err := net.ListenPacket("udp4", address)
		if err != nil {
			log.Fatal(err)
		}
		go b.receive(conn.(io.Reader))
		return
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				go func() { b.receive(conn); conn.Close() }()
			}
		}
	}()
}

func (b *beacon) receive(from io.Reader) {
	for lines := bufio.NewScanner(from); lines.Scan(); {
		var id int
		var sent int64
		var address string
		fmt.Sscan(lines.Text(), &id, &sent, &address)
		if time.Since(time.UnixMilli(sent)) >= 2*time.Second {
			fmt.Println("late from", id)
		}
		b.mu.Lock()
		b.heard[id] = time.Now()
		if b.way == learning {
			b.address[id] = address
		}
		b.mu.Unlock()
	}
}

func (b *beacon) send(to int) {
	protocol := "tcp"
	if strings.HasPrefix(b.way, "UDP") {
		protocol = "udp"
	}
	for ; ; time.Sleep(patience / 8) {
		b.mu.Lock()
		address, own := b.address[to], b.address[b.id]
		b.mu.Unlock()
		conn, err := net.DialTimeout(protocol, address, patience)
		for err == nil {
			if _, err = fmt.Fprintln(conn, b.id, time.Now().UnixMilli(), own); b.way != dialOnce && b.way != udp {
				break
			}
			time.Sleep(patience / 8)
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			fmt.Println("refused by", to)
		}
		if conn != nil {
			conn.Close()
			if b.way == dialOnce {
				return
			}
		}
	}
}
