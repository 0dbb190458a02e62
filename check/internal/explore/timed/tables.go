package timed

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// tables number the values of a row's fields, and remember what becomes of each.
// There is a field for each process, one for each link, where the link from place
// p to place q is number p*n+q, and one for what is shared. They serve one worker.
//
// After an error a look-up returns a stand-in and remembers nothing, and the
// expansion is thrown away.
type tables struct {
	world   timed.World
	n       int
	initial timed.State
	layout  *search.Layout
	err     error

	processes []numbering[string, process]
	queues    []numbering[string, queue]
	shared    numbering[timed.Shared, shared]
	messages  map[string]*message
	events    []spec.Event
	numbers   map[spec.Event]uint32
	rules     []string
}

// A numbering is the values of one field.
type numbering[K comparable, V any] struct {
	values []*V
	byKey  map[K]*V
}

// number returns the value with a key, and makes it from its code if it is new.
func (f *numbering[K, V]) number(t *tables, field int, key K, create func(search.Code) *V) *V {
	if v := f.byKey[key]; v != nil {
		return v
	}
	var code search.Code
	if len(f.values) == 0 {
		f.byKey = map[K]*V{}
	} else if t.err == nil {
		code, t.err = t.layout.Encode(field, uint32(len(f.values)))
	}
	v := create(code)
	if t.err == nil {
		f.values, f.byKey[key] = append(f.values, v), v
	}
	return v
}

type process struct {
	timed.Process
	code      search.Code
	place     int
	must, may int
	looks     uint64   // its part of the key of what the properties read
	timeouts  []uint32 // the number of each timer's event
	next      *process // one tick later
	ticked    map[int]*process
	onCrash   []flight
	crashed   *process
	causes    []uint64 // the keys of those met
	effects   []*effect
}

// A cause is an input: its op, with the serial of a message, a timer's place, the time, a choice or a life.
type cause struct {
	op      uint8
	n       int
	message *message
}

func (c cause) key() uint64 { return uint64(c.n)<<3 | uint64(c.op) }

// maxCauses keeps a look-up short where messages or times never repeat. The rules are asked about the rest each time.
const maxCauses = 256

var ops = [...]spec.Op{spec.OpStart, spec.OpReceive, spec.OpUndeliverable, spec.OpTimeout, spec.OpTime, spec.OpChoice}

const (
	byStart = iota
	byReceipt
	byReturn
	byTimer
	byTime
	byChoice
)

type effect struct {
	after *process
	sends []flight
	rule  uint8
}

// A message is one message on one link.
type message struct {
	model.Flight
	from, to, serial int
}

type flight struct {
	*message
	latest  int
	refusal bool
	stream  bool
}

func (f flight) losable() bool { return !f.stream }

// A queue is the content of a link.
type queue struct {
	flights      []flight
	last         flight
	code         search.Code
	link         int
	rest, ticked *queue
	pushed       []*queue // each is this with one more message
}

type shared struct {
	timed.Shared
	code search.Code
}

func newTables(w timed.World, initial timed.State) *tables {
	n := len(initial.Processes)
	return &tables{
		world: w, n: n, initial: initial, rules: []string{""}, messages: map[string]*message{}, numbers: map[spec.Event]uint32{},
		processes: make([]numbering[string, process], n), queues: make([]numbering[string, queue], n*n),
	}
}

func (t *tables) Fields() int                    { return t.n + t.n*t.n + 1 }
func (t *tables) Rules() []string                { return t.rules }
func (t *tables) Event(e search.Edge) spec.Event { return t.events[e.Event] }

func (t *tables) event(e spec.Event) uint32 {
	number, known := t.numbers[e]
	if !known {
		number = uint32(len(t.events))
		t.numbers[e], t.events = number, append(t.events, e)
	}
	return number
}

func (t *tables) process(place int, p timed.Process) *process {
	return t.processes[place].number(t, place, p.Key(), func(code search.Code) *process {
		ids := t.world.Base.Config.IDs
		made := &process{Process: p, code: code, place: place, ticked: map[int]*process{}}
		made.must, made.may = p.Slack()
		made.onCrash = t.flights(ids[place], spec.Output{Send: p.OnCrash})
		for bit, set := range []bool{p.Up, p.Paused > 0, p.Error != ""} {
			if set {
				made.looks |= 16 << bit
			}
		}
		made.looks = (made.looks | uint64(1+slices.IndexFunc(ids, p.Leader.Is))) << (7 * place)
		for _, timer := range p.Running {
			made.timeouts = append(made.timeouts, t.event(spec.Event{Kind: spec.Timeout, P: ids[place], TimerName: timer.Name}))
		}
		return made
	})
}

func (t *tables) queue(link int, flights []flight) *queue {
	var key []byte
	for _, f := range flights {
		key = strconv.AppendBool(binary.AppendUvarint(binary.AppendUvarint(key, uint64(f.serial)), uint64(f.latest)), f.refusal)
		key = strconv.AppendBool(key, f.stream)
	}
	return t.queues[link].number(t, t.n+link, string(key), func(code search.Code) *queue {
		return &queue{flights: flights, code: code, link: link}
	})
}

func (t *tables) share(s timed.Shared) *shared {
	return t.shared.number(t, t.Fields()-1, s, func(code search.Code) *shared { return &shared{s, code} })
}

func (t *tables) message(f model.Flight) *message {
	key, _ := json.Marshal(f)            // the world admits no message that fails here
	key = append(key, f.Message.Kind...) // JSON spells all invalid UTF-8 alike
	if ids := t.world.Base.Config.IDs; t.messages[string(key)] == nil {
		t.messages[string(key)] = &message{f, slices.Index(ids, f.From), slices.Index(ids, f.To), len(t.messages)}
	}
	return t.messages[string(key)]
}

func (t *tables) after(p *process, ticks int) *process {
	if ticks == 1 && p.next != nil {
		return p.next
	}
	later := p.ticked[ticks]
	if later == nil {
		if later = t.process(p.place, p.After(ticks)); t.err == nil {
			p.ticked[ticks] = later
			p.next = p.ticked[1]
		}
	}
	return later
}

// aged returns q one tick later. No more pass at once while a message is in flight.
func (t *tables) aged(q *queue) *queue {
	later := q.ticked
	if later == nil {
		flights := slices.Clone(q.flights)
		for i := range flights {
			flights[i].latest = max(0, flights[i].latest-1)
		}
		if later = t.queue(q.link, flights); t.err == nil {
			q.ticked = later
		}
	}
	return later
}

func (t *tables) pop(q *queue) *queue {
	rest := q.rest
	if rest == nil {
		if rest = t.queue(q.link, q.flights[1:]); t.err == nil {
			q.rest = rest
		}
	}
	return rest
}

// maxQueue ends a search in which messages pile up, which slows every step.
const (
	maxQueue                   = 64
	TooManyMessages search.Cut = "limit on the messages on one link"
)

func (t *tables) push(q *queue, f flight) *queue {
	for _, longer := range q.pushed {
		if longer.last == f {
			return longer
		}
	}
	if len(q.flights) >= maxQueue {
		t.err = cmp.Or[error](t.err, TooManyMessages)
	}
	longer := t.queue(q.link, append(slices.Clip(q.flights), f))
	if longer.last = f; t.err == nil {
		q.pushed = append(q.pushed, longer)
	}
	return longer
}

func (t *tables) effect(p *process, c cause) *effect {
	if i := slices.Index(p.causes, c.key()); i >= 0 {
		return p.effects[i]
	} else if t.err != nil {
		return &effect{after: p}
	}
	config := t.world.Base.Config
	id, in := config.IDs[p.place], spec.Input{Op: ops[c.op]}
	switch c.op {
	case byStart:
		in = t.world.Start(id, p.Process, c.n)
	case byReceipt:
		in.From, in.Message = c.message.From, c.message.Message
	case byReturn:
		in.To, in.Message = c.message.To, c.message.Message
	case byTimer:
		in.TimerName = p.Running[c.n].Name
	case byTime:
		in.Now = time.Duration(c.n) * t.world.Tick()
	case byChoice:
		in.Choice = c.n
	}
	after, out, rule, err := t.world.Give(id, p.Process, in)
	if t.err = err; err != nil {
		return &effect{after: p}
	}
	if !slices.Contains(t.rules, rule) && len(t.rules) < 256 {
		t.rules = append(t.rules, rule)
	}
	e := &effect{after: t.process(p.place, after), rule: uint8(max(0, slices.Index(t.rules, rule)))}
	e.sends = t.flights(id, out)
	if t.err == nil && len(p.causes) < maxCauses {
		p.causes, p.effects = append(p.causes, c.key()), append(p.effects, e)
	}
	return e
}

func (t *tables) flights(from spec.ID, out spec.Output) (flights []flight) {
	for _, send := range out.Send {
		m := t.message(model.Flight{From: from, To: send.To, Message: send.Message})
		flights = append(flights, flight{m, t.world.Delay(out), out.Timed.Refusals || t.world.Base.Config.Refusals, send.Stream})
	}
	return flights
}

// streams returns what is left of q after a cut or a heal.
func (t *tables) streams(q *queue, cut bool) *queue {
	flights := slices.DeleteFunc(slices.Clone(q.flights), flight.losable)
	for i := range flights {
		flights[i].latest = t.world.StreamDelay(cut)
	}
	return t.queue(q.link, flights)
}
