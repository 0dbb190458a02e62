// Package probe asks a running process whom it names.
package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxText is the longest reply or line that is read, in bytes.
const maxText = 1 << 20

// An Answer is what a process says.
type Answer struct {
	Leader   string // as the process spells it; "" is nobody
	Self     bool   // it says that it leads
	RoleOnly bool   // it says only whether it leads
	Name     string // what it calls itself, if it says
	Token    uint64 // 0 is none
	Presumed bool   // it has printed nothing yet, and is taken to name the one that should win

	// In output, Lines counts the lines that match, and Changes the changes of
	// leader. Both are 0 for a reply, which was true at some moment during the call.
	Lines, Changes int

	// Unseen is an earlier line with another token, which came and went between two questions.
	Unseen *Answer
}

// A Probe asks one process, from its start until it dies.
type Probe interface {
	// Ask never blocks. After ErrPending, the next call goes on with the same question.
	Ask() (Answer, error)
	// Cancel drops a question that is pending.
	Cancel()
}

// ErrPending says that the reply has not come yet.
var ErrPending = errors.New("the reply has not come yet")

// A Format says how to find an answer in what a process says.
type Format struct {
	Pattern            *regexp.Regexp // if nil, it says JSON
	Field, Token, Name string         // paths in the JSON, such as "raft.leader"; the last two may be ""
}

// IsLeaderGroup reports whether a pattern's group of that name has the leader.
func IsLeaderGroup(name string) bool { return name != "token" && name != "self" && name != "me" }

// LearnsNames reports whether each process says what it is called.
func (f Format) LearnsNames() bool {
	return f.Name != "" || f.Pattern != nil && f.Pattern.SubexpIndex("me") > 0
}

// parse reports whether the text says anything of the leader.
func (f Format) parse(text string) (answer Answer, found bool, err error) {
	var token string
	if f.Pattern != nil {
		answer, token, found = f.match(text)
	} else {
		var named bool
		answer.Leader, found = lookUp([]byte(text), f.Field)
		answer.Name, named = lookUp([]byte(text), f.Name)
		token, _ = lookUp([]byte(text), f.Token)
		if role := strings.ToLower(answer.Leader); role == "true" || role == "false" {
			answer.Leader, answer.Self, answer.RoleOnly = "", role == "true", true
		}
		found = found || named // protobuf's JSON leaves out a leader that is zero
	}
	if token != "" {
		answer.Token, err = strconv.ParseUint(token, 10, 64)
		if err != nil {
			err = fmt.Errorf("its token %.40q is not a whole number", token)
		}
	}
	return answer, found, err
}

// match takes the last match.
func (f Format) match(text string) (answer Answer, token string, found bool) {
	var groups []string
	if all := f.Pattern.FindAllStringSubmatch(text, -1); all != nil {
		groups = all[len(all)-1]
	}
	names := f.Pattern.SubexpNames()
	answer.RoleOnly = !slices.ContainsFunc(names[1:], IsLeaderGroup)
	for i := 1; i < len(groups); i++ {
		switch group := strings.TrimSpace(groups[i]); {
		case group == "":
		case names[i] == "token":
			token = group
		case names[i] == "self":
			answer.Self = true
		case names[i] == "me":
			answer.Name = group
		case answer.Leader == "":
			answer.Leader = group
		}
	}
	return answer, token, groups != nil
}

// reply reads the whole of what a URL or a command has answered.
func (f Format) reply(source, status, text string) (Answer, error) {
	answer, found, err := f.parse(strings.TrimSpace(text))
	if f.Pattern != nil && strings.Contains(strings.TrimSpace(text), "\n") { // such as a log, whose lines ^ and $ may be meant for
		lines := output{Format: f, err: errNoMatch}
		lines.take(text + "\n")
		if last := lines.last; last.Lines > 0 {
			return Answer{Leader: last.Leader, Self: last.Self, RoleOnly: last.RoleOnly, Name: last.Name, Token: last.Token}, lines.err
		}
	}
	if !found && f.Pattern != nil {
		err = fmt.Errorf("the pattern does not match at %s: it answers %s, %.200q", source, status, text)
	} else if !found {
		err = fmt.Errorf("%s has no JSON field %q: it answers %s, %.200q", source, f.Field, status, text)
	}
	return answer, err
}

func lookUp(value json.RawMessage, path string) (text string, found bool) {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && 0 <= i && i < len(list) {
			value = list[i]
		} else if key != "" && json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			return "", false
		}
	}
	if json.Unmarshal(value, &text) != nil { // null leaves the text empty
		text = string(value)
	}
	return strings.TrimSpace(text), true
}
