package cluster

import (
	"fmt"
	"time"

	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/spec"
)

const (
	interval  = 10 * time.Millisecond // between an answer and the next question, on the real clock
	instant   = time.Millisecond      // on the virtual clock, what a process does within it takes one question
	patience  = 5 * time.Second       // for one reply
	maxOutput = 256 << 20             // bytes from one process in one scenario
)

// A watch keeps asking a running process whom it names.
type watch struct {
	probe   probe.Probe
	watched bool
	due     time.Time // of the next question, or the end of the wait for a reply
	pending time.Time // when the question was asked that has no reply yet, or zero
	stirred bool      // it has run since then

	before  time.Time // when the last question was asked
	first   int       // the lines at the first question
	trusted time.Time // until then its last line may be from before a pause
}

func (c *Cluster) readsOutput() bool { return c.Status == "" && c.Ask == "" }

func (c *Cluster) startWatching(m *member, resumed bool) {
	now := c.clock.Now()
	m.watch = watch{probe: m.probe, watched: true, due: now.Add(instant), before: now, first: -1, trusted: now}
	if resumed && c.readsOutput() {
		m.trusted = now.Add(c.Hold)
	}
}

func (c *Cluster) unwatch(m *member) {
	if m.watched {
		m.watched = false
		m.probe.Cancel()
		c.history.forget(m.id)
	}
}

// look asks the processes whose turn it is. If an answer has changed, and the
// clock can stand, it asks the others too, and so has a snapshot of one instant.
func (c *Cluster) look() {
	now, changed := c.clock.Now(), false
	for _, m := range c.members {
		if !m.watched {
			continue
		}
		c.takeNews(m, now)
		if !m.pending.IsZero() || !now.Before(m.due) {
			changed = c.ask(m) || changed
		}
	}
	if changed {
		c.askAll()
	}
	for _, m := range c.members {
		if m.process != nil {
			c.checkAlive(m)
		}
	}
}

// askAll does nothing on the real clock.
func (c *Cluster) askAll() {
	for _, m := range c.members {
		// A process that has just been started or resumed has not run yet.
		if _, answered := c.history.last[m.id]; c.virtual != nil && m.watched && answered {
			c.ask(m)
		}
	}
}

func (c *Cluster) takeNews(m *member, now time.Time) {
	ran, printed := m.process.News()
	if printed && m.mark(now) > maxOutput {
		c.abort(&Failure{Symptom: Broken, Reason: fmt.Sprintf("process %d has printed more than %d MiB%s", m.id, maxOutput>>20, m.commandAndOutput())})
	}
	switch {
	case c.virtual == nil:
	case c.readsOutput() && printed:
		m.due = now
	case c.readsOutput() || !ran:
	case !m.pending.IsZero():
		m.stirred = true
	case c.Sparing && c.history.goal.isMet() && c.stalled.IsZero():
	case now.Add(instant).Before(m.due):
		m.due = now.Add(instant)
	}
}

// ask puts a question, or goes on with one. It reports whether the answer has changed.
func (c *Cluster) ask(m *member) (changed bool) {
	if m.pending.IsZero() {
		m.pending, m.stirred = c.clock.Now(), false
	}
	s := sample{incarnation: m.incarnation, poll: poll{asked: m.pending}}
	try := func() bool {
		s.Answer, s.err = m.probe.Ask()
		return s.err != probe.ErrPending
	}
	if c.readsOutput() {
		try()
	} else {
		c.clock.Ask(try)
		c.work += costly
	}
	s.replied = c.clock.Now()
	m.due = s.asked.Add(patience)
	if s.err == probe.ErrPending && s.replied.Before(m.due) {
		return false
	} else if s.err == probe.ErrPending {
		m.probe.Cancel()
		s.err = fmt.Errorf("no reply within %v", patience)
	}
	m.pending = time.Time{}
	changed, hurry := c.history.record(c.interpret(m, s))
	m.before = s.asked
	m.due = s.replied.Add(c.gap(m, hurry))
	return changed
}

// gap is the time until the next question, unless the process is seen to run before.
func (c *Cluster) gap(m *member, hurry bool) time.Duration {
	gap := interval
	switch {
	case m.stirred:
		return instant
	case c.virtual != nil: // an answer can change with the time alone, as a lease ends
		return max(instant, c.Hold/8)
	case c.Ask != "":
		gap *= 5 // each question starts processes
	}
	if hurry {
		gap /= 10
	}
	return gap
}

func (c *Cluster) interpret(m *member, s sample) sample {
	h := c.history
	if last, answered := h.last[m.id]; s.err != nil && answered && c.OneShot {
		if ended, _ := m.process.Ended(); ended {
			s.Answer, s.err = last.Answer, last.err
		}
	}
	s.named = h.interpret(m.id, s.Answer)
	if s.Presumed {
		s.named = spec.Named(c.ByPrecedence()[0])
	}
	s.leads = s.err == nil && s.named.Is(m.id) && (!c.Fenced || s.Token != 0)
	if m.first < 0 {
		m.first = s.Lines
	}
	s.stale = s.asked.Before(m.trusted) && s.Lines < m.first+2 // one more line may have been under way
	for unseen := s.Unseen; unseen != nil && !m.before.Before(m.trusted); unseen = unseen.Unseen {
		if h.interpret(m.id, *unseen).Is(m.id) {
			h.tokens.record(sample{poll: poll{m.before, s.replied}, incarnation: m.incarnation, Answer: *unseen})
		}
	}
	return s
}
