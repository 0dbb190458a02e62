package tracefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A player follows a trace as it is read, so that a step which cannot happen is
// refused at its line.
type player struct {
	world     explore.World
	about     explore.About
	state     model.State
	starts    int
	loopStart string // the key of the state in which the loop begins
}

// play returns a recorded step as the world takes it.
func (p *player) play(recorded spec.Step, input []byte) (step spec.Step, err error) {
	if recorded.Event.Kind == spec.Start {
		p.starts++
	} else if p.starts < len(p.state.Processes) && !recorded.Event.Kind.Answers() {
		return step, fmt.Errorf("%v comes before all the processes have started", recorded.Event)
	}
	p.state, step, err = p.world.Follow(p.state, recorded)
	if err != nil {
		return step, err
	}
	want, _ := step.Input.MarshalJSON() // its message was read from JSON
	if _, acted := step.Process.ID(); !acted && recorded.Process != step.Process {
		return step, fmt.Errorf("%v gives no process an input here", step.Event)
	} else if recorded.Process != step.Process || acted && !sameInput(want, input) {
		return step, fmt.Errorf("%v gives process %v the input %.300s, and this line says otherwise", step.Event, step.Process, want)
	} else if !step.Output.Matches(recorded.Output) {
		return step, fmt.Errorf("%v has another output than this line says", step.Event)
	}
	return step, script.CheckFlights(p.state)
}

// sameInput compares two requests. Only the untimed election's are a spec.Input in JSON.
func sameInput(want, got []byte) bool {
	var in spec.Input
	if in.UnmarshalJSON(got) == nil {
		got, _ = in.MarshalJSON()
		return bytes.Equal(want, got)
	}
	var a, b map[string]any
	return json.Unmarshal(want, &a) == nil && json.Unmarshal(got, &b) == nil && reflect.DeepEqual(a, b)
}

// checkEnd tests a header's claim, as far as it can without the rules.
func (p *player) checkEnd(trace spec.Trace) error {
	if last := trace.Steps[len(trace.Steps)-1]; trace.Got != nil && (trace.Fails != "" || last.Process == spec.Name{} || trace.Got.Matches(last.Output)) {
		return errors.New(`"got" must differ from a reply in the last step, and does not go with "fails"`)
	}
	var err error
	switch _, breach := p.world.Breach(p.state, trace.Fails); {
	case trace.Fails == "":
		return nil
	case p.starts < len(trace.Config.IDs) && trace.Fails != spec.NoError:
		err = errors.New("not all its processes start")
	case trace.Loop > 0 && p.loopStart != p.state.Key():
		err = errors.New("its loop does not return to where it began")
	case trace.Fails != p.about.Liveness && breach == "" && p.world.Properties == nil:
		err = errors.New("its last state keeps the property")
	default:
		return nil
	}
	return falseClaim(trace, err)
}

func falseClaim(trace spec.Trace, reason error) error {
	return fmt.Errorf("the header says that the trace breaks %s, but %w", trace.Fails, reason)
}
