package timeline

import (
	"cmp"
	"iter"
	"math"
	"regexp"
	"slices"

	"github.com/elect/elect/spec"
)

// tidy turns the packets that the router saw into messages as a program thinks of them.
func tidy(entries []Entry) []Entry {
	entries = Sort(splitResent(entries))
	loseToTheDead(entries)
	return joinBodies(withoutHandshakes(sendsFirst(entries)))
}

// splitResent makes two messages of one that was lost and yet arrived, since TCP sent it again.
func splitResent(entries []Entry) (split []Entry) {
	const journey = 0.3 // milliseconds
	for _, e := range entries {
		if e.Arrives() && e.Fate == "lost" {
			lost := e
			lost.Arrived = 0
			split = append(split, lost)
			e.Millis, e.Fate = max(e.Millis, e.Arrived-journey), "sent again"
		}
		split = append(split, e)
	}
	return split
}

// loseToTheDead marks as lost each message whose receiver was down from its sending to its arrival.
func loseToTheDead(entries []Entry) {
	looks := map[spec.Name]Look{}
	for i, e := range entries {
		looks[e.Process] = cmp.Or(e.Look, looks[e.Process])
		if !e.Arrives() || looks[e.To] != Down {
			continue
		}
		later := entries[i:]
		end, _ := slices.BinarySearchFunc(later, e.Arrived, func(other Entry, at float64) int { return cmp.Compare(other.Millis, at) })
		if lastLook(later[:end], e.To) != "" {
			continue
		}
		entries[i].Arrived, entries[i].Fate = 0, "lost"
		if e.Text == "connect" {
			entries[i].Fate = "refused"
		}
	}
}

var httpHead = regexp.MustCompile(`^((GET|POST|PUT|PATCH|DELETE) /\S*|\d{3} [A-Z][A-Za-z ]*)$`)

// joinBodies makes one message of the head and the body of HTTP, which many libraries write apart.
func joinBodies(entries []Entry) (joined []Entry) {
	heads := map[[2]spec.Name]int{} // by link, the place in joined of a head that was its last message
	for _, e := range entries {
		link := [2]spec.Name{e.Process, e.To}
		i, follows := heads[link]
		delete(heads, link)
		usual := e.Arrives() && e.Fate == "" && e.Text != "close" && e.Text != "connect"
		switch {
		case usual && httpHead.MatchString(e.Text):
			heads[link] = len(joined)
		case usual && follows && e.Millis-joined[i].Millis < soon:
			joined[i].Text += " " + e.Text
			joined[i].Arrived = e.Arrived
			continue
		}
		joined = append(joined, e)
	}
	return joined
}

// sendsFirst puts what a process sent at the very time at which it was stopped before that fault.
func sendsFirst(entries []Entry) []Entry {
	for i, e := range entries {
		if e.Kind != Message || e.Text == "close" {
			continue
		}
		for k := i - 1; k >= 0 && entries[k].Millis == e.Millis; k-- {
			if fault := entries[k]; fault.Kind == Fault && fault.Process == e.Process {
				if fault.Look != Unknown { // as it is after a start or a resume
					copy(entries[k+1:], entries[k:i])
					entries[k] = e
				}
				break
			}
		}
	}
	return entries
}

// soon is how near, in milliseconds, a connect or a close is to the data that it accompanies.
const soon = 5

// withoutHandshakes drops a connect that data follows at once, and a close that follows data or a connect at
// once. The close of a process that is down stays, since it is how its peer learns of that.
// It drops what comes of killing all at the end.
func withoutHandshakes(entries []Entry) (kept []Entry) {
	looks, ended := map[spec.Name]Look{}, false
	for i, e := range entries {
		ended = ended || e.Kind == Note && e.Text == "the end"
		looks[e.Process] = cmp.Or(e.Look, looks[e.Process])
		usual := e.Arrives() && e.Fate == "" && e.Arrived-e.Millis < soon
		opens := usual && e.Text == "connect" && e.accompanies(slices.All(entries[i:]))
		closes := usual && e.Text == "close" && looks[e.Process] != Down && e.accompanies(slices.Backward(entries[:i]))
		if !opens && !closes && !(ended && e.Kind == Message) {
			kept = append(kept, e)
		}
	}
	return kept
}

// accompanies reports whether something else passes between the same two processes soon. The others come nearest first.
func (e Entry) accompanies(others iter.Seq2[int, Entry]) bool {
	for _, other := range others {
		if math.Abs(other.Millis-e.Millis) > soon {
			break
		}
		sameEnds := other.Process == e.Process && other.To == e.To || other.Process == e.To && other.To == e.Process
		if other.Kind == Message && sameEnds && other.Text != "close" && other.Text != e.Text {
			return true
		}
	}
	return false
}
