// Package cluster runs real processes, injects faults, and watches whom they name.
package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// A Config describes a cluster.
type Config struct {
	template.Template
	Format  probe.Format
	Post    string // the body of a question at the URL, or ""
	Name    string // the form in which processes speak of each other; if "", the usual ones
	IDs     []spec.ID
	Dir     string // has each process's folder and output
	WorkDir string // where commands run

	Winner        spec.Winner
	Majority      bool // a minority must have no leader
	Fenced        bool // to lead takes a token
	PrintsChanges bool // a printed claim to lead is true until the next line that matches
	StartsAgreed  bool // a process that has printed nothing names the one that should win
	OneShot       bool // a process may end with status 0, and its last answer then stands

	Deadline time.Duration // for agreement to begin
	Stretch  bool          // the deadline grows with the timers that the program sets

	// Sparing asks less often while all agree, where that costs a request or a
	// command. A relapse or an overlap that is short may then go unseen.
	Sparing bool
	Hold    time.Duration // for which it must last
}

// Quorum is the fewest processes that must find a leader among themselves.
func (c Config) Quorum() int {
	if c.Majority {
		return len(c.IDs)/2 + 1
	}
	return 1
}

// ByPrecedence returns the ids from the one that should win. If any may, the highest is first.
func (c Config) ByPrecedence() []spec.ID {
	ids := slices.Sorted(slices.Values(c.IDs))
	if c.Winner != spec.Lowest {
		slices.Reverse(ids)
	}
	return ids
}

// A Symptom is a kind of failure.
type Symptom string

// The symptoms.
const (
	Broken      Symptom = "broken" // it is no fault of election: a wrong command would do the same
	NoAgreement Symptom = "no agreement"
	TwoLeaders  Symptom = "two leaders"
	Race        Symptom = "race" // two leaders, after a stall that must not give any
	BadToken    Symptom = "bad token"
)

// A Failure is the fault of the program under test.
type Failure struct {
	Symptom Symptom
	Reason  string
	Advice  string // on a flag whose lack would give the same
}

func (f *Failure) Error() string { return f.Reason }

// A Cluster is driven by one goroutine. Its methods return an error only when
// they are misused. What else goes wrong ends the scenario, and Close returns it.
type Cluster struct {
	Config
	network network.Network
	clock   clock.Clock
	virtual clock.Virtual // the same, or nil
	ctx     context.Context
	abort   context.CancelCauseFunc
	members []*member
	history *history

	phases    []Phase
	faults    []string      // since the last phase
	leader    spec.Name     // in the last phase that had one
	coldStart bool          // all have been down since the last phase or nudge
	backoff   time.Duration // how long the network was faulty, if it has healed since the last phase
	stalled   time.Time     // since when no overlap is excused, in this phase
	extended  time.Duration // the deadline, once it has been doubled
	busy      time.Time     // when the harness was last delayed by BusyLag or more
	work      int           // a measure of the real time that has been spent: one for each step, and more for what is costly
	inForce   []fault
	found     Findings

	sentByTheEnd int // messages
}

// New prepares a cluster in which every process is down. --prepare runs on the
// real clock. If virtual is not nil, it then gives the clock for all the rest.
func New(ctx context.Context, config Config, net network.Network, virtual func() (clock.Virtual, error)) (_ *Cluster, err error) {
	c := &Cluster{Config: config, network: net, clock: clock.Real(net)}
	c.ctx, c.abort = context.WithCancelCause(ctx)
	c.history = newHistory(func() time.Time { return c.clock.Now() })
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if !c.Format.LearnsNames() {
		c.history.names, err = c.spellings()
		if err != nil {
			return nil, err
		}
	}
	for _, id := range c.IDs {
		if err := c.add(id); err != nil {
			return nil, err
		}
	}
	c.prepare()
	if virtual != nil {
		c.virtual, err = virtual()
		if err != nil {
			return nil, err
		}
		c.clock, c.history.exact = c.virtual, true
	}
	c.history.began = c.clock.Now()
	return c, nil
}

