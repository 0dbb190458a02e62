package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// A Program is somebody's process at the other end of two pipes.
type Program struct {
	protocol explore.Protocol

	*instance
	forks   []*Program
	respawn func() (*instance, error)
	ctx     context.Context
	timeout time.Duration

	life   []*Request             // the requests since the last start
	parsed map[string]spec.Output // most replies come thousands of times
	err    error                  // the first error ends the conversation
}

// Start runs a command, which has the given time for each reply. What it writes
// to standard error goes to stderr, if that is not nil. The end of ctx kills it.
func Start(ctx context.Context, command []string, protocol explore.Protocol, timeout time.Duration, stderr io.Writer) (p *Program, err error) {
	p = &Program{protocol: protocol, ctx: ctx, timeout: timeout, parsed: map[string]spec.Output{}}
	p.respawn = func() (*instance, error) { return spawn(ctx, command, stderr) }
	p.instance, err = p.respawn()
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Play sends all the requests without waiting, and collects their outputs. After
// an error it returns those that came before. The first request ever is a start.
func (p *Program) Play(requests []*Request) ([]spec.Output, error) {
	if p.err != nil {
		return nil, p.err
	}
	var text []byte
	for _, r := range requests {
		text = append(append(text, r.Line...), '\n')
	}
	go p.Stdin.Write(text) // if this fails no reply comes, and await says why

	outputs := make([]spec.Output, 0, len(requests))
	for _, r := range requests {
		if r.Op == spec.OpStart {
			p.life = p.life[:0]
		}
		p.life = append(p.life, r)
		out, err := p.await()
		if err != nil {
			p.err = cmp.Or(p.ctx.Err(), err)
			return outputs, p.err
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

func (p *Program) await() (spec.Output, error) {
	var late <-chan time.Time
	if len(p.replies) == 0 {
		late = time.After(p.timeout)
	}
	select {
	case line, open := <-p.replies:
		if open {
			return p.accept(line)
		}
		return spec.Output{}, p.ended()
	case <-p.ctx.Done():
		return spec.Output{}, p.ctx.Err()
	case <-late:
		return spec.Output{}, p.fault(fmt.Sprintf("gave no reply in %v", p.timeout), "",
			"Does it end each reply with a newline and flush it? Does it read a line at a time, and not to the end\n"+
				"of its input? Otherwise it may be in an endless loop. If it is only slow, raise --reply-timeout.")
	}
}

func (p *Program) accept(line string) (spec.Output, error) {
	out, known := p.parsed[line]
	if !known {
		var err error
		out, err = parse(line, p.protocol)
		if err != nil {
			hint := "docs/reference/protocol.md gives the form of a reply."
			if line[0] != '{' || !json.Valid([]byte(line)) {
				hint = "Standard output is for replies alone, each one JSON object on one line. Debugging text goes to standard error."
			}
			return out, p.fault("gave a reply that cannot be read: "+err.Error(), line, hint)
		}
		if len(line) < 1<<10 && len(p.parsed) < 1<<15 {
			p.parsed[line] = out
		}
	}
	if out.Timed.Refuses != "" {
		p.stop()
		lines := strings.Split(out.Timed.Refuses, "\n")
		for i, line := range lines {
			lines[i] = printable(line)
		}
		return out, errors.New(strings.Join(lines, "\n"))
	}
	ids := p.life[0].IDs
	const hint = `Ids are those that "start" lists. Is this a position in that list, an id plus one, or left from an earlier start?`
	if leader, named := out.Leader.ID(); named && !slices.Contains(ids, leader) {
		return out, p.fault(fmt.Sprintf("names %d, which is not among the ids %v", leader, ids), line, hint+"\nNobody is null.")
	}
	for _, send := range out.Send {
		if !slices.Contains(ids, send.To) {
			return out, p.fault(fmt.Sprintf("sends to %d, which is not among the ids %v", send.To, ids), line, hint)
		}
	}
	return out, nil
}

// ended explains the end of the program's output.
func (p *Program) ended() error {
	if p.readErr != nil {
		return p.fault(fmt.Sprint("floods its output: ", errors.Unwrap(p.readErr)), "", "Does it end each reply with a newline?")
	}
	const hint = "It must answer every request, until its input ends."
	select {
	case <-p.Done():
		return p.fault(fmt.Sprintf("ended (%v) before it replied", p.cmd.ProcessState), "", hint)
	case <-time.After(2 * grace):
		return p.fault("closed its standard output before it replied", "", hint)
	}
}

// fault stops the program, and says what it did wrong at the last request.
func (p *Program) fault(what, reply, hint string) error {
	p.stop()
	text := fmt.Sprintf("the program %s\nThe requests since it last started:\n%s", printable(what), QuoteAll(p.life))
	if reply != "" {
		text += "Its reply:\n" + Quote(reply)
	}
	if last := strings.TrimSpace(string(p.stderr)); last != "" {
		text += "The end of its standard error:\n"
		lines := strings.Split(last, "\n")
		for _, line := range lines[max(0, len(lines)-12):] {
			text += Quote(strings.TrimSuffix(line, "\r"))
		}
	}
	return errors.New(text + hint)
}

// Restart closes the program and runs its command anew.
func (p *Program) Restart() error {
	p.err = cmp.Or(p.err, p.close())
	if p.err != nil {
		return p.err
	}
	fresh, err := p.respawn()
	p.err = err
	if err == nil {
		p.instance, p.life = fresh, nil
	}
	return err
}

// Fork runs the command once more, beside this one, until this one is closed.
func (p *Program) Fork() (fork *Program, err error) {
	fork = &Program{protocol: p.protocol, respawn: p.respawn, ctx: p.ctx, timeout: p.timeout, parsed: map[string]spec.Output{}}
	fork.instance, err = p.respawn()
	if err == nil {
		p.forks = append(p.forks, fork)
	}
	return fork, err
}

// Close ends the program and all its children. It is an error if the program
// wrote more lines than it was asked for: its replies were then out of step.
func (p *Program) Close() error {
	err := p.close()
	for _, fork := range p.forks {
		err = cmp.Or(err, fork.Close())
	}
	return err
}

func (p *Program) close() error {
	defer p.stop()
	p.Stdin.Close()
	if p.err != nil || p.life == nil {
		return nil
	}
	select {
	case line, open := <-p.replies:
		if open {
			return p.fault("wrote more lines than there were requests", line, "It must write exactly one line for each request, and none at its end.")
		}
	case <-time.After(grace):
	}
	return nil
}
