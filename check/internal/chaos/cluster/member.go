package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

type member struct {
	incarnation
	own template.Template // with its values filled in
	dir string
	printout
	watch
	process  clock.Process // nil while it is down
	input    *os.File      // which stays open
	finished bool          // it has ended as a one-shot program should
}

func (c *Cluster) member(id spec.ID) *member { return c.members[slices.Index(c.IDs, id)] }

var portInScript = regexp.MustCompile(`(?:127\.0\.0\.1|localhost):(\d+)`)

func (c *Cluster) add(id spec.ID) (err error) {
	m := &member{incarnation: incarnation{id: id}, dir: filepath.Join(c.Dir, fmt.Sprint(id))}
	v := template.Values{Self: c.network.Peer(id, id), Dir: m.dir}
	for _, other := range c.IDs {
		v.Peers = append(v.Peers, c.network.Peer(id, other))
	}
	m.own, err = c.Expand(v)
	if err != nil {
		return err
	}
	for _, port := range v.Self.Ports {
		c.network.Reserve(id, uint16(port))
	}
	m.probe, err = c.newProbe(m)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(m.dir, 0o777); err != nil {
		return err
	}
	for name, text := range m.own.Files {
		path := filepath.Join(m.dir, name)
		os.MkdirAll(filepath.Dir(path), 0o777)                          // if this fails, so does the next
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil { // it may be a program
			return err
		}
	}
	m.output, err = os.OpenFile(m.dir+".out", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		c.members = append(c.members, m)
	}
	return err
}

// newProbe returns nil for a process whose output is read.
func (c *Cluster) newProbe(m *member) (probe.Probe, error) {
	if c.Status != "" {
		return c.Format.Status(m.own.Status, c.Post, func(address string) (probe.Dial, error) {
			own, err := c.network.Own(m.id, address)
			return func() (io.ReadWriteCloser, error) {
				if err := c.network.Enter(m.id); err != nil {
					return nil, err
				}
				return host.Connect(own)
			}, err
		})
	} else if c.Ask == "" {
		return nil, nil
	}
	if ports := portInScript.FindAllStringSubmatch(m.own.Ask, 2); len(ports) == 1 { // or another might answer before it listens
		port, _ := strconv.ParseUint(ports[0][1], 10, 16)
		c.network.Reserve(m.id, uint16(port))
	}
	return c.Format.Command(func(stdout, stderr *os.File) (clock.Process, error) {
		return c.startScript(m, m.own.Ask, stdout, stderr)
	}), nil
}

// command returns a command with a process's environment.
func (c *Cluster) command(m *member, args []string, stdout, stderr *os.File) (*exec.Cmd, error) {
	program := args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(c.WorkDir, program)
	}
	program, err := exec.LookPath(program)
	if err != nil && strings.ContainsAny(args[0], " =") {
		return nil, fmt.Errorf("cannot start the command %.80q: no shell reads it, so give each word apart, and variables with --env", args[0])
	} else if err != nil {
		return nil, fmt.Errorf("cannot start the command %.80q: %w", args[0], err)
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.WorkDir, stdout, stderr
	cmd.Env = append(cmd.Environ(), "PYTHONUNBUFFERED=1") // its output is a file, whose lines Python would keep back
	for _, name := range slices.Sorted(maps.Keys(m.own.Env)) {
		cmd.Env = append(cmd.Env, name+"="+m.own.Env[name])
	}
	return cmd, nil
}

// A State is what has been done to a process.
type State string

// The states.
const (
	Down    State = "down"
	Running State = "running"
	Paused  State = "paused"
)

// State returns a process's state.
func (c *Cluster) State(id spec.ID) State {
	if m := c.member(id); m.process == nil {
		return Down
	} else if !m.watched {
		return Paused
	}
	return Running
}

// In returns the processes that are in a state.
func (c *Cluster) In(state State) []spec.ID {
	return slices.DeleteFunc(slices.Clone(c.IDs), func(id spec.ID) bool { return c.State(id) != state })
}

// Do starts, kills, pauses, resumes or nudges processes. One that starts finds its folder as it left it.
func (c *Cluster) Do(verb string, ids []spec.ID) error {
	before := map[string]State{"start": Down, "pause": Running, "resume": Paused, "nudge": Running}[verb]
	for _, id := range ids {
		state := c.State(id)
		if c.Over() {
			return nil
		} else if state != before && (verb != "kill" || state == Down) {
			return fmt.Errorf("cannot %s %d, which is %s", verb, id, state)
		} else if verb == "nudge" && c.Nudge == "" {
			return errors.New("there is no --nudge")
		}
		c.do(verb, c.member(id))
	}
	return nil
}

func (c *Cluster) do(verb string, m *member) {
	m.mark(c.clock.Now())
	look := map[string]timeline.Look{"start": timeline.Unknown, "resume": timeline.Unknown, "kill": timeline.Down, "pause": timeline.Paused}[verb]
	c.note(timeline.Entry{Process: spec.Named(m.id), Text: fmt.Sprint(verb, " ", m.id), Look: look})
	switch verb {
	case "start":
		c.coldStart = c.coldStart || len(c.In(Down)) == len(c.IDs)
		c.check(c.start(m))
	case "kill":
		c.kill(m)
	case "pause":
		c.unwatch(m)
		m.process.Pause()
	case "resume":
		m.process.Resume()
		c.startWatching(m, true)
	case "nudge":
		c.nudge(m)
	}
}

func (c *Cluster) start(m *member) error {
	m.number++
	m.finished = false
	if c.readsOutput() {
		m.probe = c.Format.Output(m.output, m.printed(), c.StartsAgreed)
	}
	cmd, err := c.command(m, m.own.Command, m.output, m.output)
	if err := cmp.Or(err, c.network.SetRunning(m.id, true)); err != nil {
		return err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	for _, line := range m.own.Stdin {
		fmt.Fprintln(input, line) // the pipe has room for it
	}
	cmd.Stdin = stdin
	process, err := c.clock.Start(m.id, cmd, true)
	if err != nil {
		input.Close()
		return fmt.Errorf("cannot start the command %.80q: %w", m.own.Command[0], err)
	}
	m.process, m.input = process, input
	c.startWatching(m, false)
	return nil
}

func (m *member) commandAndOutput() string {
	return m.lastOutput(shellescape.QuoteCommand(m.own.Command))
}

func (c *Cluster) kill(m *member) {
	if m.process == nil {
		return
	}
	c.unwatch(m)
	c.check(c.network.SetRunning(m.id, false)) // its links refuse first, or a peer that sees it die could still connect
	m.process.Kill()
	m.input.Close()
	m.process = nil
}

// checkAlive ends the scenario if a process has ended by itself, unless it was meant to.
func (c *Cluster) checkAlive(m *member) {
	ended, err := m.process.Ended()
	if !ended || m.finished {
		return
	} else if err == nil && c.OneShot {
		m.finished = true
		return
	}
	how := cmp.Or(err, errors.New("exit status 0"))
	c.history.log(timeline.Entry{Process: spec.Named(m.id), Kind: timeline.Leader, Text: fmt.Sprintf("ends (%v)", how), Look: timeline.Down})
	reason := fmt.Sprintf("process %d ended by itself (%v)%s", m.id, how, m.commandAndOutput())
	if err == nil && len(c.phases) == 0 && c.history.heard {
		reason += "\nIf each process is meant to end once it knows the leader, add --one-shot."
	}
	c.abort(&Failure{Symptom: Broken, Reason: reason})
}
