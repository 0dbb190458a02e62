// Package lease is fenced leadership as a world to explore.
package lease

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/present/narrate"
	election "github.com/elect/elect/model"
	model "github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// Name stands where an election has the name of its algorithm.
const Name = "lease"

var safety = []spec.Property{model.SingleHolder, model.NewestToken, model.RisingTokens}

type leaseWorld struct{ model model.World }

// New returns the world of a configuration, with the reference rules.
func New(c spec.Config) (explore.World, error) {
	if err := election.Refuse(c, "crashes recoveries early drops nominations resignations stalls"); err != nil {
		return nil, err
	}
	w, err := model.NewWorld(model.Config{IDs: c.IDs, Budget: model.Budget{Budget: c.Budget, Extra: model.Extra(c.Lease)}})
	return leaseWorld{w}, err
}

// Headlines are the worlds of the table of results. Every mistake that the tests
// plant fails in one of those that hold: one with no stall would pass some.
func Headlines() []model.Config {
	config := func(faults spec.Budget, stalls int, ids ...spec.ID) model.Config {
		return model.Config{IDs: ids, Budget: model.Budget{Budget: faults, Extra: model.Extra{Nominations: 2, Stalls: stalls}}}
	}
	return []model.Config{
		config(spec.Budget{Crashes: 1, Recoveries: 1}, 1, 1, 2, 3),
		config(spec.Budget{}, 0, 1, 2, 3, 4),
		config(spec.Budget{Early: 1}, 0, 1, 2, 3),
	}
}

// A Report is what a search found.
type Report struct {
	*explore.Report
	model.Extra
	Contention int64 `json:"contention"` // states with several nominees
	Handover   int64 `json:"handover"`   // states in which one process leads and another has led
}

// Run searches every state of the world.
func Run(ctx context.Context, w model.World, options explore.Options) (*Report, error) {
	found, err := explore.Run(ctx, leaseWorld{w}, options)
	if err != nil {
		return nil, err
	}
	return report(w, found), nil
}

// Check gives the verdicts of Run, by symmetry if the world is large, with their
// form for JSON. The rules must treat all members alike.
func Check(ctx context.Context, w model.World, options explore.Options) (o *explore.Outcome, data any, err error) {
	cover := func(ctx context.Context, options explore.Options) (explore.Cover, error) {
		return bySymmetry(ctx, w, options)
	}
	if o, err = explore.Decide(ctx, leaseWorld{w}, options, explore.Reduction{Method: explore.Symmetry, Cover: cover}); err != nil {
		return nil, nil, err
	} else if o.Method == explore.Plain {
		return o, report(w, o.Search), nil
	}
	return o, struct {
		*explore.Outcome
		model.Extra
	}{o, w.Config.Extra}, nil
}

func report(w model.World, found *explore.Report) *Report {
	r := &Report{found, w.Config.Extra, found.Search.Marked(contended), found.Search.Marked(handedOver)}
	r.Remark = fmt.Sprintf("\nStates with several nominees: %s. With a holder after a handover: %s.\n", humanize.Comma(r.Contention), humanize.Comma(r.Handover))
	return r
}

func (w leaseWorld) About() explore.About {
	c := w.model.Config
	config := spec.Config{Algorithm: Name, IDs: c.IDs, Budget: c.Budget.Budget, Lease: spec.LeaseBudget(c.Extra)}
	return explore.About{
		Config: config, Safety: safety, Liveness: model.GetsLeader, RuleNames: ruleNames[1:],
		Title: narrate.Config(config), Fair: spec.EventKind.Fair, Leads: "holds the lease", Waits: "holds no lease", Label: label,
		Notation: "A message is KIND(term) or KIND(term, round).", Scene: w.scene,
	}
}

// With changes nothing: a lease's process is no spec.Process, so a saved run is always the reference's.
func (w leaseWorld) With(election.Rules) explore.World { return w }

// own is the model's state. Where that knows only an old and a latest round, a
// run counts each process's rounds from 1, for the reader.
type own struct {
	model.State
	rounds  []uint64
	started int
}

func (w leaseWorld) Cold() explore.State {
	c := w.model.Config
	return explore.State{State: election.World{Config: spec.Config{IDs: c.IDs}}.Cold(), Own: own{w.model.Initial(), make([]uint64, len(c.IDs)), 0}}
}

