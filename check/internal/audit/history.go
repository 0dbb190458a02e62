package audit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

const (
	maxMembers = 256         // as many as a cluster of nodes may have
	maxRecords = 100_000_000 // steps and sends together
)

// A history is what is kept of the logs: a few integers for each step and each
// send. Both are numbered in the order in which they were read.
type history struct {
	parser
	algorithm model.Algorithm
	ids       []spec.ID
	warnings  []Note

	files     []*file
	steps     []step
	sends     []send
	processes map[spec.ID]*process
}

// none is the number of no step and no send, and the id of nobody.
const none = -1

type step struct {
	line    int
	process int32 // an id
	peer    int32 // whom the message came from, or did not reach
	message int32 // 0 if the input has none
	leader  int32
	sends   int32 // the first; they end where the next step's begin
	op      uint8 // in ops
	rule    int8  // in the algorithm's RuleNames
	timer   spec.Timer
	timers  spec.Timers
}

var ops = []spec.Op{spec.OpStart, spec.OpReceive, spec.OpTimeout, spec.OpUndeliverable}

func (s step) is(op spec.Op) bool { return ops[s.op] == op }

// link returns the ends of the link on which a step's message travelled.
func (s step) link() (from, to spec.ID) {
	if s.is(spec.OpUndeliverable) {
		return spec.ID(s.process), spec.ID(s.peer)
	}
	return spec.ID(s.peer), spec.ID(s.process)
}

type send struct {
	step, to, message int32
}

type process struct {
	file  *file
	ids   []spec.ID
	local model.Local
	steps []int32
	run   int                 // how many it has taken since its last start
	links map[spec.ID][]int32 // its sends to each peer, through any restarts of either

	fault   *Note // its first step that breaks the rules
	faultAt int32
}

func (h *history) process(id spec.ID) *process {
	if h.processes[id] == nil {
		h.processes[id] = &process{links: map[spec.ID][]int32{}}
	}
	return h.processes[id]
}

func (h *history) actor(i int32) *process { return h.processes[spec.ID(h.steps[i].process)] }

func (h *history) place(i int32) Place { return Place{h.actor(i).file.name, h.steps[i].line} }

func (h *history) input(i int32) spec.Input {
	s := h.steps[i]
	in := spec.Input{Op: ops[s.op], Timer: s.timer}
	switch in.Op {
	case spec.OpStart:
		in.ID, in.IDs = spec.ID(s.process), h.actor(i).ids
	case spec.OpReceive:
		in.From, in.Message = spec.ID(s.peer), h.message(s.message)
	case spec.OpUndeliverable:
		in.To, in.Message = spec.ID(s.peer), h.message(s.message)
	}
	return in
}

// sent returns the numbers of a step's first send, and of the first after its last.
func (h *history) sent(i int32) (first, end int32) {
	if int(i)+1 == len(h.steps) {
		return h.steps[i].sends, int32(len(h.sends))
	}
	return h.steps[i].sends, h.steps[i+1].sends
}

// add takes the next entry of a file.
func (h *history) add(f *file, line int, e *entry) error {
	p, in := h.process(e.Process), e.Input
	if err := h.admit(p, f, e); err != nil {
		return err
	}
	i := int32(len(h.steps))
	s := step{line: line, process: int32(e.Process), message: e.message, leader: none, sends: int32(len(h.sends)),
		op: uint8(slices.Index(ops, in.Op)), timers: e.Output.Timers}
	p.run++
	switch in.Op {
	case spec.OpStart:
		p.file, p.ids, p.local, p.run = f, in.IDs, model.Local{}, 1
	case spec.OpTimeout:
		s.timer = in.Timer
	case spec.OpReceive:
		s.peer = int32(in.From)
	case spec.OpUndeliverable:
		s.peer = int32(in.To)
	}
	if leader, named := e.Output.Leader.ID(); named {
		s.leader = int32(leader)
	}
	addSend := func(to spec.ID, message int32) {
		p.links[to] = append(p.links[to], int32(len(h.sends)))
		h.sends = push(h.sends, send{i, int32(to), message})
	}
	for k, m := range e.Output.Send {
		addSend(m.To, e.sends[k])
	}
	rule, after := e.rule, e.after
	if rule == "" || e.before != p.local {
		want, taken, fault := h.judge(p, e)
		rule, after = taken, model.After(want)
		if fault == nil {
			e.rule, e.before, e.after = rule, p.local, after
		} else {
			for _, m := range want.Send { // these count too, so that no receiver takes the blame
				addSend(m.To, h.number(&m.Message))
			}
			if p.fault == nil {
				fault.Place, p.fault, p.faultAt = Place{f.name, line}, fault, i
			}
		}
	}
	s.rule = int8(slices.Index(h.algorithm.RuleNames, rule))
	h.steps, p.steps, p.local = push(h.steps, s), append(p.steps, i), after
	return nil
}

// push is append for a long slice, which append would copy four times as often.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}

// admit refuses logs that cannot be audited, whether or not the run was right.
func (h *history) admit(p *process, f *file, e *entry) error {
	ids, members := e.Input.IDs, h.ids
	switch {
	case len(h.steps)+len(h.sends) >= maxRecords:
		return fmt.Errorf("the logs are longer than the limit of %d steps and sends", maxRecords)
	case p.file != nil && p.file != f && p.file.name == f.name:
		return errors.New("this file is given twice")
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
		h.ids = ids
		return spec.CheckIDs(ids)
	case !slices.Equal(h.canonical(ids), h.canonical(members)):
		return fmt.Errorf("the ids are %v here and %v at %v: these are logs of two clusters, or the members changed: audit the steps of each list apart", ids, members, h.place(0))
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
func (h *history) judge(p *process, e *entry) (want spec.Output, rule string, fault *Note) {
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
