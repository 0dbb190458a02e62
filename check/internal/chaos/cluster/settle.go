package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// A Phase is some faults and the calm after them.
type Phase struct {
	Faults    []string  `json:"faults"`
	Leader    spec.Name `json:"leader"` // whom the largest group named, or should have; nobody in a minority
	Converged bool      `json:"converged"`
	Millis    float64   `json:"ms"`              // if so, from the last fault until the agreement that lasted
	Token     uint64    `json:"token,omitempty"` // with which it then led
	Relapses  int       `json:"relapses"`        // agreements that did not last
	Among     []spec.ID `json:"among,omitempty"` // the largest group, if other processes were running too
	Majority  bool      `json:"majority,omitempty"`
	RoleOnly  bool      `json:"role_only,omitempty"` // some process said only whether it leads, and named nobody else
}

// Settle demands that each group of running processes that can reach each other
// comes to agree on the winner among them, and keeps to it. Where a majority
// is needed, none may lead in a smaller group.
func (c *Cluster) Settle() error {
	var groups []group
	running := c.running(c.IDs)
	for _, id := range running {
		side := func(a spec.ID) []spec.ID {
			return slices.DeleteFunc(slices.Clone(running), func(b spec.ID) bool { return !c.reaches(a, b) })
		}
		ids := side(id)
		if slices.ContainsFunc(ids, func(other spec.ID) bool { return !slices.Equal(side(other), ids) }) {
			return errors.New(`the cuts leave no separate groups: say who must agree, as in "settle 1 2" or "settle majority"`)
		} else if ids[0] == id {
			groups = append(groups, c.group(ids))
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return len(b.ids) - len(a.ids) })
	return c.settle(groups)
}

// SettleAmong is Settle for one group, whatever the others do.
func (c *Cluster) SettleAmong(ids []spec.ID) error {
	ids = c.running(ids)
	if len(ids) == 0 {
		return errors.New("none of them is running")
	}
	return c.settle([]group{c.group(ids)})
}

// SettleMajority demands that one process leads, whichever, and that a majority names it.
func (c *Cluster) SettleMajority() error {
	g := group{ids: c.running(c.IDs), need: len(c.IDs)/2 + 1}
	if len(g.ids) < g.need {
		return errors.New("no majority is running")
	}
	return c.settle([]group{g})
}

// running returns those of ids that run, by precedence.
func (c *Cluster) running(ids []spec.ID) []spec.ID {
	return slices.DeleteFunc(c.ByPrecedence(), func(id spec.ID) bool { return !slices.Contains(ids, id) || c.State(id) != Running })
}

func (c *Cluster) group(ids []spec.ID) group {
	if len(ids) < c.Quorum() {
		return group{ids: ids}
	} else if c.Winner == spec.Any {
		return group{ids: ids, need: len(ids)}
	}
	return group{ids, len(ids), spec.Named(ids[0])}
}

func (c *Cluster) settle(groups []group) error {
	if groups == nil {
		return errors.New("no process is running")
	}
	running, largest := c.running(c.IDs), groups[0]
	c.nudgeIfCold()
	phase := Phase{Faults: c.faults, Leader: largest.winner, Majority: 0 < largest.need && largest.need < len(largest.ids)}
	if len(largest.ids) < len(running) {
		phase.Among = slices.Sorted(slices.Values(largest.ids))
	}
	h, g := c.history, &goal{groups: groups, runs: map[spec.ID]run{}}
	h.goal = g
	c.askAll()
	c.await(g, &phase)
	c.forbidRace()
	h.goal, phase.Relapses = nil, g.relapses
	c.phases = append(c.phases, phase)
	c.faults, c.backoff, c.stalled = nil, 0, time.Time{}
	if phase.Converged {
		c.leader = cmp.Or(phase.Leader, c.leader)
	}
	h.log(timeline.Entry{Kind: timeline.Note, Text: phase.Ending()})
	return nil
}

func (c *Cluster) nudgeIfCold() {
	if c.coldStart && c.Nudge != "" {
		c.Sleep(c.Hold) // so that its peers listen
		c.Do("nudge", c.running(c.IDs))
	}
	c.coldStart = false
}

func (c *Cluster) deadline() time.Duration {
	return max(c.expected(), c.extended)
}

// expected leaves a program the time to sit out its longest timer, and to try twice more.
func (c *Cluster) expected() time.Duration {
	if !c.Stretch || c.virtual == nil {
		return c.Deadline
	}
	longest, _ := c.virtual.Timers()
	return max(c.Deadline, (3*longest + c.Hold).Round(time.Second))
}

