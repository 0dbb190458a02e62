package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// ErrUnmet says that a script is sound, but expects what did not happen.
var ErrUnmet = errors.New("an expectation is not met")

// Run plays the script from a cold start, with the given rules or else those of
// the reference. The trace holds the steps so far even when there is an error,
// which wraps model.ErrStepLimit if the run is too long to tell how it ends.
func (s *Script) Run(rules model.Rules) (spec.Trace, error) {
	w, err := s.algorithm.World(s.Config)
	if err != nil {
		return spec.Trace{}, err
	}
	if rules != nil {
		w.Rules = rules
	}
	return s.play(w, func(*spec.Trace) error { return nil })
}

// play calls visit after the cold start and after each command.
func (s *Script) play(w model.World, visit func(*spec.Trace) error) (spec.Trace, error) {
	state, trace, err := w.Boot()
	trace.Title = s.Title
	if err == nil && trace.Fails != "" {
		err = fmt.Errorf("%w: it does not converge", ErrUnmet)
	}
	if !errors.Is(err, model.ErrStepLimit) { // or there is no first state to visit
		err = cmp.Or(visit(&trace), err)
	}
	if err != nil {
		return trace, fmt.Errorf("%s: in the cold start, %w", s.name, err)
	}
	for _, c := range s.commands {
		state, err = c.run(w, state, &trace)
		err = cmp.Or(visit(&trace), err)
		if err != nil {
			return trace, &lines.Error{File: s.name, Line: c.line, Err: err}
		}
	}
	return trace, nil
}

func (c command) run(w model.World, s model.State, trace *spec.Trace) (model.State, error) {
	switch c.word {
	case "settle":
		s, err := w.Settle(s, trace, max(0, maxSteps-len(trace.Steps)))
		if err == nil && trace.Fails != "" {
			err = fmt.Errorf("%w: the run does not settle", ErrUnmet)
		}
		return s, err
	case "expect":
		if w.Highest(s) == (spec.Name{}) || slices.ContainsFunc(s.Processes, func(l *model.Process) bool { return l.Up && !l.Leader.Is(c.leader) }) {
			return s, fmt.Errorf("%w: all should name %d, but %s", ErrUnmet, c.leader, narrate.Names(w, s))
		}
		return s, nil
	}

	e := c.event
	if (e.Kind == spec.Timeout || e.Kind == spec.Early) && e.Timer == 0 && slices.Contains(w.Config.IDs, e.P) {
		if armed := w.Local(s, e.P).Timers.List(); len(armed) > 1 {
			return s, fmt.Errorf("%d has the timers %v armed: name one, as in \"%s %d %s\"", e.P, armed, e.Kind, e.P, armed[0])
		} else if len(armed) == 1 {
			e.Timer = armed[0]
		}
	}
	s, step, err := w.Apply(s, e)
	if err != nil {
		return s, err
	}
	if err := CheckFlights(s); err != nil {
		return s, err
	}
	trace.Steps = append(trace.Steps, step)
	if got := narrate.Sends(step.Output.Send); c.sends != "" && !strings.EqualFold(withoutSpaces(got), withoutSpaces(c.sends)) {
		return s, fmt.Errorf("%w: %v should send %.200q, but sends %q", ErrUnmet, e, c.sends, got)
	}
	return s, nil
}

// maxFlights bounds the cost of a step, which copies the messages in flight.
const maxFlights = 10_000

// CheckFlights refuses a state with too many messages in flight to go on from.
func CheckFlights(s model.State) error {
	if len(s.Flights) > maxFlights {
		return fmt.Errorf("more messages are in flight than the limit of %d", maxFlights)
	}
	return nil
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }
