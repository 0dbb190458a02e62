package election

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// tables number the local states and link contents that a search meets, and
// remember what the rules said, so that each question is asked once. A record
// never changes once it is made.
//
// A row has a field for each process, one for each link, and one for each
// budget, which holds how much of it is spent. Processes go by their place in
// ring order, and the link from p to q is number p*n+q.
type tables struct {
	world model.World
	n     int

	sawStepDown *atomic.Bool

	mu        sync.Mutex
	layout    *search.Layout
	serials   uint64
	locals    [][]*local // by process, then by value
	queues    [][]*queue // by link, then by value
	localOf   map[localKey]*local
	messageOf map[messageKey]*message
	queueOf   map[queueKey]*queue
	effectOf  map[uint64]*effect
	rules     []string // by Edge.Rule; 0 is for steps with no rule
}

// A local is one state of one process.
type local struct {
	serial  uint64
	leader  int // a place, or -1
	process int
	value   uint32
	model.Process
}

// A message is one message on one link.
type message struct {
	serial uint64
	link   int
	spec.Message
}

// A queue is the content of a link. The empty one has no head. A ring has so
// many that most are not in the cache, so what each expansion reads comes first,
// and fills one cache line.
type queue struct {
	pop        search.Code // turns this content into rest
	holds      uint64      // the processes whose Answer timer it holds back
	head       *message
	serial     uint32
	headSerial uint32
	_          uint32
	from, to   uint8

	rest  *queue
	value uint32
	_     [52]byte
}

// An effect is what an input does to a local state.
type effect struct {
	after  *local
	change search.Code
	sends  []send
	rule   uint8
	sent   uint16
}

// A send is all that one step puts on one link.
type send struct {
	to       int
	serial   uint64 // of messages
	messages *queue
}

type (
	localKey struct {
		process int
		model.Local
	}
	messageKey struct {
		link int
		json string
	}
	queueKey struct {
		head *message
		rest *queue
	}
)

// A cause is an input in one number: its kind, and a timer or a message's serial.
type cause uint64

const (
	byStart cause = iota
	byTimer
	byReceipt
	byReturn
	byCrash // no input, but it changes the local state like one

	causeBits = 3
	maxSerial = 1<<(32-causeBits) - 1 // so that a cause and a serial fit one key
)

func (kind cause) of(detail uint64) cause { return kind | cause(detail)<<causeBits }

func newTables(w model.World, initial model.State, sawStepDown *atomic.Bool) *tables {
	n := len(initial.Processes)
	t := &tables{
		world: w, n: n, sawStepDown: sawStepDown, rules: []string{""},
		locals: make([][]*local, n), localOf: map[localKey]*local{}, messageOf: map[messageKey]*message{},
		queueOf: map[queueKey]*queue{}, effectOf: map[uint64]*effect{},
	}
	for p, l := range initial.Processes {
		t.local(p, l.Local)
	}
	for range n * n {
		t.queues = append(t.queues, []*queue{{serial: uint32(t.serial())}})
	}
	return t
}

func (t *tables) Rules() []string            { return t.rules }
func (t *tables) Fields() int                { return t.budgetField(budgets) }
func (t *tables) linkField(link int) int     { return t.n + link }
func (t *tables) budgetField(budget int) int { return t.n + t.n*t.n + budget }

// awaits says what a timer of l waits for, while those are up.
func (t *tables) awaits(l *local, timer spec.Timer, up uint64) model.Wait {
	return t.world.Awaits(timer, l.leader >= 0, has(up, l.leader))
}

func (t *tables) serial() uint64 {
	t.serials++
	return t.serials
}

// encode is the last step of every change to the tables, so it guards the serials.
func (t *tables) encode(field int, before, after uint32) (search.Code, error) {
	if t.serials > maxSerial {
		return search.Code{}, search.StateLimit
	}
	if t.layout == nil {
		return search.Code{}, nil // diagrams have no rows
	}
	return t.layout.Encode(field, before^after)
}

func (t *tables) local(p int, state model.Local) *local {
	l := t.localOf[localKey{p, state}]
	if l == nil {
		leader := slices.IndexFunc(t.world.Config.IDs, state.Leader.Is)
		l = &local{t.serial(), leader, p, uint32(len(t.locals[p])), model.Process{Local: state}}
		t.localOf[localKey{p, state}], t.locals[p] = l, append(t.locals[p], l)
	}
	return l
}

func (t *tables) message(link int, content spec.Message) *message {
	text, _ := json.Marshal(content)                     // World.Ask has refused any that fails here
	key := messageKey{link, string(text) + content.Kind} // JSON spells all invalid UTF-8 alike
	if t.messageOf[key] == nil {
		t.messageOf[key] = &message{t.serial(), link, content}
	}
	return t.messageOf[key]
}

