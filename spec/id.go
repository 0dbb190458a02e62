// Package spec is the contract that the model, the implementation and the
// checker share: ids, messages, timers, the process interface, the properties
// and the records of a run. Its JSON forms are those of the adapter protocol.
package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An ID identifies a process. A higher id has the higher priority. Zero is an
// id like any other.
type ID int

// MaxID is the highest id. Every language, and TLC, holds it exactly.
const MaxID ID = math.MaxInt32

// CheckIDs reports why ids cannot be a membership, or nil if they can.
func CheckIDs(ids []ID) error {
	if len(ids) == 0 {
		return errors.New("there are no ids: name at least one process")
	}
	for i, id := range ids {
		if id < 0 || id > MaxID {
			return fmt.Errorf("id %d is out of range: ids run from 0 to %d", id, MaxID)
		}
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("id %d is given twice", id)
		}
	}
	return nil
}

// ParseIDs reads ids in decimal. In each word, commas and spaces may part several.
func ParseIDs(words ...string) ([]ID, error) {
	ids := []ID{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(words, " "), ",", " ")) {
		id, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not an id: ids are whole numbers from 0 to %d", word, MaxID)
		}
		ids = append(ids, ID(id))
	}
	return ids, nil
}

// A Name is an id or nobody. The zero Name is nobody, which is null in JSON.
type Name struct {
	id   ID
	some bool
}

// Named returns the name of the process id.
func Named(id ID) Name { return Name{id, true} }

// ID returns the id named, and false for nobody.
func (n Name) ID() (ID, bool) { return n.id, n.some }

// Is reports whether n names id.
func (n Name) Is(id ID) bool { return n == Named(id) }

// String returns the id in decimal, or "nobody".
func (n Name) String() string {
	if !n.some {
		return "nobody"
	}
	return strconv.Itoa(int(n.id))
}

// MarshalJSON writes the id, or null.
func (n Name) MarshalJSON() ([]byte, error) {
	if !n.some {
		return []byte("null"), nil
	}
	return []byte(n.String()), nil
}

// UnmarshalJSON reads an id, or null.
func (n *Name) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*n = Name{}
		return nil
	}
	id, err := strconv.ParseUint(string(data), 10, 31)
	if err != nil {
		return fmt.Errorf("%.40s is not an id: ids are whole numbers from 0 to %d", data, MaxID)
	}
	*n = Named(ID(id))
	return nil
}
