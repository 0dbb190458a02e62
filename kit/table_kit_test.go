package kit

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/spec"
)

// The members take their actions from their inboxes, and send the results to themselves.
func TestTheKitDoesWhatTheTableSays(t *testing.T) {
	program := toyProgram(func(n *toy) {
		e := endpoint{listen: n.Listen, dial: n.Dial, own: n.address(n.ID), peer: n.address(3 - n.ID)}
		for action := range Inbox[string](n.Member) {
			if action == "exit" {
				return
			}
			n.Send(n.ID, e.do(action))
		}
	})
	if os.Getenv(childVariable) != "" {
		serve(t, program.create, true)
	}
	s := &session{ctx: t.Context(), test: t.Name(), dir: t.TempDir()}
	defer s.close()
	processes := [2]*process{s.process(), s.process()}
	for _, r := range readTable(t) {
		t.Run(r.name, func(t *testing.T) {
			seen := make([][]string, len(r.steps))
			// The first run takes no fault, and each other takes one of those that are offered.
			for fault, offers := 0, 0; fault <= offers; fault++ {
				w := &twoMembers{t: t, processes: processes, fault: fault}
				for i, result := range w.play(r) {
					seen[i] = append(seen[i], result)
				}
				offers = w.offers
			}
			for i, step := range r.steps {
				slices.Sort(seen[i])
				if got := slices.Compact(seen[i]); !slices.Equal(got, slices.Sorted(slices.Values(step.want))) {
					t.Errorf("step %d, %s: got %q, want %q", i+1, step.action, got, step.want)
				}
			}
		})
	}
}

// twoMembers is a world in which each message arrives at once.
type twoMembers struct {
	t             *testing.T
	processes     [2]*process
	fault, offers int

	now     time.Duration
	lives   int
	up      [2]bool
	onCrash [2][]spec.Send
	timers  [2]map[string]time.Duration
	flights []flight
	result  string
}

type flight struct {
	from int
	spec.Send
}

func (w *twoMembers) play(r row) (results []string) {
	w.start(0)
	w.start(1)
	for _, step := range r.steps {
		w.result = "ok"
		switch who := step.who; step.action {
		case "kill":
			w.up[who] = false
			w.send(who, w.onCrash[who])
		case "restart":
			w.start(who)
		default:
			w.command(who, step.action)
		}
		w.rest()
		results = append(results, w.result)
	}
	return results
}

func (w *twoMembers) start(who int) {
	w.lives++
	w.up[who], w.timers[who] = true, map[string]time.Duration{}
	w.give(who, spec.Input{Op: spec.OpStart, ID: spec.ID(who + 1), IDs: pair.IDs, Life: w.lives, Faults: []spec.EventKind{spec.Join, spec.Split}})
}

func (w *twoMembers) command(who int, action string) {
	if action != "exit" {
		w.result = "no result"
	}
	body, _ := json.Marshal(action)
	w.give(who, spec.Input{Op: spec.OpReceive, From: spec.ID(who + 1), Message: sendsOf([]packet{{kind: "string", Body: body}})[0].Message})
}

func (w *twoMembers) give(who int, in spec.Input) {
	out, err := w.processes[who].Step(in)
	for err == nil && out.Timed.Ask != "" {
		out, err = w.processes[who].Step(w.answer(out.Timed.Ask))
	}
	if err != nil || out.Timed.Error != "" {
		w.t.Fatal(err, out.Timed.Error)
	}
	for _, name := range out.Timed.Cancel {
		delete(w.timers[who], name)
	}
	maps.Copy(w.timers[who], out.Timed.Set)
	w.onCrash[who] = out.Timed.OnCrash
	w.send(who, out.Send)
}

func (w *twoMembers) answer(question spec.Op) spec.Input {
	if question == spec.OpTime {
		return spec.Input{Op: spec.OpTime, Now: w.now}
	}
	w.offers++
	if w.offers == w.fault {
		return spec.Input{Op: spec.OpChoice, Choice: 1}
	}
	return spec.Input{Op: spec.OpChoice}
}

func (w *twoMembers) send(from int, sends []spec.Send) {
	for _, send := range sends {
		w.flights = append(w.flights, flight{from, send})
	}
}

// rest delivers every message, and then lets a call that still waits time out.
func (w *twoMembers) rest() {
	w.deliver()
	for who, timers := range w.timers {
		for _, name := range slices.Sorted(maps.Keys(timers)) {
			w.now += timers[name]
			delete(timers, name)
			w.give(who, spec.Input{Op: spec.OpTimeout, TimerName: name})
			w.deliver()
		}
	}
}

func (w *twoMembers) deliver() {
	for len(w.flights) > 0 {
		f, to := w.flights[0], int(w.flights[0].To)-1
		w.flights = w.flights[1:]
		switch {
		case to == f.from:
			w.result = unpack[string](packetOf(0, f.Message))
		case w.up[to]:
			w.give(to, spec.Input{Op: spec.OpReceive, From: spec.ID(f.from + 1), Message: f.Message})
		case w.up[f.from]:
			w.give(f.from, spec.Input{Op: spec.OpUndeliverable, To: f.To, Message: f.Message})
		}
	}
}
