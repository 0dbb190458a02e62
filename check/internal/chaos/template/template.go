// Package template turns one command line into each process's own.
package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/spec"
)

// A placeholder is a word in braces, so JSON is left alone, and so is a shell's
// ${VARIABLE}. Double braces escape.
var placeholder = regexp.MustCompile(`\{\{[a-zA-Z][\w.-]*\}\}|\$?\{[a-zA-Z][\w.-]*\}`)

// A script follows this flag of sh, python, node and the like.
var scriptFlag = regexp.MustCompile(`^-[a-z]*[ce]$`)

// Each process has three ports, whose placeholders begin with these.
var prefixes = [...]string{"", "status-", "extra-"}

// Ports are a process's {port}, {status-port} and {extra-port}.
type Ports [len(prefixes)]int

// A Template says how to start a process, and where to ask it.
type Template struct {
	Command         []string
	Status          string // a URL, or ""
	Peer, Separator string // the form of a peer list's entries, and what joins them
}

// A Peer is a process, and the ports at which to reach it.
type Peer struct {
	ID    spec.ID
	Ports Ports
}

// Values are one process's view of the cluster.
type Values struct {
	Self  Peer
	Peers []Peer // with Self
	Dir   string
}

func (p Peer) words() map[string]string {
	words := map[string]string{"id": fmt.Sprint(p.ID)}
	for kind, prefix := range prefixes {
		words[prefix+"port"], words[prefix+"addr"] = strconv.Itoa(p.Ports[kind]), host.Address(p.Ports[kind])
	}
	return words
}

// Expand returns a process's command and status URL. No value is ever split
// into words or searched for placeholders.
func (t Template) Expand(v Values) (args []string, status string, err error) {
	fill := func(text string, words map[string]string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			name := match[1 : len(match)-1]
			if match[0] == '$' {
				return match
			} else if name[0] == '{' {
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
	words, spreads := v.Self.words(), map[string][]string{}
	words["dir"] = v.Dir
	for kind, prefix := range prefixes {
		lists := map[string][]string{}
		for _, peer := range v.Peers {
			peer.Ports[0] = peer.Ports[kind]
			entry := fill(t.Peer, peer.words())
			if lists["peers"] = append(lists["peers"], entry); peer.ID != v.Self.ID {
				lists["others"] = append(lists["others"], entry)
			}
		}
		for name, list := range lists {
			words[prefix+name], spreads["{"+prefix+name+"...}"] = strings.Join(list, t.Separator), list
		}
	}
	for i, arg := range t.Command {
		if i > 0 && scriptFlag.MatchString(t.Command[i-1]) && isUnsafeScript(arg, v.Dir) {
			err = fmt.Errorf(`in a script, the folder %q would be read as code: pass it as an argument, as in sh -c 'exec ./server "$1"' sh {dir}`, v.Dir)
		}
		if list, ok := spreads[strings.ToLower(arg)]; ok {
			args = append(args, list...)
		} else {
			args = append(args, fill(arg, words))
		}
	}
	status = fill(t.Status, words)
	return args, status, err
}

// The folder is the one value that may hold any character.
func isUnsafeScript(arg, dir string) bool {
	return dir != "" && shellescape.Quote(dir) != dir && strings.Contains(arg, " ") && strings.Contains(strings.ToLower(arg), "{dir}")
}

// Shared returns the indexes of the Ports that the command tells to other processes.
func (t Template) Shared() (kinds []int) {
	unset, _, _ := t.Expand(Values{Peers: []Peer{{ID: 1}}})
	for kind := range prefixes {
		peer := Peer{ID: 1}
		peer.Ports[kind] = 1
		if set, _, _ := t.Expand(Values{Peers: []Peer{peer}}); !slices.Equal(set, unset) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
