package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

type fault struct {
	name string
	aim  aim

	// apply reports false, and does nothing, if the fault does not fit the machine now.
	apply func(*cluster, *machine) bool
}

type aim int

const (
	anyMember aim = iota // at once, whatever else is under way
	worker               // once a command runs
	either
)

const stop, kill = syscall.SIGSTOP, syscall.SIGKILL

var faults = []fault{
	{"power off", either, (*cluster).losePower},
	{"freeze", either, (*cluster).freeze},
	{"shut down", either, signals(syscall.SIGTERM, 0)},
	{"kill the node", either, signals(kill, 0)},
	{"pause the node", either, signals(stop, 0)},
	{"kill the guard", worker, signals(0, kill)},
	{"kill both", worker, signals(kill, kill)},
	{"pause both", worker, signals(stop, stop)},
	{"pause the node and kill the guard", worker, signals(stop, kill)},
	{"kill the command", worker, (*cluster).killCommand},
	{"resign", worker, (*cluster).resign},
	{"cut off", either, links(network.Cut, true)},
	{"cut one way", either, links(network.Cut, false)},
	{"hold back", either, links(network.Hold, true)},
	{"refuse", either, links(network.Refuse, true)},
	{"delay", either, links(network.Delay, false)},
	{"lose packets", either, links(network.Lose, true)},
	{"empty or restore folders", anyMember, (*cluster).loseFolders},
	{"set-members", anyMember, (*cluster).changeMembers},
	{"set-members", anyMember, (*cluster).changeMembers}, // a change takes several
	{"set-members", anyMember, (*cluster).changeMembers},
}

// playRound tries each fault once, in a random order, and then waits for calm.
func (c *cluster) playRound() {
	for _, f := range shuffled(c.random, faults) {
		m := c.machine(pick(c.random, c.members))
		if f.aim == worker || f.aim == either && c.random.IntN(2) == 0 {
			m = c.awaitWorker()
		}
		if f.apply(c, m) {
			c.note("fault: %s (%d)", f.name, m.id)
			c.counts[f.name]++
			c.counts["faults"]++
			c.sleep(c.upTo(timeout))
		}
	}
	c.calm()
}

// awaitWorker returns the last worker if no command has come to run in a while.
func (c *cluster) awaitWorker() *machine {
	for range 16 {
		if c.worker.runs() && c.worker.works() {
			break
		}
		c.sleep(timeout / 4)
	}
	return c.worker
}

func (c *cluster) upTo(limit time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(limit)))
}

// later makes a fault last from no time to longer than any failover.
func (c *cluster) later(m *machine, do func()) {
	m.repairs = append(m.repairs, repair{c.clock.Now().Add(c.upTo(3 * timeout)), do})
}

func (m *machine) runs() bool { return m.node() != 0 && !m.frozen }

func (c *cluster) losePower(m *machine) bool {
	if m.process == nil {
		return false
	}
	c.powerOff(m)
	c.later(m, func() { c.boot(m) })
	return true
}

func (c *cluster) freeze(m *machine) bool {
	if !m.runs() {
		return false
	}
	m.process.Pause()
	m.frozen = true
	c.later(m, func() {
		c.note("%d thaws", m.id)
		m.process.Resume()
		m.frozen, m.thawed = false, c.clock.Now()
		m.repairs = append(m.repairs, repair{m.thawed.Add(moment), c.expectOneWorker})
	})
	return true
}

// signals returns a fault that signals the node and its guard at one instant.
func signals(toNode, toGuard syscall.Signal) func(*cluster, *machine) bool {
	return func(c *cluster, m *machine) bool {
		if !m.runs() || toGuard != 0 && !m.works() {
			return false
		}
		node := m.node()
		c.signal(m, func() {
			if toGuard != 0 {
				syscall.Kill(m.guard, toGuard)
			}
			syscall.Kill(node, toNode)
		})
		c.later(m, func() {
			if m.node() == node {
				c.signal(m, func() { syscall.Kill(node, syscall.SIGCONT) })
			}
			c.supervise(m)
		})
		return true
	}
}

