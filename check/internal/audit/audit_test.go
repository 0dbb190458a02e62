package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/spec"
)

const (
	bully = `{"format":"elect-log","version":1,"algorithm":"bully"}` + "\n"
	ring  = `{"format":"elect-log","version":1,"algorithm":"ring"}` + "\n"

	election    = `{"kind":"election"}`
	okay        = `{"kind":"ok"}`
	coordinator = `{"kind":"coordinator"}`
	listOf1     = `{"kind":"election","list":[1]}`
	listOf2     = `{"kind":"election","list":[2]}`
	listOf21    = `{"kind":"election","list":[2,1]}`
	twoLeads    = `{"kind":"coordinator","winner":2,"list":[2]}`
	oneLeads    = `{"kind":"coordinator","winner":1,"list":[1]}`
)

// logLine is a step of process 1 or 2, which sends the messages to the other.
func logLine(p int, input string, leader any, timer string, messages ...string) string {
	for i, m := range messages {
		messages[i] = fmt.Sprintf(`{"to":%d,"message":%s}`, 3-p, m)
	}
	return fmt.Sprintf(`{"process":%d,"input":{"op":%s},"output":{"send":[%s],"leader":%v,"timers":[%q]}}`+"\n",
		p, input, strings.Join(messages, ","), leader, timer)
}

func start(p int) string             { return fmt.Sprintf(`"start","id":%d,"ids":[1,2]`, p) }
func timeout(timer string) string    { return fmt.Sprintf(`"timeout","timer":%q`, timer) }
func receive(p int, m string) string { return fmt.Sprintf(`"receive","from":%d,"message":%s`, p, m) }
func back(p int, m string) string    { return fmt.Sprintf(`"undeliverable","to":%d,"message":%s`, p, m) }

var (
	oneStarts  = logLine(1, start(1), "null", "answer", election)
	oneYields  = logLine(1, receive(2, okay), "null", "result")
	oneFollows = logLine(1, receive(2, coordinator), 2, "silence")
	twoStarts  = logLine(2, start(2), 2, "heartbeat", coordinator)
	twoReminds = logLine(2, receive(1, election), 2, "heartbeat", okay, coordinator)
	twoBeats   = logLine(2, timeout("heartbeat"), 2, "heartbeat", coordinator)

	ringOneStarts = logLine(1, start(1), "null", "result", listOf1)
	ringTwoStarts = logLine(2, start(2), "null", "result", listOf2)
	ringOneJoins  = logLine(1, receive(2, listOf2), "null", "result", listOf21)
	ringOneAlone  = logLine(1, back(2, listOf1), 1, "heartbeat", oneLeads)
)

