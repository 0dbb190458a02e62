package kit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// maxReplays bounds the tries to make the program repeat a history. Go picks at random among
// ready cases and a map's keys, and the kit searches only the first outcome of each step.
const maxReplays = 1000

// A history is a run of one member that has really happened, in one piece.
// Go picks at random among ready cases, so a replay may part from it. It is
// then tried again, and never continued: no counterexample mixes two runs.
type history struct {
	before   *history // nil for the empty history
	requests string   // the lines of its last step: an input and the time, or the answer to an offer
	reply    string   // to the last of them
	out      spec.Output
	next     map[string]*history
}

func (h *history) steps() (steps []*history) {
	for ; h.before != nil; h = h.before {
		steps = append(steps, h)
	}
	slices.Reverse(steps)
	return steps
}

// repeatedBy reports whether a reply does what h's did.
func (h *history) repeatedBy(reply string) bool {
	var out spec.Output
	return reply == h.reply || out.UnmarshalTimed([]byte(reply)) == nil && out.Matches(h.out)
}

// A session is one check: all that the program has done, and the processes that did it.
type session struct {
	ctx       context.Context
	test, dir string
	seed      uint64
	empty     history
	processes []*process
	panics    map[string]bool // those that refusalBehind has looked into
	err       error           // says more without the inputs that the checker would add
}

func (s *session) process(env ...string) *process {
	if s.panics == nil {
		s.panics = map[string]bool{}
	}
	p := &process{session: s, env: env}
	s.processes = append(s.processes, p)
	return p
}

func (s *session) close() {
	for _, p := range s.processes {
		p.dismiss()
	}
}

// A process answers the checker from the known histories, and asks its child only for new steps.
type process struct {
	*session
	env     []string
	pending string // the requests of the step that has begun
	at      *history
	child   *child
	played  *history // where the child is
}

func (p *process) dismiss() {
	if p.child != nil {
		p.child.stop()
	}
	p.child, p.played = nil, nil
}

func (p *process) Step(in spec.Input) (spec.Output, error) {
	line, err := in.MarshalJSON()
	if err != nil {
		return spec.Output{}, err
	}
	if in.Op == spec.OpStart {
		p.at, p.pending = &p.empty, ""
	}
	p.pending += string(line) + "\n"
	if in.Op != spec.OpTime && in.Op != spec.OpChoice { // the child would ask the same
		return spec.Output{Timed: spec.Timed{Ask: spec.OpTime}}, nil
	}
	requests := p.pending
	p.pending = ""
	if p.at.next[requests] == nil {
		if err := p.learn(requests); err != nil {
			p.err = err
			return spec.Output{}, err
		}
	}
	p.at = p.at.next[requests]
	return p.at.out, nil
}

// learn has the child take a new step, and adds that to the present history.
func (p *process) learn(requests string) error {
	if p.played != p.at {
		if _, err := p.replay(); err != nil {
			return err
		}
	}
	h := &history{before: p.at, requests: requests}
	replies, death := p.child.play(requests)
	var err error
	if death == "" {
		h.reply, p.played = replies[len(replies)-1], h
		err = h.out.UnmarshalTimed([]byte(h.reply))
	} else {
		p.dismiss()
		h.out.Timed.Error = death
		err = gapOf(death)
	}
	if err == nil && strings.HasPrefix(death, "panic: ") && !p.panics[death] {
		p.panics[death] = true
		err = p.refusalBehind(requests)
	}
	if death == retirement {
		return p.learn(requests)
	}
	if err != nil {
		return err
	}
	if p.at.next == nil {
		p.at.next = map[string]*history{}
	}
	p.at.next[requests] = h
	return nil
}

// refusalBehind takes a step that has panicked again, and returns the refusal if one of the tries gives that.
// A real dial can fail before it waits, and so unseen. A panic at its error is then no counterexample.
func (p *process) refusalBehind(requests string) error {
	const tries = 10
	defer p.dismiss()
	for range tries {
		if _, err := p.replay(); err != nil {
			return nil // the panic stands
		}
		_, death := p.child.play(requests)
		if strings.HasPrefix(death, refusal) {
			return gapOf(death)
		}
		p.dismiss()
	}
	return nil
}

// replay brings the child to the end of the present history, and returns its replies on the way.
func (p *process) replay() (replies []string, err error) {
	steps := p.at.steps()
	var requests strings.Builder
	for _, h := range steps {
		requests.WriteString(h.requests)
	}
	var first string
	for range maxReplays {
		if p.child == nil {
			p.child, err = p.startChild(p.env...)
			if err != nil {
				return nil, err
			}
		}
		replies, death := p.child.play(requests.String())
		if death != "" {
			p.dismiss()
			if death == retirement {
				continue
			}
			return nil, cmp.Or(gapOf(death), fmt.Errorf("the program ended in a run that it had survived before, so it has a race or keeps global state:\n%s", death))
		}
		parting := partingOf(steps, replies)
		if parting == "" {
			return replies, nil
		}
		first = cmp.Or(first, parting)
	}
	return nil, fmt.Errorf(`the program did not repeat one of its runs in %d tries. %s
Look for a global variable that Create does not reset, math/rand/v2 or crypto/rand in place of Member.Rand,
blocking calls in the order of a map's keys, or gob with several types: encode one value of each before the check`, maxReplays, first)
}

// partingOf tells the first step that the replies do not repeat, if there is one.
func partingOf(steps []*history, replies []string) string {
	answered := 0
	for _, h := range steps {
		answered += strings.Count(h.requests, "\n")
		if reply := replies[answered-1]; !h.repeatedBy(reply) {
			start, _, _ := strings.Cut(steps[0].requests, "\n")
			return fmt.Sprintf("Some time after %s, it was given\n%sand did    %sand later  %s", start, h.requests, h.reply, strings.TrimSpace(reply))
		}
	}
	return ""
}

// locate finds where each member's goroutines wait at the end of a run. It adds the lines
// to the trace, and returns them as text. Stacks are too dear to look at in every step of the search.
func (s *session) locate(trace *spec.Trace) (text string) {
	if trace.Fails == spec.NoError { // the error has its own line
		return ""
	}
	p := s.process(placesVariable + "=1")
	for _, id := range trace.Config.IDs {
		var last *spec.Step
		for i, step := range trace.Steps {
			if step.Process.Is(id) {
				_, _ = p.Step(step.Input) // the history is known
				last = &trace.Steps[i]
			} else if step.Event.Kind == spec.Crash && step.Event.P == id {
				last = nil
			}
		}
		if last == nil || last.Output.Timed.Ask != "" {
			continue
		}
		replies, err := p.replay()
		var out spec.Output
		if err != nil || out.UnmarshalTimed([]byte(replies[len(replies)-1])) != nil {
			continue // the counterexample stands without its lines
		}
		last.Output.Timed.At = out.Timed.At
		for _, line := range out.Timed.At {
			text += fmt.Sprintf("  %d at %s\n", id, line)
		}
	}
	if text == "" {
		return ""
	}
	return "\nIn the end, goroutines wait:\n" + text
}
