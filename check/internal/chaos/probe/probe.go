// Package probe asks a running process whom it names.
package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/elect/elect/spec"
)

// maxText is the longest reply or line that is read, in bytes.
const maxText = 1 << 20

// An Answer was true at some moment during the call that returned it.
type Answer struct {
	Leader string // as the process spells it; "" is nobody
	Token  uint64 // 0 is none

	// Changes counts the changes of leader, where none can be missed. It is 0
	// if the process may have changed its mind twice between two answers.
	Changes int
}

// Names reports whether the answer names id.
func (a Answer) Names(id spec.ID) bool {
	number, err := strconv.ParseInt(a.Leader, 10, 64)
	return err == nil && number == int64(id)
}

// A Probe asks one process, from its start until it dies.
type Probe func(context.Context) (Answer, error)

// A Format says how to find an answer in what a process says.
type Format struct {
	Pattern      *regexp.Regexp // if nil, it says JSON
	Field, Token string         // paths in the JSON, such as "raft.leader"; Token may be ""
}

func (f Format) parse(text string, self spec.ID) (answer Answer, found bool, err error) {
	var token string
	if f.Pattern != nil {
		answer.Leader, token, found = match(f.Pattern, text, self)
	} else if answer.Leader, found = lookUp([]byte(text), f.Field); f.Token != "" {
		token, _ = lookUp([]byte(text), f.Token)
	}
	if token != "" {
		if answer.Token, err = strconv.ParseUint(token, 10, 64); err != nil {
			err = fmt.Errorf("its token %.40q is not a whole number", token)
		}
	}
	return answer, found, err
}

func match(pattern *regexp.Regexp, text string, self spec.ID) (leader, token string, found bool) {
	groups := pattern.FindStringSubmatch(text)
	for i := 1; i < len(groups); i++ {
		switch name, group := pattern.SubexpNames()[i], strings.TrimSpace(groups[i]); {
		case group == "":
		case name == "token":
			token = group
		case name == "self":
			leader = fmt.Sprint(self)
		case leader == "":
			leader = group
		}
	}
	return leader, token, groups != nil
}

func lookUp(value json.RawMessage, path string) (text string, found bool) {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil || object[key] == nil {
			return "", false
		}
		value = object[key]
	}
	if json.Unmarshal(value, &text) != nil { // null leaves the text empty
		text = string(value)
	}
	return strings.TrimSpace(text), true
}