func (w leaseWorld) Boot() (s explore.State, trace spec.Trace, err error) {
	trace = spec.Trace{Config: w.About().Config, Boot: len(w.model.Config.IDs)}
	for _, p := range w.model.Config.IDs {
		trace.Steps = append(trace.Steps, spec.Step{Event: spec.Event{Kind: spec.Start, P: p}})
	}
	trace, states, err := election.Replay(w, trace)
	return states[len(states)-1], trace, err
}

func (w leaseWorld) Key(s explore.State) string { return key(s.Own.(own).State) }

func key(s model.State) string { return fmt.Sprint(s.Nodes, s.Links, s.Shared) }

func (w leaseWorld) Enabled(s explore.State) (events []spec.Event) {
	now := s.Own.(own)
	if ids := w.model.Config.IDs; now.started < len(ids) {
		return []spec.Event{{Kind: spec.Start, P: ids[now.started]}}
	}
	for _, e := range w.model.Enabled(now.State) {
		events = append(events, common(e))
	}
	return events
}

func common(e model.Event) spec.Event {
	return spec.Event{Kind: e.Kind, P: e.P, Q: e.Q, TimerName: e.Timer.String()}
}

func (w leaseWorld) Apply(s explore.State, e spec.Event) (explore.State, spec.Step, error) {
	s, step, _, err := w.apply(s, e)
	return s, step, err
}

// apply takes the model's step, and returns it in the common form too.
func (w leaseWorld) apply(s explore.State, e spec.Event) (_ explore.State, step spec.Step, taken model.Step, err error) {
	ids, now, i := w.model.Config.IDs, s.Own.(own), slices.Index(w.Enabled(s), e)
	switch {
	case i < 0:
		return s, step, taken, fmt.Errorf("%v is not enabled", e)
	case e.Kind == spec.Start:
		now.started++
	default:
		if now.State, taken, err = w.model.Apply(now.State, w.model.Enabled(now.State)[i]); err != nil {
			return s, step, taken, err
		}
	}
	step = spec.Step{Event: e, Rule: taken.Rule}
	s.Locals, s.Flights, now.rounds = slices.Clone(s.Locals), slices.Clone(s.Flights), slices.Clone(now.rounds)
	if e.Kind == spec.Deliver || e.Kind == spec.Drop {
		head := slices.IndexFunc(s.Flights, func(f *election.Flight) bool { return f.From == e.P && f.To == e.Q })
		step.Input.Message = s.Flights[head].Message
		s.Flights = slices.Delete(s.Flights, head, head+1)
	}
	actor := e.P
	if e.Kind == spec.Deliver {
		actor = e.Q
	}
	p := slices.Index(ids, actor)
	if taken.Output.Started.Has(lease.RoundTimer) {
		now.rounds[p]++
	}
	for _, send := range taken.Output.Send {
		if m := &send.Message; m.Kind == lease.Grant {
			m.Round = decode(step.Input.Message).Round
		} else if m.Round != 0 {
			m.Round = now.rounds[p]
		}
		step.Output.Send = append(step.Output.Send, spec.Send{To: send.To, Message: encode(send.Message)})
		s.Flights = append(s.Flights, &election.Flight{From: actor, To: send.To, Message: encode(send.Message)})
	}
	s.Flights = slices.DeleteFunc(s.Flights, func(f *election.Flight) bool {
		return len(now.Links[slices.Index(ids, f.From)*len(ids)+slices.Index(ids, f.To)]) == 0
	})
	if now.Nodes[p].Token != 0 && taken.Input.Op != "" {
		step.Output.Leader = spec.Named(actor)
	}
	if op := spec.Op(taken.Input.Op); op != "" {
		step.Process, step.Input = spec.Named(actor), spec.Input{Op: op, ID: actor, IDs: ids, From: e.P, Message: step.Input.Message, TimerName: e.TimerName}
	}
	if !e.Kind.OnLink() || e.Kind == spec.Deliver {
		s.Locals[p] = election.Local{Up: now.Nodes[p].Up, Leader: step.Output.Leader}
	}
	s.Own = now
	return s, step, taken, nil
}

func encode(m lease.Message) (common spec.Message) {
	text, _ := json.Marshal(m) // a kind and two numbers cannot fail, either way
	_ = common.UnmarshalJSON(text)
	return common
}

func decode(common spec.Message) (m lease.Message) {
	text, _ := common.MarshalJSON()
	_ = json.Unmarshal(text, &m)
	return m
}