// signal holds the machine while send runs, so that the clock sees all that follows.
func (c *cluster) signal(m *machine, send func()) {
	if m.frozen {
		send()
		return
	}
	m.process.Pause()
	send()
	m.process.Resume()
}

// supervise restarts a machine once its node has ended. It leaves a command that
// has outlived its node, since to kill that would hide a failure.
func (c *cluster) supervise(m *machine) {
	if m.node() == 0 && !m.works() {
		c.powerOff(m)
		c.boot(m)
	}
}

func (c *cluster) killCommand(m *machine) bool {
	if !m.runs() || !m.works() {
		return false
	}
	c.signal(m, func() { syscall.Kill(m.command, kill) })
	c.later(m, func() { c.supervise(m) })
	return true
}

func (c *cluster) resign(m *machine) bool {
	if !m.runs() || !m.works() {
		return false
	}
	args := []string{c.elect, "node", "resign", "--control", m.file("socket"), "--wait", "1s"}
	if c.random.IntN(2) == 0 {
		args = append(args, "--to", fmt.Sprint(pick(c.random, m.peers)))
	}
	c.exec(m, false, "", args...)
	return true
}

// links returns a fault between a machine and some of the others, most often all.
func links(kind network.Kind, bothWays bool) func(*cluster, *machine) bool {
	return func(c *cluster, m *machine) bool {
		if m.process == nil {
			return false
		}
		f := network.Fault{Kind: kind, From: []spec.ID{m.id}, BothWays: bothWays, Delay: c.upTo(timeout), Percent: 30}
		for _, other := range c.machines {
			if c.random.IntN(5) > 0 {
				f.To = append(f.To, other.id)
			}
		}
		if c.random.IntN(2) == 0 {
			f.From, f.To = f.To, f.From
		}
		_, err := c.network.Apply(f)
		must(err)
		c.note("%v", f)
		c.heal = c.clock.Now().Add(c.upTo(3 * timeout))
		return true
	}
}

// loseFolders loses one folder, or else those of a majority. Then all nodes stop
// first, as the manual asks, and those that still know the last token return late.
// The manual forbids both during a change.
func (c *cluster) loseFolders(m *machine) bool {
	if !c.settled || !slices.Contains(c.members, m.id) {
		return false
	}
	lost := []spec.ID{m.id}
	if c.random.IntN(2) == 0 {
		members, majority := shuffled(c.random, c.members), len(c.members)/2+1
		lost = members[:majority]
		for _, id := range members[majority:] {
			kept := c.machine(id)
			c.powerOff(kept)
			kept.repairs = []repair{{c.clock.Now().Add(6 * timeout), func() { c.boot(kept) }}}
		}
	}
	for _, id := range lost {
		c.powerOff(c.machine(id))
	}
	for _, id := range lost {
		m := c.machine(id)
		must(os.RemoveAll(m.file("data")))
		if c.random.IntN(2) == 0 {
			c.note("%d has a folder from a backup", id)
			must(os.Mkdir(m.file("data"), 0o700))
			must(os.WriteFile(m.termFile(), m.backup, 0o600))
		} else {
			c.note("%d has an empty folder", id)
		}
		c.later(m, func() { c.boot(m) })
	}
	c.settled = false
	return true
}

func (m *machine) termFile() string { return filepath.Join(m.file("data"), "term") }

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// changeMembers gives the newest list to one more machine. It may first choose a
// new list, even once in the middle of a change.
func (c *cluster) changeMembers(*machine) bool {
	if c.settled || c.mayChangeAgain() && c.random.IntN(2) == 0 {
		c.chooseMembers()
	}
	if len(c.pending) == 0 {
		return false
	}
	m := c.machine(c.pending[0])
	c.pending = c.pending[1:]
	c.powerOff(m)
	_, err := os.Stat(m.termFile())
	if err != nil && c.mayJoinEmpty && c.random.IntN(2) == 0 {
		c.note("%d joins %v on an empty folder", m.id, c.members)
		c.counts["joins on an empty folder"]++
	} else {
		c.setMembers(m)
	}
	if slices.Contains(c.members, m.id) {
		m.peers = c.members
	} else { // it leaves, and must be able to tell the members
		m.peers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.peers, c.members))))
	}
	c.boot(m)
	return true
}

