package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/spec"
)

func at(ms int) time.Time { return time.Unix(1, 0).Add(time.Duration(ms) * time.Millisecond) }

// answer is id's answer to a question at the time asked, which came at the time replied.
func answer(id, leader spec.ID, asked, replied int) sample {
	return sample{poll: poll{at(asked), at(replied)}, incarnation: incarnation{id: id}, Answer: probe.Answer{Leader: fmt.Sprint(leader)}, named: spec.Named(leader), leads: id == leader}
}

// play has one poll every 10 ms. In A and B, 1 and 2 name themselves, and in a and
// b each other. In 1 and 2, their output has no new line. In p, 1 is paused.
func play(polls string, output, printsChanges bool, slowness int) (observed, possible []Overlap) {
	h := newHistory(time.Now)
	h.faults = []event{{"early", at(-2)}, {"cut", at(-1)}, {"late", at(1e6)}}
	lines := map[spec.ID]int{1: 1, 2: 1}
	for i, letter := range polls {
		if letter == 'p' {
			h.forget(1)
			continue
		}
		ids := map[rune][2]spec.ID{'A': {1, 1}, '1': {1, 1}, 'a': {1, 2}, 'B': {2, 2}, '2': {2, 2}, 'b': {2, 1}}[letter]
		s := answer(ids[0], ids[1], 10*i, 10*i+slowness)
		if letter > '2' {
			lines[s.id]++
		}
		if output {
			s.Changes, s.Lines = 1, lines[s.id]
		}
		h.record(s)
	}
	return h.overlaps(printsChanges)
}

func TestAnOverlapNeedsEvidenceThatPollingCannotFake(t *testing.T) {
	const url, output, eachChange = 0, 1, 2
	many := strings.Repeat("AB", turnsOfReplies)
	for _, c := range []struct {
		why, polls                           string
		source, slowness, observed, possible int
	}{
		{"a handover", "AbAbABaB", eachChange, 1, 0, 0},
		{"a handover there and back, unseen", "AAABBBAAA", url, 1, 0, 1},
		{"too few turns", many[1:], url, 1, 0, 1},
		{"enough turns", many, url, 1, 1, 0},
		{"replies so slow that their order is unknown", many, url, 100, 0, 1},
		{"a denial on the way", many[:10] + "a" + many[10:], url, 1, 0, 2},
		{"a pause on the way", many[:10] + "p" + many[10:], url, 1, 0, 2},
		{"lines that may be out of date", "AB" + strings.Repeat("12", 100), output, 1, 0, 1},
		{"fresh lines of one, and an old one of the other", "A" + strings.Repeat("B1", 100), output, 1, 0, 1},
		{"fresh lines in turn", strings.Repeat("1A2B", 1+turnsOfLines), output, 1, 1, 0},
		{"output that misses no change", "AB21", eachChange, 1, 1, 0},
		{"output that was read too slowly", "AB21", eachChange, 10, 0, 0},
		{"output from either side of a pause", "ApB21", eachChange, 1, 0, 0},
	} {
		if observed, possible := play(c.polls, c.source != url, c.source == eachChange, c.slowness); len(observed) != c.observed || len(possible) != c.possible {
			t.Errorf("%s: observed %v, possible %v", c.why, observed, possible)
		}
	}
	if got, _ := play("AABBBBAA", true, true, 1); got[0] != (Overlap{[2]spec.ID{1, 2}, "cut", 29, at(21)}) {
		t.Errorf("got %v", got)
	}
	if got, _ := play(strings.Repeat("1A2B", 4)+strings.Repeat("12", 100), true, false, 1); got[0].Millis != 89 {
		t.Errorf("the time after the last lines is counted: %v", got)
	}
}

func TestOnAStandingClockAnOverlapIsExact(t *testing.T) {
	for _, c := range []struct {
		why                string
		samples            []sample
		observed, possible float64 // its length
	}{
		{"one snapshot shows it", []sample{answer(1, 1, 0, 0), answer(2, 2, 10, 10), answer(1, 1, 10, 10), answer(1, 2, 17, 17), answer(2, 2, 17, 17)}, 7, 0},
		{"a handover in one instant", []sample{answer(1, 1, 0, 0), answer(2, 2, 10, 10), answer(1, 2, 10, 10), answer(2, 2, 17, 17)}, 0, 0},
		{"a late reply may be from before", []sample{answer(1, 1, 0, 0), answer(2, 2, 10, 10), answer(1, 1, 5, 15), answer(1, 2, 15, 15), answer(2, 2, 17, 17)}, 0, 0},
		{"late replies on both sides of it", []sample{answer(1, 1, 0, 1), answer(2, 2, 10, 10), answer(1, 1, 12, 15), answer(2, 2, 17, 17)}, 0, 2},
	} {
		h := newHistory(time.Now)
		h.exact = true
		for _, s := range c.samples {
			h.record(s)
		}
		observed, possible := h.overlaps(false)
		if got := append(observed, Overlap{})[0].Millis; got != c.observed || append(possible, Overlap{})[0].Millis != c.possible {
			t.Errorf("%s: observed %v, possible %v", c.why, observed, possible)
		}
	}
}

