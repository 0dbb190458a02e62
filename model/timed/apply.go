package timed

import (
	"slices"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Apply returns the state after an event. A Tick may be of any length that misses no bound.
func (w World) Apply(s State, e spec.Event) (State, spec.Step, error) {
	must, _ := w.slack(s)
	if !slices.ContainsFunc(w.Enabled(s), func(enabled spec.Event) bool {
		return enabled == e || enabled.Kind == spec.Tick && e == spec.Event{Kind: spec.Tick, N: e.N} && 1 <= e.N && e.N <= min(must, maxTicks)
	}) {
		return s, spec.Step{}, &model.DisabledError{Event: e, Reason: "the timed world does not allow it here"}
	}
	s.Processes, s.Flights = slices.Clone(s.Processes), slices.Clone(s.Flights)
	if IsFault(e.Kind) {
		s.Since = 0
	}
	p, q, head := w.place(e.P), w.place(e.Q), s.head(e.P, e.Q)
	switch e.Kind {
	case spec.Start, spec.Recover:
		life := 0
		if e.Kind == spec.Recover {
			s.Left.Recoveries--
			life = w.Base.Config.Recoveries - s.Left.Recoveries
		}
		return w.give(s, e, p, w.Start(e.P, s.Processes[p], life))
	case spec.Deliver:
		m := s.Flights[head].Message
		if s.Flights = slices.Delete(s.Flights, head, head+1); s.Processes[q].Up {
			return w.give(s, e, q, spec.Input{Op: spec.OpReceive, From: e.P, Message: m})
		}
		return w.give(s, e, p, spec.Input{Op: spec.OpUndeliverable, To: e.Q, Message: m})
	case spec.Timeout:
		return w.give(s, e, p, spec.Input{Op: spec.OpTimeout, TimerName: e.TimerName})
	case spec.Clock:
		return w.give(s, e, p, spec.Input{Op: spec.OpTime, Now: time.Duration(s.Clock) * w.Tick()})
	case spec.Duplicate, spec.Reorder, spec.Join, spec.Split, spec.Stall:
		*s.Offers.Budget(e.Kind)--
		return w.give(s, e, p, spec.Input{Op: spec.OpChoice, Choice: 1})
	case spec.Choose, spec.Decline:
		return w.give(s, e, p, spec.Input{Op: spec.OpChoice, Choice: e.N})
	case spec.Tick:
		if must != Never { // otherwise nothing is left to happen, and the state stays as it is
			w.pass(&s, e.N)
		}
	case spec.Crash:
		s.Left.Crashes--
		w.send(&s, e.P, spec.Output{Send: s.Processes[p].OnCrash})
		s.Processes[p] = s.Processes[p].Crashed()
		w.stop(&s, e.P)
	case spec.Lose:
		s.Flights = slices.DeleteFunc(s.Flights, losable(e.P, e.Q))
	case spec.Drop:
		s.Left.Drops--
		s.Flights = slices.Delete(s.Flights, head, head+1)
	case spec.Cut, spec.Heal:
		n := len(s.Processes)
		if s.Severed ^= 1<<(p*n+q) | 1<<(q*n+p); e.Kind == spec.Cut {
			s.Cuts--
		}
		s.Flights = slices.DeleteFunc(slices.DeleteFunc(s.Flights, losable(e.P, e.Q)), losable(e.Q, e.P))
		for i, f := range s.Flights {
			if f.From == e.P && f.To == e.Q || f.From == e.Q && f.To == e.P {
				s.Flights[i].Latest = w.StreamDelay(e.Kind == spec.Cut)
			}
		}
	case spec.Pause:
		s.Pauses--
		s.Processes[p].Paused = w.LongestPause() + 1
	case spec.Resume:
		s.Processes[p].Paused = 0
	}
	return s, spec.Step{Event: e}, nil
}

// LongestPause returns how many ticks a pause may last.
func (w World) LongestPause() int {
	w.Base.Config.Timing.Punctual = false
	return w.timer("", w.timing().Pause).Latest - w.Latency()
}

// StreamDelay returns how many ticks a stream's message may take, from a cut or from a heal.
// A cut must heal by then, or the messages that wait in it would be endless.
func (w World) StreamDelay(cut bool) int {
	if cut {
		return max(w.LongestPause(), w.Latency())
	}
	return w.Latency()
}

func (w World) pass(s *State, ticks int) {
	for i, p := range s.Processes {
		s.Processes[i] = p.After(ticks)
	}
	for i, f := range s.Flights {
		s.Flights[i].Latest = max(0, f.Latest-ticks)
	}
	if s.Now, s.Since = s.Now+ticks, s.Since+ticks; w.timing().Clock {
		s.Clock = s.Now
	}
}

// stop clears the links after p has gone down: nothing comes back to it, and a
// message to a process that is down stays only to come back.
func (w World) stop(s *State, p spec.ID) {
	for i, f := range s.Flights {
		s.Flights[i].Refusal = f.Refusal && f.From != p
	}
	s.Flights = slices.DeleteFunc(s.Flights, func(f Flight) bool { return !f.Refusal && !s.Processes[w.place(f.To)].Up })
}

// give hands the process at place p an input, and puts what it sends in flight.
func (w World) give(s State, e spec.Event, p int, in spec.Input) (State, spec.Step, error) {
	id := w.Base.Config.IDs[p]
	after, out, rule, err := w.Give(id, s.Processes[p], in)
	if err != nil {
		return s, spec.Step{}, err
	}
	s.Processes[p] = after
	w.send(&s, id, out)
	if !after.Up {
		w.stop(&s, id)
	}
	return s, spec.Step{Event: e, Process: spec.Named(id), Input: in, Output: out, Rule: rule}, nil
}

// send puts the messages of an output in flight.
func (w World) send(s *State, from spec.ID, out spec.Output) {
	refusal := out.Timed.Refusals || w.Base.Config.Refusals
	for _, send := range out.Send {
		q := w.place(send.To)
		f := Flight{&model.Flight{From: from, To: send.To, Message: send.Message}, w.Delay(out), refusal, send.Stream}
		cut := s.IsCut(w.place(from), q)
		if cut {
			f.Latest = w.StreamDelay(true)
		}
		if (!cut || send.Stream) && (refusal || s.Processes[q].Up) {
			s.Flights = append(s.Flights, f)
		}
	}
}
