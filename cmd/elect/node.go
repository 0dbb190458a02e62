package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/net/netutil"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/internal/text"
	"github.com/elect/elect/spec"
)

type nodeFlags struct {
	config                   node.Config
	command                  leaderCommand
	tls                      tlsFiles
	id, peers, http, control string
	health                   string
	drained                  bool
}

func nodeCommand() *cobra.Command {
	var f nodeFlags
	cmd := &cobra.Command{
		Use:   "node --id ID --peers ID=HOST:PORT,... [-- COMMAND...]",
		Short: "Run one member of a cluster that elects a leader",
		Long: `Run one member of a cluster that elects a leader, and print one JSON line at
each change of leader. Ctrl-C or SIGTERM hands leadership over.

Bully and Ring can have two leaders for a time, after a restart, a pause or a
partition. With --fenced there is at most one. See docs/guide/node.md,
docs/guide/fencing.md and docs/reference/operating.md.

COMMAND runs while this node leads, with the fencing token in ELECT_TOKEN, and
is gone before the next leader's starts. If it exits by itself, so does the
node: with status 0, or 1 if the command failed. A second Ctrl-C or SIGTERM
kills it at once.

A flag that is not given comes from the environment, as --tls-ca from
ELECT_TLS_CA, or else from the file of --config.`,
		Example: `  peers=1=127.0.0.1:7001,2=127.0.0.1:7002,3=127.0.0.1:7003
  elect node --id 1 --peers $peers --http 127.0.0.1:8001 &
  elect node --id 2 --peers $peers &
  elect node --id 3 --peers $peers`,
		Args:    cobra.ArbitraryArgs,
		PreRunE: f.command.parse,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.id, "id", "", "this node's `ID`; the highest that is fit leads")
	flags.StringVar(&f.peers, "peers", "", "every member, this one too, in ring order: `ID=HOST:PORT,...`")
	flags.StringVar(&f.config.Cluster, "cluster", "", "the cluster's `NAME`; peers with another, or none, are refused")
	flags.StringVar(&f.config.Algorithm, "algorithm", node.Algorithms()[0], english.OxfordWordSeries(node.Algorithms(), "or"))
	flags.DurationVar(&f.config.Timeout, "timeout", node.DefaultTimeout, "how long a follower waits to hear from its leader")
	flags.BoolVar(&f.config.Fenced, "fenced", false, "lead only under a majority's lease, with a fencing token; needs --data")
	flags.StringVar(&f.config.DataDir, "data", "", "the `DIR` in which the node keeps its term, its drain and COMMAND's failures")
	flags.BoolVar(&f.config.NoPreempt, "no-preempt", false, "let a fenced leader that is fit stay when a higher node returns")
	flags.DurationVar(&f.command.grace, "grace", time.Second, "how long COMMAND has from SIGTERM to SIGKILL, unless the lease ends first")
	flags.BoolVar(&f.config.Unfenced, "unfenced", false, "run COMMAND without --fenced, and accept two workers at once")
	flags.BoolVar(&f.command.unconfined, "unconfined", false, "let COMMAND use sudo, or run outside Linux, and accept that it can outlive the lease")
	flags.StringVar(&f.health, "health", "", "lead only while this command `LINE` succeeds; every member runs it")
	flags.DurationVar(&f.config.HealthInterval, "health-interval", 0, "how often that runs, and how long it may take (default 5 timeouts)")
	flags.IntVar(&f.config.HealthFailures, "health-failures", node.DefaultHealthFailures, "how many checks in a row must fail to make the node unfit")
	flags.BoolVar(&f.drained, "drained", false, "start drained: vote, but do not lead")
	flags.StringVar(&f.config.Listen, "listen", "", "listen at `HOST:PORT`, if not at this node's address in --peers")
	flags.StringVar(&f.http, "http", "", "serve /status, /leader, /ready, /watch and /metrics at `HOST:PORT`")
	flags.StringVar(&f.control, "control", "", "take resign, drain and undrain on a Unix socket at `PATH`")
	flags.StringVar(&f.config.LogFile, "log", "", "append every step to `FILE`, for elect audit; SIGHUP reopens it")
	flags.StringVar(&f.tls.cert, "tls-cert", "", "PEM `FILE` with this node's certificate, for the DNS name elect-ID")
	flags.StringVar(&f.tls.key, "tls-key", "", "PEM `FILE` with that certificate's key")
	flags.StringVar(&f.tls.ca, "tls-ca", "", "PEM `FILE` with the authority that signs all members' certificates")
	flags.BoolVar(&f.config.Insecure, "insecure", false, "without TLS, trust other hosts and other users of this one")
	flags.String("config", "", "a YAML or JSON `FILE` of flags, with lines such as \"timeout: 1s\"")
	cmd.MarkFlagRequired("id")
	cmd.MarkFlagRequired("peers")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key", "tls-ca")
	cmd.AddCommand(append(controlCommands(), watchCommand(), setMembersCommand())...)
	return cmd
}