func TestTokensMustRise(t *testing.T) {
	claim := func(id spec.ID, incarnation int, token uint64, asked, replied int) sample {
		s := answer(id, id, asked, replied)
		s.number, s.Token = incarnation, token
		return s
	}
	for _, c := range []struct {
		next sample
		want string
	}{
		{claim(1, 1, 5, 12, 13), ""},
		{claim(2, 1, 6, 12, 13), ""},
		{claim(2, 1, 4, 9, 13), ""}, // it may have answered first
		{claim(2, 1, 2, 9, 13), "2 led with token 2 after 3 had led with token 3"},
		{claim(2, 1, 4, 12, 13), "2 led with token 4 after 1 had led with token 5"},
		{claim(2, 1, 5, 9, 13), "1 and 2 both led with token 5"},
		{claim(1, 2, 5, 12, 13), "1 led with token 5 both before and after a restart"},
	} {
		h := newHistory(time.Now)
		for _, s := range []sample{claim(3, 1, 3, 0, 1), claim(1, 1, 5, 10, 11), c.next, claim(3, 1, 9, 20, 21)} {
			h.record(s)
		}
		if h.tokens.violation != c.want {
			t.Errorf("got %q, want %q", h.tokens.violation, c.want)
		}
	}
}

func TestAnAgreementLastsOnlyAsLongAsAllAreKnownToKeepIt(t *testing.T) {
	g := &goal{groups: []group{{[]spec.ID{1, 2}, 2, spec.Named(2)}}, runs: map[spec.ID]run{}}
	failed := answer(1, 2, 60, 61)
	failed.err = errors.New("no answer")
	for i, c := range []struct {
		sample
		lasted, relapses int
	}{
		{answer(1, 2, 0, 1), 0, 0},
		{answer(2, 2, 10, 11), 0, 0},
		{answer(2, 2, 30, 31), 0, 0}, // 1 may have hung since
		{answer(3, 3, 30, 31), 0, 0}, // on the other side of a cut
		{answer(1, 2, 40, 41), 19, 0},
		{failed, 0, 1},
		{answer(1, 1, 70, 71), 0, 1},
		{answer(1, 2, 80, 81), 0, 1},
		{answer(1, 2, 90, 91), 0, 1},
		{answer(2, 2, 95, 96), 9, 1},
	} {
		g.record(c.sample)
		if _, _, lasted := g.agreement(); max(0, lasted) != time.Duration(c.lasted)*time.Millisecond || g.relapses != c.relapses {
			t.Errorf("after answer %d it has lasted %v, with %d relapses", i, lasted, g.relapses)
		}
	}
}

func TestWhatMeetsAGoal(t *testing.T) {
	all := []spec.ID{1, 2, 3}
	highest, anyOne, majority := []group{{all, 3, spec.Named(3)}}, []group{{ids: all, need: 3}}, []group{{ids: all, need: 2}}
	split := []group{{ids: all[:2], need: 2}, {ids: all[2:]}}
	for _, c := range []struct {
		groups  []group
		answers string // whom 1, 2 and 3 name; "-" is nobody, "f" only that it follows, and "t" itself with no token
		met     bool
	}{
		{highest, "333", true}, {highest, "111", false}, {highest, "33t", false}, {highest, "ff3", true}, {highest, "--3", false},
		{anyOne, "111", true}, {anyOne, "444", false}, {anyOne, "231", false}, {anyOne, "f2f", true}, {anyOne, "12f", false}, {anyOne, "fff", false},
		{majority, "11-", true}, {majority, "1--", false}, {majority, "113", false},
		{split, "22-", true}, {split, "22t", true}, {split, "223", false}, {split, "33-", false}, {split, "22", false},
	} {
		g := &goal{groups: c.groups, runs: map[spec.ID]run{}}
		for i, letter := range c.answers {
			s := answer(all[i], spec.ID(letter-'0'), 0, 1)
			s.RoleOnly = letter == 'f'
			if letter == 't' {
				s.named = spec.Named(s.id)
			} else if letter == '-' || letter == 'f' {
				s.named = spec.Name{}
			}
			g.record(s)
		}
		if _, from, _ := g.agreement(); from.IsZero() == c.met {
			t.Errorf("%+v is misjudged", c)
		}
	}
}

func TestAChangeBetweenTwoLooksAtTheOutputEndsAnAgreement(t *testing.T) {
	g := &goal{groups: []group{{ids: []spec.ID{1}, need: 1}}, runs: map[spec.ID]run{}}
	for i, changes := range []int{1, 1, 3} {
		s := answer(1, 1, 10*i, 10*i+1)
		s.Changes = changes
		g.record(s)
	}
	if _, _, lasted := g.agreement(); lasted > 0 || g.relapses != 1 {
		t.Errorf("it has lasted %v, with %d relapses", lasted, g.relapses)
	}
}
