package picture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A message is one arrow. Its times count frames.
type message struct {
	from, to    spec.ID
	text        string
	brief       string // its label, if that is not its text
	sent, ended int    // sent is 0 for a send before the window
	fate        fate
	skips       []int // when a copy came back
}

type fate int

const (
	flying   fate = iota // at the end of the window
	received             // by its addressee
	returned             // to its sender
	refused              // lost at a receiver that is down
	dropped              // lost on the way
	rejected             // at a closed port, of which its sender is told
)

func (m *message) kind() string {
	kind, _, _ := strings.Cut(m.label(), "(")
	return kind
}

func (m *message) label() string { return cmp.Or(m.brief, m.text) }

func (m *message) lost() bool { return m.fate == refused || m.fate == dropped || m.fate == rejected }

// follow finds each message's way through the frames.
func (p *playback) follow() {
	known := map[int]*message{}
	for i := range p.Frames {
		state := p.states[p.first+i]
		for _, f := range state.Flights {
			if known[f.Serial] == nil {
				known[f.Serial] = p.send(f.From, f.To, f.Message, i)
			}
		}
		if i == 0 {
			continue
		}
		step := p.run.Steps[p.first+i-1]
		sender, _ := step.Process.ID()
		for _, send := range step.Output.Send {
			onItsWay := func(f *model.Flight) bool { return f.From == sender && f.To == send.To && known[f.Serial].sent == i }
			if slices.ContainsFunc(state.Flights, onItsWay) {
				continue
			}
			m := p.send(sender, send.To, send.Message, i)
			m.fate, m.ended = refused, i
			if p.Frames[i].cut(sender, send.To) {
				m.fate = dropped
			}
		}
		oldest := true
		for _, f := range p.states[p.first+i-1].Flights {
			chosen := oldest && step.Event.Kind.OnLink() && f.From == step.Event.P && f.To == step.Event.Q
			stays := slices.ContainsFunc(state.Flights, func(later *model.Flight) bool { return later.Serial == f.Serial })
			if m := known[f.Serial]; !stays {
				m.fate, m.ended = fateIn(step, chosen), i
			} else if chosen && step.Event.Kind == spec.Skip {
				m.skips = append(m.skips, i)
			}
			oldest = oldest && !chosen
		}
	}
}

func (p *playback) send(from, to spec.ID, content spec.Message, frame int) *message {
	m := &message{from: from, to: to, text: plain(p.about.Label(content), 200), sent: frame, ended: len(p.Frames)}
	p.messages = append(p.messages, m)
	return m
}

// fateIn says what became of a message that left the links in a step. Chosen is
// whether the step's event is about it.
func fateIn(step spec.Step, chosen bool) fate {
	switch kind := step.Event.Kind; {
	case chosen && step.Input.Op == spec.OpReceive:
		return received
	case chosen && step.Input.Op == spec.OpUndeliverable:
		return returned
	case kind == spec.Drop || kind == spec.Lose || kind == spec.Cut:
		return dropped
	}
	return refused
}

func (f *frame) cut(p, q spec.ID) bool {
	return slices.Contains(f.cuts, [2]spec.ID{p, q}) || slices.Contains(f.cuts, [2]spec.ID{q, p})
}
