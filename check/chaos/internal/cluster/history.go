package cluster

import (
	"fmt"
	"sync"
	"time"

	"github.com/elect/elect/check/chaos/internal/probe"
	"github.com/elect/elect/spec"
)

// An Overlap is a time for which two running processes each named itself.
type Overlap struct {
	Leaders [2]spec.ID `json:"leaders"`
	After   string     `json:"after"` // the last fault before it began
	Millis  float64    `json:"ms"`    // it lasted at least this long
}

// A spell is a run of equal answers from one process. An answer is true at some
// unknown moment between question and reply, so a spell is certain only from
// its first reply to its last question. With one answer, that is no time at all.
type spell struct {
	probe.Answer
	id       spec.ID
	from, to time.Time
	err      error // there was no answer
}

type event struct {
	what string
	at   time.Time
}

// A history is what the processes have answered.
type history struct {
	faults []event // only the scenario's goroutine touches these

	mu       sync.Mutex
	current  map[spec.ID]*spell // of the running processes that have been asked
	answered map[spec.ID]bool
	reigns   []*spell // those in which a process named itself
}

func newHistory() *history {
	return &history{current: map[spec.ID]*spell{}, answered: map[spec.ID]bool{}}
}

func (h *history) record(id spec.ID, asked, replied time.Time, answer probe.Answer, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.current[id]; s != nil && s.err == nil && err == nil && s.Answer == answer {
		s.to = asked
		return
	}
	s := &spell{answer, id, replied, asked, err}
	h.current[id] = s
	h.answered[id] = h.answered[id] || err == nil
	if s.names(id) && !s.Stale {
		h.reigns = append(h.reigns, s)
	}
}

func (s *spell) names(id spec.ID) bool { return s != nil && s.err == nil && s.Leader == fmt.Sprint(id) }

// forget ends the spell of a process that is about to be paused or killed.
func (h *history) forget(id spec.ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.current, id)
}

// heard reports whether any of some processes has ever answered.
func (h *history) heard(ids ...spec.ID) (heard bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		heard = heard || h.answered[id]
	}
	return heard
}

// agreement reports whether all of ids now name leader, and if so, the time
// after start for which that is certain.
func (h *history) agreement(ids []spec.ID, leader spec.ID, start time.Time) (from time.Time, lasted time.Duration, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var spells []*spell
	for _, id := range ids {
		if !h.current[id].names(leader) {
			return from, 0, false
		}
		spells = append(spells, h.current[id])
	}
	from, to := shared(spells...)
	if from.Before(start) {
		from = start
	}
	return from, to.Sub(from), true
}

// shared returns the time in which all the spells are certain.
func shared(spells ...*spell) (from, to time.Time) {
	from, to = spells[0].from, spells[0].to
	for _, s := range spells {
		if s.from.After(from) {
			from = s.from
		}
		if s.to.Before(to) {
			to = s.to
		}
	}
	return from, to
}

// describe says what a process last answered.
func (h *history) describe(id spec.ID) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch s := h.current[id]; {
	case s == nil || s.err == nil && time.Since(s.to) > time.Second:
		return fmt.Sprint(id, " does not answer")
	case s.err != nil:
		return fmt.Sprintf("%d does not answer (%v)", id, s.err)
	case s.Leader == "":
		return fmt.Sprint(id, " names nobody")
	default:
		return fmt.Sprintf("%d names %.40q", id, s.Leader)
	}
}

// overlaps is for when the watching is over.
func (h *history) overlaps() (found []Overlap) {
	for i, b := range h.reigns {
		for _, a := range h.reigns[:i] {
			from, to := shared(a, b)
			if !to.After(from) {
				continue
			}
			overlap := Overlap{Leaders: [2]spec.ID{min(a.id, b.id), max(a.id, b.id)}, Millis: millis(to.Sub(from))}
			for _, fault := range h.faults {
				if fault.at.Before(from) {
					overlap.After = fault.what
				}
			}
			found = append(found, overlap)
		}
	}
	return found
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
