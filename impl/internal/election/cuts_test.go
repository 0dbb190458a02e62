package election

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

const (
	size    = 5
	timeout = 64 * time.Millisecond
)

// A simulation is five fenced nodes, each a Process and a lease driver, in steps
// of a millisecond. A link that is cut loses everything, and nobody is told.
type simulation struct {
	config  Config
	ring    []spec.ID
	now     time.Duration
	random  *rand.Rand
	agenda  map[time.Duration][]func()
	cut     [size][size]bool
	arrival [size][size]time.Duration // of the last message on each link
	members [size]*member
	disks   [size]lease.Term
}

type member struct {
	*Process
	driver core.LeaseDriver
	timers map[string]time.Duration
	leader spec.Name
	token  lease.Term
	until  time.Time
}

func (s *simulation) at(at time.Duration, do func()) { s.agenda[at] = append(s.agenda[at], do) }

func (s *simulation) pass(d time.Duration) {
	for end := s.now + d; s.now < end; s.now += time.Millisecond {
		for i := 0; i < len(s.agenda[s.now]); i++ {
			s.agenda[s.now][i]()
		}
		delete(s.agenda, s.now)
	}
}

// send takes up to 7 ms, so that a round trip just fits into a round.
func (s *simulation) send(from, to spec.ID, deliver func(*member)) {
	if !s.cut[from][to] {
		s.arrival[from][to] = max(s.arrival[from][to], s.now+time.Duration(s.random.IntN(8))*time.Millisecond)
		s.at(s.arrival[from][to], func() { deliver(s.members[to]) })
	}
}

func (s *simulation) start(id spec.ID) {
	m := &member{Process: New(s.config), timers: map[string]time.Duration{}}
	m.driver = core.LeaseDriver{
		Process: core.NewLease(), Timeout: timeout,
		Now:     func() time.Time { return time.Unix(0, int64(s.now)) },
		Save:    func(term lease.Term) error { s.disks[id] = term; return nil },
		Publish: func(token lease.Term, until time.Time) bool { m.token, m.until = token, until; return false },
		Send: func(send lease.Send) {
			s.send(id, send.To, func(q *member) { q.driver.Give(lease.Input{Op: lease.OpReceive, From: id, Message: send.Message}) })
		},
	}
	s.members[id] = m
	var tick func(...lease.Input)
	tick = func(inputs ...lease.Input) {
		if s.members[id] == m {
			wait, _ := m.driver.Give(inputs...)
			s.at(s.now+min(wait, timeout/4), func() { tick() })
		}
	}
	tick(lease.Input{Op: lease.OpStart, ID: id, IDs: s.ring, Term: s.disks[id]})
	s.step(m, spec.Input{Op: spec.OpStart, ID: id, IDs: s.ring})
}

func (s *simulation) step(m *member, in spec.Input) {
	out, err := m.Step(in)
	if err != nil {
		panic(err)
	}
	for _, timer := range out.Timed.Cancel {
		delete(m.timers, timer)
	}
	for _, timer := range []string{roundTimer, backingTimer, quietTimer, overdueTimer, m.armed} { // in a fixed order
		if d, set := out.Timed.Set[timer]; set {
			m.timers[timer] = s.now + d
			s.at(s.now+d, func() {
				if at, runs := m.timers[timer]; runs && at == s.now && s.members[m.self] == m {
					delete(m.timers, timer)
					s.step(m, spec.Input{Op: spec.OpTimeout, TimerName: timer})
				}
			})
		}
	}
	if out.Leader.Is(m.self) != m.leader.Is(m.self) {
		m.driver.Give(lease.Input{Op: map[bool]lease.Op{true: lease.OpNominate, false: lease.OpResign}[out.Leader.Is(m.self)]})
	}
	m.leader = out.Leader
	for _, send := range out.Send {
		s.send(m.self, send.To, func(q *member) { s.step(q, spec.Input{Op: spec.OpReceive, From: m.self, Message: send.Message}) })
	}
}

// A view is each node's token and whom it names.
type view struct {
	tokens  [size]lease.Term
	leaders [size]spec.Name
}

func (s *simulation) view() (v view) {
	for id, m := range s.members {
		v.leaders[id] = m.leader
		if m.driver.Now().Before(m.until) {
			v.tokens[id] = m.token
		}
	}
	return v
}

func (s *simulation) fit(p int) bool {
	n := 0
	for q := range size {
		if !s.cut[p][q] && !s.cut[q][p] {
			n++
		}
	}
	return 2*n > size
}

// settle requires one holder within 15 timeouts, and then no change for 10.
func (s *simulation) settle() error {
	s.pass(15 * timeout)
	first := s.view()
	if holders := slices.DeleteFunc(slices.Clone(first.tokens[:]), func(t lease.Term) bool { return t == 0 }); len(holders) != 1 {
		return fmt.Errorf("after 15 timeouts: %v", first)
	}
	for range 10 * 8 {
		s.pass(timeout / 8)
		if s.view() != first {
			return fmt.Errorf("%v has changed to %v", first, s.view())
		}
	}
	return nil
}

// play cuts the links of a running cluster, and then restarts one node. It
// reports false, and does nothing, if the cuts leave no node fit.
func play(t *testing.T, algorithm core.Algorithm, seed uint64, cut [size][size]bool) bool {
	s := &simulation{
		config: Config{Algorithm: algorithm, Timeout: timeout, Fenced: true}, cut: cut,
		random: rand.New(rand.NewPCG(seed, 0)), agenda: map[time.Duration][]func(){},
	}
	if !slices.ContainsFunc([]int{0, 1, 2, 3, 4}, s.fit) {
		return false
	}
	s.cut = [size][size]bool{}
	for _, id := range s.random.Perm(size) {
		s.ring = append(s.ring, spec.ID(id))
	}
	for _, id := range s.ring {
		s.start(id)
	}
	s.pass(3*timeout + time.Duration(s.random.IntN(16))*time.Millisecond)
	s.cut = cut
	err := s.settle()
	if err == nil {
		s.start(spec.ID(s.random.IntN(size)))
		err = s.settle()
	}
	if err != nil {
		t.Errorf("%s on the ring %v, seed %d, with the cuts %v: %v", algorithm.Name, s.ring, seed, cut, err)
	}
	return true
}

func algorithms() []core.Algorithm {
	return slices.DeleteFunc(core.Algorithms(), func(a core.Algorithm) bool { return a.Flaw != "" })
}

// sample is how many cases there are for each that this tier takes.
func sample() int { return testenv.ByTier(37, 7, 1) }

func TestEveryCutThatLeavesAFitNodeHasASteadyLeader(t *testing.T) {
	for _, algorithm := range algorithms() {
		played := 0
		for graph := 0; graph < 1024; graph += sample() {
			var cut [size][size]bool
			for q := range size {
				for p := range q {
					cut[p][q] = graph>>(q*(q-1)/2+p)&1 == 1
					cut[q][p] = cut[p][q]
				}
			}
			if play(t, algorithm, uint64(graph), cut) {
				played++
			}
		}
		if sample() == 1 && played != 998 {
			t.Errorf("%d graphs leave a fit node", played)
		}
	}
}

func TestOneWayCutsLeaveASteadyLeader(t *testing.T) {
	for _, algorithm := range algorithms() {
		for seed := 0; seed < 300; seed += sample() {
			var cut [size][size]bool
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for range 3 + seed%10 {
				p := random.IntN(size)
				cut[p][(p+1+random.IntN(size-1))%size] = true
			}
			play(t, algorithm, uint64(seed), cut)
		}
	}
}
