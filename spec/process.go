package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Process is one member's election logic, with no clock, socket or
// goroutine. Its outputs depend on nothing but the inputs since the last
// OpStart, which discards all that came before.
type Process interface {
	Step(Input) (Output, error)
}

// An Op is a kind of input.
type Op string

const (
	OpStart         Op = "start"         // begin afresh as ID, among IDs in ring order
	OpReceive       Op = "receive"       // Message has come from From
	OpTimeout       Op = "timeout"       // Timer has fired
	OpUndeliverable Op = "undeliverable" // Message did not reach To; in a ring, or if asked for

	OpTime   Op = "time"   // the answer to Output.Ask: the clock shows Now
	OpChoice Op = "choice" // the answer to Output.Ask: the checker picks Choice
)

// An Input is one thing that happens to a process. Op says which fields count.
type Input struct {
	Op       Op
	ID       ID
	IDs      []ID
	From, To ID
	Message  Message
	Timer    Timer

	// In the timed world, TimerName takes the place of Timer.
	TimerName string
	Now       time.Duration
	Choice    int

	// Life numbers a restart in the timed world, from 1 and differently each time, as a
	// fresh port does. With it a process can tell an answer that was meant for an earlier life.
	Life int

	Survived string      // at a restart, the last Timed.Survives of the life before
	Faults   []EventKind // at any start, those that the process may offer
}

// An Output is a process's answer to one input.
type Output struct {
	Send   []Send `json:"send"`
	Leader Name   `json:"leader"` // whom the process now names
	Timers Timers `json:"timers"` // all that are now armed

	// State is any text that, with Leader and Timers, determines the process's
	// future. The checker only compares it. Empty means that the process does
	// not say, so that no search of it can be exhaustive.
	State string `json:"state,omitempty"`

	// Timed takes the place of Timers in the timed world.
	Timed Timed `json:"-"`
}

// A Send is a message with its destination.
type Send struct {
	To      ID      `json:"to"`
	Message Message `json:"message"`

	// Stream, in the timed world, makes the message part of a TCP connection. It
	// is never dropped or lost, and in a link that is cut it waits for the heal.
	Stream bool `json:"stream,omitempty"`
}

// Equal reports whether s and other are the same.
func (s Send) Equal(other Send) bool {
	return s.To == other.To && s.Stream == other.Stream && s.Message.Equal(other.Message)
}

// UnmarshalJSON reads an entry of "send", and tells a missing id from id 0.
func (s *Send) UnmarshalJSON(data []byte) error {
	var j struct {
		To      Name
		Message Message
		Stream  bool
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if !j.To.some || j.Message.Kind == "" {
		return errors.New(`each entry of "send" needs "to" and "message"`)
	}
	*s = Send{j.To.id, j.Message, j.Stream}
	return nil
}

// Matches reports whether other processes could not tell two outputs apart:
// State does not count, nor does the order of sends to different peers.
func (o Output) Matches(other Output) bool {
	if o.Timed.Ask != "" { // a question has no other fields
		return o.Timed.Ask == other.Timed.Ask && o.Timed.Among == other.Timed.Among
	}
	byPeer := func(sends []Send) []Send {
		return slices.SortedStableFunc(slices.Values(sends), func(a, b Send) int { return cmp.Compare(a.To, b.To) })
	}
	return o.Leader == other.Leader && o.Timers == other.Timers && o.Timed.matches(other.Timed) &&
		(slices.EqualFunc(o.Send, other.Send, Send.Equal) || slices.EqualFunc(byPeer(o.Send), byPeer(other.Send), Send.Equal))
}

// inputJSON tells a missing id from id 0.
type inputJSON struct {
	Op      Op      `json:"op"`
	ID      Name    `json:"id,omitzero"`
	IDs     []ID    `json:"ids,omitzero"`
	From    Name    `json:"from,omitzero"`
	To      Name    `json:"to,omitzero"`
	Message Message `json:"message,omitzero"`
	Timer   Timer   `json:"timer,omitzero"`
	Life    int     `json:"life,omitzero"`

	Survived string      `json:"survived,omitempty"`
	Faults   []EventKind `json:"faults,omitempty"`
}

// MarshalJSON writes a request of the adapter protocol.
func (in Input) MarshalJSON() ([]byte, error) {
	j := inputJSON{Op: in.Op}
	switch in.Op {
	case OpStart:
		j.ID, j.IDs, j.Life = Named(in.ID), in.IDs, in.Life
		j.Survived, j.Faults = in.Survived, in.Faults
	case OpReceive:
		j.From, j.Message = Named(in.From), in.Message
	case OpTimeout:
		j.Timer = in.Timer
		if in.TimerName != "" {
			return json.Marshal(map[string]any{"op": in.Op, "timer": in.TimerName})
		}
	case OpUndeliverable:
		j.To, j.Message = Named(in.To), in.Message
	case OpTime:
		return json.Marshal(map[string]any{"op": in.Op, "now": milliseconds(in.Now)})
	case OpChoice:
		return json.Marshal(map[string]any{"op": in.Op, "choice": in.Choice})
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads a request of the adapter protocol.
func (in *Input) UnmarshalJSON(data []byte) error {
	var j inputJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*in = Input{Op: Op(strings.ToLower(string(j.Op))), ID: j.ID.id, IDs: j.IDs, From: j.From.id, To: j.To.id, Message: j.Message, Timer: j.Timer, Life: j.Life,
		Survived: j.Survived, Faults: j.Faults}
	needs := func(present bool, fields string) error {
		if present {
			return nil
		}
		return fmt.Errorf("the op %q needs %s", in.Op, fields)
	}
	switch in.Op {
	case OpStart:
		return needs(j.ID.some && slices.Contains(j.IDs, in.ID), `"id", and "ids" with that id among them`)
	case OpReceive:
		return needs(j.From.some && j.Message.Kind != "", `"from" and "message"`)
	case OpTimeout:
		return needs(j.Timer != 0, `"timer"`)
	case OpUndeliverable:
		return needs(j.To.some && j.Message.Kind != "", `"to" and "message"`)
	}
	return fmt.Errorf("unknown op %.40q: the ops are start, receive, timeout, undeliverable", j.Op)
}

// MarshalJSON writes a reply of the adapter protocol.
func (o Output) MarshalJSON() ([]byte, error) {
	type fields Output
	if o.Send == nil {
		o.Send = []Send{}
	}
	if !o.Timed.IsZero() {
		return o.MarshalTimed()
	}
	return json.Marshal(fields(o))
}

// UnmarshalJSON reads a reply of the adapter protocol. Any JSON value will do
// as "state": State becomes its text, with the keys of objects sorted.
func (o *Output) UnmarshalJSON(data []byte) error {
	var j outputJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.Leader == nil || j.Timers == nil {
		return errors.New(`an output needs "leader" (null for nobody) and "timers" ([] for none)`)
	}
	return o.take(j)
}

type outputJSON struct {
	Send                  []Send
	Leader, Timers, State json.RawMessage
}

func (o *Output) take(j outputJSON) error {
	*o = Output{}
	if j.Timers == nil {
		j.Timers = []byte("[]")
	}
	o.Send = append(o.Send, j.Send...)
	if err := cmp.Or(o.Leader.UnmarshalJSON(j.Leader), o.Timers.UnmarshalJSON(j.Timers)); err != nil || j.State == nil {
		return err
	}
	state, err := decodeExactly(j.State)
	if err != nil {
		return err
	}
	text, err := json.Marshal(state)
	o.State = string(text)
	return err
}
