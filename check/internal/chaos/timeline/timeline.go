// Package timeline tells one scenario in order: its faults, its changes of leader, its messages and its output.
package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// A Kind is what an entry tells of.
type Kind string

// The kinds of entry.
const (
	Fault   Kind = "fault"
	Leader  Kind = "leader"
	Output  Kind = "output"
	Note    Kind = "note"
	Message Kind = "message"
)

// A Look is how a process is drawn from an entry on.
type Look string

// The looks.
const (
	Down    Look = "down"
	Paused  Look = "paused"
	Unknown Look = "unknown"
	Nobody  Look = "nobody"
	Follows Look = "follows"
	Leads   Look = "leads"
)

// An Entry is one thing that was done or seen. For a message, Millis is when it was sent, Process
// is the sender, and Text is what the packet said.
type Entry struct {
	Millis  float64   `json:"ms"`
	Process spec.Name `json:"process"` // nobody for the network, and for a note
	Kind    Kind      `json:"kind"`
	Text    string    `json:"text"`
	Look    Look      `json:"look,omitempty"` // "" if it stays
	Named   spec.Name `json:"named,omitzero"`

	To      spec.Name `json:"to,omitzero"`
	Arrived float64   `json:"arrived_ms,omitzero"` // 0 if it never arrived
	Fate    string    `json:"fate,omitempty"`      // "", "lost", "refused", "repeated", "overtaken", "split" or "joined"
}

// Sort puts entries in order of time.
func Sort(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Millis, b.Millis) })
	return entries
}

// Seconds is the entry's time as it is shown.
func (e Entry) Seconds() string { return fmt.Sprintf("%.3f", e.Millis/1000) }

func (e Entry) String() string {
	text := "== " + e.Text
	switch e.Kind {
	case Leader:
		text = fmt.Sprintf("%v %s", e.Process, e.Text)
	case Output:
		text = fmt.Sprintf("  %v | %s", e.Process, e.Text)
	case Message:
		text = fmt.Sprintf("%v to %v: %s", e.Process, e.To, e.Text)
		if e.Fate != "" {
			text += " (" + e.Fate + ")"
		}
	case Note:
		text = "-- " + e.Text
	}
	return fmt.Sprintf("%8s  %s", e.Seconds(), text)
}

// Text has one line for each entry.
func Text(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintln(&text, e)
	}
	return text.String()
}

// Excerpt returns at most n of the last entries. Output and messages get only a third each, so that they hide no change of leader.
func Excerpt(entries []Entry, n int) (kept []Entry) {
	room := map[Kind]int{Output: n / 3, Message: n / 3, Note: n / 6, Fault: n, Leader: n}
	for _, e := range slices.Backward(entries) {
		if len(kept) < n && room[e.Kind] > 0 {
			room[e.Kind]--
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	return kept
}
