package timeline

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/elect/elect/spec"
)

func sent(at float64, from, to spec.ID, text string) Entry {
	return Entry{Millis: at, Arrived: at + 0.3, Kind: Message, Process: spec.Named(from), To: spec.Named(to), Text: text}
}

func says(at float64, p spec.ID, text string) Entry {
	return Entry{Millis: at, Kind: Leader, Process: spec.Named(p), Text: text, Look: Nobody}
}

func each(rounds int, round func(i int, at float64) []Entry) (entries []Entry) {
	for i := range rounds {
		entries = append(entries, round(i, float64(100*(i+1)))...)
	}
	return entries
}

func TestFold(t *testing.T) {
	pings := each(50, func(i int, at float64) []Entry {
		return []Entry{sent(at, 1, 2, fmt.Sprint("ping ", i)), sent(at+0.3, 2, 1, "pong")}
	})
	for name, c := range map[string]struct {
		entries []Entry
		want    string
	}{
		"heartbeats with a counter": {pings, "ping 0; pong; 98 more messages, as above"},
		"heartbeats with a hash": {
			each(50, func(i int, at float64) []Entry {
				return []Entry{sent(at, 1, 2, fmt.Sprintf("%.8x", sha256.Sum256([]byte{byte(i)})))}
			}),
			"6e340b9cffb37a98; 49 more messages, as above",
		},
		"a fault makes all new again": {
			append([]Entry{{Millis: 250, Kind: Fault, Text: "kill 3"}}, pings...),
			"ping 0; pong; 2 more messages, as above; kill 3; ping 2; pong; 94 more messages, as above",
		},
		"a new answer keeps its question": {
			append([]Entry{sent(300.4, 2, 1, "go away")}, pings...),
			"ping 0; pong; 2 more messages, as above; ping 2; pong; go away; 94 more messages, as above",
		},
		"the harness's own count is added": {
			append([]Entry{{Millis: 250, Kind: Note, Text: "212 more messages"}}, pings...),
			"ping 0; pong; 310 more messages, as above",
		},
		"ids are not counters": {
			each(6, func(i int, at float64) []Entry { return []Entry{sent(at, 1, 2, fmt.Sprint("election ", i%3))} }),
			"election 0; election 1; election 2; 3 more messages, as above",
		},
		"a leader that comes and goes": {
			each(21, func(i int, at float64) []Entry { return []Entry{says(at, 1, []string{"leads", "names 2"}[i%2])} }),
			"leads; names 2; leads; names 2; 16 more changes of leader, as above; leads",
		},
		"a change that was left out still counts": {
			append(each(7, func(i int, at float64) []Entry { return []Entry{says(at, 1, []string{"leads", "names 2"}[i%2])} }), says(900, 2, "names 1")),
			"leads; names 2; leads; names 2; 3 more changes of leader, as above; leads; names 1",
		},
		"a process sends before it is killed, and nothing after the end": {
			[]Entry{
				{Millis: 9, Kind: Fault, Process: spec.Named(1), Text: "kill 1", Look: Down}, sent(9, 1, 2, "a"), sent(9, 1, 2, "b"), sent(9, 1, 2, "close"),
				{Millis: 20, Kind: Fault, Process: spec.Named(1), Text: "start 1", Look: Unknown}, sent(20, 1, 2, "c"),
				{Millis: 30, Kind: Note, Text: "the end"}, sent(30, 1, 2, "close"),
			},
			"a; b; kill 1; close; start 1; c; the end",
		},
		"what TCP sends again is a second message": {
			[]Entry{{Millis: 9, Arrived: 209, Kind: Message, Text: "a", Fate: "lost"}, sent(100, 2, 1, "b")},
			"a; b; a",
		},
		"a head and a body are one": {
			[]Entry{sent(9, 1, 2, "POST /vote"), sent(9, 1, 3, "a"), sent(9.1, 1, 2, "b"), sent(9.2, 1, 2, "c")},
			"POST /vote b; a; c",
		},
		"a connection for each message": {
			[]Entry{sent(10, 1, 2, "connect"), sent(10.6, 1, 2, "hello"), sent(10.7, 1, 2, "close"), sent(11, 2, 1, "close")},
			"hello",
		},
		"a connection that is the message": {
			[]Entry{sent(10, 1, 2, "connect"), sent(10.6, 1, 2, "close"), sent(500, 2, 1, "close")},
			"connect; close",
		},
	} {
		var texts []string
		for _, e := range Fold(c.entries) {
			texts = append(texts, e.Text)
		}
		if got := strings.Join(texts, "; "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}
