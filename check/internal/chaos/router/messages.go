package router

import (
	"slices"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
)

// The log has at most this many of the last messages, and this much of each.
const maxMessages, maxData = 1 << 16, 1 << 10

// A log is the messages that have been sent on the virtual clock.
type log struct {
	messages []*network.Message
	count    int
	awaited  func(*network.Message) bool
	caught   *parcel
}

func (r *Router) record(p *parcel) {
	m := &network.Message{Number: r.count, From: p.from.ID, To: p.to.ID, Sent: r.Now(), Size: len(p.data)}
	switch {
	case p.protocol == udp:
		m.Kind = network.Datagram
	case len(p.data) > 0:
		m.Kind = network.Segment
	case p.opens():
		m.Kind = network.Connect
	case p.tcp.FIN:
		m.Kind = network.Close
	case p.tcp.RST:
		m.Kind = network.Reset
	default:
		return
	}
	m.Data = slices.Clone(p.data[:min(len(p.data), maxData)])
	if len(r.messages) == maxMessages {
		r.messages = slices.Delete(r.messages, 0, maxMessages/2)
	}
	p.message, r.messages = m, append(r.messages, m)
	r.count++
	if r.awaited != nil && r.awaited(m) {
		r.awaited, r.caught = nil, p
	}
}

func (p *parcel) meet(fate string) {
	if p.message != nil && p.message.Arrived == 0 {
		p.message.Fate = fate
	}
}

// Messages returns the last messages, and how many there have been.
func (r *Router) Messages() (last []*network.Message, count int) { return r.messages, r.count }

// Await watches for the next message that matches. With nil it stops watching.
func (r *Router) Await(match func(*network.Message) bool) {
	r.awaited = match
	if match != nil {
		r.caught = nil
	}
}

// Caught returns the message that was awaited, once it has been sent.
func (r *Router) Caught() *network.Message {
	if r.caught == nil {
		return nil
	}
	return r.caught.message
}

// Tamper changes the fate of the caught message. It reports false if the message
// has arrived, has been tampered with, or is not of a kind that can have that fate.
func (r *Router) Tamper(how network.Tampering, d time.Duration) (ok bool) {
	p := r.caught
	if p == nil || p.arrival <= r.Now() || p.instead != nil || !how.Fits(p.message) {
		return false
	}
	p.message.Fate = how.Fate()
	switch how {
	case network.Drop:
		p.instead = func() {}
	case network.Duplicate:
		r.at(p.arrival+d, func() { r.arrive(p) })
	case network.Overtake:
		p.instead = func() { r.overtake(p, d) }
	case network.Split:
		p.instead = func() { r.split(p) }
	}
	return true
}

// overtake keeps a datagram until the next on its link has arrived, but for no more than d.
func (r *Router) overtake(p *parcel, d time.Duration) {
	l := r.link(p)
	if l.overtaken != nil {
		r.arrive(l.overtaken)
	}
	l.overtaken = p
	r.at(r.Now()+d, func() {
		if l.overtaken == p {
			l.overtaken = nil
			r.arrive(p)
		}
	})
}

func (r *Router) split(p *parcel) {
	first, second := *p, *p
	first.packet, second.packet = p.halves()
	r.arrive(&first)
	r.at(r.Now()+latency, func() { r.arrive(&second) })
}
