package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/elect/elect/impl/node"
)

// watchSignals returns a context that ends at the first signal to stop, and a
// channel that is closed at the second. A third kills the node. SIGHUP is such a
// signal unless it reloads files, and one that was ignored at the start is none.
func watchSignals(parent context.Context, hangupStops bool) (ctx context.Context, hurry <-chan struct{}, stop func()) {
	wanted := []os.Signal{os.Interrupt}
	if hangupStops {
		wanted = append(wanted, syscall.SIGHUP)
	}
	signals, brokenPipes := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(signals, append(slices.DeleteFunc(wanted, signal.Ignored), syscall.SIGTERM)...)
	signal.Notify(brokenPipes, syscall.SIGPIPE) // to ignore it would make the command ignore it too

	ctx, cancel := context.WithCancel(parent)
	second, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer signal.Stop(signals)
		for count := 0; count < 2; {
			select {
			case s := <-signals:
				cancel()
				if s != syscall.SIGHUP { // a terminal that closes sends it twice
					count++
				}
			case <-stopped:
				return
			}
		}
		close(second)
	}()
	return ctx, second, func() {
		cancel()
		close(stopped)
		signal.Stop(brokenPipes)
	}
}

// notifySocket is the variable that systemd sets for a service of Type=notify.
const notifySocket = "NOTIFY_SOCKET"

// tellSystemd says when the node can vote, and when it begins to stop, as sd_notify(3) does.
func tellSystemd(ctx context.Context, n *node.Node, logger *slog.Logger) {
	path := os.Getenv(notifySocket)
	if path == "" {
		return
	}
	conn, err := net.Dial("unixgram", path)
	if err != nil {
		logger.Warn("cannot tell systemd when this node is ready", "reason", err)
		return
	}
	defer conn.Close()
	tell := func(state string) {
		conn.SetWriteDeadline(time.Now().Add(time.Second))
		io.WriteString(conn, state)
	}
	tell("STATUS=waiting until it can vote\n")
	if awaitReady(ctx, n) == nil {
		tell("READY=1\nSTATUS=\n")
	}
	<-ctx.Done()
	tell("STOPPING=1\n")
}