type files = []string

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		files
		verdict spec.Verdict
		says    string
	}{
		"one file":          {files{bully + oneStarts + twoStarts + twoReminds + oneFollows}, spec.Holds, "in order: 2 messages"},
		"a send further on": {files{bully + oneStarts + oneFollows + twoStarts}, spec.Holds, "in order: 1 message"},
		"a lost message":    {files{bully + oneStarts + oneYields, bully + twoStarts + twoReminds}, spec.Holds, "passes"},
		"a restart":         {files{bully + oneStarts + oneFollows + bully + oneStarts + oneFollows, bully + twoStarts + twoBeats}, spec.Holds, "passes"},
		"a silent member":   {files{bully + oneStarts}, spec.Holds, "the logs have no step of 2"},
		"an empty file":     {files{bully + oneStarts, ""}, spec.Holds, "2.log:1: warning: the file is empty"},
		"a missing log":     {files{bully + oneStarts + oneFollows}, spec.Unknown, "1 message from 2, whose log is missing"},
		"back and arrived":  {files{ring + ringTwoStarts + logLine(2, back(1, listOf2), 2, "heartbeat", twoLeads), ring + ringOneStarts + ringOneJoins}, spec.Holds, "2 messages"},

		"a truncated last line":        {files{bully + oneStarts + oneFollows[:40], bully + twoStarts}, spec.Holds, "1.log:3: warning: the line is truncated"},
		"a tail of zeros":              {files{bully + oneStarts + "\x00\x00\x00"}, spec.Holds, "1.log:3: warning: the line is truncated"},
		"a truncation, then a restart": {files{bully + oneStarts + oneFollows[:40] + bully + oneStarts}, spec.Holds, "1.log:3: warning: the line is truncated"},
		"a header in any order":        {files{bully + oneStarts + oneFollows[:40] + `{ "algorithm": "bully", "by": {"process": 1}, "format": "elect-log", "version": 1}` + "\n" + oneStarts}, spec.Holds, "2 steps\n1.log:3: warning: the line is truncated"},
		"a header as a value":          {files{bully + oneStarts + `{"process":1,"input":` + bully + oneStarts}, spec.Holds, "1.log:3: warning: the line is truncated"},
		"a truncated step that sent":   {files{bully + oneStarts + oneYields + oneFollows, bully + twoStarts + twoReminds[:9]}, spec.Holds, "2.log:3: warning"},
		"more than a truncated step":   {files{bully + oneStarts + strings.Repeat(oneFollows, 3), bully + twoStarts + "{"}, spec.Unknown, "2 messages from 2, whose log is truncated"},
		"too late a truncation": {files{ring + ringOneStarts + ringOneJoins + ringOneJoins, ring + ringTwoStarts + strings.Repeat(logLine(2, receive(1, listOf21), 2, "heartbeat", twoLeads), 2) + "{"}, spec.Fails,
			"1.log:4: 1 receives ELECTION([2]) from 2, but no such send is left before the sender's log is truncated, and its last step before that, at 2.log:4"},
		"a truncated step with no cause": {files{bully + oneStarts + oneYields + logLine(1, receive(2, okay), "null", "result") + oneStarts, bully + twoStarts + twoReminds + "{"}, spec.Unknown, "1 message from 2, whose log is truncated"},
		"a fault beside a truncation":    {files{bully + oneStarts + oneYields + "{", bully + twoStarts}, spec.Fails, "1.log:3: 1 receives OK from 2, but"},

		"a wrong output": {files{bully + oneStarts, bully + twoStarts + logLine(2, receive(1, election), 2, "heartbeat", okay)}, spec.Fails,
			"2.log:3: 2 receives ELECTION from 1, and does not follow the rule Remind.\n" +
				"  expected: names 2, has [heartbeat] armed, and sends OK to 1; COORDINATOR to 1\n" +
				"  got:      names 2, has [heartbeat] armed, and sends OK to 1\n"},
		"right only once":      {files{bully + oneStarts + oneYields + oneFollows + oneYields}, spec.Fails, "1.log:5: 1 receives OK from 2, and does not follow the rule IgnoreOK"},
		"sends out of order":   {files{bully + oneStarts + twoStarts + logLine(2, receive(1, election), 2, "heartbeat", coordinator, okay)}, spec.Fails, "1.log:4: 2 receives"},
		"a leader from afar":   {files{bully + logLine(2, start(2), 7, "heartbeat", coordinator)}, spec.Fails, "1.log:2: 2 starts, and does not follow"},
		"the cause, not after": {files{bully + oneStarts + oneYields, bully + logLine(2, start(2), 2, "heartbeat", okay)}, spec.Fails, "2.log:2: 2 starts"},
		"a send left out":      {files{bully + oneStarts + oneFollows, bully + logLine(2, start(2), 2, "heartbeat")}, spec.Fails, "2.log:2: 2 starts"},
		"the first of two":     {files{bully + logLine(1, start(1), 1, "answer") + logLine(2, start(2), 1, "answer")}, spec.Fails, "1.log:2: 1 starts"},
		"a timer not armed":    {files{bully + oneStarts + logLine(1, timeout("silence"), "null", "answer", election)}, spec.Fails, "1.log:3: 1's silence timer fires, but it has [answer] armed"},
		"a strange kind":       {files{bully + oneStarts + logLine(1, receive(2, `{"kind":"\u001b[2J"}`), "null", "answer")}, spec.Fails, `1.log:3: 1 receives "\x1b[2J" from 2, but bully has no rule`},
		"a stranger":           {files{bully + oneStarts + logLine(1, receive(9, coordinator), 9, "silence")}, spec.Fails, "1.log:3: 1 receives COORDINATOR from 9, which is not among"},
		"never sent":           {files{bully + oneStarts + oneYields, bully + twoStarts}, spec.Fails, "1.log:3: 1 receives OK from 2, but the log of 2 shows no such message to 1.\nIf the log of 2 was truncated"},
		"received twice":       {files{bully + oneStarts + oneFollows + oneFollows, bully + twoStarts}, spec.Fails, "1.log:4: 1 receives COORDINATOR from 2, twice or out of order: it was last sent at 2.log:2"},
		"twice over a restart": {files{bully + oneStarts + oneFollows + oneStarts + oneFollows, bully + twoStarts}, spec.Fails, "1.log:5: 1 receives COORDINATOR from 2, twice"},
		"overtaken": {files{bully + oneStarts + oneFollows + oneFollows + logLine(1, receive(2, okay), 2, "silence"), bully + twoStarts + twoReminds}, spec.Fails,
			"1.log:5: 1 receives OK from 2, twice or out of order: it was last sent at 2.log:3"},
		"before it is sent": {files{bully + oneStarts + oneYields + logLine(1, receive(2, okay), "null", "result") + oneStarts, bully + twoStarts + twoReminds + twoReminds}, spec.Fails,
			"1.log:4: 1 receives OK from 2, before it is sent: the first send that it can be, at 2.log:4, depends on this step"},
		"back, but never sent": {files{ring + ringOneStarts + logLine(1, back(2, listOf2), "null", "result", listOf21)}, spec.Fails, "1.log:3: 1 gets ELECTION([2]) back from 2, but it has sent 2 no such message"},
		"back out of order":    {files{ring + ringOneStarts + ringOneAlone + logLine(1, back(2, oneLeads), 1, "heartbeat") + ringOneAlone}, spec.Fails, "1.log:5: 1 gets ELECTION([1]) back from 2, out of order"},
	} {
		report, err := auditFiles("", c.files...)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if report.Verdict != c.verdict || !strings.Contains(report.Text(), c.says) {
			t.Errorf("%s: want %s and %q, and got:\n%s", name, c.verdict, c.says, report.Text())
		}
	}
}

