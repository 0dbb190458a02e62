package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/check/internal/verify/suite"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// VerifyOptions say how a process is checked. With the zero value it is judged
// by the properties, in every run of a ladder of configurations.
type VerifyOptions struct {
	Options // Time is for the whole check, and the rest for each configuration

	// Faults, if set, are the only kinds that the ladder has, in the words of --faults.
	// With Config.IDs, each rung then has those ids.
	Faults []string

	// OneShot says that a process is meant to end by itself. Otherwise that is a failure.
	OneShot bool

	// Config, if it has IDs, is the one configuration to search. Otherwise it
	// may allow no faults, and its other fields go for the whole ladder. Its
	// Algorithm is not used.
	Config spec.Config

	// Require, if set, is the properties that must hold in every configuration.
	Require []spec.Property

	// Tell is for a pass in the timed world: "worst" tells the run that is slowest to
	// agree, and "limit" makes the result's Trace the one that breaks at a larger latency.
	Tell string

	Seed   uint64 // for random schedules, and for the test of Output.State
	Strict bool   // require the very replies of the published traces, and search nothing
	Replay string // the path of a saved run, to play in place of the ladder or the published traces
}

// Verify is Checker.Verify for a reference algorithm of the untimed world, and one process.
func Verify(ctx context.Context, algorithm string, p spec.Process, options VerifyOptions) (Result, error) {
	a, err := model.Lookup(algorithm)
	if err != nil { // a long run of the timed world needs a process for each member
		return Result{}, fmt.Errorf("%w; a process of the timed world is for VerifyTimed", err)
	}
	return For(a).Verify(ctx, func() spec.Process { return p }, options)
}

// Timed stands for the algorithm of a program whose timers have durations.
const Timed = timed.Name

// VerifyTimed is Checker.Verify in the timed world, as elect verify --timed. Config.Timing may give the latency.
func VerifyTimed(ctx context.Context, create func() spec.Process, options VerifyOptions) (Result, error) {
	return For(timed.Program()).Verify(ctx, create, options)
}

// Verify checks your own process against the algorithm, as elect verify checks a program.
// Each call of create returns a new process. Only the verdict Holds is a pass, and a search
// gives it only if each Output has a State. It is an error if the process gives one, or
// if its State proves incomplete.
func (c Checker) Verify(ctx context.Context, create func() spec.Process, options VerifyOptions) (Result, error) {
	ctx, cancel := options.bounded(ctx)
	defer cancel()
	report, err := options.run(ctx, c.algorithm, verify.InProcess(ctx, create))
	if err != nil {
		return Result{}, err
	}
	return c.verified(report)
}

// protocol returns the one that the algorithm's processes speak.
func (c Checker) protocol() explore.Protocol {
	return worlds.Wrap(model.World{Algorithm: c.algorithm}).About().Protocol
}

// A Program speaks the adapter protocol of docs/reference/protocol.md.
type Program struct {
	Command      []string      // its path and arguments
	ReplyTimeout time.Duration // zero means five seconds
	Stderr       io.Writer     // gets its standard error, if set

	// SaveDir, if set, is where a failure is saved, under a name that is free.
	// The result then has a command that replays it, in which Elect stands for "elect".
	SaveDir string
	Elect   []string
}

const defaultReplyTimeout = 5 * time.Second

// VerifyProgram is Checker.VerifyProgram for a reference algorithm, or for Timed.
func VerifyProgram(ctx context.Context, algorithm string, p Program, options VerifyOptions) (Result, error) {
	return named(algorithm, func(c Checker) (Result, error) { return c.VerifyProgram(ctx, p, options) })
}

func (c Checker) start(ctx context.Context, p Program) (*adapter.Program, error) {
	return adapter.Start(ctx, p.Command, c.protocol(), cmp.Or(p.ReplyTimeout, defaultReplyTimeout), p.Stderr)
}

