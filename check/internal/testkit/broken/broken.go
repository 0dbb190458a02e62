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
	Number   int // two mistakes of one kind share a number
	Name     string
	Config   spec.Config
	Property spec.Property
	Rules    model.Rules
}

// All returns the mistakes in the order of their numbers.
func All() []Mistake { return append(bullyMistakes(), ringMistakes()...) }

const single, highest, converges = spec.SingleCoordinator, spec.HighestWins, spec.Converges

var (
	three, four                    = []spec.ID{1, 2, 3}, []spec.ID{1, 2, 3, 4}
	oneCrash, twoCrashes, recovery = spec.Budget{Crashes: 1}, spec.Budget{Crashes: 2}, spec.Budget{Crashes: 1, Recoveries: 1}
)

func bullyMistakes() []Mistake {
	return []Mistake{
		mistake(1, "no result timer", "bully", three, twoCrashes, converges, neverArmResult),
		mistake(2, "a candidate sends no OK", "bully", three, oneCrash, single, func(s *step) {
			if s.rule == "Answer" {
				s.ignore()
			}
		}),
		mistake(3, "a late OK unsettles a follower", "bully", four, oneCrash, converges, func(s *step) {
			if s.rule == "IgnoreOK" && s.from.Timers.Has(spec.Silence) {
				s.out = spec.Output{Timers: spec.Armed(spec.Result)}
			}
		}),
		mistake(4, "the coordinator answers with OK alone", "bully", four, oneCrash, converges, func(s *step) {
			if s.rule == "Remind" {
				s.withhold(spec.Coordinator)
			}
		}),
		mistake(5, "an OK is remembered in the next election", "bully", three, twoCrashes, converges, func(s *step) {
			if s.rule == "Claim" && s.from.State == "got an OK" {
				s.out = spec.Output{Timers: spec.Armed(spec.Result)}
			}
			s.out.State = s.from.State
			if s.rule == "Yield" {
				s.out.State = "got an OK"
			}
		}),
		mistake(6, "a follower names itself on suspicion", "bully", three, oneCrash, single, func(s *step) {
			if s.rule == "Suspect" {
				s.out.Leader = spec.Named(s.self)
			}
		}),
		mistake(7, "whoever answers OK leads, and nobody announces", "bully", four, oneCrash, highest, func(s *step) {
			s.withhold(spec.Coordinator)
			if s.in.Message.Is(spec.OK) {
				s.adopt(s.in.From)
			}
		}),
		mistake(8, "a restarted process assumes that the highest id leads", "bully", three, recovery, converges, func(s *step) {
			if s.rule == "Start" {
				s.adopt(slices.Max(s.ids))
			}
		}),
		mistake(9, "ids are compared as text", "bully", []spec.ID{9, 10, 100}, oneCrash, converges, func(s *step) {
			s.rankBy(slices.SortedFunc(slices.Values(s.ids), func(a, b spec.ID) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }))
		}),
		mistake(9, "positions are compared in place of ids", "bully", []spec.ID{9, 31, 2}, oneCrash, converges, func(s *step) {
			s.rankBy(s.ids)
		}),
	}
}

func ringMistakes() []Mistake {
	return []Mistake{
		mistake(10, "only the initiator removes its message", "ring", three, twoCrashes, converges, func(s *step) {
			if m := s.in.Message; s.handlesMessage() && slices.Index(m.List, s.self) > 0 {
				s.ignore()
				s.pass(s.self, m)
			}
		}),
		mistake(11, "no timeout on an election", "ring", three, twoCrashes, converges, neverArmResult),
		mistake(12, "a winner below oneself is accepted", "ring", three, recovery, converges, func(s *step) {
			if w, _ := s.in.Message.Winner.ID(); s.rule == "Refuse" {
				s.announce(w, s.in.Message.List)
			}
		}),
		mistake(13, "the initiator wins, whatever its id", "ring", three, oneCrash, highest, func(s *step) {
			if s.rule == "Decide" {
				s.announce(s.self, nil)
			}
		}),
		mistake(14, "an initiator ends any list, not only its own", "ring", four, oneCrash, highest, func(s *step) {
			if s.rule == "Join" && s.from.Timers.Has(spec.Result) {
				s.announce(max(s.self, slices.Max(s.in.Message.List)), nil)
			}
		}),
		mistake(15, "a dead successor is not skipped", "ring", three, oneCrash, converges, func(s *step) {
			if s.rule == "Bypass" {
				s.ignore()
			}
		}),
		mistake(16, "a dead process's candidacy is forwarded", "ring-active", four, twoCrashes, converges, func(s *step) {
			if s.rule == "Withdraw" && s.handlesMessage() {
				s.follow(s.self, s.ids, spec.Input{Op: spec.OpReceive, From: s.self, Message: s.in.Message})
			} else if s.rule == "Withdraw" {
				s.pass(s.in.To, s.in.Message)
			}
		}),
	}
}

func neverArmResult(s *step) { s.out.Timers &^= spec.Armed(spec.Result) }
