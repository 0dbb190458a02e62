// Package broken holds the mistakes that real election code makes, each as a
// small variation of a reference algorithm. They show that the checks can fail.
package broken

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Mistake is a broken process. In Config, it fails Property and the reference holds it.
type Mistake struct {
	Name     string
	Config   spec.Config
	Property spec.Property
	Rules    model.Rules
}

// All returns the mistakes of the untimed world.
func All() []Mistake { return append(bullyMistakes(), ringMistakes()...) }

const single, highest, converges = spec.SingleCoordinator, spec.HighestWins, spec.Converges

var (
	three, four                    = []spec.ID{1, 2, 3}, []spec.ID{1, 2, 3, 4}
	oneCrash, twoCrashes, recovery = spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}, spec.Budget{Crashes: 1, Recoveries: 1}
)

func bullyMistakes() []Mistake {
	return []Mistake{
		mistake("no result timer", "bully", three, twoCrashes, converges, neverArmResult),
		mistake("a candidate sends no OK", "bully", three, oneCrash, single, func(s *step) {
			if s.rule == "Answer" {
				s.ignore()
			}
		}),
		mistake("a late OK unsettles a follower", "bully", four, oneCrash, converges, func(s *step) {
			if s.rule == "IgnoreOK" && s.from.Timers.Has(spec.Silence) {
				s.out = spec.Output{Timers: spec.Armed(spec.Result)}
			}
		}),
		mistake("the coordinator answers with OK alone", "bully", four, oneCrash, converges, func(s *step) {
			if s.rule == "Remind" {
				s.withhold(spec.Coordinator)
			}
		}),
		mistake("an OK is remembered in the next election", "bully", three, twoCrashes, converges, func(s *step) {
			if s.rule == "Claim" && s.from.State == "got an OK" {
				s.out = spec.Output{Timers: spec.Armed(spec.Result)}
			}
			s.out.State = s.from.State
			if s.rule == "Yield" {
				s.out.State = "got an OK"
			}
		}),
		mistake("a follower names itself on suspicion", "bully", three, oneCrash, single, func(s *step) {
			if s.rule == "Suspect" {
				s.out.Leader = spec.Named(s.self)
			}
		}),
		mistake("whoever answers OK leads, and nobody announces", "bully", four, oneCrash, highest, func(s *step) {
			s.withhold(spec.Coordinator)
			if s.in.Message.Is(spec.OK) {
				s.adopt(s.in.From)
			}
		}),
		mistake("a restarted process assumes that the highest id leads", "bully", three, recovery, converges, func(s *step) {
			if s.rule == "Start" {
				s.adopt(slices.Max(s.ids))
			}
		}),
		mistake("ids are compared as text", "bully", []spec.ID{9, 10, 100}, oneCrash, converges, func(s *step) {
			s.rankBy(slices.SortedFunc(slices.Values(s.ids), func(a, b spec.ID) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }))
		}),
		mistake("positions are compared in place of ids", "bully", []spec.ID{9, 31, 2}, oneCrash, converges, func(s *step) {
			s.rankBy(s.ids)
		}),
	}
}

func ringMistakes() []Mistake {
	return []Mistake{
		mistake("only the initiator removes its message", "ring", three, twoCrashes, converges, func(s *step) {
			if m := s.in.Message; s.handlesMessage() && slices.Index(m.List, s.self) > 0 {
				s.ignore()
				s.pass(s.self, m)
			}
		}),
		mistake("no timeout on an election", "ring", three, twoCrashes, converges, neverArmResult),
		mistake("a winner below oneself is accepted", "ring", three, recovery, converges, func(s *step) {
			if w, _ := s.in.Message.Winner.ID(); s.rule == "Refuse" {
				s.announce(w, s.in.Message.List)
			}
		}),
		mistake("the initiator wins, whatever its id", "ring", three, oneCrash, highest, func(s *step) {
			if s.rule == "Decide" {
				s.announce(s.self, nil)
			}
		}),
		mistake("an initiator ends any list, not only its own", "ring", four, oneCrash, highest, func(s *step) {
			if s.rule == "Join" && s.from.Timers.Has(spec.Result) {
				s.announce(max(s.self, slices.Max(s.in.Message.List)), nil)
			}
		}),
		mistake("a dead successor is not skipped", "ring", three, oneCrash, converges, func(s *step) {
			if s.rule == "Bypass" {
				s.ignore()
			}
		}),
		mistake("a dead process's candidacy is forwarded", "ring-active", four, twoCrashes, converges, func(s *step) {
			if s.rule == "Withdraw" && s.handlesMessage() {
				s.follow(s.self, s.ids, spec.Input{Op: spec.OpReceive, From: s.self, Message: s.in.Message})
			} else if s.rule == "Withdraw" {
				s.pass(s.in.To, s.in.Message)
			}
		}),
	}
}

// Named returns the mistake with a name, from All or Timed.
func Named(name string) Mistake {
	all := append(All(), Timed()...)
	return all[slices.IndexFunc(all, func(m Mistake) bool { return m.Name == name })]
}

func neverArmResult(s *step) { s.out.Timers &^= spec.Armed(spec.Result) }
