package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// timedJSON is a reply of the timed protocol.
type timedJSON struct {
	Ask      Op                  `json:"ask,omitempty"`
	Among    int                 `json:"among,omitempty"`
	Cancel   []string            `json:"cancel,omitempty"`
	Set      map[string]*float64 `json:"set,omitempty"`
	Refusals bool                `json:"refusals,omitempty"`
	Early    bool                `json:"early,omitempty"`
	Error    string              `json:"error,omitempty"`
	Crash    bool                `json:"crash,omitempty"`
	OnCrash  []Send              `json:"on_crash,omitempty"`
	Survives string              `json:"survives,omitempty"`
	Assumes  []string            `json:"assumes,omitempty"`
	At       []string            `json:"at,omitempty"`
	Offers   []EventKind         `json:"offers,omitempty"`
	Refuses  string              `json:"refuses,omitempty"`
	Kit      *Kit                `json:"kit,omitempty"`
}

// MarshalTimed writes a reply of the timed protocol.
func (o Output) MarshalTimed() ([]byte, error) {
	t := o.Timed
	j := timedJSON{t.Ask, t.Among, t.Cancel, map[string]*float64{}, t.Refusals, t.Early, t.Error, t.Crash,
		t.OnCrash, t.Survives, t.Assumes, t.At, t.Offers, t.Refuses, t.Kit}
	if t.Ask != "" {
		return json.Marshal(timedJSON{Ask: t.Ask, Among: t.Among})
	}
	for name, d := range t.Set {
		j.Set[name] = new(milliseconds(d))
	}
	return json.Marshal(struct {
		Send   []Send `json:"send,omitempty"`
		Leader Name   `json:"leader"`
		timedJSON
		State string `json:"state,omitempty"`
	}{o.Send, o.Leader, j, o.State})
}

// UnmarshalTimed reads a reply of the timed protocol.
func (o *Output) UnmarshalTimed(data []byte) error {
	var j struct {
		outputJSON
		timedJSON
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.Leader == nil && j.Ask == "" && j.Error == "" && !j.Crash && j.Refuses == "" {
		return errors.New(`a reply needs "leader" (null for nobody)`)
	} else if j.Leader == nil {
		j.Leader = []byte("null")
	}
	err := o.take(j.outputJSON)
	o.Timed = Timed{Cancel: j.Cancel, Refusals: j.Refusals, Early: j.Early, Ask: j.Ask, Among: j.Among, Error: j.Error, Crash: j.Crash,
		OnCrash: j.OnCrash, Survives: j.Survives, Assumes: j.Assumes, At: j.At, Offers: j.Offers, Refuses: j.Refuses, Kit: j.Kit}
	for name, ms := range j.Set {
		if ms == nil || *ms < 0 || *ms > 1e12 {
			return fmt.Errorf("the timer %.40q needs a number of milliseconds, from 0 to 10^12", name)
		} else if o.Timed.Set == nil {
			o.Timed.Set = map[string]time.Duration{}
		}
		o.Timed.Set[name] = duration(*ms)
	}
	return err
}

// UnmarshalTimed reads a request of the timed protocol.
func (in *Input) UnmarshalTimed(data []byte) error {
	var j struct {
		Op     Op
		Timer  string
		Now    float64
		Choice int
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.Op == OpTime || j.Op == OpChoice || j.Op == OpTimeout && j.Timer != "" {
		*in = Input{Op: j.Op, TimerName: j.Timer, Now: duration(j.Now), Choice: j.Choice}
		return nil
	}
	return in.UnmarshalJSON(data)
}