// run writes through queues, since a full pipe must hold up neither a handover nor the exit.
func (f *nodeFlags) run(cmd *cobra.Command) error {
	ctx, hurry, stop := watchSignals(cmd.Context(), !f.reloads())
	defer stop()
	f.command.hurry = hurry
	stdout, stderr := newQueuedWriter(cmd.OutOrStdout()), newQueuedWriter(cmd.ErrOrStderr())
	defer stdout.close()
	defer stderr.close()
	f.config.Logger = slog.New(slog.NewTextHandler(stderr, nil))
	f.config.OnChange = func(status node.Status) { json.NewEncoder(stdout).Encode(status) }
	err := f.complete(cmd)
	if err == nil {
		err = f.serve(ctx)
	}
	if _, said := errors.AsType[exitStatus](err); err != nil && !said {
		fmt.Fprintln(stderr, "elect:", err)
		return exitUsage
	}
	return err
}

// complete fills in the fields of the Config that are not flags as they stand.
func (f *nodeFlags) complete(cmd *cobra.Command) (err error) {
	f.config.ID, err = parseNodeID(f.id)
	if err != nil {
		return fmt.Errorf("--id: %w", err)
	}
	f.config.Peers, err = parsePeers(f.peers)
	if err != nil {
		return fmt.Errorf("--peers: %w", err)
	}
	if f.config.Timeout == 0 {
		return fmt.Errorf("--timeout must be above zero, such as %v", node.DefaultTimeout)
	}
	if f.config.HealthInterval != 0 && f.config.HealthInterval < minHealthInterval {
		return fmt.Errorf("--health-interval must be at least %v", minHealthInterval)
	}
	if f.config.HealthFailures < 1 {
		return errors.New("--health-failures must be at least 1")
	}
	if err := f.command.attach(&f.config); err != nil {
		return err
	}
	if cmd.Flags().Changed("tls-cert") {
		f.config.TLS, err = f.tls.load()
	}
	return err
}

func (f *nodeFlags) serve(ctx context.Context) (err error) {
	var n *node.Node
	if f.health != "" {
		f.config.Health, err = healthCheck(f.health, func() node.Status { return n.Status() })
		if err != nil {
			return fmt.Errorf("--health: %w", err)
		}
	}
	n, err = node.New(f.config)
	if err != nil {
		return err
	}
	if f.drained {
		n.Drain(ctx) // it does not lead yet, so there is nothing to wait for
	}
	if f.http != "" {
		listener, err := f.listenHTTP()
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		server := &http.Server{Handler: n.Handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10}
		defer server.Close()
		go server.Serve(netutil.LimitListener(listener, 256)) // so that clients cannot use up the peers' sockets
	}
	if f.control != "" {
		stop, err := serveControl(f.control, n, f.config.Logger)
		if err != nil {
			return fmt.Errorf("--control: %w", err)
		}
		defer stop()
	}
	defer f.watchFiles(n)()
	if f.command.args != nil || os.Getpid() == 1 {
		defer background(context.WithoutCancel(ctx), child.ReapOrphans)()
	}
	defer background(ctx, func(ctx context.Context) { tellSystemd(ctx, n, f.config.Logger) })()
	return f.command.run(ctx, n)
}

// background runs f with a context that stop ends. Stop then waits for f.
func background(ctx context.Context, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { f(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (f *nodeFlags) listenHTTP() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.http)
	if err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() && f.config.TLS == nil && !f.config.Insecure {
		return nil, fmt.Errorf("%s is beyond loopback, which needs TLS between the nodes or --insecure", f.http)
	}
	return net.ListenTCP("tcp", address)
}

func parseNodeID(text string) (spec.ID, error) {
	var name spec.Name
	err := name.UnmarshalJSON([]byte(strings.TrimSpace(text)))
	if id, ok := name.ID(); err == nil && ok {
		return id, nil
	}
	return 0, fmt.Errorf("%.40q is not an id: ids are whole numbers from 0 to %d", text, spec.MaxID)
}

func parsePeers(list string) (peers []node.Peer, err error) {
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		entry = strings.TrimFunc(entry, text.IsBlank)
		if entry == "" {
			continue
		}
		id, address, found := strings.Cut(entry, "=")
		if !found || strings.Contains(address, "=") {
			return nil, fmt.Errorf("%.80q is not ID=HOST:PORT, with a comma before the next", entry)
		}
		peer := node.Peer{Address: strings.TrimSpace(address)}
		peer.ID, err = parseNodeID(id)
		if err != nil {
			return nil, err
		}
		peers = append(peers, peer)
	}
	return peers, nil
}
