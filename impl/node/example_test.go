package node_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/elect/elect/impl/node"
)

// One of three members, which works while it leads.
func Example() {
	n, err := node.New(node.Config{
		ID: 2,
		Peers: []node.Peer{
			{ID: 1, Address: "127.0.0.1:7001"},
			{ID: 2, Address: "127.0.0.1:7002"},
			{ID: 3, Address: "127.0.0.1:7003"},
		},
		Fenced:  true,
		DataDir: "data/2",
		OnLeading: func(ctx context.Context) {
			log.Print("leading")
			<-ctx.Done() // work until leadership ends
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := n.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// A cluster of one elects itself. Ending Run's context ends its leadership.
func ExampleNode_Run() {
	ctx, resign := context.WithCancel(context.Background())
	n, err := node.New(node.Config{
		ID:        1,
		Peers:     []node.Peer{{ID: 1, Address: "a"}},
		Transport: node.NewMemoryNetwork(0).Transport("a"),
		Unfenced:  true, // alone, it has no rival
		OnLeading: func(term context.Context) {
			fmt.Println("leading")
			resign()
			<-term.Done()
			fmt.Println("no longer leading")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Run returned", n.Run(ctx))
	// Output:
	// leading
	// no longer leading
	// Run returned <nil>
}

// A partition gives two leaders, and healing it leaves the higher.
func ExampleMemoryNetwork() {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	network := node.NewMemoryNetwork(time.Millisecond)
	peers := []node.Peer{{ID: 1, Address: "a"}, {ID: 2, Address: "b"}}
	var nodes []*node.Node
	for _, peer := range peers {
		n, err := node.New(node.Config{ID: peer.ID, Peers: peers, Transport: network.Transport(peer.Address)})
		if err != nil {
			log.Fatal(err)
		}
		nodes = append(nodes, n)
		running.Go(func() { n.Run(ctx) })
	}
	await := func(n *node.Node, leader node.Peer) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		for status := range n.Observe(ctx) {
			if status.Leader.Is(leader.ID) {
				fmt.Println(status.ID, "names", status.Leader)
				return
			}
		}
	}

	await(nodes[0], peers[1])
	network.Cut("b", "a")
	await(nodes[0], peers[0])
	await(nodes[1], peers[1])
	network.Heal("b", "a")
	await(nodes[0], peers[1])
	// Output:
	// 1 names 2
	// 1 names 1
	// 2 names 2
	// 1 names 2
}
