package kit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"syscall"

	"github.com/elect/elect/spec"
)

// A Member is what one process has of the world: its place, and the network. It
// can send to and call its peers by id, or use connections. Values travel as JSON.
type Member struct {
	ID   int
	IDs  []int      // of all members, in ring order
	Rand *rand.Rand // seeded, as is the global generator of math/rand; that of math/rand/v2 cannot be

	ids     []int
	life    int
	faults  []spec.EventKind // that it may offer
	address func(id int) string

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever something that is waited for may have come
	outbox  []packet
	hasSent bool // a goroutine has, in this step

	// Goroutines wait on these channels just after a send: until the checker has been asked, or during a stall.
	undecided, stalled []chan struct{}

	inbox     []packet
	messages  any         // the channel that Inbox has returned
	numbers   map[int]int // of calls and connections so far, by peer
	handle    func(packet) any
	calls     map[callKey]chan packet // that it has made
	handling  []callKey
	conns     []*conn
	listeners map[string]*listener
}

func newMember(start spec.Input, seed uint64) *Member {
	m := &Member{
		ID: int(start.ID), Rand: rand.New(rand.NewPCG(seed, uint64(start.ID)<<16+uint64(start.Life))), life: start.Life, faults: start.Faults,
		changed: make(chan struct{}), numbers: map[int]int{}, calls: map[callKey]chan packet{}, listeners: map[string]*listener{},
	}
	for _, id := range start.IDs {
		m.ids = append(m.ids, int(id))
	}
	m.IDs = slices.Clone(m.ids)
	return m
}

type callKey struct {
	peer int
	name string
}

// Send sends a message to a member's Inbox, and returns at once. It is lost if
// that member is down. The check ends with an error if there is no such member, or JSON cannot hold the message.
func (m *Member) Send(to int, message any) {
	m.post(m.pack(to, message))
	m.afterSend()
}

func (m *Member) post(p packet) {
	m.change(func() { m.outbox = append(m.outbox, p) })
}

// Inbox returns the messages that are sent to m, in order. Each call returns the same channel.
func Inbox[Message any](m *Member) <-chan Message {
	m.mu.Lock()
	defer m.mu.Unlock()
	if messages, same := m.messages.(chan Message); same {
		return messages
	} else if m.messages != nil {
		misuse("a member has one Inbox, and it is a %T already", m.messages)
	}
	messages := make(chan Message)
	m.messages = messages
	go func() {
		for {
			m.mu.Lock()
			for len(m.inbox) == 0 {
				m.wait(nil)
			}
			p := m.inbox[0]
			m.inbox = m.inbox[1:]
			m.mu.Unlock()
			messages <- unpack[Message](p)
		}
	}()
	return messages
}