// Findings are what a cluster showed.
type Findings struct {
	Phases             []Phase
	Overlaps, Possible []Overlap
	Effects            []Effect
	Idle               []string      // the faults of the network that met no packet, nor did their reverse
	BadToken           string        // says how the tokens first failed to rise, if they did
	Lag                time.Duration // for which the harness itself was delayed, at least
	Faults             int
	Elapsed, Slowest   time.Duration // in all, and for one agreement
	Late               string        // tells of the first extension of the deadline
	Deadline           time.Duration // as it had grown by the end

	// Only the virtual clock knows these.
	LongestExpired time.Duration // of the program's timers
	Unserved       []string
	Written        []string `json:"-"` // files
	Spins          bool     // a thread has run for long without waiting
}

// Close kills every process, and returns what was seen and the first error.
func (c *Cluster) Close() (Findings, error) {
	err := context.Cause(c.ctx)
	c.countEffects()
	h, f := c.history, &c.found
	h.log(timeline.Entry{Kind: timeline.Note, Text: "the end"})
	for _, m := range c.members {
		c.unwatch(m)
		m.mark(c.clock.Now())
		h.entries = append(h.entries, m.printedLines(h.began)...)
	}
	f.Phases, f.BadToken = c.phases, h.tokens.violation
	f.Elapsed, f.Deadline = c.clock.Now().Sub(h.began), c.deadline()
	f.Overlaps, f.Possible = h.overlaps(c.PrintsChanges)
	if c.virtual != nil {
		_, f.LongestExpired = c.virtual.Timers()
		f.Unserved, f.Written, f.Spins = c.virtual.Unserved(), c.virtual.Written(), c.virtual.Spins()
	}
	_, c.sentByTheEnd = c.Messages()
	c.abort(nil)
	for _, m := range c.members {
		c.kill(m)
		m.output.Close()
	}
	return *f, err
}

// Timeline is for after Close.
func (c *Cluster) Timeline() []timeline.Entry {
	return timeline.Sort(slices.Concat(c.history.entries, c.messageEntries()))
}

// Over reports whether the scenario has ended early.
func (c *Cluster) Over() bool { return c.ctx.Err() != nil }

func (c *Cluster) check(err error) {
	if err != nil {
		c.abort(err)
	}
}

// note records a fault that is about to happen.
func (c *Cluster) note(e timeline.Entry) {
	c.faults = append(c.faults, e.Text)
	c.history.faults = append(c.history.faults, event{e.Text, c.clock.Now()})
	e.Kind = timeline.Fault
	if e.Text != "heal" && e.Look != timeline.Unknown && !strings.HasPrefix(e.Text, "nudge") { // these end a fault, or are none
		c.found.Faults++
	}
	c.history.log(e)
}

// Ranked returns the ids by precedence, but with the last agreed leader first.
func (c *Cluster) Ranked() []spec.ID {
	ids := c.ByPrecedence()
	if leader, ok := c.leader.ID(); ok {
		return append([]spec.ID{leader}, slices.DeleteFunc(ids, c.leader.Is)...)
	}
	return ids
}

// Sleep lets time pass.
func (c *Cluster) Sleep(d time.Duration) {
	for until := c.clock.Now().Add(d); !c.Over() && c.clock.Now().Before(until); {
		c.step(until)
	}
}

// A question, or a slice of a busy loop, takes about as long as so many steps.
const costly = 10

// step lets time pass, but not beyond limit or the next question, and then looks at the processes.
func (c *Cluster) step(limit time.Time) {
	for _, m := range c.members {
		if m.watched && m.due.Before(limit) {
			limit = m.due
		}
	}
	began := c.clock.Now()
	c.clock.Step(limit)
	if c.virtual == nil {
		c.noteLag(time.Since(began) - clock.Tick)
	}
	c.work++
	if c.virtual != nil && c.virtual.Spins() {
		c.work += costly
	}
	c.look()
}
