package election

// A memo is a hash table from non-zero keys, for one worker. It is here because
// the hot loop does little else, and a Go map takes four times as long.
type memo[V any] struct {
	entries []memoEntry[V]
	used    int
}

type memoEntry[V any] struct {
	key   uint64
	value V
}

func newMemo[V any]() memo[V] { return memo[V]{entries: make([]memoEntry[V], 256)} }

// entry returns the entry with the key, or else the empty one where it belongs.
func (m *memo[V]) entry(key uint64) *memoEntry[V] {
	for i := key * 0x9e3779b97f4a7c15 >> 35; ; i++ {
		if e := &m.entries[i&uint64(len(m.entries)-1)]; e.key == key || e.key == 0 {
			return e
		}
	}
}

func (m *memo[V]) put(key uint64, value V) {
	// While it fits the cache it stays nearly empty, since each collision is a mispredicted branch.
	m.used++
	if 2*m.used > len(m.entries) || 16*m.used > len(m.entries) && len(m.entries) < 1<<14 {
		old := m.entries
		m.entries = make([]memoEntry[V], 2*len(old))
		for _, e := range old {
			if e.key != 0 {
				*m.entry(e.key) = e
			}
		}
	}
	*m.entry(key) = memoEntry[V]{key, value}
}
