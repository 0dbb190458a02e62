package spec

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"
)

// Timed is the part of an Output that only the timed world reads. A timer has
// any name. One that is not mentioned keeps running, one that has fired is gone,
// and Output.State need not mention them.
type Timed struct {
	Cancel []string                 // timers to stop; this comes first
	Set    map[string]time.Duration // timers to start, or start again

	// Refusals asks for each message of this output that meets a process that
	// is down to come back, as an OpUndeliverable.
	Refusals bool

	// Early says that the messages left since the last tick and before this one, when
	// a Punctual timer fired. That tick then counts toward their latency.
	Early bool

	// Ask interrupts the step with a question, and then no other field of the
	// Output counts. The next input is the answer: the time for OpTime, and for
	// OpChoice a number from 0 to Among-1. It may also offer one of Input.Faults.
	Ask   Op
	Among int

	Error string // what the program threw; it breaks NoError
	Crash bool   // the process ends itself after this step

	// If the process crashes before its next step, OnCrash is sent for it, as a
	// system closes the connections of a process that is killed. Survives comes
	// back in Input.Survived when it restarts.
	OnCrash  []Send
	Survives string

	// The rest is for the report, and changes no run.
	Assumes []string    // what a pass rests on
	At      []string    // the program's own lines at which its threads wait, or at which it ended
	Offers  []EventKind // the faults that it would have offered in this step, were they allowed
	Refuses string      // why it cannot be checked; this ends the check with an error
	Kit     *Kit        // in the reply to a start, if threads and sockets are only imitated
}

// A Kit describes an imitation of threads and sockets around a program.
type Kit struct {
	Chaos   string `json:"chaos"`             // the command that tests the real processes
	Warning string `json:"warning,omitempty"` // the first line of any report
}

// IsZero reports whether t has nothing that changes a run.
func (t Timed) IsZero() bool { return t.matches(Timed{}) }

func (t Timed) matches(other Timed) bool {
	sorted := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	return maps.Equal(t.Set, other.Set) && (slices.Equal(t.Cancel, other.Cancel) || slices.Equal(sorted(t.Cancel), sorted(other.Cancel))) &&
		t.Refusals == other.Refusals && t.Early == other.Early && t.Ask == other.Ask && t.Among == other.Among && (t.Error == "") == (other.Error == "") && t.Crash == other.Crash &&
		slices.EqualFunc(t.OnCrash, other.OnCrash, Send.Equal) && t.Survives == other.Survives
}

// Timing is the part of a Config that only the timed world reads.
type Timing struct {
	// Latency bounds the delay of a message, and how late a timer fires.
	Latency time.Duration

	Cuts   int           // how often the link between two processes may be cut; it may heal again
	Pauses int           // how often a process may be paused
	Pause  time.Duration // for how long at most; and for how long a Stream may wait in a link that is cut
	Offers Offers        // the faults that the program itself plays
	Within time.Duration // if set, the bound of ConvergesInTime

	// Punctual makes a timer fire in the first tick at which it is due. It is
	// for a program whose own clock fires its timers, so that none can be late.
	Punctual bool

	// The checker sets the rest. Time passes in steps of Tick, which divides Latency
	// and by default equals it. A duration between two ticks is rounded outward,
	// which only adds runs; or with Exact inward, which leaves only real ones.
	// Exact is for traces. A check that is given it still passes only what holds rounded outward.
	Tick  time.Duration
	Exact bool
	Clock bool // a process asks for the time, so it is part of the state
}

type timingJSON struct {
	Latency float64 `json:"latency_ms"`
	Cuts    int     `json:"cuts,omitempty"`
	Pauses  int     `json:"pauses,omitempty"`
	Pause   float64 `json:"pause_ms,omitempty"`
	Within  float64 `json:"within_ms,omitempty"`
	Tick    float64 `json:"tick_ms,omitempty"`
	Exact   bool    `json:"exact,omitempty"`
	Clock   bool    `json:"clock,omitempty"`

	Punctual bool `json:"punctual,omitempty"`
	Offers
}

func milliseconds(d time.Duration) float64 { return float64(d) / 1e6 }

func duration(ms float64) time.Duration { return time.Duration(math.Round(ms * 1e6)) }

// MarshalJSON writes the durations in milliseconds.
func (t Timing) MarshalJSON() ([]byte, error) {
	ms := milliseconds
	return json.Marshal(timingJSON{ms(t.Latency), t.Cuts, t.Pauses, ms(t.Pause), ms(t.Within), ms(t.Tick), t.Exact, t.Clock, t.Punctual, t.Offers})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Timing) UnmarshalJSON(data []byte) error {
	var j timingJSON
	err := json.Unmarshal(data, &j)
	d := duration
	*t = Timing{d(j.Latency), j.Cuts, j.Pauses, d(j.Pause), j.Offers, d(j.Within), j.Punctual, d(j.Tick), j.Exact, j.Clock}
	return err
}
