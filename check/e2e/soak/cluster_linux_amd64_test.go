package soak

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/spec"
)

const timeout = 200 * time.Millisecond

// machineScript runs a node, and stays when that ends, since the clock kills what
// outlives the first process. So the node's guard and command are on their own.
const machineScript = `id=$1; shift; "$@" & echo $! > $id.node; wait $!; echo $? > $id.exit; exec sleep 9999999`

// workerScript is hard to end: it starts a process in another session, and on
// some machines both ignore SIGTERM. The lock is held until both are gone.
const workerScript = `[ -z "$STUBBORN" ] || trap "" TERM
exec 9>> $ELECT_ID.lock
flock -n 9 && alone=true || alone=false
echo $ELECT_ID $ELECT_TOKEN $alone $PPID $$ >> journal
setsid sleep 9999999 &
exec sleep 9999999`

// A machine is a host, on which one node may run.
type machine struct {
	id      spec.ID
	peers   []spec.ID     // of its node's --peers, or nil if it is to run none
	process clock.Process // nil while it is off
	lock    *os.File      // its command's
	frozen  bool
	thawed  time.Time
	guard   int // the pids of its last guard and command
	command int
	repairs []repair
	backup  []byte // of its term file, since the last change of members
}

// A repair undoes a fault, as an operator or a supervisor would.
type repair struct {
	at time.Time
	do func()
}

// A cluster runs in the working directory. Its methods panic with a failure.
type cluster struct {
	elect    string
	clock    clock.Clock
	network  network.Network
	random   *rand.Rand
	began    time.Time
	machines []*machine
	heal     time.Time // when the network's faults end; zero if it has none

	members []spec.ID // the newest list
	pending []spec.ID // the machines that have yet to take it
	lists   int       // that have been chosen since the last calm
	settled bool      // the change to it is known to be complete

	mayJoinEmpty bool // its new members are no majority, so they need no set-members

	journal *bufio.Reader
	token   uint64   // the highest so far
	worker  *machine // that started a command with it
	events  []string
	counts  map[string]int
}

// A failure ends a soak.
type failure string

// The kinds of failure.
const (
	twoCommands = "two commands run at once"
	tokenFalls  = "a token has fallen"
	noRecovery  = "the cluster has not recovered, though the faults have stopped"
)

func fail(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func must(err error) {
	if err != nil {
		fail("the harness has failed: %v", err)
	}
}

func (c *cluster) note(format string, args ...any) {
	event := c.clock.Now().Format("15:04:05.000 ") + fmt.Sprintf(format, args...)
	c.events = append(c.events[max(0, len(c.events)-50):], event)
}

func (c *cluster) machine(id spec.ID) *machine { return c.machines[id-1] }

func (m *machine) file(suffix string) string { return fmt.Sprint(m.id, ".", suffix) }

// exec runs a command on a machine, with its output in the machine's log.
func (c *cluster) exec(m *machine, member bool, env string, args ...string) clock.Process {
	log, err := os.OpenFile(m.file("log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(err)
	defer log.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env), log, log
	process, err := c.clock.Start(m.id, cmd, member)
	must(err)
	return process
}

// boot starts a machine that is off, if it has a node to run.
func (c *cluster) boot(m *machine) {
	if m.process != nil || m.peers == nil {
		return
	}
	var peers []string
	for _, id := range m.peers {
		peers = append(peers, fmt.Sprintf("%d=%s:7000", id, c.network.Peer(m.id, id).IP))
	}
	os.Remove(m.file("node"))
	os.Remove(m.file("exit"))
	stubborn := pick(c.random, []string{"STUBBORN=", "STUBBORN=1"})
	c.note("%d starts among %v", m.id, m.peers)
	m.process = c.exec(m, true, stubborn, "sh", "-c", machineScript, "sh", fmt.Sprint(m.id),
		c.elect, "node", "--id", fmt.Sprint(m.id), "--peers", strings.Join(peers, ","), "--insecure", "--control", m.file("socket"),
		"--fenced", "--data", m.file("data"), "--timeout", timeout.String(), "--grace", (2 * timeout).String(),
		"--", "sh", "-c", workerScript)
	c.sleep(time.Millisecond)
}

func (c *cluster) powerOff(m *machine) {
	if m.process != nil {
		m.process.Kill()
	}
	m.process, m.frozen, m.repairs = nil, false, nil
}

// node returns the pid of a machine's node, or 0 if that does not run.
func (m *machine) node() int {
	if _, err := os.Stat(m.file("exit")); err == nil || m.process == nil {
		return 0
	}
	text, _ := os.ReadFile(m.file("node"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}

// works reports whether any process of a machine's command is alive.
func (m *machine) works() bool {
	defer syscall.Flock(int(m.lock.Fd()), syscall.LOCK_UN)
	return syscall.Flock(int(m.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

// workers leaves out a frozen machine, and one that thawed less than a moment ago.
// Only the token can make their commands harmless.
func (c *cluster) workers() (ids []spec.ID) {
	for _, m := range c.machines {
		if !m.frozen && c.clock.Now().Sub(m.thawed) >= moment && m.works() {
			ids = append(ids, m.id)
		}
	}
	return ids
}

const moment = time.Millisecond

// sleep lets time pass, with the repairs that fall due. It looks at the journal
// each time that all processes have come to rest.
func (c *cluster) sleep(d time.Duration) {
	for end := c.clock.Now().Add(d); c.clock.Now().Before(end); {
		c.clock.Step(c.nextRepair(end))
		c.readJournal()
		c.repair(c.clock.Now())
	}
}

func (c *cluster) nextRepair(limit time.Time) time.Time {
	times := []time.Time{limit}
	if !c.heal.IsZero() {
		times = append(times, c.heal)
	}
	for _, m := range c.machines {
		for _, r := range m.repairs {
			times = append(times, r.at)
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (c *cluster) repair(now time.Time) {
	if !c.heal.IsZero() && !c.heal.After(now) {
		c.heal = time.Time{}
		c.note("the network heals")
		must(c.network.Heal())
	}
	for _, m := range c.machines {
		if i := slices.IndexFunc(m.repairs, func(r repair) bool { return !r.at.After(now) }); i >= 0 {
			due := m.repairs[i]
			m.repairs = slices.Delete(m.repairs, i, i+1)
			due.do()
		}
	}
}

// readJournal checks each start of a command. Two can begin to overlap only
// there, or when a machine thaws.
func (c *cluster) readJournal() {
	for {
		line, err := c.journal.ReadString('\n')
		if err != nil {
			return
		}
		var id spec.ID
		var token uint64
		var alone bool
		var guard, command int
		_, err = fmt.Sscan(line, &id, &token, &alone, &guard, &command)
		must(err)
		m := c.machine(id)
		m.guard, m.command = guard, command
		c.note("%d works with the token %d", id, token)
		c.counts["commands"]++
		if !alone {
			fail("%s, both on machine %d", twoCommands, id)
		}
		c.expectOneWorker()
		if token < c.token || token == c.token && m != c.worker {
			fail("%s: %d has %d, after %d had %d", tokenFalls, id, token, c.worker.id, c.token)
		}
		c.token, c.worker = token, m
	}
}

func (c *cluster) expectOneWorker() {
	if ids := c.workers(); len(ids) > 1 {
		fail("%s, on the machines %v", twoCommands, ids)
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
