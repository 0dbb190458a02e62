// Package audit checks the logs of a run that has already happened: each step
// against the rules, and each message that arrived against those that were sent.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Log is one file, with all the steps of one process or of several.
type Log struct {
	Name string // for messages
	io.Reader
}

// A Report is what an audit found. The verdict is Unknown if there is no fault
// but some message could not be checked, or if the audit was ended early.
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
	Cut       search.Cut   `json:"cut,omitempty"`   // what ended the audit before it had read all

	// Trace has the last steps up to the fault or the end, in a causal order, as a
	// run that explore.Playback can play. It is nil if the model's world cannot
	// hold the cluster. If AtFault, its last step is the one with the wrong output.
	Trace   *spec.Trace `json:"-"`
	AtFault bool        `json:"-"`
}

// A Gap is the messages from a sender whose log is missing or truncated, that it does not show.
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

	hint string // a cause that is nobody's fault
}

// Run audits the logs of one run, within so many bytes of memory or by default as
// a search does. If the algorithm is empty, the first header says. An error says
// that the logs cannot be read.
func Run(ctx context.Context, memory int64, algorithm string, logs ...Log) (*Report, error) {
	h := &history{processes: map[spec.ID]*process{}, parser: parser{numbers: map[string]int32{}}}
	watch := search.NewWatch(ctx, search.Limits{Memory: memory}, nil)
	if algorithm != "" {
		var err error
		h.algorithm, err = model.Lookup(algorithm)
		if err != nil {
			return nil, err
		}
	}
	for _, log := range logs {
		err := h.read(log, watch)
		if cut, ok := errors.AsType[search.Cut](err); ok || err != nil && ctx.Err() != nil {
			return &Report{Verdict: spec.Unknown, Algorithm: h.algorithm.Name, IDs: h.ids, Steps: len(h.steps), Cut: cmp.Or(cut, search.Interrupted)}, nil
		} else if err != nil {
			return nil, err
		}
	}
	if len(h.steps) == 0 {
		return nil, errors.New("the logs have no steps, so there is nothing to audit")
	}

	o := h.order(false)
	if o.fault != nil && slices.ContainsFunc(h.files, (*file).isTruncated) {
		o = h.order(true)
	}
	r := &Report{Verdict: spec.Holds, Algorithm: h.algorithm.Name, IDs: h.ids, Steps: len(h.steps),
		Matched: o.matched, Warnings: h.warnings, Fault: o.fault}
	for _, id := range h.ids {
		if len(h.process(id).steps) == 0 {
			r.Missing = append(r.Missing, id)
		}
		if unchecked := o.unchecked[id]; unchecked != nil && !o.truncatedStepSends(id) {
			r.Verdict, r.Unchecked = spec.Unknown, append(r.Unchecked, Gap{id, len(unchecked)})
		}
	}
	if r.Fault != nil {
		r.Verdict = spec.Fails
	}
	r.Trace, r.AtFault = o.window()
	return r, nil
}
