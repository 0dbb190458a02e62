package cluster

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/probe"
)

func (c *Cluster) startScript(m *member, text string, stdout, stderr *os.File) (clock.Process, error) {
	cmd, err := c.command(m, []string{"/bin/sh", "-c", "exec </dev/null\n" + text}, stdout, stderr)
	if err != nil {
		return nil, err
	}
	return c.clock.Start(m.id, cmd, false)
}

// runScript waits for a script's end, but not beyond limit.
func (c *Cluster) runScript(m *member, text string, output *os.File, limit time.Time) error {
	process, err := c.startScript(m, text, output, output)
	if err != nil {
		return err
	}
	defer process.Kill()
	for ; !c.Over() && c.clock.Now().Before(limit); c.step(limit) {
		if ended, err := process.Ended(); ended {
			return err
		}
	}
	return errors.New("it took too long")
}

// prepare runs the step that comes before the first start, for each process.
func (c *Cluster) prepare() {
	for _, m := range c.members {
		if c.Prepare == "" || c.Over() {
			return
		}
		if err := c.runScript(m, m.own.Prepare, m.output, c.clock.Now().Add(10*time.Minute)); err != nil {
			c.abort(&Failure{Symptom: Broken, Reason: fmt.Sprintf("--prepare failed for process %d (%v)%s", m.id, err, m.lastOutput(m.own.Prepare))})
		}
	}
}

// nudge repeats the nudge until it succeeds, since the process may not listen yet.
func (c *Cluster) nudge(m *member) {
	const again = 100 * time.Millisecond
	file, err := probe.ScratchFile() // not the process's own output, where it might match the pattern
	if err != nil {
		c.abort(err)
		return
	}
	defer file.Close()
	for limit := c.clock.Now().Add(c.deadline()); !c.Over(); c.Sleep(again) {
		file.Truncate(0)
		file.Seek(0, 0)
		err := c.runScript(m, m.own.Nudge, file, limit)
		if err == nil {
			return
		} else if limit.Sub(c.clock.Now()) < 2*again {
			output := printout{output: file}
			c.abort(&Failure{Symptom: Broken, Reason: fmt.Sprintf("--nudge has not succeeded for process %d (%v)%s", m.id, err, output.lastOutput(m.own.Nudge))})
		}
	}
}
