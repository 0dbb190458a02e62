package linear

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/anishathalye/porcupine"

	"github.com/elect/elect/spec"
)

// An Outcome is what a client learns of its write.
type Outcome int

const (
	Unknown Outcome = iota // it may take effect at any later time, or never
	Acknowledged
	Refused // it never takes effect
)

// A History is safe for concurrent use. Each of its recording methods runs the
// operation that it is given. Its clock is a counter, so that operations keep
// their order even within one instant of virtual time.
type History struct {
	clock atomic.Int64

	mu          sync.Mutex
	completed   []porcupine.Operation // of accesses
	unknown     []porcupine.Operation
	leaderships []*leadership
	notes       []porcupine.Annotation
}

// An access is a read or a write, with the value read or written.
type access struct {
	write bool
	node  spec.ID
	value string
}

// A holder is a node and the token with which it leads.
type holder struct {
	node  spec.ID
	token uint64
}

// A leadership sums up the sightings of one holder. Each was true at some moment
// between its call and its return. So the first such moment lies between the
// earliest call and the earliest return, and the last between the latest two.
type leadership struct {
	holder
	first, last struct{ call, back int64 }
}

// Write records an attempt to write a value at a node.
func (h *History) Write(client int, node spec.ID, value string, write func() Outcome) Outcome {
	op := porcupine.Operation{ClientId: client, Input: access{true, node, value}, Call: h.clock.Add(1)}
	outcome := write()
	op.Return = h.clock.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch outcome {
	case Acknowledged:
		h.completed = append(h.completed, op)
	case Unknown:
		h.unknown = append(h.unknown, op)
	}
	return outcome
}

// Read records a read at a node. One that fails says nothing, and is left out.
func (h *History) Read(client int, node spec.ID, read func() (string, error)) error {
	call := h.clock.Add(1)
	value, err := read()
	op := porcupine.Operation{ClientId: client, Input: access{false, node, value}, Call: call, Return: h.clock.Add(1)}
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.completed = append(h.completed, op)
	}
	return err
}

// Sight records a node's answer to whether it leads, and with which token.
func (h *History) Sight(node spec.ID, ask func() (token uint64, leading bool)) {
	call := h.clock.Add(1)
	token, leading := ask()
	back := h.clock.Add(1)
	if !leading {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := holder{node, token}
	i := slices.IndexFunc(h.leaderships, func(s *leadership) bool { return s.holder == seen })
	if i < 0 {
		i, h.leaderships = len(h.leaderships), append(h.leaderships, &leadership{holder: seen})
		h.leaderships[i].first.call, h.leaderships[i].first.back = call, back
	}
	s := h.leaderships[i]
	s.first.call, s.first.back = min(s.first.call, call), min(s.first.back, back)
	s.last.call, s.last.back = max(s.last.call, call), max(s.last.back, back)
}

// Note marks a fault in the pictures.
func (h *History) Note(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notes = append(h.notes, porcupine.Annotation{Tag: "faults", Start: h.clock.Add(1), End: h.clock.Add(1), Description: text})
}

// A Tally says how much happened, since an empty history is legal.
type Tally struct {
	Reads     int             // that completed
	Writes    map[spec.ID]int // by the node that acknowledged them
	Unknown   int             // writes of unknown outcome
	Observed  int             // of those, the ones that a read returned
	Handovers int             // times that a different node came to lead
}

// Tally counts what has been recorded so far.
func (h *History) Tally() Tally {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := Tally{Writes: map[spec.ID]int{}, Unknown: len(h.unknown), Observed: len(h.observed())}
	for _, op := range h.completed {
		if a := op.Input.(access); a.write {
			t.Writes[a.node]++
		} else {
			t.Reads++
		}
	}
	for i := 1; i < len(h.leaderships); i++ {
		if h.leaderships[i].node != h.leaderships[i-1].node {
			t.Handovers++
		}
	}
	return t
}

// observed returns the writes of unknown outcome whose value some read returned.
func (h *History) observed() []porcupine.Operation {
	read := map[string]bool{}
	for _, op := range h.completed {
		if a := op.Input.(access); !a.write {
			read[a.value] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(h.unknown), func(op porcupine.Operation) bool { return !read[op.Input.(access).value] })
}
