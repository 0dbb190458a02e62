// Package template turns one command line into each process's own.
package template

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/internal/text"
	"github.com/elect/elect/spec"
)

// A placeholder is a word in braces, so JSON is left alone, and so is a shell's
// ${VARIABLE}. Double braces escape.
var placeholder = regexp.MustCompile(`\{\{[a-zA-Z][\w.-]*( ?[+-] ?\d+)?\}\}|\$?\{[a-zA-Z][\w.-]*( ?[+-] ?\d+)?\}`)

// A sum is a placeholder with a number added, as in {id+4999}.
var sum = regexp.MustCompile(`^(.*?) ?([+-]) ?(\d{1,9})$`)

// A script follows this flag of sh, python, node and the like.
var scriptFlag = regexp.MustCompile(`^-[a-z]*[ce]$`)

// Each process has three ports, whose placeholders begin with these.
var prefixes = [...]string{"", "status-", "extra-"}

// Ports are a process's {port}, {status-port} and {extra-port}.
type Ports [len(prefixes)]int

// A Template says how to start a process, and how to ask it.
type Template struct {
	Command             []string
	Stdin               []string          // lines
	Env, Files          map[string]string // by name
	Prepare, Nudge, Ask string            // shell scripts, or ""
	Status              string            // a URL, or ""
	Peer, Separator     string            // the form of a peer list's entries, and what joins them
}

// A Peer is a process, and where to reach it.
type Peer struct {
	ID       spec.ID
	IP, Host string
	Ports    Ports
}

// Values are one process's view of the cluster.
type Values struct {
	Self  Peer
	Peers []Peer // with Self
	Dir   string
}

func (p Peer) words() map[string]string {
	words := map[string]string{"id": fmt.Sprint(p.ID), "ip": p.IP, "host": p.Host}
	for kind, prefix := range prefixes {
		words[prefix+"port"], words[prefix+"addr"] = strconv.Itoa(p.Ports[kind]), host.Address(p.Ports[kind])
	}
	return words
}

// fill replaces the placeholders in a text, and keeps the first error in err.
func fill(text string, words map[string]string, err *error) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[1 : len(match)-1]
		if match[0] == '$' {
			return match
		} else if name[0] == '{' {
			return name
		}
		value, known := lookUp(words, strings.ToLower(name))
		if !known && *err == nil {
			*err = fmt.Errorf("%.40s is no placeholder in %.80q: use {%s}, or {%.40s} for the text itself",
				match, text, strings.Join(slices.Sorted(maps.Keys(words)), "}, {"), match)
		}
		return value
	})
}

func lookUp(words map[string]string, name string) (value string, known bool) {
	parts := sum.FindStringSubmatch(name)
	if parts == nil {
		value, known = words[name]
		return value, known
	}
	number, err := strconv.Atoi(words[parts[1]])
	added, _ := strconv.Atoi(parts[2] + parts[3])
	return strconv.Itoa(number + added), err == nil
}

// isText reports whether a file's placeholders are filled in. Any other is copied as it is.
func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

// Fill fills in the placeholders that speak of one process.
func (p Peer) Fill(form string) (text string, err error) {
	text = fill(form, p.words(), &err)
	return text, err
}

// Expand returns the template with one process's values filled in. No value is
// ever split into words or searched for placeholders.
func (t Template) Expand(v Values) (own Template, err error) {
	words, spreads := v.Self.words(), map[string][]string{}
	words["dir"] = v.Dir
	for kind, prefix := range prefixes {
		lists := map[string][]string{}
		for _, peer := range v.Peers {
			peer.Ports[0] = peer.Ports[kind]
			entry := fill(t.Peer, peer.words(), &err)
			lists["peers"] = append(lists["peers"], entry)
			if peer.ID != v.Self.ID {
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
			own.Command = append(own.Command, list...)
		} else {
			own.Command = append(own.Command, fill(arg, words, &err))
		}
	}
	script := func(text string) string {
		if isUnsafeScript(text+" ", v.Dir) {
			err = fmt.Errorf(`in a script, the folder %q would be read as code: add --env 'DIR={dir}', and write "$DIR"`, v.Dir)
		}
		return fill(text, words, &err)
	}
	own.Env, own.Files = map[string]string{}, map[string]string{}
	for name, value := range t.Env {
		own.Env[name] = fill(value, words, &err)
	}
	for name, content := range t.Files {
		if isText(content) {
			content = fill(text.Of([]byte(content)), words, &err)
		}
		own.Files[name] = content
	}
	for _, line := range t.Stdin {
		own.Stdin = append(own.Stdin, fill(line, words, &err))
	}
	own.Prepare, own.Nudge, own.Ask = script(t.Prepare), script(t.Nudge), script(t.Ask)
	own.Status = fill(t.Status, words, &err)
	return own, err
}

// The folder is the one value that may have any character.
func isUnsafeScript(arg, dir string) bool {
	return dir != "" && shellescape.Quote(dir) != dir && strings.Contains(arg, " ") && strings.Contains(strings.ToLower(arg), "{dir}")
}

// Shared returns the indexes of the Ports that the template tells to other processes.
func (t Template) Shared() (kinds []int) {
	unset, _ := t.Expand(Values{Peers: []Peer{{ID: 1}}})
	for kind := range prefixes {
		peer := Peer{ID: 1}
		peer.Ports[kind] = 1
		if set, _ := t.Expand(Values{Peers: []Peer{peer}}); !reflect.DeepEqual(set, unset) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
