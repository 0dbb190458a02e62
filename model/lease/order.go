package lease

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// Algorithm returns the lease protocol. Terms and rounds have no bound of their own.
func Algorithm() model.Algorithm {
	return model.Algorithm{
		Name: "lease", Rules: noRules, Time: Order{Rules: Reference},
		RuleNames: strings.Fields("Start Nominate Resign Repeat Lapse Expire Vote Refuse Prolong Count CatchUp Release Ignore"),
	}
}

func noRules(spec.ID, []spec.ID, model.Local, spec.Input) (spec.Output, string, error) {
	return spec.Output{}, "", errors.New("a lease's process is no spec.Process: its rules are those of its policy")
}

// Order is the lease's model.TimePolicy. It knows only in which order timers must run
// out, and adds a nominator.
// A lease's process is no spec.Process, so its rules are here, and World.Rules is never called.
type Order struct {
	Rules Rules
	Clock lease.Term // the Floor of each restart

	// Anonymous leaves Node.HasLed false. It is only counted, and among states that
	// stand for all their renamings a count would mean nothing.
	Anonymous bool
}

// The events that only this world has.
const (
	Nominate spec.EventKind = "nominate" // the nominator picks P
	Resign   spec.EventKind = "resign"   // it gives P up
	Stall    spec.EventKind = "stall"    // P's timer runs out while messages are in flight
)

// Faults has Early for timers that break the drift bound.
func (Order) Faults() []*model.Fault {
	return append(model.KernelFaults(), model.Early, model.Nominations, model.Resignations, model.Stalls)
}

func (Order) Switches(model.Algorithm) []string { return nil }
func (Order) Fair(k spec.EventKind) bool        { return k.Fair() }

func (Order) Prepare(w *model.World) error {
	if w.Leaderless || w.Halts || w.Ring {
		return errors.New("the lease's world has no Leaderless, Halts or Ring")
	}
	return nil
}

// Boot starts each process.
func (Order) Boot(w model.World) (model.State, spec.Trace, error) {
	s, trace, err := w.StartAll()
	trace.Boot = len(trace.Steps)
	return s, trace, err
}

// Offer lists, for each process in turn, its own events and those on its links.
func (Order) Offer(d *model.Draft) {
	if p := slices.IndexFunc(d.Processes, func(p *model.Process) bool { return p.Ask != "" }); p >= 0 {
		d.Offer(start, model.At(p))
		return
	}
	for p, process := range d.Processes {
		n := NodeOf(process)
		if n.Nominated {
			d.Offer(resign, model.At(p))
		} else if process.Up {
			d.Offer(nominate, model.At(p))
		}
		for running := n.Running; running != 0; running &= running - 1 {
			t, kind := running&-running, timeout
			if !n.Ahead.ripe(t) {
				kind = early
			} else if len(d.Flights) > 0 {
				kind = stall
			}
			d.Offer(kind, model.Move{Link: model.Link{P: p}, N: int(t), TimerName: timerNames[t]})
		}
		d.OfferAt(p)
		for _, head := range d.Heads() {
			if head.P == p {
				d.OfferOn(head)
			}
		}
	}
}

var timerNames = [...]string{
	lease.RoundTimer: lease.RoundTimer.String(), lease.LeaseTimer: lease.LeaseTimer.String(), lease.GrantTimer: lease.GrantTimer.String(),
}

const (
	byNomination = model.ByPolicy + iota
	byResignation
	byFirstStart
)

func gives(cause int) func(*model.Draft, model.Move) {
	return func(d *model.Draft, m model.Move) { d.Give(m.P, model.Cause{By: cause}) }
}

var (
	start    = model.NewKind(model.Kind{Name: spec.Start, Apply: gives(byFirstStart)})
	nominate = model.NewKind(model.Kind{Name: Nominate, Spends: model.Nominations, Apply: gives(byNomination)})
	resign   = model.NewKind(model.Kind{Name: Resign, Spends: model.Resignations, Apply: gives(byResignation)})
	timeout  = model.NewKind(model.Kind{Name: spec.Timeout, Apply: model.Fire})
	stall    = model.NewKind(model.Kind{Name: Stall, Spends: model.Stalls, Apply: model.Fire})
	early    = model.NewKind(model.Kind{Name: spec.Early, Spends: model.Early, Apply: model.Fire})
)

// maxToken lets a set of tokens be the bits of a word, as a set of processes is.
const maxToken = 63

// An Outcome is the part of a lease.Output that reaches beyond its process and its messages.
type Outcome struct {
	Running, Started lease.Timers
	Extend           bool
	Token            lease.Term
}