func (c *cluster) setMembers(m *machine) {
	var list []string
	for _, id := range c.members {
		list = append(list, fmt.Sprint(id))
	}
	c.note("%d takes the list %v", m.id, c.members)
	prepared := fmt.Sprint("--prepared=", !c.mayJoinEmpty)
	process := c.exec(m, false, "", c.elect, "node", "set-members", prepared, strings.Join(list, ","), fmt.Sprint(m.id, "=", m.file("data")))
	for ended := false; !ended; {
		c.sleep(time.Millisecond)
		var err error
		ended, err = process.Ended()
		must(err)
	}
}

// mayChangeAgain waits for the joiners, since the next change may need a majority of this list.
func (c *cluster) mayChangeAgain() bool {
	waitsToJoin := func(id spec.ID) bool { return c.machine(id).peers == nil }
	return c.lists == 1 && len(c.pending) > 0 && !slices.ContainsFunc(c.pending, waitsToJoin)
}

func (c *cluster) chooseMembers() {
	old := c.members
	for slices.Equal(c.members, old) {
		c.members = shuffled(c.random, machineIDs)[:pick(c.random, []int{2, 3, 3, 3, 4, 5})]
		slices.Sort(c.members)
	}
	newcomers := slices.DeleteFunc(slices.Clone(c.members), func(id spec.ID) bool { return slices.Contains(old, id) })
	c.mayJoinEmpty = c.lists == 0 && 2*len(newcomers) <= len(c.members)
	c.pending = nil
	for _, id := range shuffled(c.random, machineIDs) {
		if c.machine(id).peers != nil || slices.Contains(c.members, id) {
			c.pending = append(c.pending, id)
		}
	}
	if c.random.IntN(3) > 0 { // the manual advises that those that join go first
		slices.SortStableFunc(c.pending, func(a, b spec.ID) int { return len(c.machine(a).peers) - len(c.machine(b).peers) })
	}
	c.settled = false
	c.lists++
	c.counts["lists of members"]++
}

// calm ends all faults and any change. The cluster must then recover.
func (c *cluster) calm() {
	c.note("the faults stop")
	for len(c.pending) > 0 {
		c.changeMembers(nil)
	}
	for range 100 {
		c.sleep(timeout)
		for _, m := range c.machines {
			if slices.Contains(c.members, m.id) && len(m.repairs) == 0 {
				c.supervise(m)
			}
		}
		if c.isCalm() {
			c.settle()
			return
		}
	}
	fail(noRecovery)
}

// isCalm reports whether a member works, and each has stored its token, which
// shows that its folder and its list have been accepted. Those that leave must
// have exited.
func (c *cluster) isCalm() bool {
	for _, m := range c.machines {
		member := slices.Contains(c.members, m.id)
		if len(m.repairs) > 0 || member && !m.hasStored(c.token) || !member && m.node() != 0 {
			return false
		}
	}
	return c.heal.IsZero() && slices.Contains(c.members, c.worker.id) && c.worker.works()
}

func (m *machine) hasStored(token uint64) bool {
	text, _ := os.ReadFile(m.termFile())
	var record struct{ Term uint64 }
	json.NewDecoder(bytes.NewReader(text)).Decode(&record)
	return m.node() != 0 && record.Term >= token
}

// settle retires the machines that have left, and makes the others' backups.
func (c *cluster) settle() {
	c.settled, c.lists = true, 0
	for _, m := range c.machines {
		m.backup, _ = os.ReadFile(m.termFile())
		if slices.Contains(c.members, m.id) {
			continue
		}
		if m.peers != nil && c.random.IntN(3) == 0 { // or else it returns with its folder
			must(os.RemoveAll(m.file("data")))
		}
		c.powerOff(m)
		m.peers = nil
	}
}
