package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Timer is one of the four timeouts that a process can arm.
type Timer uint8

const (
	Silence   Timer = 1 << iota // a follower has not heard from its leader
	Answer                      // T: a Bully candidate has had no OK
	Result                      // T′: an election has had no result
	Heartbeat                   // a coordinator should say again that it leads
)

var timerNames = []string{"silence", "answer", "result", "heartbeat"}

// String returns the timer's name in the adapter protocol.
func (t Timer) String() string {
	for i, name := range timerNames {
		if t == 1<<i {
			return name
		}
	}
	return fmt.Sprintf("Timer(%d)", uint8(t))
}

// MarshalText writes the timer's name.
func (t Timer) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a timer's name in any letter case.
func (t *Timer) UnmarshalText(text []byte) error {
	i := slices.Index(timerNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("unknown timer %.40q: the timers are %s", text, strings.Join(timerNames, ", "))
	}
	*t = 1 << i
	return nil
}

// Timers is a set of timers, which is a list of names in JSON.
type Timers uint8

// Armed returns the set of the given timers.
func Armed(timers ...Timer) (set Timers) {
	for _, t := range timers {
		set |= Timers(t)
	}
	return set
}

// Has reports whether t is in the set.
func (s Timers) Has(t Timer) bool { return s&Timers(t) != 0 }

// List returns the members of the set, in the order of their declaration.
func (s Timers) List() []Timer {
	list := []Timer{}
	for t := Silence; t <= Heartbeat; t <<= 1 {
		if s.Has(t) {
			list = append(list, t)
		}
	}
	return list
}

// String returns the names in brackets, such as [silence result].
func (s Timers) String() string { return fmt.Sprint(s.List()) }

// MarshalJSON writes a list of names.
func (s Timers) MarshalJSON() ([]byte, error) { return json.Marshal(s.List()) }

// UnmarshalJSON reads a list of names in any order.
func (s *Timers) UnmarshalJSON(data []byte) error {
	var names []string
	if json.Unmarshal(data, &names) != nil {
		return fmt.Errorf("timers must be a list of names, not %.80s", data)
	}
	*s = 0
	for _, name := range names {
		var t Timer
		if err := t.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		*s |= Timers(t)
	}
	return nil
}
