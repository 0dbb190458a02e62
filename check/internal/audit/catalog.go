package audit

import (
	"encoding/binary"

	"github.com/elect/elect/spec"
)

// A catalog numbers the distinct messages, so that each is kept once.
type catalog struct {
	all     []spec.Message
	numbers map[string]int32
	key     []byte // scratch
}

func (c *catalog) message(number int32) spec.Message { return c.all[number-1] }

// number returns the same positive number for equal messages.
func (c *catalog) number(m spec.Message) int32 {
	key := binary.AppendUvarint(c.key[:0], uint64(len(m.Kind)))
	key = append(key, m.Kind...)
	for _, name := range []spec.Name{m.Winner, m.Candidate} {
		id, named := name.ID()
		if !named {
			id = -1
		}
		key = binary.AppendVarint(key, int64(id))
	}
	length := len(m.List)
	if m.List == nil {
		length = -1
	}
	key = binary.AppendVarint(key, int64(length))
	for _, id := range m.List {
		key = binary.AppendUvarint(key, uint64(id))
	}
	c.key = append(key, m.Extra...)
	n := c.numbers[string(c.key)]
	if n == 0 {
		c.all = append(c.all, m)
		n = int32(len(c.all))
		c.numbers[string(c.key)] = n
	}
	return n
}