// extend doubles a deadline that has passed, for as long as that is cheap. A program that
// polls the clock sets no timer for a long timeout, and a late agreement is then a doubt, and no failure.
func (c *Cluster) extend(work int) {
	const longest, mostWork = 10 * time.Minute, 3000
	if c.Stretch && c.virtual != nil && work <= mostWork {
		c.extended = min(2*c.deadline(), longest)
	}
}

func (c *Cluster) await(g *goal, phase *Phase) {
	h := c.history
	faultAt := h.faults[len(h.faults)-1].at
	// The deadline leaves out a sleep since the fault.
	began, hold, work, restarts := c.clock.Now(), c.Hold, c.work, 0
	if c.faults == nil {
		faultAt = began
	}
	if g.groups[0].need == 0 {
		hold *= 3 // that none leads is true at once, and a wrong election takes more than one timeout
	}
	for ; !c.Over(); c.step(c.clock.Now().Add(hold)) {
		leader, from, lasted := g.agreement()
		waited := c.clock.Now().Sub(began)
		if limit := c.deadline() + c.backoff; waited > limit && (from.IsZero() || from.Sub(began) > limit) {
			c.extend(c.work - work)
		}
		deadline := c.deadline() + c.backoff // TCP may wait as long again as it has failed
		switch inTime := !from.IsZero() && from.Sub(began) <= deadline; {
		case inTime && lasted >= hold:
			phase.Converged, phase.Leader, phase.Millis = true, leader, millis(from.Sub(faultAt))
			if id, named := leader.ID(); named {
				phase.Token = g.runs[id].token
			}
			phase.RoleOnly = slices.ContainsFunc(g.groups[0].ids, func(id spec.ID) bool { return g.runs[id].roleOnly })
			c.noteTimeTaken(from.Sub(began))
			return
		case waited <= deadline, inTime && waited < 2*deadline+hold: // it may yet last
		case c.busy.After(began): // only a whole deadline with no delay can fail, and a late agreement is no pass
			began, c.found.Late = c.busy, cmp.Or(c.found.Late, ErrBusy.Error())
			restarts++
			if restarts > maxRestarts {
				c.abort(ErrBusy)
			}
		case h.heard:
			c.abort(cmp.Or[error](c.doubtfulCut(), c.disagreement(g, deadline)))
		default:
			c.abort(&Failure{Symptom: Broken, Reason: c.silence(c.member(g.groups[0].ids[0]))})
		}
	}
}

func (c *Cluster) noteTimeTaken(took time.Duration) {
	c.found.Slowest = max(c.found.Slowest, took)
	if expected := c.expected() + c.backoff; took > expected && c.found.Late == "" {
		c.found.Late = fmt.Sprintf("after %s they agreed only in %v, where their timers suggest at most %v: say with --deadline whether that is in time",
			strings.Join(c.faults, ", "), took.Round(time.Second), expected.Round(time.Second))
	}
}

// TwoLed is the reason of a failure by an overlap.
const TwoLed = "two processes led at once"

// Violation returns the failure of a cluster that must never have two leaders, or a token that falls, if there is one yet.
func (c *Cluster) Violation(overlapFails bool) *Failure {
	if violation := c.history.tokens.violation; violation != "" {
		return &Failure{Symptom: BadToken, Reason: violation}
	}
	if overlaps, _ := c.history.overlaps(c.PrintsChanges); overlapFails && overlaps != nil {
		return &Failure{Symptom: TwoLeaders, Reason: TwoLed}
	}
	return nil
}

// Ending tells how the phase ended. Its wording may change.
func (p Phase) Ending() string {
	text := fmt.Sprintf("%s after %.0f ms", p.agreement(), p.Millis)
	switch _, named := p.Leader.ID(); {
	case !p.Converged && named:
		text = fmt.Sprintf("no agreement on %v", p.Leader)
	case !p.Converged:
		text = "no agreement"
	case !named:
		text = fmt.Sprintf("the minority has no leader after %.0f ms", p.Millis)
	case p.Token != 0:
		text += fmt.Sprint(", token ", p.Token)
	}
	if p.Relapses > 0 {
		text += fmt.Sprintf(" (relapses: %d)", p.Relapses)
	}
	return text
}

func (p Phase) agreement() string {
	switch {
	case p.RoleOnly && p.Among != nil:
		return fmt.Sprintf("of %v only %v leads", p.Among, p.Leader)
	case p.RoleOnly:
		return fmt.Sprintf("only %v leads", p.Leader)
	case p.Majority:
		return fmt.Sprint("a majority names ", p.Leader)
	case len(p.Among) == 1:
		return fmt.Sprint(p.Among, " names ", p.Leader)
	case p.Among != nil:
		return fmt.Sprint(p.Among, " name ", p.Leader)
	}
	return fmt.Sprint("all name ", p.Leader)
}
