// Command register runs one member of the example register, and serves it over
// HTTP on loopback. See docs/guide/register.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/elect/elect/impl/example/register"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[1:]); err != nil && err != pflag.ErrHelp {
		fmt.Fprintln(os.Stderr, "register:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string) error {
	var config node.Config
	flags := pflag.NewFlagSet("register", pflag.ContinueOnError)
	id := flags.Int32("id", 0, "this node's `ID`")
	peers := flags.StringSlice("peers", nil, "every member, this one too: `ID=HOST:PORT,...`")
	port := flags.Uint16("http-port", 0, "serve clients at this `PORT` of 127.0.0.1")
	flags.StringVar(&config.Algorithm, "algorithm", node.Algorithms()[0], strings.Join(node.Algorithms(), " or "))
	flags.DurationVar(&config.Timeout, "timeout", node.DefaultTimeout, "how long a follower waits to hear from its leader")
	flags.BoolVar(&config.Fenced, "fenced", false, "lead only with a lease from a majority")
	flags.BoolVar(&config.Unfenced, "unfenced", false, "run without --fenced, and accept that a partition loses writes")
	flags.StringVar(&config.DataDir, "data", "", "with --fenced, this node's own `DIR`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if !flags.Changed("id") || len(*peers) == 0 || *port == 0 || flags.NArg() > 0 {
		return errors.New("usage: register --id ID --peers ID=HOST:PORT,... --http-port PORT --fenced --data DIR")
	}
	config.ID = spec.ID(*id)
	for _, entry := range *peers {
		id, address, _ := strings.Cut(entry, "=")
		number, err := strconv.ParseInt(strings.TrimSpace(id), 10, 32)
		if err != nil {
			return fmt.Errorf("--peers: %q is not ID=HOST:PORT", entry)
		}
		config.Peers = append(config.Peers, node.Peer{ID: spec.ID(number), Address: strings.TrimSpace(address)})
	}
	r, err := register.New(config)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: routes(r), ReadTimeout: 10 * time.Second}
	defer server.Close()
	go server.Serve(listener)
	return r.Run(ctx)
}

func routes(r *register.Register) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", r.Node().Handler())
	mux.HandleFunc("PUT /register", func(w http.ResponseWriter, request *http.Request) {
		value, err := io.ReadAll(io.LimitReader(request.Body, register.MaxSize+1))
		if err != nil {
			http.Error(w, "not written: "+err.Error(), http.StatusBadRequest)
			return
		}
		switch err := r.Write(request.Context(), string(value)); err {
		case nil:
			fmt.Fprintln(w, "written")
		case register.ErrBadValue:
			http.Error(w, "not written: "+err.Error(), http.StatusBadRequest)
		case register.ErrNotLeader:
			http.Error(w, fmt.Sprintf("not written: %v, and names %v", err, r.Node().Status().Leader), http.StatusMisdirectedRequest)
		default:
			http.Error(w, "outcome unknown: "+err.Error(), http.StatusServiceUnavailable)
		}
	})
	read := func(stale bool, get func(context.Context) (string, error)) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			value, err := get(request.Context())
			if err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Cache-Control", "no-store")
			json.NewEncoder(w).Encode(struct {
				Value string `json:"value"`
				Stale bool   `json:"possibly_stale"`
			}{value, stale})
		}
	}
	mux.Handle("GET /register", read(false, r.Read))
	mux.Handle("GET /register/stale", read(true, func(context.Context) (string, error) { return r.ReadStale() }))
	return mux
}
