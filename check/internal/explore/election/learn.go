package election

import "github.com/elect/elect/check/internal/engine/search"

// This file fills an expander's memos from the shared tables. After an error
// the expansion runs on with a change of nothing, and is then thrown away.

func (x *expander) learnEffect(key uint64, l *local, c cause, m *message) *effect {
	if x.err != nil {
		return &effect{}
	}
	e, err := x.effect(l, c, m)
	x.err = err
	if err != nil {
		return &effect{}
	}
	x.effects.put(key, e)
	return e
}

func (x *expander) learnPush(key uint64, q, messages *queue) *memoEntry[search.Code] {
	if x.err == nil {
		var change search.Code
		change, x.err = x.push(q, messages)
		if x.err == nil {
			x.pushes.put(key, change)
		}
	}
	return x.pushes.entry(key)
}

// toggle flips the bits of a field that are set in a non-zero value.
func (x *expander) toggle(next []uint64, field int, value uint32) {
	key := uint64(field)<<32 | uint64(value)
	if x.toggles.entry(key).key == 0 && x.err == nil {
		var change search.Code
		change, x.err = x.layout.Encode(field, value)
		if x.err == nil {
			x.toggles.put(key, change)
		}
	}
	x.toggles.entry(key).value.Toggle(next)
}

func (x *expander) queue(link int, value uint32) *queue {
	if int(value) >= len(x.queues[link]) {
		x.refresh()
	}
	return x.queues[link][value]
}

// refresh catches up with the values that any worker has added.
func (x *expander) refresh() {
	x.mu.Lock()
	defer x.mu.Unlock()
	copy(x.locals, x.tables.locals)
	copy(x.queues, x.tables.queues)
}
