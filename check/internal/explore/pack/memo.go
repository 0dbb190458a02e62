package pack

import (
	"github.com/elect/elect/model"
)

// A memo is one worker's hash table of all that it has asked. It is here because
// the hot loop does little else, and a Go map takes four times as long.
type memo struct {
	entries []entry
	used    int
}

// A question is something that is asked of a part, with a number.
type question struct{ of, n uint64 }

// The questions that are no model.Change, whose IDs begin at 1.
const (
	askSend = 1<<16 - 1 - iota
	askRename
	askReact // less the cause
)

func (p *part) asked(what uint32, n uint64) question { return question{p.serial<<16 | uint64(what), n} }

// An answer has what its kind of question needs. With its question, it fills half a cache line.
type answer struct {
	part *part
	*reaction
}

// A reaction is the rest of a model.Effect. Few differ, so each is stored once, and stays in the cache.
type reaction struct {
	rule  uint8
	sends []*model.Flight
	own   any
	wait  int
}

type entry struct {
	question
	answer
}

// find returns the entry of a question, or else the empty one where it belongs.
func (m *memo) find(q question) *entry {
	for i := (q.of*0x9e3779b97f4a7c15 + q.n) * 0xd6e8feb86659fd93 >> 35; ; i++ {
		if e := &m.entries[i&uint64(len(m.entries)-1)]; e.question == q || e.of == 0 {
			return e
		}
	}
}

func (m *memo) put(q question, a answer) {
	m.used++
	// While it fits the cache it stays nearly empty, since each collision is a mispredicted branch.
	if 2*m.used > len(m.entries) || 4*m.used > len(m.entries) && len(m.entries) < 1<<14 {
		old := m.entries
		m.entries = make([]entry, 2*len(old))
		for _, e := range old {
			if e.of != 0 {
				*m.find(e.question) = e
			}
		}
	}
	*m.find(q) = entry{q, a}
}
