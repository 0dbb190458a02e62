package search

import "sync"

// Plain is a System written as ordinary functions on states of type S. It packs
// a state by splitting it into parts and numbering the values of each part, so
// parts with few values each make the smallest rows. Its functions are called
// by several workers at once. A Plain serves one search.
type Plain[S any, P comparable] struct {
	Initial S
	Split   func(state S, parts []P) []P // appends the same number of parts for any state
	Join    func(parts []P) S            // must not keep the slice
	Next    func(state S, emit func(Edge, S)) (Marks, error)

	mu      sync.Mutex
	values  [][]P
	numbers []map[P]uint32
}

// Fields returns the number of parts.
func (p *Plain[S, P]) Fields() int { return len(p.Split(p.Initial, nil)) }

// State returns the state that Options.Visit has been given the fields of.
func (p *Plain[S, P]) State(fields []uint32) S { return p.Join(p.parts(fields, nil)) }

func (p *Plain[S, P]) parts(fields []uint32, parts []P) []P {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, n := range fields {
		parts = append(parts, p.values[i][n])
	}
	return parts
}

func (p *Plain[S, P]) number(field int, part P) uint32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, known := p.numbers[field][part]
	if !known {
		n = uint32(len(p.values[field]))
		p.numbers[field][part], p.values[field] = n, append(p.values[field], part)
	}
	return n
}

// Expander returns one worker's expander.
func (p *Plain[S, P]) Expander(layout *Layout) Expander {
	x := &plainExpander[S, P]{Plain: p, layout: layout, fields: make([]uint32, p.Fields())}
	for i, part := range p.Split(p.Initial, nil) {
		if len(p.values) == i {
			p.values, p.numbers = append(p.values, []P{part}), append(p.numbers, map[P]uint32{part: 0})
		}
		x.codes = append(x.codes, map[P]Code{})
	}
	return x
}

type plainExpander[S any, P comparable] struct {
	*Plain[S, P]
	layout        *Layout
	codes         []map[P]Code
	fields        []uint32
	before, after []P
}

func (x *plainExpander[S, P]) Expand(row []uint64, batch *Batch) (Marks, error) {
	x.layout.Decode(row, x.fields)
	x.before = x.parts(x.fields, x.before[:0])
	var failed error
	toggle := func(row []uint64, field int, part P) {
		code, known := x.codes[field][part]
		if !known {
			var err error
			code, err = x.layout.Encode(field, x.number(field, part))
			if err != nil {
				failed = err
				return
			}
			x.codes[field][part] = code
		}
		code.Toggle(row)
	}
	marks, err := x.Next(x.Join(x.before), func(edge Edge, state S) {
		next := batch.Add(edge, row)
		x.after = x.Split(state, x.after[:0])
		for i, part := range x.after {
			if part != x.before[i] {
				toggle(next, i, x.before[i])
				toggle(next, i, part)
			}
		}
	})
	if err != nil {
		return 0, err
	}
	return marks, failed
}
