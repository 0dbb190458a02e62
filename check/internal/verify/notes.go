package verify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// note adds to a report what the subject's replies show: what a pass rests on, or why there is none.
func (r *Report) note(c *cache, config spec.Config) {
	armed, fired := map[string]bool{}, map[string]bool{}
	for _, m := range c.machines {
		for _, e := range m.edges {
			for _, t := range e.out.Timers.List() {
				armed[t.String()] = true
			}
			for name := range e.out.Timed.Set {
				armed[name] = true
			}
			fired[cmp.Or(e.in.TimerName, e.in.Timer.String())] = true
			r.Assumes = append(r.Assumes, e.out.Timed.Assumes...)
		}
		r.Assumes = slices.Compact(slices.Sorted(slices.Values(r.Assumes)))
	}
	r.NeverFired = slices.DeleteFunc(slices.Sorted(maps.Keys(armed)), func(name string) bool { return fired[name] })
	r.Kit, r.Histories = c.kit, c.compared
	if len(r.Rows) > 0 {
		r.LatencyMS = float64(r.Rows[0].Timing.Latency) / 1e6
	}
	if r.Verdict == spec.Unknown {
		r.Growing = c.growing()
	} else if r.Verdict == spec.Fails && cmp.Or(config.Winner, spec.Highest) == spec.Highest {
		r.TryWinner = otherWinner(*r.Trace)
	}
}

// otherWinner returns the rule by which a failure's last state is agreed after all, or "".
func otherWinner(trace spec.Trace) spec.Winner {
	_, states, err := worlds.Playback(trace)
	if err != nil {
		return ""
	}
	last := states[len(states)-1]
	up := slices.DeleteFunc(slices.Clone(last.Processes), func(l *model.Process) bool { return !l.Up })
	agreed := func(winner spec.Winner) bool {
		trace.Config.Winner = winner
		return model.World{Config: trace.Config}.Offenders(last, spec.Converges) == nil
	}
	if len(up) < 2 || agreed(spec.Highest) || trace.Fails == spec.NoError {
		return ""
	}
	c := trace.Config
	cold := model.Faultless(c) && !slices.ContainsFunc(up, func(l *model.Process) bool { return l.Leader.Is(slices.Max(c.IDs)) })
	for _, winner := range []spec.Winner{spec.Lowest, spec.Any} {
		// A cold start ends at its first wrong name, so one name is enough of a sign.
		leads := func(l *model.Process) bool { return l.Leader.Is(slices.Min(trace.Config.IDs)) }
		if agreed(winner) || winner == spec.Lowest && cold && slices.ContainsFunc(up, leads) {
			return winner
		}
	}
	return ""
}

// manyValues is how many values one field of one process must take to be called growing.
const manyValues = 24

// growing returns the field of the subject's state or messages that has taken the
// most values, such as state.clock, or "" if none has taken many.
func (c *cache) growing() (field string) {
	most := manyValues - 1
	for _, m := range c.machines {
		var states, messages []any
		for _, e := range m.edges {
			states = append(states, c.usersOwn(decoded(e.out.State)))
			for _, send := range e.out.Send {
				if c.kit == nil { // a kit's have fields of its own
					messages = append(messages, decoded(send.Message.Extra))
				}
			}
		}
		for _, part := range []struct {
			name   string
			values []any
		}{{"state", states}, {"message", messages}} {
			if path, count := mostVaried(part.values); count > most && path != "" {
				field, most = part.name+path, count
			}
		}
	}
	return field
}

// usersOwn leaves out of a kit's state what the user cannot change. The user's fields are named OWNER.NAME.
func (c *cache) usersOwn(state any) any {
	if fields, ok := state.(map[string]any); ok && c.kit != nil {
		maps.DeleteFunc(fields, func(name string, _ any) bool { return !strings.Contains(name, ".") })
	}
	return state
}

func decoded(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value) // what is not JSON has no fields
	return value
}

// mostVaried counts the distinct values, and descends into the field that accounts for most of them.
func mostVaried(values []any) (path string, count int) {
	distinct, fields := map[string]bool{}, map[string][]any{}
	for _, value := range values {
		text, _ := json.Marshal(value)
		if object, _ := value.(map[string]any); !distinct[string(text)] {
			for name, field := range object {
				fields[name] = append(fields[name], field)
			}
		}
		distinct[string(text)] = true
	}
	if len(fields) < manyValues || len(fields) < len(distinct)/2 { // otherwise its keys are what grows
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if below, n := mostVaried(fields[name]); n > count {
				path, count = "."+name+below, n
			}
		}
	}
	if count < manyValues && len(fields) > 0 && len(fields) < manyValues {
		return "", 0 // it only combines fields that have few values each
	} else if count < manyValues {
		return "", len(distinct)
	}
	return path, count
}
