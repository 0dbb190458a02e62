package tracefile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// maxSteps bounds the steps of all the traces in a file.
const maxSteps = 200_000

// Read reads a file that holds one trace. The name is for error messages.
func Read(name string, r io.Reader) (spec.Trace, error) {
	traces, err := ReadAll(name, r)
	if err != nil {
		return spec.Trace{}, err
	}
	if len(traces) > 1 {
		return spec.Trace{}, fmt.Errorf("%s has %d traces: copy one, from its header line to its last step, into a file of its own", name, len(traces))
	}
	return traces[0], nil
}

// ReadAll reads a file that holds one trace or more. It checks that their
// steps can happen, given the outputs that they record, whoever's those are.
func ReadAll(name string, r io.Reader) ([]spec.Trace, error) {
	var f file
	err := lines.Read(name, r, func(_ int, line []byte) error {
		if f.awaited == 0 {
			return f.readHeader(line)
		}
		return f.readStep(line)
	})
	switch {
	case err != nil:
		return nil, err
	case f.traces == nil:
		return nil, fmt.Errorf("%s is empty", name)
	case f.awaited > 0:
		return nil, fmt.Errorf("%s: %w", name, f.truncated())
	}
	return f.traces, nil
}

type file struct {
	traces  []spec.Trace
	steps   int // that all the headers have promised
	awaited int // the steps of the last trace that are still to come
	player  player
}

func (f *file) truncated() error {
	got := len(f.traces[len(f.traces)-1].Steps)
	return fmt.Errorf("the trace is truncated: it has %d of the %d steps that its header promises", got, got+f.awaited)
}

func (f *file) readHeader(line []byte) error {
	if err := CheckFormat(line, Format, Version); err != nil {
		if f.traces != nil {
			return fmt.Errorf("the trace above has had all the steps that its header promises, and %w", err)
		}
		return err
	}
	var h header
	if err := Decode(line, &h); err != nil {
		return err
	}
	w, err := worlds.Of(h.Config)
	if err != nil {
		return err
	}
	about := w.About()
	switch {
	case h.Steps < 1 || h.Steps > maxSteps-f.steps:
		return fmt.Errorf(`"steps" is %d: a trace has at least 1, and a file at most %d`, h.Steps, maxSteps)
	case h.Fails != "" && !slices.Contains(about.Properties(), h.Fails):
		return fmt.Errorf("unknown property %.40q: the properties are %v", h.Fails, about.Properties())
	case h.Boot < 0 || h.Boot > h.Steps || h.Loop < 0 || h.Loop > h.Steps-h.Boot:
		return fmt.Errorf(`"boot" %d and "loop" %d do not fit in %d steps`, h.Boot, h.Loop, h.Steps)
	case h.Loop > 0 && h.Fails != about.Liveness:
		return fmt.Errorf(`only a trace that fails %q has a "loop"`, about.Liveness)
	}
	f.steps, f.awaited, f.player = f.steps+h.Steps, h.Steps, player{world: w, about: about, state: w.Cold()}
	f.traces = append(f.traces, spec.Trace{Config: w.Config, Title: h.Title, Boot: h.Boot, Fails: h.Fails, Loop: h.Loop, Got: h.Got})
	return nil
}

func (f *file) readStep(line []byte) error {
	var s step
	if err := Decode(line, &s); err != nil {
		return err
	}
	if s.Event == "" && formatOf(line) != "" {
		return f.truncated()
	}
	about := f.player.about
	event, err := parseEvent(s.Event, about.NamedTimers)
	if err != nil {
		return err
	}
	trace, parsed := &f.traces[len(f.traces)-1], spec.Step{Event: event}
	switch _, acted := s.Process.ID(); {
	case acted != (s.Input != nil) || acted != (s.Output != nil):
		return errors.New(`a step has all of "process", "input" and "output", or none`)
	case strings.ContainsFunc(s.Rule, func(r rune) bool { return !strconv.IsPrint(r) }):
		return fmt.Errorf("%.40q is not the name of a rule", s.Rule)
	case acted:
		parsed.Process, parsed.Rule = s.Process, s.Rule
		parsed.Output, err = DecodeOutput(s.Output, about.Protocol)
		if err != nil {
			return err
		}
		parsed.Output.State = ""
	}
	if f.awaited == trace.Loop {
		f.player.loopStart = f.player.state.Key()
	}
	parsed, err = f.player.play(parsed, s.Input)
	if err != nil {
		return err
	}
	trace.Steps = append(trace.Steps, parsed)
	f.awaited--
	if f.awaited == 0 {
		return f.player.checkEnd(*trace)
	}
	return nil
}

// parseEvent is the inverse of spec.Event.String. Which kinds there are is for
// the world to say, and so are the timers if they go by name.
func parseEvent(text string, named bool) (spec.Event, error) {
	parts := eventForm.FindStringSubmatch(text)
	if parts == nil {
		parts = make([]string, 4)
	}
	e, rest := spec.Event{Kind: spec.EventKind(strings.ToLower(parts[1]))}, parts[3]
	id := func(word string) (spec.ID, bool) {
		n, err := strconv.ParseUint(word, 10, 31)
		return spec.ID(n), err == nil
	}
	var first, second bool
	e.P, first = id(parts[2])
	switch {
	case e.Kind == spec.Tick:
		e.P, e.N, second = 0, int(e.P), rest == ""
	case e.Kind == spec.Choose:
		n, err := strconv.Atoi(rest)
		e.N, second = n, err == nil
	case e.Kind.OnLink():
		e.Q, second = id(strings.TrimSpace(strings.TrimPrefix(rest, "->")))
	case named:
		e.TimerName, second = rest, true
	case e.Kind == spec.Timeout || e.Kind == spec.Early:
		second = e.Timer.UnmarshalText([]byte(rest)) == nil
	case e.Kind == spec.Start || model.KernelFault(e.Kind) != nil:
		second = rest == ""
	}
	if !first || !second {
		return e, fmt.Errorf(`%.60q is not an event such as "crash 3", "deliver 1->2" or "timeout 2 answer"`, text)
	}
	return e, nil
}

var eventForm = regexp.MustCompile(`^\s*(\w+)\s+(\d+)\s*(.*?)\s*$`)
