package router

import (
	"cmp"
	"slices"
	"time"

	"github.com/gopacket/gopacket/layers"
)

// The kernel's timers for TCP run in real time. So on the virtual clock the router
// drops what the kernel sends again, and runs those timers itself, with Linux's defaults.
const (
	firstSYNTimeout, firstTimeout, longestTimeout = time.Second, 204 * time.Millisecond, 120 * time.Second
	synRetries, retries                           = 6, 15
	timeWait                                      = time.Minute
	keepAliveIdle, keepAliveInterval, keepAlives  = 2 * time.Hour, 75 * time.Second, 9
)

// TCPTimeouts are what a program has chosen. A zero is the default.
type TCPTimeouts struct {
	KeepAlive      bool
	Idle, Interval time.Duration
	Count          int
	User           time.Duration // for which data may go unacknowledged
}

type streamKey struct {
	from *Host
	flow
}

// A stream is one direction of a connection.
type stream struct {
	first, next uint32 // sequence numbers
	last        *parcel
	unacked     []*parcel
	since       time.Duration // when the wait for their acknowledgement began
	timer       int           // counts the timers, so that an old one does nothing
	heard       time.Duration // when its sender last had a packet of the other side's
	finished    bool          // it has sent its FIN
}

func before(a, b uint32) bool { return int32(a-b) < 0 }

func (r *Router) live(s *stream) bool { return r.streams[streamKey{s.last.from, s.last.flow}] == s }

// track reports false for a segment that has been sent before.
func (r *Router) track(p *parcel) (fresh bool) {
	key := streamKey{p.from, p.flow}
	s := r.streams[key]
	if p.tcp.RST {
		delete(r.streams, key)
		return true
	}
	if p.tcp.SYN && (s == nil || s.first != p.tcp.Seq) {
		s = &stream{first: p.tcp.Seq, next: p.tcp.Seq, heard: r.Now()}
		r.streams[key] = s
		r.at(r.Now()+time.Second, func() { r.keepAlive(s, 0) }) // by then its options are set
	}
	if s == nil {
		return true
	}
	s.last = p
	if p.end() == p.tcp.Seq {
		return true
	} else if !before(s.next, p.end()) {
		return false
	}
	s.next, s.finished = p.end(), p.tcp.FIN
	s.unacked = append(s.unacked, p)
	if len(s.unacked) == 1 {
		s.since = r.Now()
		r.awaitAck(s, 0)
	}
	return true
}

func (r *Router) awaitAck(s *stream, tries int) {
	timeout, limit := firstTimeout, retries
	if s.unacked[0].tcp.SYN {
		timeout, limit = firstSYNTimeout, synRetries
	}
	due := r.Now() + min(longestTimeout, timeout<<tries)
	if user := s.last.from.Timeouts().User; user > 0 && due >= s.since+user {
		due, limit = s.since+user, 0
	}
	s.timer++
	timer := s.timer
	r.at(due, func() {
		switch {
		case !r.live(s) || s.timer != timer:
		case tries >= limit:
			r.refuse(s.last) // the program gets a reset, where Linux would give ETIMEDOUT
		default:
			r.awaitAck(s, tries+1)
			for _, p := range slices.Clone(s.unacked) {
				r.transmit(&parcel{packet: p.packet, from: p.from, to: p.to, unicast: true, message: p.message})
			}
		}
	})
}

// acknowledge is for a segment that is being delivered.
func (r *Router) acknowledge(p *parcel) {
	key := streamKey{p.to, p.reversed()}
	s := r.streams[key]
	if s == nil {
		return
	} else if p.tcp.RST {
		delete(r.streams, key)
		return
	}
	s.heard = r.Now()
	waiting := len(s.unacked)
	s.unacked = slices.DeleteFunc(s.unacked, func(sent *parcel) bool { return p.tcp.ACK && !before(p.tcp.Ack, sent.end()) })
	if len(s.unacked) == waiting {
		return
	}
	s.timer++
	if len(s.unacked) > 0 {
		s.since = r.Now()
		r.awaitAck(s, 0)
	} else if other := r.streams[streamKey{p.from, p.flow}]; s.finished && other != nil && other.finished {
		r.at(r.Now()+timeWait, func() { r.endTimeWait(s, other) })
	}
}

// endTimeWait frees the ports of a closed connection, since a reset ends TIME_WAIT.
func (r *Router) endTimeWait(streams ...*stream) {
	for _, s := range streams {
		if r.live(s) {
			r.refuse(s.last)
		}
	}
}

func (r *Router) keepAlive(s *stream, probes int) {
	t := s.last.from.Timeouts()
	if !r.live(s) || !t.KeepAlive || s.finished {
		return
	}
	idle, interval := cmp.Or(t.Idle, keepAliveIdle), cmp.Or(t.Interval, keepAliveInterval)
	silent := r.Now() - s.heard
	switch {
	case silent < idle:
		r.at(s.heard+idle, func() { r.keepAlive(s, 0) })
	case len(s.unacked) > 0: // retransmission decides
		r.at(r.Now()+interval, func() { r.keepAlive(s, 0) })
	case t.User > 0 && probes > 0 && silent >= t.User, t.User == 0 && probes >= cmp.Or(t.Count, keepAlives):
		r.refuse(s.last)
	default:
		probe, heard := s.last.packet, s.heard
		probe.tcp = layers.TCP{SrcPort: probe.tcp.SrcPort, DstPort: probe.tcp.DstPort, Seq: s.next - 1, ACK: true, Ack: probe.tcp.Ack, Window: probe.tcp.Window}
		r.transmit(&parcel{packet: probe.build(nil), from: s.last.from, to: s.last.to, unicast: true})
		r.at(r.Now()+interval, func() {
			if s.heard != heard {
				r.keepAlive(s, 0)
			} else {
				r.keepAlive(s, probes+1)
			}
		})
	}
}
