package node_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/elect/elect/impl/node"
)

// A cluster of one leads twice. Its data folder makes the second token higher.
func ExampleTokenFrom() {
	dir, err := os.MkdirTemp("", "elect")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	var highest uint64 // what a resource keeps, to refuse any lower token
	for range 2 {
		ctx, stop := context.WithCancel(context.Background())
		n, err := node.New(node.Config{
			ID: 1, Peers: []node.Peer{{ID: 1, Address: "one"}}, Transport: node.NewMemoryNetwork(0).Transport("one"),
			Timeout: 50 * time.Millisecond, Fenced: true, DataDir: dir,
			OnLeading: func(ctx context.Context) {
				if token, held := node.TokenFrom(ctx); held {
					fmt.Println("the token has risen:", token > highest)
					highest = token
					stop()
				}
			},
		})
		if err == nil {
			err = n.Run(ctx)
		}
		stop()
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// the token has risen: true
	// the token has risen: true
}
