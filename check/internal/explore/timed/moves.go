package timed

import (
	"slices"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// What an event can test or change at one process or one link. Each is a mdd.Map on pack.Values.
type (
	hasHead struct {
		*diagrams
		head *model.Flight
	}
	push hasHead
	edit struct {
		*diagrams
		link   model.Link
		change *model.Change[[]*model.Flight]
		n      uint64
	}

	// age is one tick, and mayAge only its test.
	age struct {
		*subgraph
		part explore.Part
	}
	mayAge struct{ age age }

	// toLeader gives one more than the place of the leader that a process names, and 0 for nobody or a link.
	toLeader struct {
		*diagrams
		part explore.Part
	}
	hasLeader struct {
		of     toLeader
		leader uint32
	}
	isQuiet toLeader
)

func (m hasHead) Apply(v uint32) (uint32, bool) {
	flights := m.Link(m.head.Link, v)
	return v, flights != nil && flights[0].Serial == m.head.Serial
}

func (m push) Apply(v uint32) (uint32, bool) {
	return m.linkWith(m.head.Link, append(slices.Clip(m.Link(m.head.Link, v)), m.head))
}

func (m edit) Apply(v uint32) (uint32, bool) {
	flights := m.Link(m.link, v)
	if flights == nil {
		return v, true
	}
	return m.linkWith(m.link, m.change.Apply(flights, m.n))
}

func (d *diagrams) linkWith(l model.Link, flights []*model.Flight) (uint32, bool) {
	value, err := d.OfLink(l, flights)
	d.forest.Fail(err)
	return value, err == nil
}

// Apply lets a tick pass in a sample. A tick can pass in a state just if it can in each of its parts.
func (m age) Apply(v uint32) (uint32, bool) {
	of := sample{place: m.part.P, value: v}
	if !m.part.IsProcess {
		of = sample{place: -1, flights: m.Link(m.part.Link, v)}
	}
	after, _, err := m.world.Apply(m.state(of), spec.Event{Kind: spec.Tick, N: 1})
	if err != nil {
		return 0, false
	} else if m.part.IsProcess {
		return m.OfProcess(m.part.P, after.Processes[m.part.P]), true
	}
	return m.linkWith(m.part.Link, after.Flights)
}

func (m mayAge) Apply(v uint32) (uint32, bool) {
	_, ok := m.age.Apply(v)
	return v, ok
}

func (m toLeader) Apply(v uint32) (uint32, bool) {
	if !m.part.IsProcess {
		return 0, true
	}
	return uint32(1 + slices.IndexFunc(m.world.Config.IDs, m.Process(m.part.P, v).Leader.Is)), true
}

func (m hasLeader) Apply(v uint32) (uint32, bool) {
	leader, _ := m.of.Apply(v)
	return v, leader == m.leader
}

func (m isQuiet) Apply(v uint32) (uint32, bool) {
	return v, m.part.IsProcess || m.Link(m.part.Link, v) == nil
}
