package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// clientCommand returns a command that talks to a node, and the path of that node's socket.
func clientCommand(name, short, long string) (cmd *cobra.Command, path *string) {
	cmd = &cobra.Command{
		Use:   name + " --control PATH",
		Short: short,
		Long:  short + ".\n\n" + long,
		Args:  wantArgs(0, 0, "give the node's socket with --control PATH"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			_, err := applySettings(cmd, cmd.Parent().Flags())
			return err
		},
	}
	path = cmd.Flags().String("control", "", "the `PATH` of the node's socket, as in its own --control")
	cmd.Flags().String("config", "", "the node's `FILE` of flags, to take that path from")
	cmd.MarkFlagRequired("control")
	return cmd, path
}

func controlCommands() (commands []*cobra.Command) {
	for _, c := range controls {
		cmd, path := clientCommand(c.name, c.short, `The result is one line of JSON. The exit status is 1 if the node refuses or
--wait runs out, and 2 if the node cannot be reached.`)
		wait := cmd.Flags().Duration("wait", time.Minute, "give up after this long")
		var to string
		if c.name == "resign" {
			cmd.Flags().StringVar(&to, "to", "", "hand over to the node with this `ID`, or else go on leading")
		}
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			route := "/" + c.name
			if cmd.Flags().Changed("to") {
				successor, err := parseNodeID(to)
				if err != nil {
					return fmt.Errorf("--to: %w", err)
				}
				route = fmt.Sprint(route, "/", successor)
			}
			return c.send(cmd, *path, route, *wait)
		}
		commands = append(commands, cmd)
	}
	return commands
}

func (c control) send(cmd *cobra.Command, path, route string, wait time.Duration) error {
	if wait <= 0 {
		return errors.New("--wait must be above zero")
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), wait)
	defer cancel()
	conn, err := dialNode(path)
	for err != nil && c.name == "ready" && ctx.Err() == nil && !errors.Is(err, fs.ErrPermission) { // it may be starting
		time.Sleep(controlPoll)
		conn, err = dialNode(path)
	}
	if err != nil {
		return err
	}
	err = askNode(ctx, cmd, conn, http.MethodPost, route)
	if err != nil && err != exitFails && ctx.Err() != nil {
		cmd.PrintErrf("elect: gave up waiting for %q, which the node may yet complete\n", c.name)
		return exitFails
	}
	return err
}

func watchCommand() *cobra.Command {
	cmd, path := clientCommand("watch", "Print a running node's status, and then each change of it",
		`Each is one line of JSON. The exit status is 0 after Ctrl-C, and otherwise 2,
since the node has stopped or cannot be reached.`)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		conn, err := dialNode(*path)
		if err != nil {
			return err
		}
		err = askNode(cmd.Context(), cmd, conn, http.MethodGet, "/watch")
		switch {
		case cmd.Context().Err() != nil:
			return nil
		case err == nil || errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the node has stopped")
		}
		return err
	}
	return cmd
}

func dialNode(path string) (net.Conn, error) {
	conn, err := net.Dial("unix", path)
	if err != nil {
		return nil, fmt.Errorf("no node answers, so is one running with this --control? %w", err)
	}
	return conn, nil
}

// askNode prints the answer as it comes, and closes conn. A refusal is exitFails.
func askNode(ctx context.Context, cmd *cobra.Command, conn net.Conn, method, route string) error {
	defer conn.Close()
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	request, _ := http.NewRequestWithContext(ctx, method, "http://node"+route, nil)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("the node did not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		cmd.PrintErrln("elect:", strings.TrimSpace(string(reason)))
		return exitFails
	}
	_, err = io.Copy(cmd.OutOrStdout(), response.Body)
	return err
}
