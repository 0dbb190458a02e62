package pack

import (
	"github.com/elect/elect/model"
)

// Values number the parts of a world's states as Tables do, for a search that has no rows.
// The parts of the initial state have the value 0. They are for one goroutine.
type Values struct{ t *Tables }

// NewValues returns the values of a world that begins in the given state.
func NewValues(w model.World, initial model.State) Values { return Values{New(w, initial, nil)} }

// Process returns the process at a place that has a value.
func (v Values) Process(place int, value uint32) *model.Process {
	return v.t.parts[place][value].process
}

// Link returns the content of a link that has a value. Equal messages on one link have one Serial.
func (v Values) Link(l model.Link, value uint32) []*model.Flight {
	return v.t.parts[v.t.linkField(l)][value].flights
}

// OfProcess returns the value of a process.
func (v Values) OfProcess(place int, p *model.Process) uint32 {
	part, _ := v.t.process(place, p) // only a row can be too narrow
	return part.value
}

// OfLink returns the value of the content of a link. The error is TooManyMessages.
func (v Values) OfLink(l model.Link, flights []*model.Flight) (uint32, error) {
	part, err := v.t.link(v.t.linkField(l), flights)
	if err != nil {
		return 0, err
	}
	return part.value, nil
}

// Flight returns the one copy of a message in flight.
func (v Values) Flight(f *model.Flight) *model.Flight { return v.t.flight(f) }