// prepend returns the queue that has head in front of rest.
func (t *tables) prepend(head *message, rest *queue) (*queue, error) {
	if q := t.queueOf[queueKey{head, rest}]; q != nil {
		return q, nil
	}
	q := &queue{
		serial: uint32(t.serial()), headSerial: uint32(head.serial), head: head, rest: rest, value: uint32(len(t.queues[head.link])),
		holds: rest.holds, from: uint8(head.link / t.n), to: uint8(head.link % t.n),
	}
	sender, receiver := t.world.HoldsBack(head.Message)
	if sender {
		q.holds |= 1 << q.from
	}
	if receiver {
		q.holds |= 1 << q.to
	}
	var err error
	q.pop, err = t.encode(t.linkField(head.link), q.value, rest.value)
	if err != nil {
		return nil, err
	}
	t.queueOf[queueKey{head, rest}], t.queues[head.link] = q, append(t.queues[head.link], q)
	return q, nil
}

func (t *tables) concat(front, back *queue) (*queue, error) {
	if front.head == nil {
		return back, nil
	}
	rest, err := t.concat(front.rest, back)
	if err != nil {
		return nil, err
	}
	return t.prepend(front.head, rest)
}

// push returns the change that adds messages to the end of q.
func (t *tables) push(q, messages *queue) (search.Code, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	after, err := t.concat(q, messages)
	if err != nil {
		return search.Code{}, err
	}
	return t.encode(t.linkField(messages.head.link), q.value, after.value)
}

// effect returns what a cause does to l. For a receipt or a return, m is the message.
func (t *tables) effect(l *local, c cause, m *message) (*effect, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := l.serial<<32 | uint64(c)
	if e := t.effectOf[key]; e != nil {
		return e, nil
	}
	ids := t.world.Config.IDs
	e, after := &effect{}, model.Local{}
	if c != byCrash {
		out, rule, err := model.Oracle{}.Ask(&t.world, ids[l.process], l.Local, t.input(l.process, c, m))
		if err != nil {
			return nil, err
		}
		e.rule, err = t.rule(rule)
		if err != nil {
			return nil, err
		}
		e.sends, err = t.sends(l.process, out.Send)
		if err != nil {
			return nil, err
		}
		after, e.sent = model.After(out), uint16(len(out.Send))
	}
	e.after = t.local(l.process, after)
	var err error
	e.change, err = t.encode(l.process, l.value, e.after.value)
	if err != nil {
		return nil, err
	}
	t.effectOf[key] = e
	return e, nil
}

func (t *tables) input(p int, c cause, m *message) spec.Input {
	switch ids := t.world.Config.IDs; c & (1<<causeBits - 1) {
	case byTimer:
		return spec.Input{Op: spec.OpTimeout, Timer: spec.Timer(c >> causeBits)}
	case byReceipt:
		return spec.Input{Op: spec.OpReceive, From: ids[m.link/t.n], Message: m.Message}
	case byReturn:
		return spec.Input{Op: spec.OpUndeliverable, To: ids[m.link%t.n], Message: m.Message}
	default:
		return spec.Input{Op: spec.OpStart, ID: ids[p], IDs: ids}
	}
}

func (t *tables) sends(p int, all []spec.Send) (sends []send, err error) {
	for to, id := range t.world.Config.IDs {
		link := p*t.n + to
		q := t.queues[link][0]
		for _, s := range slices.Backward(all) {
			if s.To == id {
				q, err = t.prepend(t.message(link, s.Message), q)
				if err != nil {
					return nil, err
				}
			}
		}
		if q.head != nil {
			sends = append(sends, send{to, uint64(q.serial), q})
		}
	}
	return sends, nil
}

func (t *tables) rule(name string) (uint8, error) {
	if !slices.Contains(t.rules, name) {
		if len(t.rules) == 256 {
			return 0, fmt.Errorf("rule %q is one too many: the limit is 255", name)
		}
		t.rules = append(t.rules, name)
	}
	return uint8(slices.Index(t.rules, name)), nil
}

// State unpacks the fields of a row.
func (t *tables) State(fields []uint32) model.State {
	s := model.State{Shared: &model.Shared{Left: model.BudgetsOf(t.world.Config)}}
	for i, fault := range faults {
		s.Left.Spend(fault, int(fields[t.budgetField(i)]))
	}
	for p, locals := range t.locals {
		s.Processes = append(s.Processes, &locals[fields[p]].Process)
	}
	for link, queues := range t.queues {
		for q := queues[fields[t.linkField(link)]]; q.head != nil; q = q.rest {
			send := spec.Send{To: t.world.Config.IDs[link%t.n], Message: q.head.Message}
			s.Flights = append(s.Flights, t.world.Flights(link/t.n, []spec.Send{send})...)
		}
	}
	return s
}
