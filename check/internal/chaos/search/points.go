package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

// A Point is the first message of its kind, on its link, after a step.
type Point struct {
	From, To spec.ID
	Kind     network.MessageKind
	Label    string
	After    time.Duration // the step
	Unheard  bool          // its receiver was down
	Followed bool          // by more data on that link, at once
}

// Points returns the points among the messages that followed a step, which ended at began.
func Points(messages []*network.Message, began time.Duration, down []spec.ID) (points []Point) {
	const most, mostMessages = 60, 2000
	messages = messages[:min(len(messages), mostMessages)]
	seen := map[string]bool{}
	for i, m := range messages {
		if m.Kind == network.Close || m.Kind == network.Reset {
			continue
		}
		p := Point{From: m.From, To: m.To, Kind: m.Kind, Label: strings.Join(m.Label(), " "), After: m.Sent - began, Unheard: slices.Contains(down, m.To)}
		key := fmt.Sprint(p.From, p.To, p.Label)
		if !seen[key] && len(points) < most {
			seen[key] = true
			p.Followed = isFollowed(m, messages[i+1:])
			points = append(points, p)
		}
	}
	// The kernel chooses which of two processes sends first in one instant.
	slices.SortFunc(points, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Label, b.Label))
	})
	return points
}

func isFollowed(m *network.Message, later []*network.Message) bool {
	for _, next := range later {
		if next.Sent > m.Sent+3*time.Millisecond {
			break
		} else if next.From == m.From && next.To == m.To && next.HasData() {
			return true
		}
	}
	return false
}
