package search

import (
	"fmt"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/internal/faults"
)

// An action is steps, with "; " between them. In them, WHILE is a random time
// of up to a hold, and MOMENT the time of a stall.
type action struct {
	steps string
	kind  faults.Kind
	fits  func(Point) bool // nil if it can be aimed at any message
	cost  float64          // the plainer failures are to be found first
}

func (a action) canBeAimed(at Point) bool {
	if at.Unheard && (a.fits != nil || strings.Contains(a.steps, "receiver")) {
		return false
	}
	return a.fits == nil || a.fits(at)
}

// canFollow is false where the action would mostly find nothing to do.
func (a action) canFollow(e episode) bool {
	switch a.steps {
	case "recover":
		return e.needsRecovery()
	case "kill leader":
		return !e.needsRecovery()
	}
	return true
}

// openings are the first faults of episodes.
var openings = []action{
	{steps: "kill leader", kind: faults.Crash},
	{steps: "restart leader", kind: faults.Restart},
	{steps: "pause leader", kind: faults.Pause, cost: 0.3},
	{steps: "cut leader from others", kind: faults.Cut, cost: 0.3},
	{steps: "kill successor", kind: faults.Crash, cost: 0.5},
	{steps: "kill leader successor", kind: faults.Crash, cost: 0.5},
	{steps: "restart successor", kind: faults.Restart, cost: 0.5},
	{steps: "restart last", kind: faults.Restart, cost: 0.5},
	{steps: "kill last", kind: faults.Crash, cost: 0.7},
	{steps: "restart all", kind: faults.Restart, cost: 0.7},
	{steps: "pause successor", kind: faults.Pause, cost: 0.7},
	{steps: "cut last from others", kind: faults.Cut, cost: 0.7},
}

func isDatagram(p Point) bool { return p.Kind == network.Datagram }
func isSegment(p Point) bool  { return p.Kind == network.Segment && p.Label != "1 bytes" }
func hasData(p Point) bool    { return p.Kind != network.Connect }

// aimed are the faults that follow an awaited message.
var aimed = []action{
	{steps: "kill sender", kind: faults.Crash},
	{steps: "kill receiver", kind: faults.Crash},
	{steps: "restart sender", kind: faults.Restart, cost: 0.2},
	{steps: "restart receiver", kind: faults.Restart, cost: 0.2},
	{steps: "kill leader", kind: faults.Crash, cost: 0.6},
	{steps: "recover", kind: faults.Restart, cost: 0.2},
	{steps: "pause sender", kind: faults.Pause, cost: 0.4},
	{steps: "pause receiver", kind: faults.Pause, cost: 0.4},
	{steps: "pause receiver; sleep WHILE; resume receiver", kind: faults.Pause, cost: 0.6},
	{steps: "cut sender from others", kind: faults.Cut, cost: 0.6},
	{steps: "cut sender from receiver; sleep WHILE; heal", kind: faults.Cut, cost: 0.6},
	{steps: "drop", kind: faults.Loss, fits: isDatagram, cost: 0.2},
	{steps: "duplicate", kind: faults.Duplicate, fits: isDatagram, cost: 0.3},
	{steps: "duplicate WHILE", kind: faults.Duplicate, fits: isDatagram, cost: 0.8},
	{steps: "overtake WHILE", kind: faults.Reorder, fits: isDatagram, cost: 0.3},
	{steps: "join", kind: faults.Framing, fits: func(p Point) bool { return isSegment(p) && p.Followed }, cost: 0.6},
	{steps: "split", kind: faults.Framing, fits: isSegment, cost: 1.2},
	{steps: "stall MOMENT", kind: faults.Stall, fits: hasData, cost: 0.3},
}

// timed are the faults that follow another after a random time, and so fall between timeouts.
var timed = []action{
	{steps: "kill successor", kind: faults.Crash, cost: 0.5},
	{steps: "restart successor", kind: faults.Restart, cost: 0.5},
	{steps: "restart last", kind: faults.Restart, cost: 0.7},
	{steps: "pause successor", kind: faults.Pause, cost: 0.7},
	{steps: "recover", kind: faults.Restart},
}

func (p *Planner) while() string {
	return (time.Duration(p.random.Int64N(int64(p.Hold))).Truncate(time.Millisecond) + time.Millisecond).String()
}

// move returns an action after the step that aims it.
func (p *Planner) move(aim string, a action, target string) move {
	moment := min(20*time.Millisecond, max(time.Millisecond, p.Hold/50).Truncate(time.Millisecond))
	steps := strings.NewReplacer("WHILE", p.while(), "MOMENT", moment.String()).Replace(aim + "; " + a.steps)
	m := move{steps: strings.Split(steps, "; "), kinds: faults.Kinds{a.kind}, name: strings.TrimSpace(target + " " + a.steps)}
	if a.kind == faults.Restart {
		m.kinds = append(m.kinds, faults.Crash)
	}
	return m
}

// await is the step that waits for a point again. Where any process may win, the ids change from run to run.
func (p *Planner) await(at Point) string {
	link := fmt.Sprint(at.From, " to ", at.To)
	if p.AnyWinner {
		link = "all to all"
	}
	within := (2*at.After + p.Hold).Truncate(time.Second) + time.Second
	return fmt.Sprintf("await %s saying %s within %v", link, at.Label, min(within, time.Hour))
}
