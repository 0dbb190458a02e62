package cluster

import (
	"slices"
	"time"

	"github.com/elect/elect/spec"
)

// Each of two processes must say "I lead" this often, strictly in turn, and
// nothing else. A, B, A is also what a quick handover there and back looks like.
// A printed line needs fewer, since no denial between two of them is missed.
const turnsOfReplies, turnsOfLines = 10, 3

// An Overlap is a time for which two running processes both said that they led.
type Overlap struct {
	Leaders [2]spec.ID `json:"leaders"`
	After   string     `json:"after"` // the last fault before it began
	Millis  float64    `json:"ms"`
	began   time.Time
}

// A claim is an unbroken run of answers in which a process leads.
type claim struct {
	id      spec.ID
	changes int    // 0 unless it is read from output
	answers int    // how many
	first   poll   // of them
	last    poll   // of them
	fresh   []poll // in each, the process said it anew
	slow    bool   // time has passed between a question and its reply
}

func (h *history) recordClaim(s, before sample) (hurry bool) {
	c := h.current[s.id]
	if c == nil || c.changes != s.Changes || before.Token != s.Token {
		h.endClaim(s.id, s.asked)
		c = &claim{id: s.id, changes: s.Changes, first: s.poll}
		h.current[s.id], h.claims = c, append(h.claims, c)
	}
	c.last = s.poll
	c.answers++
	c.slow = c.slow || !s.replied.Equal(s.asked)
	if s.Lines == 0 {
		c.fresh = append(c.fresh, s.poll)
	} else if s.Lines != before.Lines && !before.asked.IsZero() { // it was printed since the last look
		c.fresh = append(c.fresh, poll{before.asked, s.replied})
	}
	for _, c := range h.current {
		hurry = hurry || c.answers < 4*turnsOfReplies
	}
	return hurry && len(h.current) > 1
}

// endClaim is for a process that did not lead at a time. If the history is exact, it did until then.
func (h *history) endClaim(id spec.ID, at time.Time) {
	if c := h.current[id]; c != nil && h.exact && !c.slow {
		c.last = poll{at, at}
	}
	delete(h.current, id)
}

// isCertain reports whether two claims that stood at once were both true then.
func (h *history) isCertain(a, b *claim, printsChanges bool) bool {
	if a.changes > 0 {
		return printsChanges || h.exact && !h.repeats
	}
	return h.exact && !a.slow && !b.slow
}

// common returns the time from the later first reply to the earlier last question.
func common(firstA, lastA, firstB, lastB poll) time.Duration {
	from := slices.MaxFunc([]time.Time{firstA.replied, firstB.replied}, time.Time.Compare)
	return slices.MinFunc([]time.Time{lastA.asked, lastB.asked}, time.Time.Compare).Sub(from)
}

// overlaps returns those so far. In a possible one, two claims stood
// at once, but either may have been out of date.
func (h *history) overlaps(printsChanges bool) (observed, possible []Overlap) {
	slices.SortStableFunc(h.claims, func(a, b *claim) int { return a.first.replied.Compare(b.first.replied) })
	for i, a := range h.claims {
		for _, b := range h.claims[i+1:] {
			if !a.last.asked.After(b.first.replied) {
				break
			}
			stood := common(a.first, a.last, b.first, b.last)
			if stood <= 0 {
				continue
			}
			overlap := Overlap{Leaders: [2]spec.ID{min(a.id, b.id), max(a.id, b.id)}, Millis: millis(stood), began: b.first.replied}
			for _, fault := range h.faults {
				if !fault.at.After(b.first.replied) {
					overlap.After = fault.what
				}
			}
			turns := turnsOfReplies
			if a.changes > 0 {
				turns = turnsOfLines
			}
			if h.isCertain(a, b, printsChanges) {
				observed = append(observed, overlap)
			} else if alternations(a.fresh, b.fresh) >= 2*turns {
				overlap.Millis = millis(common(a.fresh[0], a.fresh[len(a.fresh)-1], b.fresh[0], b.fresh[len(b.fresh)-1]))
				observed = append(observed, overlap)
			} else {
				possible = append(possible, overlap)
			}
		}
	}
	return observed, possible
}

// alternations counts the polls of a and b in turn, each asked after the reply to the one before.
func alternations(a, b []poll) (n int) {
	var replied time.Time
	for ; ; n++ {
		i := slices.IndexFunc(a, func(p poll) bool { return p.asked.After(replied) })
		if i < 0 {
			return n
		}
		replied, a, b = a[i].replied, b, a[i+1:]
	}
}
