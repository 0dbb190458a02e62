package election

import (
	"github.com/elect/elect/check/internal/engine/mdd"
	"github.com/elect/elect/spec"
)

// What an event can test or change at one process or one link. Each is a
// mdd.Map on the values that the tables give out.
type (
	not struct{ test mdd.Map }

	armed struct { // with any of the timers
		*tables
		process int
		timers  spec.Timers
	}
	names struct {
		*tables
		process, leader int
	}

	idle      struct{}
	flush     struct{}
	holdsBack struct {
		*tables
		link, process int
	}
	headed struct {
		*tables
		head *message
	}
	pop  headed
	push struct {
		*diagrams
		messages *queue
	}
)

func (m not) Apply(v uint32) (uint32, bool) {
	_, ok := m.test.Apply(v)
	return v, !ok
}

func (m armed) Apply(v uint32) (uint32, bool) {
	return v, m.locals[m.process][v].Timers&m.timers != 0
}

func (m names) Apply(v uint32) (uint32, bool) {
	return v, m.locals[m.process][v].leader == m.leader
}

func (idle) Apply(v uint32) (uint32, bool) { return v, v == 0 }

func (flush) Apply(uint32) (uint32, bool) { return 0, true }

func (m holdsBack) Apply(v uint32) (uint32, bool) {
	return v, has(m.queues[m.link][v].holds, m.process)
}

func (m headed) Apply(v uint32) (uint32, bool) { return v, m.queues[m.head.link][v].head == m.head }

func (m pop) Apply(v uint32) (uint32, bool) {
	if q := m.queues[m.head.link][v]; q.head == m.head {
		return q.rest.value, true
	}
	return 0, false
}

func (m push) Apply(v uint32) (uint32, bool) {
	q, err := m.concat(m.queues[m.messages.head.link][v], m.messages)
	if err != nil {
		m.forest.Fail(err)
		return 0, false
	}
	return q.value, true
}
