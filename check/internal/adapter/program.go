package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/elect/elect/check/internal/lines"
	"github.com/elect/elect/spec"
)

// grace is how long a program has to exit once its input or output has ended.
const grace = time.Second

// A Program is somebody's process at the other end of two pipes.
type Program struct {
	ctx     context.Context
	timeout time.Duration
	kill    context.CancelFunc

	stdin, stdout *os.File
	stderr        tail
	replies       chan string // closed at the end of the output, after readErr is set
	readErr       error
	exited        chan struct{} // closed after status is set
	status        *os.ProcessState

	life   []spec.Input           // the requests since the last start
	parsed map[string]spec.Output // most replies come thousands of times
	err    error                  // the first error ends the conversation
}

// Start runs a command, which has the given time for each reply. What it writes
// to standard error goes to stderr, if that is not nil. The end of ctx kills it.
func Start(ctx context.Context, command []string, timeout time.Duration, stderr io.Writer) (*Program, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no command to run")
	}
	// The pipes of os/exec close when the program exits, and its last words would be lost.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()

	alive, kill := context.WithCancel(ctx)
	p := &Program{
		ctx: ctx, timeout: timeout, kill: kill, stdin: stdin, stdout: stdout,
		replies: make(chan string, 64), exited: make(chan struct{}), parsed: map[string]spec.Output{},
	}
	cmd := exec.CommandContext(alive, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = childIn, childOut, grace
	cmd.Stderr = io.MultiWriter(&p.stderr, cmp.Or(stderr, io.Discard))
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("cannot start the program: %w", err), stdin.Close(), stdout.Close())
	}
	go func() {
		_ = cmd.Wait()   // the status says it all
		_ = cmd.Cancel() // for its children; there may be none
		p.status = cmd.ProcessState
		close(p.exited)
	}()
	go p.read(alive)
	return p, nil
}

func (p *Program) read(alive context.Context) {
	defer close(p.replies)
	p.readErr = lines.Read("", p.stdout, func(_ int, line []byte) error {
		select {
		case p.replies <- string(line):
			return nil
		case <-alive.Done():
			return alive.Err()
		}
	})
}

// Play sends all the inputs without waiting, and collects their outputs. After
// an error it returns those that came before.
func (p *Program) Play(inputs []spec.Input) (outputs []spec.Output, err error) {
	if p.err != nil {
		return nil, p.err
	}
	var requests []byte
	for _, in := range inputs {
		line, err := in.MarshalJSON()
		if err != nil {
			return nil, err
		}
		requests = append(append(requests, line...), '\n')
	}
	go p.stdin.Write(requests) // if this fails no reply comes, and await says why

	timer := time.NewTimer(p.timeout)
	defer timer.Stop()
	for _, in := range inputs {
		if in.Op == spec.OpStart {
			p.life = p.life[:0]
		}
		p.life = append(p.life, in)
		timer.Reset(p.timeout)
		out, err := p.await(timer.C)
		if err != nil {
			p.err = cmp.Or(p.ctx.Err(), err)
			return outputs, p.err
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

func (p *Program) await(late <-chan time.Time) (spec.Output, error) {
	select {
	case line, open := <-p.replies:
		if open {
			return p.accept(line)
		}
		return spec.Output{}, p.ended()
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
		if out, err = parse(line); err != nil {
			hint := "docs/protocol.md gives the form of a reply."
			if line[0] != '{' || !json.Valid([]byte(line)) {
				hint = "Standard output is for replies alone, each one JSON object on one line. Debugging text goes to standard error."
			}
			return out, p.fault("gave a reply that cannot be read: "+err.Error(), line, hint)
		}
		if len(line) < 1<<10 && len(p.parsed) < 1<<15 {
			p.parsed[line] = out
		}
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
	case <-p.exited:
		return p.fault(fmt.Sprintf("ended (%v) before it replied", p.status), "", hint)
	case <-time.After(2 * grace):
		return p.fault("closed its standard output before it replied", "", hint)
	}
}

// Close ends the program and all its children. It is an error if the program
// wrote more lines than it was asked for: its replies were then out of step.
func (p *Program) Close() (err error) {
	p.stdin.Close()
	if p.err == nil && p.life != nil {
		select {
		case line, open := <-p.replies:
			if open {
				err = p.fault("wrote more lines than there were requests", line, "It must write exactly one line for each request, and none at its end.")
			}
		case <-time.After(grace):
		}
	}
	p.stop()
	p.stdout.Close()
	return err
}

func (p *Program) stop() {
	p.kill()
	<-p.exited
}