// React gives an effect whose Own is an *Outcome.
func (o Order) React(w *model.World, p int, before *model.Process, c model.Cause) (*model.Effect, error) {
	id, ids, n := w.Config.IDs[p], w.Config.IDs, *NodeOf(before)
	switch c.By {
	case byFirstStart:
		return &model.Effect{After: up(id, Node{Local: o.initial(id, ids)}), Own: &Outcome{}}, nil
	case model.ByCrash:
		onDisk := &Node{Local: Local{Term: n.Term}, HasLed: n.HasLed}
		return &model.Effect{After: &model.Process{Own: onDisk}, Own: &Outcome{}}, nil
	case byNomination, byResignation:
		n.Nominated = c.By == byNomination
	}
	in := input(id, ids, n.Term, c)
	if in.Op == lease.OpStart {
		in.Floor = o.Clock
	}
	out, rule := o.Rules(id, ids, n.Local, in)
	if out.Token > maxToken {
		return nil, fmt.Errorf("a token has passed %d, the highest that the checker records: lower the budgets", maxToken)
	}
	if !out.Running.Has(lease.RoundTimer) {
		n.Floor = 0
	}
	n.HasLed = n.HasLed || out.Token != 0 && !o.Anonymous
	outcome := &Outcome{out.Running, out.Started, out.Extend, out.Token}
	n.Local, n.Ahead = After(out), n.Ahead.afterOwn(outcome)

	e := &model.Effect{After: up(id, n), Own: outcome, Rule: rule}
	e.Input = spec.Input{Op: spec.Op(in.Op), ID: id, IDs: ids, From: in.From, TimerName: in.Timer.String()}
	e.Output.Leader = e.After.Leader
	for _, send := range out.Send {
		link := model.Link{P: p, Q: slices.Index(ids, send.To)}
		e.Sends = append(e.Sends, &model.Flight{From: id, To: send.To, Link: link, Own: send.Message})
	}
	return e, nil
}

// initial returns a process that has started with an empty disk, and has seen out its GrantTimer if it started one.
func (o Order) initial(id spec.ID, ids []spec.ID) Local {
	out, _ := o.Rules(id, ids, Local{}, input(id, ids, 0, model.Cause{By: model.ByStart}))
	if out.Running.Has(lease.GrantTimer) {
		out, _ = o.Rules(id, ids, After(out), input(id, ids, 0, model.Cause{By: model.ByTimer, N: int(lease.GrantTimer)}))
	}
	return After(out)
}

func input(id spec.ID, ids []spec.ID, disk lease.Term, c model.Cause) lease.Input {
	in := lease.Input{Fresh: LatestRound}
	switch c.By {
	case model.ByStart:
		in.Op, in.ID, in.IDs, in.Term = lease.OpStart, id, ids, disk
	case model.ByReceipt:
		in.Op, in.From, in.Message = lease.OpReceive, c.Flight.From, c.Flight.Own.(lease.Message)
	case model.ByTimer:
		in.Op, in.Timer = lease.OpTimeout, lease.Timers(c.N)
	case byNomination:
		in.Op = lease.OpNominate
	case byResignation:
		in.Op = lease.OpResign
	}
	return in
}

// up returns a process that is up. It names itself while it holds the lease.
func up(id spec.ID, n Node) *model.Process {
	p := &model.Process{Local: model.Local{Up: true}, Own: &n}
	if n.Token != 0 {
		p.Leader = spec.Named(id)
	}
	return p
}

func (Order) Follow(d *model.Draft, p int, before *model.Process, e *model.Effect) {
	from, out := NodeOf(before), e.Own.(*Outcome)
	if *out == (Outcome{Running: from.Running, Token: from.Token}) { // as for most messages
		return
	}
	if e.After.Up && from.Running.Has(lease.RoundTimer) && gone(out).Has(lease.RoundTimer) {
		outdate(d, p)
	}
	witness(d, p, from, out)
	order(d, p, out)
}

// Retell puts the messages into a trace. Where the states know only an old and a
// latest round, a trace counts each process's rounds from 1, for the reader.
func (Order) Retell(d *model.Draft, p int, c model.Cause, e *model.Effect) {
	rounds := make([]uint64, len(d.Processes))
	if d.Told != nil {
		copy(rounds, d.Told.([]uint64))
	}
	if e.Own.(*Outcome).Started.Has(lease.RoundTimer) {
		rounds[p]++
	}
	d.Told = rounds
	if c.Flight != nil {
		e.Input.Message = c.Flight.Message
	}
	for _, f := range e.Sends {
		m := f.Own.(lease.Message)
		if m.Kind == lease.Grant {
			m.Round = Told(e.Input.Message).Round
		} else if m.Round != 0 {
			m.Round = rounds[p]
		}
		text, _ := json.Marshal(m) // a kind and numbers cannot fail, either way
		_ = f.Message.UnmarshalJSON(text)
		e.Output.Send = append(e.Output.Send, spec.Send{To: f.To, Message: f.Message})
	}
}

// Told returns a message of a trace in the lease's own form.
func Told(told spec.Message) (m lease.Message) {
	text, _ := told.MarshalJSON() // Retell made it from JSON
	_ = json.Unmarshal(text, &m)
	return m
}
