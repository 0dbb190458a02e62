package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// The kinds of message that the reference algorithms send.
const (
	Election    = "election"
	OK          = "ok"
	Halt        = "halt"
	Coordinator = "coordinator"
)

// A Message is what one process sends another. Nobody may change its List
// once it is sent.
type Message struct {
	// This is the only list of the fields: all that handles them goes by their
	// tags. Each that JSON may omit is a Name or a list of ids.

	Kind      string `json:"kind"`
	Winner    Name   `json:"winner,omitzero"`    // in a ring's COORDINATOR
	List      []ID   `json:"list,omitzero"`      // in both of Ring's messages
	Candidate Name   `json:"candidate,omitzero"` // in the ELECTION of Ring-active and Chang-Roberts

	// Extra is empty, or a JSON object with the fields that do not fit above.
	// The checker carries it without looking inside.
	Extra string `json:"-"`
}

// Is reports whether m is of the given kind, in any letter case.
func (m Message) Is(kind string) bool { return strings.EqualFold(m.Kind, kind) }

// Equal reports whether m and other have the same content. How Extra is spelt does not count.
func (m Message) Equal(other Message) bool {
	if m.Kind != other.Kind {
		return false
	}
	return reflect.DeepEqual(m, other) || m.Extra+other.Extra != "" && reflect.DeepEqual(m.asRead(), other.asRead())
}

// asRead returns m as it is once written and read again, or m itself if it cannot be.
func (m Message) asRead() (read Message) {
	text, err := m.MarshalJSON()
	if err != nil || read.UnmarshalJSON(text) != nil {
		return m
	}
	return read
}

// optional yields the JSON name of each field that may be absent, and a pointer to it.
func (m *Message) optional(yield func(name string, field any) bool) {
	for field, value := range reflect.ValueOf(m).Elem().Fields() {
		if name, ok := strings.CutSuffix(field.Tag.Get("json"), ",omitzero"); ok && !yield(name, value.Addr().Interface()) {
			return
		}
	}
}

// String returns the notation of the docs, such as COORDINATOR(6, [4,5]).
// Different messages can look the same in it.
func (m Message) String() string {
	var args []string
	for _, field := range m.optional {
		if name, ok := field.(*Name); ok && name.some {
			args = append(args, name.String())
		} else if ids, ok := field.(*[]ID); ok && *ids != nil {
			args = append(args, strings.ReplaceAll(fmt.Sprint(*ids), " ", ","))
		}
	}
	if m.Extra != "" {
		args = append(args, m.Extra)
	}
	if args == nil {
		return strings.ToUpper(m.Kind)
	}
	return strings.ToUpper(m.Kind) + "(" + strings.Join(args, ", ") + ")"
}

// MarshalJSON writes one object with the fields of Extra beside the others.
func (m Message) MarshalJSON() ([]byte, error) {
	type fields Message
	data, err := json.Marshal(fields(m))
	if err != nil || m.Extra == "" {
		return data, err
	}
	extra, isObject := strings.CutPrefix(strings.TrimSpace(m.Extra), "{")
	if !isObject || !json.Valid([]byte(m.Extra)) {
		return nil, fmt.Errorf("a message's Extra must be a JSON object, not %.80q", m.Extra)
	}
	if strings.TrimSpace(extra) == "}" {
		return data, nil
	}
	return append(append(data[:len(data)-1], ','), extra...), nil
}

// UnmarshalJSON reads any object with a "kind", and loses none of its fields.
func (m *Message) UnmarshalJSON(data []byte) error {
	value, err := decodeExactly(data)
	if err != nil {
		return err
	}
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	if kind == "" {
		return fmt.Errorf(`a message must be an object with a "kind", not %.80s`, data)
	}
	*m = Message{Kind: kind}
	delete(fields, "kind")
	for name, field := range m.optional {
		switch field := field.(type) {
		case *Name:
			*field = asName(fields[name])
			if field.some {
				delete(fields, name)
			}
		case *[]ID:
			*field = asIDs(fields[name])
			if *field != nil {
				delete(fields, name)
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	extra, err := json.Marshal(fields)
	m.Extra = string(extra)
	return err
}

// decodeExactly keeps numbers as written: rounding could merge two values.
func decodeExactly(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// asName returns nobody for a value that is not an id.
func asName(value any) (name Name) {
	if number, ok := value.(json.Number); ok && name.UnmarshalJSON([]byte(number)) == nil {
		return name
	}
	return Name{}
}

// asIDs returns nil for a value that is not a list of ids.
func asIDs(value any) []ID {
	items, ok := value.([]any)
	if !ok {
		return nil
	}
	ids := make([]ID, len(items))
	for i, item := range items {
		ids[i], ok = asName(item).ID()
		if !ok {
			return nil
		}
	}
	return ids
}
