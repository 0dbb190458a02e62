package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/audit"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/present/picture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// ShowOptions say how a run is drawn. The zero value gives a page.
type ShowOptions struct {
	Format string // "html", "svg", "mermaid", or "markdown" for Mermaid in a fenced block

	// From is the number of the first step to draw. A picture has at most 300
	// steps, and with 0 they are the last.
	From int
}

// HasRun reports whether the result has a run for Show to draw.
func (r Result) HasRun() bool { return r.Trace != nil || r.timeline != nil }

// Show draws a result's Trace, or the failure that Chaos found, with what is wrong in it.
// After a search, the page also offers the counterexample to each other property that fails.
func Show(w io.Writer, result Result, options ShowOptions) error {
	draw := map[string]func(io.Writer, picture.Source) error{
		"": picture.HTML, "html": picture.HTML, "svg": picture.SVG, "mermaid": picture.Mermaid, "markdown": picture.Markdown,
	}[options.Format]
	if draw == nil {
		return fmt.Errorf("unknown format %.40q: the formats are html, svg, mermaid and markdown", options.Format)
	} else if !result.HasRun() {
		return errors.New("there is no run to draw")
	} else if result.timeline != nil {
		timeline := *result.timeline
		timeline.From = options.From
		return draw(w, timeline)
	}
	run, err := result.runs(options)
	if err != nil {
		return err
	}
	if report, ok := result.Data.(*audit.Report); ok {
		run.Logged = true
		if f := report.Fault; f != nil {
			run.Fault = &picture.Fault{Text: fmt.Sprintf("%v: %s.", f.Place, f.Text), Expected: f.Expected, Got: f.Got, Beyond: !report.AtFault}
			run.Title = strings.TrimSuffix(run.Title, " "+run.Fault.Text)
		}
	} else if result.Got != nil && len(run.Steps) > 0 {
		run.Trace, run.Fault = mismatched(run.Trace, result.Got)
	} else if result.unmet != nil {
		run.Fault = &picture.Fault{Text: result.unmet.Error() + "."}
	}
	return draw(w, run)
}

// runs returns the result's trace, with the other counterexamples unless From is about that one alone.
func (r Result) runs(options ShowOptions) (picture.Run, error) {
	var own []model.Algorithm
	if r.checker != nil {
		own = append(own, r.checker.algorithm)
	}
	w, err := worlds.Of(r.Trace.Config, own...)
	run := picture.Run{Trace: *r.Trace, World: w, From: options.From}
	if err != nil || r.found == nil || options.From != 0 {
		return run, err
	}
	for _, property := range w.About().Properties() {
		if other := (*r.found)[property].Trace; other != nil && property != run.Fails {
			w, _ := worlds.Of(other.Config, own...) // as above, but each timed trace says how fine its ticks are
			run.Others = append(run.Others, picture.Run{Trace: *other, World: w})
		}
	}
	return run, nil
}

// mismatched puts the reply that was given in the place of the expected one.
func mismatched(trace spec.Trace, got *spec.Output) (spec.Trace, *picture.Fault) {
	trace.Steps = slices.Clone(trace.Steps)
	last := &trace.Steps[len(trace.Steps)-1]
	p, _ := last.Process.ID()
	fault := &picture.Fault{Text: narrate.Input(p, last.Input) + ", and its reply is not the expected one.", Expected: new(last.Output), Got: got}
	last.Output = *got
	if _, _, err := worlds.Playback(trace); err != nil { // it names a process that there is not
		trace.Steps, fault.Beyond = trace.Steps[:len(trace.Steps)-1], true
	}
	return trace, fault
}

// Load reads what Show can draw: a script, which it plays; a file of traces, of
// which it takes the nth, counting from 1; or the logs of one run, which it audits.
func Load(ctx context.Context, nth int, files ...Log) (Result, error) {
	if len(files) == 0 {
		return Result{}, errors.New("there is no file to read")
	}
	format, whole := tracefile.Sniff(files[0])
	first := Log{Name: files[0].Name, Reader: whole}
	switch {
	case format != spec.LogFormat && len(files) > 1:
		return Result{}, fmt.Errorf("%s is not a log, and only the logs of one run are drawn together", first.Name)
	case format != tracefile.Format && nth != 1:
		return Result{}, fmt.Errorf("there is no trace %d: %s is not a file of traces", nth, first.Name)
	case format == spec.LogFormat:
		return Audit(ctx, "", append([]Log{first}, files[1:]...)...)
	case format != tracefile.Format:
		return Run(first.Name, first)
	}
	traces, err := tracefile.ReadAll(first.Name, first)
	if err != nil {
		return Result{}, err
	} else if nth < 1 || nth > len(traces) {
		return Result{}, fmt.Errorf("there is no trace %d: %s holds %s", nth, first.Name, narrate.Count(len(traces), "trace", "traces"))
	}
	trace := traces[nth-1]
	if place := fmt.Sprintf("%d of %d", nth, len(traces)); len(traces) > 1 && !strings.Contains(trace.Title, place) {
		trace.Title = fmt.Sprintf("Trace %s. %s", place, trace.Title)
	}
	verdict, text, err := tracefile.Replay(trace)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", first.Name, err)
	}
	return Result{Verdict: verdict, Text: text, Trace: &trace, Got: trace.Got}, nil
}
