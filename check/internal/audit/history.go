package audit

import (
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// maxMembers is as many as a cluster of nodes may have.
const maxMembers = 256

// A history is what is kept of the logs: a few integers for each step and each
// send. Steps are numbered in the order in which they were read.
type history struct {
	algorithm model.Algorithm
	parser    parser
	report    Report

	files     []*file
	steps     []step
	processes map[spec.ID]*process
	messages  catalog
	ordered   int32 // how many steps have their position

	keep    bool
	entries []Entry // by step, if kept
}

type step struct {
	line     int
	process  int32 // an id
	peer     int32 // whom the message came from, or did not reach
	message  int32 // 0 if the input has none
	returned bool
	position int32 // in the causal order, from 1; 0 until it has one
}

type process struct {
	file  *file
	ids   []spec.ID
	local model.Local
	steps []int32
	links map[spec.ID]*link // from this process

	fault   *Note // its first step that breaks the rules
	faultAt int32

	ordered   int   // how many of its steps have their position
	awaits    *sent // the send that its next step is waiting for
	unchecked int   // its messages that others received, and that its log cannot show
}

func (h *history) process(id spec.ID) *process {
	if h.processes[id] == nil {
		h.processes[id] = &process{links: map[spec.ID]*link{}}
	}
	return h.processes[id]
}

func (p *process) link(to spec.ID) *link {
	if p.links[to] == nil {
		p.links[to] = &link{}
	}
	return p.links[to]
}

func (h *history) place(i int32) Place {
	return Place{h.process(spec.ID(h.steps[i].process)).file.name, h.steps[i].line}
}

// add takes the next entry of the file that is being read.
func (h *history) add(line int, e spec.LogEntry) error {
	p, f, in := h.process(e.Process), h.files[len(h.files)-1], e.Input
	if err := h.admit(p, f, e); err != nil {
		return err
	}
	i, s := int32(len(h.steps)), step{line: line, process: int32(e.Process)}
	switch in.Op {
	case spec.OpStart:
		p.file, p.ids, p.local = f, in.IDs, model.Local{}
	case spec.OpReceive:
		s.peer, s.message = int32(in.From), h.messages.number(in.Message)
	case spec.OpUndeliverable:
		s.peer, s.message, s.returned = int32(in.To), h.messages.number(in.Message), true
	}
	h.steps, p.steps = append(h.steps, s), append(p.steps, i)

	want, rule, fault := h.judge(p, e)
	sends := e.Output.Send
	if fault != nil {
		// What it should have sent counts too, so that no receiver takes the blame.
		sends = slices.Concat(sends, want.Send)
		if p.fault == nil {
			fault.Place, p.fault, p.faultAt = Place{f.name, line}, fault, i
		}
	}
	for k, send := range sends {
		l := p.link(send.To)
		l.sends = append(l.sends, sent{i, int32(k), h.messages.number(send.Message)})
	}
	p.local = model.After(want)
	if h.keep {
		h.entries = append(h.entries, Entry{e, Place{f.name, line}, rule, -1, 0})
	}
	return nil
}

// admit refuses logs that cannot be audited, whether or not the run was right.
func (h *history) admit(p *process, f *file, e spec.LogEntry) error {
	ids, members := e.Input.IDs, h.report.IDs
	switch {
	case p.file != nil && p.file != f:
		return fmt.Errorf("process %d has steps in %s too, and their order is unknown: join its files, oldest first", e.Process, p.file.name)
	case e.Input.Op != spec.OpStart && p.file == nil:
		return fmt.Errorf(`the first step of process %d is not "start", so its state is unknown`, e.Process)
	case e.Input.Op != spec.OpStart:
		return nil
	case e.Input.ID != e.Process:
		return fmt.Errorf("process %d starts with the id %d", e.Process, e.Input.ID)
	case len(ids) > maxMembers:
		return fmt.Errorf("%d processes are too many: the limit is %d", len(ids), maxMembers)
	case members == nil:
		h.report.IDs = ids
		return spec.CheckIDs(ids)
	case !slices.Equal(h.canonical(ids), h.canonical(members)):
		return fmt.Errorf("the ids are %v here and %v at %v: these are not logs of one cluster", ids, members, h.place(0))
	}
	return nil
}

// canonical is the same for two lists of ids that mean the same to the algorithm.
func (h *history) canonical(ids []spec.ID) []spec.ID {
	if !h.algorithm.Ring {
		return slices.Sorted(slices.Values(ids))
	}
	lowest := slices.Index(ids, slices.Min(ids))
	return slices.Concat(ids[lowest:], ids[:lowest])
}

// judge returns what the rules make of an entry's input, and any fault in the entry.
func (h *history) judge(p *process, e spec.LogEntry) (want spec.Output, rule string, fault *Note) {
	in := e.Input
	want, rule, err := h.algorithm.Rules(e.Process, p.ids, p.local, in)
	switch {
	case err != nil:
		unchanged := spec.Output{Leader: p.local.Leader, Timers: p.local.Timers, State: p.local.State}
		return unchanged, "", &Note{Text: fmt.Sprintf("%s, but %s has no rule for that", narrate.Input(e.Process, in), h.algorithm.Name)}
	case in.Op == spec.OpReceive && !slices.Contains(p.ids, in.From):
		fault = &Note{Text: fmt.Sprintf("%s, which is not among the ids %v", narrate.Input(e.Process, in), p.ids)}
	case in.Op == spec.OpTimeout && !p.local.Timers.Has(in.Timer):
		fault = &Note{Text: fmt.Sprintf("%s, but it has %v armed", narrate.Input(e.Process, in), p.local.Timers)}
	case !want.Matches(e.Output):
		expected, got := spec.Output{Send: want.Send, Leader: want.Leader, Timers: want.Timers}, e.Output
		fault = &Note{Text: fmt.Sprintf("%s, and does not follow the rule %s", narrate.Input(e.Process, in), rule), Expected: &expected, Got: &got}
	}
	return want, rule, fault
}