// Call has a member Handle a request, and stores the result in reply unless that is nil.
// Its error is that of ctx, or syscall.ECONNREFUSED if the member is down, has no
// handler, or crashes before it has answered. As over TCP, nothing else loses a call.
func (m *Member) Call(ctx context.Context, to int, request, reply any) error {
	p, answer := m.pack(to, request), make(chan packet, 1)
	if err := ctx.Err(); err != nil {
		return err
	}
	m.change(func() {
		p.Call = m.number(to)
		m.calls[callKey{to, p.Call}] = answer
		m.outbox = append(m.outbox, p)
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case p = <-answer:
	}
	if p.Body == nil {
		return fmt.Errorf("call to %d: %w", to, syscall.ECONNREFUSED)
	} else if reply == nil {
		return nil
	}
	return json.Unmarshal(p.Body, reply)
}

// Handle answers the calls to m, each in a new goroutine.
func Handle[Request, Reply any](m *Member, handler func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handle = func(p packet) any { return handler(unpack[Request](p)) }
}

func (m *Member) serveCall(handle func(packet) any, call packet) {
	answer := m.pack(call.peer, handle(call))
	answer.kind, answer.Answers = "reply", call.Call
	m.change(func() {
		m.outbox = append(m.outbox, answer)
		m.handling = slices.DeleteFunc(m.handling, func(key callKey) bool { return key == callKey{call.peer, call.Call} })
	})
}

func (m *Member) pack(to int, value any) packet {
	body, err := json.Marshal(value)
	if err != nil {
		misuse("%v", err)
	} else if !slices.Contains(m.ids, to) {
		misuse("%d is none of the members %v", to, m.ids)
	}
	p := packet{peer: to, kind: "message", Body: body}
	if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() {
		p.kind = cmp.Or(v.Type().Name(), p.kind)
		if v.Kind() == reflect.Struct && string(body) == "{}" && !v.IsZero() {
			misuse("values travel as JSON, which leaves nothing of %#v: export its fields", value)
		}
	}
	return p
}

func unpack[T any](p packet) (value T) {
	if err := json.Unmarshal(p.Body, &value); err != nil {
		misuse("a message from %d: %v", p.peer, err)
	}
	return value
}

// number returns a new name for a call or a connection. It counts for each peer,
// so that the order of goroutines that call different peers does not show.
func (m *Member) number(peer int) string {
	m.numbers[peer]++
	if m.life > 0 {
		return fmt.Sprint(m.life, ".", m.numbers[peer])
	}
	return fmt.Sprint(m.numbers[peer])
}

// wait releases the lock until something changes, or done is closed.
func (m *Member) wait(done <-chan struct{}) {
	changed := m.changed
	m.mu.Unlock()
	defer m.mu.Lock()
	select {
	case <-changed:
	case <-done:
	}
}

// change calls f under the lock, and then wakes all who wait.
func (m *Member) change(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
	m.wake()
}

func (m *Member) wake() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// afterSend is where a goroutine can be stalled, so that the reply comes before it goes on.
func (m *Member) afterSend() {
	m.mu.Lock()
	m.hasSent = true
	if !slices.Contains(m.faults, spec.Stall) {
		m.mu.Unlock()
		return
	}
	released := make(chan struct{})
	m.undecided = append(m.undecided, released)
	m.mu.Unlock()
	<-released
}

// delays reports whether a goroutine is stalled after a send, or data waits for a join.
func (m *Member) delays() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.undecided)+len(m.stalled) > 0 || slices.ContainsFunc(m.conns, func(c *conn) bool { return c.joining })
}

// The methods below are called under the lock.

// decide stalls the first goroutine that waits after a send, or lets it go on.
func (m *Member) decide(stall bool) {
	sender := m.undecided[0]
	m.undecided = m.undecided[1:]
	if stall {
		m.stalled = append(m.stalled, sender)
	} else {
		close(sender)
	}
}

// release ends every stall and join.
func (m *Member) release() {
	for _, sender := range slices.Concat(m.stalled, m.undecided) {
		close(sender)
	}
	m.stalled, m.undecided = nil, nil
	for _, c := range m.conns {
		c.joining = false
	}
}

func (m *Member) receive(p packet) {
	switch {
	case p.onConnection():
		m.receiveSegment(p)
	case p.Answers != "":
		m.answer(p)
	case p.Call == "":
		m.inbox = append(m.inbox, p)
	case m.handle == nil:
		m.outbox = append(m.outbox, p.rejection()...)
	default:
		m.handling = append(m.handling, callKey{p.peer, p.Call})
		go m.serveCall(m.handle, p)
	}
}

// refused takes back a packet that met a member that is down.
func (m *Member) refused(p packet) {
	for _, rejection := range p.rejection() {
		m.receive(rejection)
	}
}

func (m *Member) answer(p packet) {
	if key := (callKey{p.peer, p.Answers}); m.calls[key] != nil {
		m.calls[key] <- p
		delete(m.calls, key)
	}
}

// closings returns what the system sends for a process that ends now.
func (m *Member) closings() (packets []packet) {
	for _, call := range m.handling {
		packets = append(packets, packet{peer: call.peer, Call: call.name}.rejection()...)
	}
	for _, c := range m.conns {
		packets = append(packets, c.closing()...)
	}
	return packets
}
