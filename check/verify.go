package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/check/internal/verify/suite"
	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// VerifyOptions say how a process is checked. With the zero value it is judged
// by the properties, in every run of a ladder of configurations.
type VerifyOptions struct {
	Options // for each configuration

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

// Verify checks your own process, as elect verify checks a program. Only the
// verdict Holds is a pass, and a search gives it only if each Output has a State.
// It is an error if the process gives one, or if its State proves incomplete.
func Verify(ctx context.Context, algorithm string, p spec.Process, options VerifyOptions) (Result, error) {
	if isTimed(algorithm) {
		return Result{}, errors.New("a process of the timed world is for VerifyTimed")
	}
	return options.inProcess(ctx, algorithm, func() spec.Process { return p })
}

// Timed stands for the algorithm of a program whose timers have durations.
const Timed = timed.Name

// VerifyTimed is Verify in the timed world, as elect verify --timed. Each call of
// create returns a new process. Config.Timing may give the latency.
func VerifyTimed(ctx context.Context, create func() spec.Process, options VerifyOptions) (Result, error) {
	return options.inProcess(ctx, Timed, create)
}

func isTimed(algorithm string) bool { return timed.Is(spec.Config{Algorithm: algorithm}) }

func (o VerifyOptions) inProcess(ctx context.Context, algorithm string, create func() spec.Process) (Result, error) {
	report, err := o.run(ctx, algorithm, verify.InProcess(ctx, create))
	if err != nil {
		return Result{}, err
	}
	return verified(report)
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

// VerifyProgram is Verify for a program in any language. A breach of the
// protocol is an error. When it returns, the program has ended.
func VerifyProgram(ctx context.Context, algorithm string, p Program, options VerifyOptions) (Result, error) {
	p.ReplyTimeout = cmp.Or(p.ReplyTimeout, defaultReplyTimeout)
	child, err := adapter.Start(ctx, p.Command, p.ReplyTimeout, p.Stderr)
	if err != nil {
		return Result{}, err
	}
	child.Timed = isTimed(algorithm)
	report, err := options.run(ctx, algorithm, verify.OnPipe(child))
	// Replies that were out of step explain whatever else went wrong.
	if err = cmp.Or(child.Close(), err); err != nil {
		return Result{}, err
	}
	var unsaved error
	if report.Telling() && p.SaveDir != "" && options.Replay == "" {
		unsaved = report.Save(p.SaveDir, p.verifyCommand(), p.Command)
	}
	result, err := verified(report)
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
	if p.ReplyTimeout != defaultReplyTimeout {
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
	return adapter.Serve(p, isTimed(algorithm), requests, replies)
}

func verified(report *verify.Report) (Result, error) {
	text, err := report.Text()
	result := Result{Verdict: report.Verdict, Text: text, Data: report, Trace: report.Trace}
	if report.Mismatch != nil {
		result.Got = &report.Mismatch.Got
	}
	for _, row := range report.Rows {
		if report.Trace != nil && row.Properties[report.Trace.Fails].Trace == report.Trace {
			result.found = &row.Properties
		}
	}
	return result, err
}

func (o VerifyOptions) run(ctx context.Context, algorithm string, subject verify.Subject) (*verify.Report, error) {
	a, err := model.Lookup(algorithm)
	if reference, known := timedmodel.Lookup(algorithm); known || algorithm == Timed {
		a, err = model.Algorithm{Name: cmp.Or(reference.Name, Timed)}, nil
	}
	switch c := o.Config; {
	case err != nil:
		return nil, err
	case !isTimed(a.Name) && (c.Timing != spec.Timing{} || o.Tell != ""):
		return nil, errors.New("a latency, cuts, pauses and times are for the timed world")
	case o.Method != explore.Auto:
		return nil, errors.New("a check of a process chooses its own method")
	case !slices.Contains([]string{"", "worst", "limit"}, o.Tell):
		return nil, fmt.Errorf("there is no run %.40q to tell: the runs are worst and limit", o.Tell)
	case c.Timing.Pause != 0 && c.Timing.Pauses == 0:
		return nil, errors.New("a pause has a length, but none is allowed: add --pauses 1")
	case o.SafetyOnly && (c.Timing.Within != 0 || o.Tell == "worst"):
		return nil, errors.New("a check of safety alone finds no time to agreement: leave out --safety-only")
	case o.Config.Heartbeats && !a.Heartbeats:
		return nil, fmt.Errorf("%s has no heartbeats", a.Name)
	case o.Config.IDs != nil && (o.Strict || o.Replay != ""):
		return nil, errors.New("traces have their own configurations, so none can be chosen")
	case o.Config.IDs == nil && (c.Budget != spec.Budget{} || c.KeepHighest || c.Calm || c.RestartLower || c.Timing.Cuts+c.Timing.Pauses != 0):
		return nil, errors.New("a configuration with faults needs ids")
	case !o.Strict && o.Replay == "":
		o.Config.Algorithm = a.Name
		search := explore.Options{Limits: o.Limits, SafetyOnly: o.SafetyOnly, Progress: o.Progress}
		return verify.Search(ctx, subject, verify.Options{Options: search, Config: o.Config, Require: o.Require, Seed: o.Seed, Tell: o.Tell})
	}
	traces, err := o.traces(a.Name)
	switch {
	case err != nil:
		return nil, err
	case traces == nil:
		return nil, fmt.Errorf("%s has no published traces", a.Name)
	case o.Strict:
		return verify.Strict(ctx, subject, traces)
	case len(traces) > 1:
		return nil, fmt.Errorf("%s holds %d traces, and only a strict check takes more than one", o.Replay, len(traces))
	}
	return verify.Replay(ctx, subject, traces[0])
}

// traces returns those of the file to replay, or else the published ones.
func (o VerifyOptions) traces(algorithm string) (traces []spec.Trace, err error) {
	if o.Replay == "" {
		for _, heartbeats := range slices.Compact([]bool{false, o.Config.Heartbeats}) {
			files, err := suite.Published(algorithm, heartbeats)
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
		if trace.Config.Algorithm != algorithm && !(isTimed(algorithm) && timed.Is(trace.Config)) {
			return nil, fmt.Errorf("%s holds a run of %s, and not of %s", o.Replay, trace.Config.Algorithm, algorithm)
		}
	}
	return traces, err
}
