package core

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

const halt = "halt"

type bullyHalt struct {
	*bully
	pending []spec.ID // those that have yet to obey
	halter  spec.Name
}

func newBullyHalt(p *member, ids []spec.ID) rules {
	return &bullyHalt{bully: newBully(p, ids).(*bully)}
}

// forget goes with arming any timer.
func (b *bullyHalt) forget() { b.pending, b.halter = nil, spec.Name{} }

func (b *bullyHalt) elect() {
	b.forget()
	if len(b.higher) == 0 {
		b.haltOthers()
	} else {
		b.bully.elect()
	}
}

func (b *bullyHalt) haltOthers() {
	if len(b.lower) == 0 {
		b.win()
		return
	}
	b.await(spec.Answer)
	b.pending = slices.Clone(b.lower)
	b.tell(halt, b.lower...)
}

func (b *bullyHalt) win() {
	b.forget()
	b.bully.win()
}

func (b *bullyHalt) expire() bool {
	switch {
	case b.timer == spec.Silence || b.timer == spec.Result: // Suspect, Retry
		b.elect()
	case b.timer == spec.Answer && len(b.pending) == 0: // Claim
		b.haltOthers()
	default: // Announce, Reassert
		b.win()
	}
	return true
}

func (b *bullyHalt) receive(from spec.ID, m spec.Message) bool {
	above := func(name spec.Name) bool {
		id, named := name.ID()
		return named && id > from
	}
	switch place := slices.Index(b.pending, from); {
	case m.Is(spec.Election): // Answer
		b.tell(spec.OK, from)
		if b.timer == spec.Heartbeat { // Remind
			b.tell(spec.Coordinator, from)
		}
	case m.Is(spec.OK) && from > b.self && b.timer == spec.Answer: // Yield
		b.forget()
		b.timer = spec.Result
	case m.Is(spec.OK) && place >= 0: // Count
		b.pending = slices.Delete(b.pending, place, place+1)
		if len(b.pending) == 0 {
			b.win()
		}
	case m.Is(spec.OK): // IgnoreOK
	case m.Is(halt): // Obey
		b.await(spec.Result)
		b.pending, b.halter = nil, spec.Named(from)
		b.tell(spec.OK, from)
	case !m.Is(spec.Coordinator):
		return false
	case !above(b.halter) && !above(b.leader): // Follow, or else Refuse
		b.forget()
		b.adopt(from)
	}
	return true
}

func (b *bullyHalt) state() string {
	return fmt.Sprint(b.member.state(), " ", b.pending, " ", b.halter)
}
