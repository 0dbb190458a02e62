package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A record is the fields of a line that the audit looks at.
type record struct {
	Format, Process, Input json.RawMessage
	Output                 *struct{ Send, Leader, Timers json.RawMessage }
}

// isHeader allows for fields of the user's own: "format" in a step, and
// "process" in a header.
func (r record) isHeader() bool {
	isOurs := string(r.Format) == `"`+spec.LogFormat+`"`
	return r.Format != nil && (r.Input == nil || r.Output == nil) && (isOurs || r.Process == nil)
}

// An entry is a decoded step. Equal lines share one.
type entry struct {
	spec.LogEntry
	message int32   // the number of the input's, or 0
	sends   []int32 // the numbers of the output's

	// If rule is set, the entry follows it from the state before.
	rule          string
	before, after model.Local
}

// A parser decodes steps, and numbers their distinct messages from 1. Decoding is
// slow and most logs repeat a few steps, so it remembers those that it has seen.
type parser struct {
	lines, records cache // the second serves lines that differ only in, say, a time or a state
	messages       []spec.Message
	numbers        map[string]int32
}

// parse returns the step on a line, or nil for a header.
func (p *parser) parse(line []byte) (e *entry, err error) {
	e = p.lines.entries[string(line)]
	if e != nil {
		return e, nil
	}
	var r record
	if err := tracefile.Decode(line, &r); r.isHeader() {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if r.Output == nil {
		return nil, errIncomplete
	}
	key := bytes.Join([][]byte{r.Process, r.Input, r.Output.Send, r.Output.Leader, r.Output.Timers}, []byte{0})
	e = p.records.entries[string(key)]
	if e == nil {
		e, err = p.decode(line)
		if err != nil {
			return nil, err
		}
		p.records.put(key, e)
	}
	if p.lines.size < 1<<20 { // or lines do not repeat
		p.lines.put(line, e)
	}
	return e, nil
}

var errIncomplete = errors.New(`a step needs "process", "input" and "output"`)

func (p *parser) decode(line []byte) (*entry, error) {
	var step struct {
		Process spec.Name
		Input   *spec.Input
		Output  spec.Output
	}
	err := tracefile.Decode(line, &step)
	id, named := step.Process.ID()
	if err != nil || !named || step.Input == nil {
		return nil, cmp.Or(err, errIncomplete)
	}
	e := entry{LogEntry: spec.LogEntry{Process: id, Input: *step.Input, Output: step.Output}}
	e.Output.State = ""
	if op := e.Input.Op; op == spec.OpReceive || op == spec.OpUndeliverable {
		e.message = p.number(&e.Input.Message)
	}
	for i := range e.Output.Send {
		e.sends = append(e.sends, p.number(&e.Output.Send[i].Message))
	}
	return &e, nil
}

// number puts a message's kind in lower case, and returns its number.
func (p *parser) number(m *spec.Message) int32 {
	m.Kind = strings.ToLower(m.Kind)
	key, _ := m.MarshalJSON() // it came from JSON, or from the rules
	if p.numbers[string(key)] == 0 {
		p.messages = append(p.messages, *m)
		p.numbers[string(key)] = int32(len(p.messages))
	}
	return p.numbers[string(key)]
}

func (p *parser) message(number int32) spec.Message { return p.messages[number-1] }

// A cache holds entries by their text, and starts afresh when it is full.
type cache struct {
	entries map[string]*entry
	size    int // of the texts, in bytes
}

func (c *cache) put(text []byte, e *entry) {
	c.size += len(text)
	if c.entries == nil || c.size > 4<<20 {
		c.entries, c.size = map[string]*entry{}, len(text)
	}
	c.entries[string(text)] = e
}