func TestLogsThatCannotBeAudited(t *testing.T) {
	change := func(old, new string) files { return files{strings.Replace(bully+oneStarts, old, new, 1)} }
	for want, logs := range map[string]files{
		"the logs have no steps":                   {bully},
		"1.log:1: this line is not a header":       {oneStarts},
		"1.log:1: unknown elect-log version 2":     change(`"version":1`, `"version":2`),
		`1.log:1: the header has no "version"`:     change(`"version":1,`, ""),
		`1.log:1: the line begins with "n-1  | "`:  {"n-1  | " + bully + "n-1  | " + oneStarts},
		`1.log:2: the line begins with "[12:00] "`: {bully + "[12:00] " + oneStarts},
		`1.log:1: the line wraps a header`:         {fmt.Sprintf(`{"log":%q,"stream":"stdout"}`, bully)},
		"1.log:1: this is a trace":                 change("elect-log", "elect-trace"),
		`1.log:1: unknown algorithm "raft"`:        change("bully", "raft"),
		"1.log:1: this is a log of ring, and not":  {ring + ringOneStarts},
		"1.log:2: the line breaks off":             {bully + oneStarts[:30] + "\n" + twoStarts},
		"1.log:3: the line is not one whole JSON":  {bully + oneStarts + "starting up\n"},
		`1.log:2: a step needs "process"`:          change(`"process":1,`, ""),
		`1.log:2: "1" is not an id`:                change(`"process":1`, `"process":"1"`),
		`1.log:2: unknown op "begin"`:              change("start", "begin"),
		`1.log:2: unknown timer "soon"`:            change("answer", "soon"),
		`1.log:2: an output needs "leader"`:        change(`"leader":null,`, ""),
		"1.log:2: process 1 starts with the id 2":  change(`"id":1`, `"id":2`),
		"1.log:2: id 1 is given twice":             change("[1,2]", "[1,1]"),
		"1.log:2: 301 processes are too many":      change("[1,2]", "[1"+strings.Repeat(",2", 300)+"]"),
		"1.log:2: the first step of process 1 is":  {bully + oneFollows},
		"2.log:2: process 1 has steps in 1.log":    {bully + oneStarts, bully + oneStarts},
		"2.log:2: the ids are [1 3] here and [1 2": {bully + twoStarts, change("[1,2]", "[1,3]")[0]},
		"1.log:2: the line is longer than":         {bully + strings.Repeat(" ", lines.MaxLength) + oneStarts},
	} {
		if _, err := auditFiles("bully", logs...); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAsPeopleAndProgramsSaveIt(t *testing.T) {
	clean := bully + oneStarts + twoStarts + twoReminds + oneFollows + oneFollows
	want := must(auditFiles("bully", clean)).Text()
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n\r\n\t"),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		strings.TrimSpace(clean),
		strings.NewReplacer(`":`, `" : `, `,`, `, `).Replace(clean),
		strings.NewReplacer("election", "ELECTION", "receive", "Receive", "silence", "Silence", "process", "Process", "bully", "Bully").Replace(clean),
		strings.NewReplacer(`{"process"`, `{"time":"12:00","process"`, `"leader"`, `"state":{"x":1},"leader"`, `"send":[],`, "").Replace(clean),
		strings.NewReplacer(`{"process"`, `{"format":"json","version":7,"process"`, `{"format"`, `{"process":1,"output":"file","format"`).Replace(clean),
		strings.ReplaceAll(clean, `{"process"`, `{"format":"elect-log","process"`),
		strings.Replace(clean, "[1,2]", "[2,1]", 1),
		strings.Replace(clean, twoStarts, "\ufeff"+bully+twoStarts, 1),
	} {
		if report, err := auditFiles(" BULLY", text); err != nil || report.Text() != strings.Replace(want, "1,2", commas(report.IDs), 1) {
			t.Errorf("%q gives %v, %v", text, report, err)
		}
	}
}

// The files in testdata/v1 never change: every release must read them.
func TestVersion1StillOpens(t *testing.T) {
	for algorithm, names := range map[string][]string{
		"bully":       {"bully-1", "bully-2", "bully-3"},
		"ring":        {"ring-1", "ring-2", "ring-3"},
		"ring-active": {"ring-active-wrong"},
	} {
		var logs [][]byte
		for _, name := range names {
			logs = append(logs, must(os.ReadFile("testdata/v1/"+name+".log")))
		}
		got := must(json.Marshal(must(auditFiles(algorithm, logs...))))
		want := strings.TrimSpace(string(must(os.ReadFile("testdata/v1/" + algorithm + ".json"))))
		if string(got) != strings.ReplaceAll(want, "is torn", "is truncated") { // only the wording may change
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