// VerifyProgram is Verify for a program in any language. A breach of the
// protocol is an error. When it returns, the program has ended.
func (c Checker) VerifyProgram(ctx context.Context, p Program, options VerifyOptions) (Result, error) {
	ctx, cancel := options.bounded(ctx)
	defer cancel()
	child, err := c.start(ctx, p)
	if err != nil {
		return Result{}, err
	}
	report, err := options.run(ctx, c.algorithm, verify.OnPipe(child))
	// Replies that were out of step explain whatever else went wrong.
	err = cmp.Or(child.Close(), err)
	if err != nil {
		return Result{}, err
	}
	var unsaved error
	if report.Telling() && p.SaveDir != "" && options.Replay == "" {
		unsaved = report.Save(p.SaveDir, p.verifyCommand(), p.Command)
	}
	result, err := c.verified(report)
	if unsaved != nil {
		result.Text += fmt.Sprintf("\nThe run could not be saved: %v\n", unsaved)
	}
	return result, err
}

func (p Program) verifyCommand() []string {
	if p.Elect == nil {
		p.Elect = []string{"elect"}
	}
	words := append(slices.Clip(p.Elect), "verify")
	if p.ReplyTimeout != 0 && p.ReplyTimeout != defaultReplyTimeout {
		words = append(words, "--reply-timeout", p.ReplyTimeout.String())
	}
	return words
}

// Serve is a program that speaks the adapter protocol, with the cores of the running node.
func Serve(algorithm string, requests io.Reader, replies io.Writer) error {
	p, err := core.New(strings.ToLower(strings.TrimSpace(algorithm)))
	if err != nil {
		return err
	}
	a, err := Lookup(algorithm)
	if err != nil {
		return err
	}
	return adapter.Serve(p, For(a).protocol(), requests, replies)
}

func (c Checker) verified(report *verify.Report) (Result, error) {
	text, err := report.Text()
	result := Result{Verdict: report.Verdict, Text: text, Data: report, Trace: report.Trace, checker: &c, found: report.Found}
	if report.Mismatch != nil {
		result.Got = &report.Mismatch.Got
	}
	return result, err
}

// bounded ends even a program that is slow to reply. The check itself stops a little sooner.
func (o VerifyOptions) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if o.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, o.Time+time.Second/2, search.TimeLimit)
}

func (o VerifyOptions) run(ctx context.Context, a model.Algorithm, subject verify.Subject) (*verify.Report, error) {
	traces, err := o.traces(a)
	switch {
	case err != nil:
		return nil, err
	case o.Strict && traces == nil:
		return nil, fmt.Errorf("%s has no published traces", a.Name)
	case !o.Strict && len(traces) > 1:
		return nil, fmt.Errorf("%s has %d traces, and only a strict check takes more than one", o.Replay, len(traces))
	}
	return verify.Run(ctx, subject, verify.Options{Options: o.forSearch(), Algorithm: a, Config: o.Config, Require: o.Require,
		Faults: o.Faults, OneShot: o.OneShot, Seed: o.Seed, Tell: o.Tell, Traces: traces, Strict: o.Strict})
}

// traces returns those of the file to replay, or else the published ones that a strict check needs.
func (o VerifyOptions) traces(a model.Algorithm) (traces []spec.Trace, err error) {
	if o.Replay == "" && !o.Strict {
		return nil, nil
	} else if o.Replay == "" {
		for _, heartbeats := range slices.Compact([]bool{false, o.Config.Heartbeats}) {
			files, err := suite.Published(a.Name, heartbeats)
			if err != nil {
				return nil, err
			}
			for _, f := range files {
				traces = append(traces, f.Traces...)
			}
		}
		return traces, nil
	}
	file, err := os.Open(o.Replay)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	traces, err = tracefile.ReadAll(o.Replay, file)
	for _, trace := range traces {
		w, _ := worlds.Of(trace.Config) // as it did for the reader
		if trace.Config.Algorithm != a.Name && !(For(a).protocol().Open && w.About().Protocol.Open) {
			return nil, fmt.Errorf("%s has a run of %s, and not of %s", o.Replay, trace.Config.Algorithm, a.Name)
		}
	}
	return traces, err
}
