package model

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// A DisabledError says why an event cannot happen in a state.
type DisabledError struct {
	Event  spec.Event
	Reason string
}

func (e *DisabledError) Error() string {
	return fmt.Sprintf("%v is not enabled: %s", e.Event, e.Reason)
}

// Enabled returns the events that can happen in s, in the order of the policy.
// Those on links come oldest message first.
func (w World) Enabled(s State) []spec.Event {
	store := w.plain(s)
	w.Policy().Offer(&store.Draft)
	return store.enabled
}

func heads(s State) (oldest []*Flight) {
	var seen [maxProcesses]uint64
	for _, f := range s.Flights {
		if seen[f.P]>>f.Q&1 == 0 {
			oldest = append(oldest, f)
		}
		seen[f.P] |= 1 << f.Q
	}
	return oldest
}

// Apply returns the state after an event. If the event is not enabled, the
// error is a *DisabledError.
func (w World) Apply(s State, e spec.Event) (State, spec.Step, error) {
	next, effect, err := w.Effect(s, e)
	if err != nil {
		return s, spec.Step{}, err
	}
	step := spec.Step{Event: e}
	if effect.Input.Op != "" {
		step.Process = spec.Named(e.P)
		if effect.Input.Op == spec.OpReceive {
			step.Process = spec.Named(e.Q)
		}
		step.Input, step.Output, step.Rule = effect.Input, effect.Output, effect.Rule
	}
	return next, step, nil
}

// Effect is Apply with the effect on the process that reacted, which is zero if none did.
func (w World) Effect(s State, e spec.Event) (State, *Effect, error) {
	store, want := w.plain(s), &wanted{event: e}
	store.wanted = want
	w.Policy().Offer(&store.Draft)
	if want.kind == nil {
		return s, nil, &DisabledError{e, w.whyNotOffered(s, e)}
	} else if want.obstacle != "" {
		return s, nil, &DisabledError{e, want.obstacle}
	}
	store.Processes = slices.Clone(s.Processes)
	if want.kind.Disturbs() {
		store.Since = 0
	}
	store.Apply(want.kind, want.move)
	return store.result(), store.effect, store.err
}

// wanted picks one event out of those that a policy offers.
type wanted struct {
	event    spec.Event
	kind     *Kind // once it has been offered
	move     Move
	obstacle string
}

func (want *wanted) consider(d *Draft, k *Kind, m Move) {
	if k.Name != want.event.Kind {
		return
	}
	if n := want.event.N; 1 <= n && n <= m.Most {
		m.N = n
	}
	if d.World.Event(k, m) != want.event {
		return
	}
	want.kind, want.move = k, m
	switch {
	case k.Spends != nil && d.Restless:
		want.obstacle = "faults come only when all is calm here"
	case k.Obstacle != nil && k.Obstacle(d, m) != "":
		want.obstacle = k.Obstacle(d, m)
	case !d.affords(k.Spends):
		want.obstacle = "no " + k.Spends.Many + " are left"
	}
}

func (w *World) whyNotOffered(s State, e spec.Event) string {
	switch {
	case e.Kind == spec.Tick:
		return "so much time cannot pass here"
	case w.place(e.P) < 0 || e.Kind.OnLink() && w.place(e.Q) < 0:
		return "there is no such process"
	case e.Kind.OnLink() && e.Kind != spec.Cut && e.Kind != spec.Heal:
		return "no message is in flight on that link, or something else must come first"
	case e.Kind == spec.Start:
		return "the process has started already, or another must start first"
	case slices.Contains(downFaults, KernelFault(e.Kind)):
		return "the process is up"
	case !w.Local(s, e.P).Up:
		return "the process is down"
	case e.Timer != 0:
		return "that timer is not armed"
	}
	return "this world does not allow it here"
}

// plain is the Store that remembers nothing.
type plain struct {
	Draft
	enabled []spec.Event
	flights []*Flight // with the changes so far
	effect  *Effect
	err     error
}

// A Teller is a policy that numbers things in a trace more plainly than its states do.
type Teller interface {
	// Retell may change the messages of an effect, and State.Told.
	Retell(d *Draft, p int, c Cause, e *Effect)
}

func (w *World) plain(s State) *plain {
	store := &plain{Draft: Draft{World: w, State: s}, flights: slices.Clip(s.Flights), effect: &Effect{}}
	store.Store = store
	return store
}

func (s *plain) result() State {
	s.Flights = s.flights
	return s.State
}

func (s *plain) Take(k *Kind, m Move) { s.enabled = append(s.enabled, s.World.Event(k, m)) }

func (s *plain) ChangeProcess(p int, c *Change[Process], n uint64) {
	s.Processes[p] = new(c.Apply(*s.Processes[p], n))
}

func (s *plain) ChangeShared(c *Change[Shared], n uint64) { s.Shared = new(c.Apply(*s.Shared, n)) }

// ChangeLink keeps the ages of the messages: each that is left on the link takes
// the place, among all in flight, of one with its Serial.
func (s *plain) ChangeLink(l Link, c *Change[[]*Flight], n uint64) {
	if c == pop && len(s.flights) > 0 && s.flights[0].Link == l { // most steps of a long run, which need no copy
		s.flights = s.flights[1:]
		return
	}
	var link []*Flight
	var places []int
	for i, f := range s.flights {
		if f.Link == l {
			link, places = append(link, f), append(places, i)
		}
	}
	if link == nil {
		return
	}
	after, count := c.Apply(link, n), map[int]int{}
	for _, f := range after {
		count[f.Serial]++
	}
	all, from := make([]*Flight, 0, len(s.flights)), 0
	for i, f := range link {
		all = append(all, s.flights[from:places[i]]...)
		all = append(all, after[:count[f.Serial]]...)
		after, from = after[count[f.Serial]:], places[i]+1
		delete(count, f.Serial)
	}
	s.flights = append(all, s.flights[from:]...)
}

func (s *plain) React(p int, c Cause) *Effect {
	policy := s.World.Policy()
	e, err := policy.React(s.World, p, s.Processes[p], c)
	if err != nil {
		s.err = err
		return nil
	}
	if teller, tells := policy.(Teller); tells {
		teller.Retell(&s.Draft, p, c, e)
	}
	s.Processes[p], s.effect = e.After, e
	return e
}

func (s *plain) Send(f *Flight, latest int) {
	s.Sent++
	f.Serial, f.Latest = s.Sent, latest
	s.flights = append(s.flights, f)
}
