package core

import "github.com/elect/elect/spec"

type bully struct {
	*member
	higher, lower []spec.ID // in ring order
}

func newBully(p *member, ids []spec.ID) rules {
	b := &bully{member: p}
	for _, id := range ids {
		if id > p.self {
			b.higher = append(b.higher, id)
		} else if id < p.self {
			b.lower = append(b.lower, id)
		}
	}
	return b
}

func (b *bully) tell(kind string, ids ...spec.ID) {
	for _, id := range ids {
		b.send(id, spec.Message{Kind: kind})
	}
}

func (b *bully) elect() {
	if len(b.higher) == 0 {
		b.win()
		return
	}
	b.await(spec.Answer)
	b.tell(spec.Election, b.higher...)
}

func (b *bully) win() {
	b.adopt(b.self)
	b.tell(spec.Coordinator, b.lower...)
}

func (b *bully) expire() bool {
	switch b.timer {
	case spec.Silence, spec.Result: // Suspect, Retry
		b.elect()
	case spec.Answer, spec.Heartbeat: // Claim, Reassert
		b.win()
	}
	return true
}

func (b *bully) receive(from spec.ID, m spec.Message) bool {
	switch {
	case m.Is(spec.Election):
		b.tell(spec.OK, from) // Answer
		switch b.timer {
		case spec.Silence: // TakeOver
			b.elect()
		case spec.Heartbeat: // Remind
			b.tell(spec.Coordinator, from)
		}
	case m.Is(spec.OK):
		if b.timer == spec.Answer { // Yield, or else IgnoreOK
			b.timer = spec.Result
		}
	case m.Is(spec.Coordinator): // Follow
		b.adopt(from)
	default:
		return false
	}
	return true
}

func (b *bully) returned(spec.ID, spec.Message) bool { return false }
