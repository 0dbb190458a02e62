package audit

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A resume is what a header says when a rotation puts it in the middle of a run.
type resume struct {
	IDs    []spec.ID
	Steps  int               // since the start
	Recent []json.RawMessage // the last of those
}

// readResume takes from a header the steps that the lines before it lack.
func (h *history) readResume(f *file, number int, line []byte) error {
	var header struct{ Resume json.RawMessage }
	var r resume
	if tracefile.Decode(line, &header) != nil || json.Unmarshal(header.Resume, &r) != nil || len(r.Recent) == 0 {
		return nil // a header may have fields of the user's own
	}
	recent := make([]*entry, len(r.Recent))
	for i, step := range r.Recent {
		var err error
		recent[i], err = h.decode(step)
		if err != nil {
			return fmt.Errorf(`in "resume": %w`, err)
		} else if recent[i].Process != recent[0].Process || len(recent) > r.Steps {
			return errors.New(`"resume" must list steps of one process, and no more than it counts`)
		}
	}
	p := h.process(recent[0].Process)
	if p.file != nil && p.file != f {
		return h.admit(p, f, recent[0])
	}
	had := len(recent) - (r.Steps - p.run)
	if p.file == nil || had <= 0 || had > len(recent) || !h.isLast(p, recent[had-1]) {
		return h.skip(f, number, r, recent)
	}
	for _, e := range recent[had:] {
		if err := h.add(f, number, e); err != nil {
			return err
		}
	}
	return nil
}

// isLast reports whether an entry reads as the last step of a process.
func (h *history) isLast(p *process, e *entry) bool {
	s := h.steps[p.steps[len(p.steps)-1]]
	return s.is(e.Input.Op) && s.message == e.message && p.local.Leader == e.Output.Leader && s.timers == e.Output.Timers
}

// skip stands for steps that are missing with one start, which is not judged. It
// sends what the recent steps sent, and leaves the process as they did.
func (h *history) skip(f *file, number int, r resume, recent []*entry) error {
	last := recent[len(recent)-1]
	e := &entry{LogEntry: last.LogEntry, rule: "resume", after: model.After(last.Output)}
	e.Input, e.Output.Send = spec.Input{Op: spec.OpStart, ID: e.Process, IDs: r.IDs}, nil
	for _, step := range recent {
		e.Output.Send, e.sends = append(e.Output.Send, step.Output.Send...), append(e.sends, step.sends...)
	}
	f.lacks(len(h.steps))
	if err := h.add(f, number, e); err != nil {
		return err
	} else if out, _, _ := h.algorithm.Rules(e.Process, r.IDs, model.Local{}, e.Input); out.State != "" {
		return fmt.Errorf("steps of process %d are missing, and %s keeps a state that no step shows: join its files, oldest first", e.Process, h.algorithm.Name)
	}
	h.process(e.Process).run = r.Steps
	h.warnings = append(h.warnings, Note{Place: Place{f.name, number}, Text: fmt.Sprintf(
		"the log of %d resumes after %s, not all of which are here, so its state is taken from this header", e.Process, english.Plural(r.Steps, "step", ""))})
	return nil
}
