// Package play serves a page on which one chooses each event of a run. The world
// says what can happen, and package picture draws it. The server keeps no state:
// an address holds the configuration and the events, so Back and bookmarks work.
package play

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/check/internal/format/tracefile"
)

// Serve listens on a port of 127.0.0.1, or with 0 on any, until ctx ends. It gives
// ready the address of the algorithm's first page.
func Serve(ctx context.Context, menu Menu, algorithm string, port int, ready func(address string)) error {
	s, err := menu.setupOf(url.Values{"algorithm": {algorithm}})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	first, pages := "algorithm="+url.QueryEscape(s.Name), menu.handler()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = cmp.Or(r.URL.RawQuery, first)
		pages.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready(fmt.Sprintf("http://%v/?%s", listener.Addr(), first))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (m Menu) handler() http.Handler {
	var searching sync.Mutex // one search at a time bounds the memory
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		var page bytes.Buffer
		query, malformed := url.ParseQuery(r.URL.RawQuery)
		if keep, err := strconv.Atoi(query.Get("keep")); err == nil && keep >= 0 {
			query["do"] = query["do"][:min(keep, len(query["do"]))]
		}
		g, err := m.replay(query)
		if malformed != nil {
			err = fmt.Errorf("the address cannot be read: %w", malformed)
		}
		if err == nil && query.Has("pause") {
			g, err = m.pause(g)
		}
		var report *explore.Report
		if err == nil && query.Has("search") {
			searching.Lock()
			report, err = g.search(r.Context())
			searching.Unlock()
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if err == nil && query.Has("save") {
			err = g.save(query.Get("save"), w.Header(), &page)
		} else if err == nil {
			err = g.write(&page, report)
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			page.Reset()
			templates().ExecuteTemplate(&page, "refusal", map[string]any{"Error": err.Error(), "Setup": g.setup})
		}
		page.WriteTo(w)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A page from elsewhere may link here, but may neither read this one nor start searches unseen.
		host := (&url.URL{Host: r.Host}).Hostname()
		if dest := r.Header.Get("Sec-Fetch-Dest"); host != "127.0.0.1" && host != "localhost" || dest != "" && dest != "document" && r.Header.Get("Sec-Fetch-Site") != "same-origin" {
			http.Error(w, "elect play answers only a page of its own, at 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// saves returns the kinds of file that the run can be saved as. Of a counterexample, elect run says that it fails.
func (g *game) saves() (kinds []string) {
	if g.broken() != "" {
		kinds = append(kinds, "counterexample")
	}
	if g.scripted() {
		return append(kinds, "script")
	} else if kinds == nil {
		return []string{"trace"}
	}
	return kinds
}

// save writes the run as a file that elect run accepts. The kind is one of saves.
func (g *game) save(kind string, header http.Header, file *bytes.Buffer) error {
	name, trace := g.Name+"-run.jsonl", g.trace
	trace.Fails = g.broken()
	if g.scripted() && kind != "counterexample" {
		name = g.Name + "-run.txt"
		file.WriteString(script.Of(g.trace))
	} else if err := tracefile.Write(file, trace); err != nil {
		return err
	}
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
	return nil
}
