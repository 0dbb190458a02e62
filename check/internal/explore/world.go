package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A World is a model.World with its properties, its words and its ways to be searched.
type World struct {
	model.World
	Checker Checker
}

// A Checker is what the worlds of one policy of time have in common. Most of its methods are World's.
type Checker interface {
	About(model.World) About
	Breach(model.World, model.State, spec.Property) (offenders []spec.ID, clause string)
	Endless(model.World, []model.State) string
	Describe(model.World, model.State) string
	Tell(w model.World, before model.State, step spec.Step) string
	Pack(w World, initial model.State) Packed
	Check(context.Context, World, Options) (*Report, error)
}

// About is what never changes in a world.
type About struct {
	Title    string // the configuration in words
	Safety   []spec.Property
	Liveness spec.Property
	Room     int // for how many properties of an algorithm's own the marks of a state have room

	// For formats.
	NamedTimers bool // an event has a TimerName in place of a Timer
	Protocol    Protocol
	Scripted    bool // a script and ITF can hold its runs

	// For pictures: what the marks on a process mean, and a message's label.
	Leads, Waits string
	Label        func(spec.Message) string
	Notation     string                  // how to read a label, if that is not plain
	Scene        func(model.State) Scene // may be nil
	JudgesStart  bool                    // a run with no cold start before it is judged all the same
}

// A Scene is what pictures show of a state that only some worlds have.
type Scene struct {
	Time   string
	Tokens map[spec.ID]uint64 // of those that lead
	Paused []spec.ID
	Cut    [][2]spec.ID
}

// Properties returns the properties in the order in which reports show them.
func (a About) Properties() []spec.Property { return append(slices.Clip(a.Safety), a.Liveness) }

// Packed is a world as package search takes it. A state that breaks the ith
// safety property has the mark search.FirstMark<<i.
type Packed interface {
	search.System
	Event(search.Edge) spec.Event
	Rules() []string                   // by Edge.Rule
	State(fields []uint32) model.State // for search.Options.Visit
}

// About returns what never changes in w.
func (w World) About() About { return w.Checker.About(w.World) }

// Breach returns a clause that says how a state breaks a safety property, or "" if it
// keeps it, and the processes at fault. For the liveness property only the processes count.
func (w World) Breach(s model.State, property spec.Property) (offenders []spec.ID, clause string) {
	i := slices.IndexFunc(w.Properties, func(own model.Property) bool { return own.Name == property })
	if i < 0 {
		return w.Checker.Breach(w.World, s, property)
	}
	if err := w.Properties[i].Check(s); err != nil {
		return nil, cmp.Or(err.Error(), "it is broken")
	}
	return nil, ""
}

// Broken returns the marks of the safety properties that a state breaks.
func (w World) Broken(s *model.State, safety []spec.Property) (marks search.Marks) {
	for i, property := range safety {
		if _, clause := w.Breach(*s, property); clause != "" {
			marks |= search.FirstMark << i
		}
	}
	return marks
}

// Endless returns a sentence that says how staying among these states for
// ever breaks the liveness property, or "" if it does not.
func (w World) Endless(loop []model.State) string { return w.Checker.Endless(w.World, loop) }

// Describe says who leads, as a clause.
func (w World) Describe(s model.State) string { return w.Checker.Describe(w.World, s) }

// Tell says what happens in a step, in sentences.
func (w World) Tell(before model.State, step spec.Step) string {
	return w.Checker.Tell(w.World, before, step)
}

// Check covers every run of w by the method that the options name, or else by the cheapest.
func (w World) Check(ctx context.Context, options Options) (*Report, error) {
	if options.Time > 0 { // one limit for all the searches
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Time)
		defer cancel()
	}
	return w.Checker.Check(ctx, w, options)
}

// With returns the same world around processes that follow other rules.
func (w World) With(rules model.Rules) World {
	w.Rules = rules
	return w
}

// Follow takes a step in which the process gives the recorded output, whoever's rules produced it.
func (w World) Follow(s model.State, recorded spec.Step) (model.State, spec.Step, error) {
	return w.With(Constant(recorded.Output, recorded.Rule)).Apply(s, recorded.Event)
}

// Constant returns rules by which any process gives this output.
func Constant(out spec.Output, rule string) model.Rules {
	return func(spec.ID, []spec.ID, model.Local, spec.Input) (spec.Output, string, error) { return out, rule, nil }
}

// Playback follows a trace, and returns the state before each step and after the last.
func (w World) Playback(trace spec.Trace) ([]model.State, error) {
	states := []model.State{w.Cold()}
	for i, step := range trace.Steps {
		next, _, err := w.Follow(states[i], step)
		if err != nil {
			return states, err
		}
		states = append(states, next)
	}
	return states, nil
}
