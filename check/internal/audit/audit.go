// Package audit checks the logs of a run that has already happened: each step
// against the rules, and each message that arrived against those that were sent.
package audit

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Log is one file, with all the steps of one process or of several.
type Log struct {
	Name string // for messages
	io.Reader
}

// Options say what to expect of the logs, and what to keep of them.
type Options struct {
	Algorithm string // if empty, the first header says
	Entries   bool   // fill Report.Entries, which takes much more memory
}

// A Report is what an audit found. The verdict is Unknown if there is no fault
// but some message could not be checked.
type Report struct {
	Verdict   spec.Verdict `json:"verdict"`
	Algorithm string       `json:"algorithm"`
	IDs       []spec.ID    `json:"ids"`
	Steps     int          `json:"steps"`               // in the logs
	Matched   int          `json:"matched"`             // messages that arrived or came back, and had been sent
	Missing   []spec.ID    `json:"missing,omitempty"`   // the members that have no step in the logs
	Unchecked []Gap        `json:"unchecked,omitempty"` // by sender
	Warnings  []Note       `json:"warnings,omitempty"`
	Fault     *Note        `json:"fault,omitempty"` // the first, which ends the audit

	// Entries are in a causal order: each comes after the earlier ones of its
	// process, and after the send of its message. If there is a fault, the last
	// entry is the one at fault.
	Entries []Entry `json:"-"`
}

// A Gap is the messages from a sender whose log is missing, or ends in a torn line.
type Gap struct {
	From     spec.ID `json:"from"`
	Messages int     `json:"messages"`
}

// A Place is a line of a log.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Note is a fault or a warning.
type Note struct {
	Place
	Text string `json:"text"`

	// For a wrong output, what the rules say and what was logged.
	Expected *spec.Output `json:"expected,omitempty"`
	Got      *spec.Output `json:"got,omitempty"`
}

// An Entry is a logged step, with where its message came from.
type Entry struct {
	spec.LogEntry
	Place
	Rule string // that fits the input, if one does

	// The message that arrived or came back is Entries[Cause].Output.Send[Send].
	// Cause is -1 if the input has no message, or its send is not in the logs.
	// Among equal messages, it is the earliest that can be meant.
	Cause, Send int
}

// Run audits the logs of one run. An error says that they cannot be read.
func Run(ctx context.Context, logs []Log, options Options) (*Report, error) {
	h := &history{keep: options.Entries, processes: map[spec.ID]*process{}, messages: catalog{numbers: map[string]int32{}}}
	if options.Algorithm != "" {
		var err error
		if h.algorithm, err = model.Lookup(options.Algorithm); err != nil {
			return nil, err
		}
	}
	for _, log := range logs {
		if err := h.read(ctx, log); err != nil {
			return nil, err
		}
	}
	if len(h.steps) == 0 {
		return nil, errors.New("the logs hold no steps, so there is nothing to audit")
	}

	r := &h.report
	r.Verdict, r.Algorithm, r.Steps = spec.Holds, h.algorithm.Name, len(h.steps)
	h.order()
	for _, id := range r.IDs {
		p := h.process(id)
		if len(p.steps) == 0 {
			r.Missing = append(r.Missing, id)
		}
		if p.unchecked > 0 {
			r.Verdict, r.Unchecked = spec.Unknown, append(r.Unchecked, Gap{id, p.unchecked})
		}
	}
	if r.Fault != nil {
		r.Verdict = spec.Fails
	}
	return r, nil
}
