package adapter

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/spec"
)

const oneSend = `{"to":1,"message":{"kind":"ok"}}`

var badReplies = map[string]string{
	`null`:                             `needs "leader"`,
	`[]`:                               "where an object belongs",
	`{'leader': None}`:                 "not one whole JSON object",
	`{"leader":1,"timers":[]}{}`:       "not one whole JSON object",
	`{"leader":1}`:                     `"timers"`,
	`{"leader":-1,"timers":[]}`:        "-1 is not an id",
	`{"leader":"1","timers":[]}`:       `"1" is not an id`,
	`{"leader":1,"timers":"answer"}`:   "must be a list",
	`{"leader":1,"timers":["retry"]}`:  `unknown timer "retry"`,
	`{"leader":1,"timers":[],"out":1}`: `unknown field "out"`,

	`{"leader":1,"timers":[],"state":"` + "\xe9" + `"}`:                                    "not UTF-8",
	`{"leader":1,"timers":[],"send":{}}`:                                                   "cannot be a JSON object",
	`{"leader":1,"timers":[],"send":[{"message":{"kind":"ok"}}]}`:                          `needs "to"`,
	`{"leader":1,"timers":[],"send":[{"to":1,"message":"ok"}]}`:                            `an object with a "kind"`,
	`{"leader":1,"timers":[],"send":[{"to":1,"message":{"Kind":"ok"}}]}`:                   `with a "kind", not {"Kind"`,
	`{"leader":1,"timers":[],"send":[` + strings.Repeat(oneSend+",", 256) + oneSend + `]}`: "the limit is 256",
}

func TestABadReplyIsNamed(t *testing.T) {
	for line, want := range badReplies {
		if _, err := parse(line, election.Protocol); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v lacks %q", line, err, want)
		}
	}
}

func TestStatesAreEqualOnlyAsJSON(t *testing.T) {
	state := func(value string) string {
		out, err := parse(`{"leader":null,"timers":null,"state":`+value+`}`, election.Protocol)
		if err != nil || out.State == "" {
			t.Fatalf("%s: %q, %v", value, out.State, err)
		}
		return out.State
	}
	if a, b := state(`{"a":1,"b":"é"}`), state(`{ "b": "\u00e9", "a": 1 }`); a != b {
		t.Errorf("%s and %s differ", a, b)
	}
	seen := map[string]bool{}
	for _, value := range strings.Fields(`null "" 0 false "0" [] {} [1,2] [2,1] 9007199254740992 9007199254740993 "a" "A"`) {
		if seen[state(value)] {
			t.Errorf("%s is taken for another state", value)
		}
		seen[state(value)] = true
	}
}

// Whatever is accepted can be written again, and each message can be delivered as it was sent.
func FuzzReply(f *testing.F) {
	for line := range badReplies {
		if len(line) < 100 {
			f.Add(line)
		}
	}
	f.Add(`{"send":[{"to":0,"message":{"kind":"x","winner":1.5,"list":[1,2],"term":{"n":1e9}}}],"leader":0,"timers":["result"],"state":[{}]}`)
	f.Fuzz(func(t *testing.T, line string) {
		out, err := parse(line, election.Protocol)
		if err != nil {
			return
		}
		written, err := json.Marshal(out)
		if again, err2 := parse(string(written), election.Protocol); err != nil || err2 != nil || !again.Matches(out) {
			t.Fatalf("%s became %s: %v, %v", line, written, err, err2)
		}
		for _, send := range out.Send {
			var in spec.Input
			request, err := NewRequest(spec.Input{Op: spec.OpReceive, Message: send.Message})
			if err != nil || strings.ContainsAny(request.Line, "\r\n") || json.Unmarshal([]byte(request.Line), &in) != nil || !in.Message.Equal(send.Message) {
				t.Fatalf("%s is delivered as %s: %v", line, request.Line, err)
			}
		}
	})
}

func TestServeAnswersUntilARequestIsWrong(t *testing.T) {
	const start = `{"op":"start","id":1,"ids":[1]}`
	for requests, want := range map[string]string{
		"\ufeff" + start + "\r\n\r\n":                 "",
		`{"OP":"Start","id":1,"ids":[1]}`:             "",
		start + "\nhello":                             "standard input:2: the line is not one whole JSON object",
		start + "\n" + `{"op":"vote"}`:                `standard input:2: unknown op "vote"`,
		start + "\n" + `{"op":"timeout","timer":"x"}`: `standard input:2: unknown timer "x"`,
	} {
		var replies strings.Builder
		p, _ := core.New("bully")
		err := Serve(p, election.Protocol, strings.NewReader(requests), &replies)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", requests, err)
		}
		if out, err := parse(replies.String(), election.Protocol); err != nil || !out.Leader.Is(1) {
			t.Errorf("%q: %s, %v", requests, &replies, err)
		}
	}
}
