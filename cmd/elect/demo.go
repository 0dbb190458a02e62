package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/spec"
)

func demoCommand() *cobra.Command {
	var algorithm string
	var size int
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Start a local cluster, kill its leader and restart it",
		Example: "  elect demo\n  elect demo --algorithm ring -n 5",
		Args:    wantArgs(0, 0, "give only flags, as in: elect demo --algorithm ring -n 5"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if size < 2 || size > 16 {
				return fmt.Errorf("-n must be from 2 to 16, not %d", size)
			}
			return runDemo(cmd.Context(), cmd.OutOrStdout(), algorithm, spec.ID(size))
		},
	}
	cmd.Flags().StringVar(&algorithm, "algorithm", node.Algorithms()[0], strings.Join(node.Algorithms(), " or "))
	cmd.Flags().IntVarP(&size, "nodes", "n", 3, "how many nodes")
	return cmd
}

// A demo runs "elect node" as child processes, and retells what they print.
type demo struct {
	out      io.Writer
	args     []string
	changes  chan node.Status
	abort    context.CancelCauseFunc
	children sync.WaitGroup
	names    map[spec.ID]spec.Name // whom each running node names
}

func runDemo(ctx context.Context, out io.Writer, algorithm string, top spec.ID) error {
	peers, err := demoPeers(top)
	if err != nil {
		return err
	}
	if _, err := node.New(node.Config{ID: top, Peers: peers, Algorithm: algorithm}); err != nil {
		return err
	}
	var list []string
	for _, peer := range peers {
		list = append(list, fmt.Sprint(peer.ID, "=", peer.Address))
	}
	d := &demo{out: out, changes: make(chan node.Status), names: map[spec.ID]spec.Name{}}
	d.args = []string{"--algorithm", algorithm, "--peers", strings.Join(list, ",")}
	defer d.children.Wait()
	ctx, d.abort = context.WithCancelCause(ctx)
	defer d.abort(nil)

	fmt.Fprintf(out, "Starting %d processes, each as:\n  elect node --id ID %s\n", top, strings.Join(d.args, " "))
	kill := d.start(ctx, top)
	for id := top - 1; id > 0; id-- {
		d.start(ctx, id)
	}
	if err := d.narrate(ctx, top); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nKilling node %d. The others find its port closed, so they need not wait for a timeout.\n", top)
	kill()
	if err := d.narrate(ctx, top-1); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nRestarting node %d. It has the highest id, so it takes over.\n", top)
	d.start(ctx, top)
	if err := d.narrate(ctx, top); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nA takeover like that can leave two leaders for a moment. To see how:\n  elect check %s --recoveries 1\n", algorithm)
	return nil
}

// demoPeers gives the ids 1 to top a free port each.
func demoPeers(top spec.ID) (peers []node.Peer, err error) {
	for id := spec.ID(1); id <= top; id++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		peers = append(peers, node.Peer{ID: id, Address: listener.Addr().String()})
	}
	return peers, nil
}

func (d *demo) start(ctx context.Context, id spec.ID) (kill func()) {
	ctx, stop := context.WithCancel(ctx)
	d.names[id] = spec.Name{}
	d.children.Go(func() {
		err := d.relay(ctx, id)
		if ctx.Err() == nil {
			d.abort(fmt.Errorf("node %d stopped: %w", id, err))
		}
	})
	return func() { stop(); delete(d.names, id) }
}

// relay runs one node until ctx ends, which kills it.
func (d *demo) relay(ctx context.Context, id spec.ID) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var stderr strings.Builder
	stdout, nodeOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	cmd := exec.Command(self, append([]string{"node", "--id", fmt.Sprint(id)}, d.args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = withoutSettings(os.Environ()), nodeOut, &stderr
	process, err := child.Start(ctx, cmd)
	nodeOut.Close()
	if err != nil {
		return err
	}
	var status node.Status
	for lines := json.NewDecoder(stdout); lines.Decode(&status) == nil; {
		select {
		case d.changes <- status:
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("%v\n%s", process.Wait(), &stderr)
}

// narrate prints each change until all running nodes name leader.
func (d *demo) narrate(ctx context.Context, leader spec.ID) error {
	began, limit := time.Now(), time.After(30*time.Second)
	for !d.allName(leader) {
		select {
		case status := <-d.changes:
			if _, running := d.names[status.ID]; !running {
				continue
			}
			d.names[status.ID] = status.Leader
			news := "follows " + status.Leader.String()
			if status.Leading {
				news = "leads"
			} else if status.Leader == (spec.Name{}) {
				news = "calls an election"
			}
			fmt.Fprintf(d.out, "  %6.1f ms  node %d %s\n", time.Since(began).Seconds()*1000, status.ID, news)
		case <-limit:
			return errors.New("the nodes did not agree within 30 s")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	fmt.Fprintf(d.out, "All agree on %d.\n", leader)
	return nil
}

func (d *demo) allName(leader spec.ID) bool {
	for _, name := range d.names {
		if !name.Is(leader) {
			return false
		}
	}
	return true
}
