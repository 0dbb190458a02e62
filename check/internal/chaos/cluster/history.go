package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// maxEntries bounds the changes of leader in a timeline.
const maxEntries = 20000

// A poll's answer was true at some unknown moment between question and reply.
type poll struct{ asked, replied time.Time }

// An incarnation is a process from its start until it is killed.
type incarnation struct {
	id     spec.ID
	number int
}

// A sample is one poll and its result.
type sample struct {
	poll
	incarnation
	probe.Answer
	err   error
	named spec.Name
	leads bool
	stale bool // it may be from before a pause
}

type event struct {
	what string
	at   time.Time
}

// A history is what the processes have answered.
type history struct {
	now     func() time.Time
	began   time.Time
	exact   bool // the clock stands while a process answers, and a process is asked whenever it has run
	repeats bool // a process has printed its leader again with no change
	faults  []event

	names   map[string]spec.ID // in their normal spelling
	heard   bool               // some process has answered
	last    map[spec.ID]sample // of the running processes
	current map[spec.ID]*claim
	claims  []*claim
	tokens  tokens
	goal    *goal // or nil
	entries []timeline.Entry
}

func newHistory(now func() time.Time) *history {
	return &history{now: now, began: now(), names: map[string]spec.ID{}, last: map[spec.ID]sample{},
		current: map[spec.ID]*claim{}, tokens: tokens{holders: map[uint64]incarnation{}}}
}

func (h *history) log(e timeline.Entry) {
	e.Millis = millis(h.now().Sub(h.began))
	h.entries = append(h.entries, e)
}

// record reports whether the answer is another than the last, and whether an
// overlap may be beginning, so that to ask again soon is worth while.
func (h *history) record(s sample) (changed, hurry bool) {
	before, asked := h.last[s.id]
	h.last[s.id] = s
	h.heard = h.heard || s.err == nil
	h.repeats = h.repeats || s.Lines > s.Changes
	text, look := s.describe()
	old, _ := before.describe()
	changed = asked && old != text || !asked && s.err == nil
	if changed && len(h.entries) < maxEntries {
		h.log(timeline.Entry{Process: spec.Named(s.id), Kind: timeline.Leader, Text: text, Look: look, Named: s.named})
	}
	if h.goal != nil {
		h.goal.record(s)
	}
	if !s.leads || s.stale {
		h.endClaim(s.id, s.asked)
		return changed, false
	}
	if s.Token != 0 {
		h.tokens.record(s)
	}
	return changed, h.recordClaim(s, before)
}

// forget is for a process that is about to be paused or killed.
func (h *history) forget(id spec.ID) {
	delete(h.last, id)
	h.endClaim(id, h.now())
}

// givesName is false of the usual words for nobody.
func (s sample) givesName() bool {
	return !slices.Contains([]string{"", "none", "null", "nil", "undefined", "-1"}, normal(s.Leader))
}

func (s sample) describe() (string, timeline.Look) {
	switch {
	case s.err != nil:
		return "does not answer", timeline.Unknown
	case s.leads && s.Token != 0:
		return fmt.Sprint("leads with token ", s.Token), timeline.Leads
	case s.leads:
		return "leads", timeline.Leads
	case s.named.Is(s.id):
		return "names itself but has no token", timeline.Follows
	case s.named != spec.Name{}:
		return fmt.Sprint("names ", s.named), timeline.Follows
	case s.RoleOnly:
		return "does not lead", timeline.Nobody
	case s.givesName():
		return fmt.Sprintf("names %.40q", s.Leader), timeline.Nobody
	}
	return "names nobody", timeline.Nobody
}

// describe says what a process last answered.
func (h *history) describe(id spec.ID) string {
	s, asked := h.last[id]
	if !asked || s.err == nil && !h.exact && h.now().Sub(s.replied) > time.Second {
		return fmt.Sprint(id, " does not answer")
	} else if s.err != nil {
		return fmt.Sprintf("%d does not answer (%v)", id, s.err)
	}
	text, _ := s.describe()
	return fmt.Sprint(id, " ", text)
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
