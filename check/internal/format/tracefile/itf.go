package tracefile

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

type object = map[string]any

// The types, in Apalache's syntax. None holds the empty tuple, as in Quint. That
// syntax cannot spell its type, so the type variable a stands for it.
const (
	nameType    = "None(a) | Some(Int)"
	messageType = "{ candidate: " + nameType + ", kind: Str, list: Seq(Int), winner: " + nameType + " }"
	sendType    = "{ message: " + messageType + ", to: Int }"
	inputType   = "Receive({ from: Int, message: " + messageType + " }) | Start({ id: Int, ids: Seq(Int) })" +
		" | Timeout({ timer: Str }) | Undeliverable(" + sendType + ")"
)

var varTypes = map[string]string{
	"event":    "Str",
	"step":     "None(a) | Some({ input: " + inputType + ", process: Int, rule: Str, send: Seq(" + sendType + ") })",
	"up":       "Set(Int)",
	"leader":   "Int -> (" + nameType + ")",
	"timers":   "Int -> Set(Str)",
	"inFlight": "<<Int, Int>> -> Seq(" + messageType + ")",
}

// WriteITF writes a trace of the reference in the Informal Trace Format of
// Apalache and Quint. State 0 is the cold one, and state i is the one after step i.
func WriteITF(w io.Writer, trace spec.Trace) error {
	world, states, err := worlds.Playback(trace)
	if err != nil {
		return err
	}
	var list []object
	for i, s := range states {
		state := itfState(world.Config.IDs, s)
		state["#meta"], state["event"], state["step"] = object{"index": i}, "", none
		if i > 0 {
			state["event"], state["step"] = trace.Steps[i-1].Event.String(), itfStep(trace.Steps[i-1])
		}
		list = append(list, state)
	}
	header, err := json.Marshal(headerOf(trace))
	if err != nil {
		return err
	}
	// Readers take each value of this #meta but varTypes for a string, and a state's index for a number.
	file := object{
		"#meta":  object{"format": "ITF", "description": trace.Title, "elect": string(header), "varTypes": varTypes},
		"vars":   []string{"event", "step", "up", "leader", "timers", "inFlight"},
		"states": list,
	}
	if trace.Fails == spec.Converges {
		file["loop"] = len(states) - max(trace.Loop, 1)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(file)
}

func itfState(ids []spec.ID, s model.State) object {
	up, leaders, timers, links := []any{}, []any{}, []any{}, []any{}
	for i, p := range ids {
		l := s.Processes[i]
		if l.Up {
			up = append(up, itfID(p))
		}
		leaders = append(leaders, []any{itfID(p), itfName(l.Leader)})
		timers = append(timers, []any{itfID(p), object{"#set": l.Timers.List()}})
		for _, q := range ids {
			var messages []any
			for _, f := range s.Flights {
				if f.From == p && f.To == q {
					messages = append(messages, itfMessage(f.Message))
				}
			}
			if messages != nil {
				links = append(links, []any{object{"#tup": []any{itfID(p), itfID(q)}}, messages})
			}
		}
	}
	return object{"up": object{"#set": up}, "leader": object{"#map": leaders}, "timers": object{"#map": timers}, "inFlight": object{"#map": links}}
}

func itfStep(step spec.Step) object {
	p, acted := step.Process.ID()
	if !acted {
		return none
	}
	in := step.Input
	input := map[spec.Op]object{
		spec.OpStart:         variant("Start", object{"id": itfID(in.ID), "ids": itfIDs(in.IDs)}),
		spec.OpReceive:       variant("Receive", object{"from": itfID(in.From), "message": itfMessage(in.Message)}),
		spec.OpTimeout:       variant("Timeout", object{"timer": in.Timer}),
		spec.OpUndeliverable: variant("Undeliverable", object{"to": itfID(in.To), "message": itfMessage(in.Message)}),
	}[in.Op]
	sends := []any{}
	for _, send := range step.Output.Send {
		sends = append(sends, object{"to": itfID(send.To), "message": itfMessage(send.Message)})
	}
	return variant("Some", object{"process": itfID(p), "input": input, "send": sends, "rule": step.Rule})
}

func itfMessage(m spec.Message) object {
	record := object{"kind": m.Kind}
	for field, value := range reflect.ValueOf(m).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch value := value.Interface().(type) {
		case spec.Name:
			record[name] = itfName(value)
		case []spec.ID:
			record[name] = itfIDs(value)
		}
	}
	return record
}

var none = variant("None", object{"#tup": []any{}})

func variant(tag string, value any) object { return object{"tag": tag, "value": value} }

func itfID(id spec.ID) object { return object{"#bigint": fmt.Sprint(id)} }

func itfIDs(ids []spec.ID) []any {
	list := []any{}
	for _, id := range ids {
		list = append(list, itfID(id))
	}
	return list
}

func itfName(name spec.Name) object {
	if id, ok := name.ID(); ok {
		return variant("Some", itfID(id))
	}
	return none
}
