// Package template turns one command line into each process's own.
package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/elect/elect/check/chaos/internal/host"
	"github.com/elect/elect/spec"
)

// A placeholder is a word in braces, so JSON is left alone. Double braces escape.
var placeholder = regexp.MustCompile(`\{\{[a-zA-Z][\w.-]*\}\}|\{[a-zA-Z][\w.-]*\}`)

// A Template says how to start a process, and where to ask it.
type Template struct {
	Command         []string
	Status          string // a URL, or ""
	Peer, Separator string // the form of a peer list's entries, and what joins them
}

// A Peer is a process, and the port at which to reach it.
type Peer struct {
	ID   spec.ID
	Port int
}

// Values are one process's view of the cluster.
type Values struct {
	Self       Peer
	Peers      []Peer // with Self
	StatusPort int
	Dir        string
}

func (p Peer) words() map[string]string {
	return map[string]string{"id": fmt.Sprint(p.ID), "port": strconv.Itoa(p.Port), "addr": host.Address(p.Port)}
}

// Expand returns a process's command and status URL. No value is ever split
// into words or searched for placeholders.
func (t Template) Expand(v Values) (args []string, status string, err error) {
	fill := func(text string, words map[string]string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			name := match[1 : len(match)-1]
			if name[0] == '{' {
				return name
			}
			value, known := words[strings.ToLower(name)]
			if !known && err == nil {
				err = fmt.Errorf("%.40s is no placeholder in %.80q: use {%s}, or {%.40s} for the text itself",
					match, text, strings.Join(slices.Sorted(maps.Keys(words)), "}, {"), match)
			}
			return value
		})
	}
	var peers, others []string
	for _, peer := range v.Peers {
		entry := fill(t.Peer, peer.words())
		if peers = append(peers, entry); peer.ID != v.Self.ID {
			others = append(others, entry)
		}
	}
	words := v.Self.words()
	words["status-port"], words["dir"] = strconv.Itoa(v.StatusPort), v.Dir
	words["peers"], words["others"] = strings.Join(peers, t.Separator), strings.Join(others, t.Separator)
	for _, arg := range t.Command {
		switch strings.ToLower(arg) {
		case "{peers...}":
			args = append(args, peers...)
		case "{others...}":
			args = append(args, others...)
		default:
			args = append(args, fill(arg, words))
		}
	}
	status = fill(t.Status, words)
	return args, status, err
}

// TakesAddresses reports whether the command tells a process where its peers are.
func (t Template) TakesAddresses() bool {
	here, _, _ := t.Expand(Values{Peers: []Peer{{ID: 1, Port: 1}}})
	there, _, _ := t.Expand(Values{Peers: []Peer{{ID: 1, Port: 2}}})
	return !slices.Equal(here, there)
}
