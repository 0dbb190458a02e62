package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/verify/suite"
	"github.com/elect/elect/spec"
)

// SuiteOptions say which suite of traces to write, and in what form.
type SuiteOptions struct {
	Config    *spec.Config // the configuration to cover, or nil for the published suite
	MaxStates int64        // give up on a configuration with more; zero means no limit
	ITF       bool         // write the format of Apalache and Quint, and not JSON Lines
}

// WriteSuite writes a suite of traces under dir, the same bytes each time. It
// changes no file that is there. If the search is cut off, it writes nothing
// and is Unknown.
func WriteSuite(ctx context.Context, dir string, options SuiteOptions) (Result, error) {
	if options.Config != nil {
		return named(options.Config.Algorithm, func(c Checker) (Result, error) { return c.WriteSuite(ctx, dir, options) })
	}
	files, err := suite.AllPublished()
	if err != nil {
		return Result{}, err
	}
	return writeSuite(dir, files, options.ITF)
}

// WriteSuite is the function WriteSuite for one configuration of the checker's algorithm.
func (c Checker) WriteSuite(ctx context.Context, dir string, options SuiteOptions) (Result, error) {
	if options.Config == nil {
		return Result{}, errors.New("a suite of traces needs a Config")
	}
	w, err := c.world(*options.Config)
	if err != nil {
		return Result{}, err
	}
	files, err := suite.Generate(ctx, c.algorithm, *options.Config, w.About().Properties(), options.MaxStates)
	if cut, ok := errors.AsType[search.Cut](err); ok {
		return Result{Verdict: spec.Unknown, Text: fmt.Sprintf("The %s ended the search, so nothing was written.\n", string(cut))}, nil
	} else if err != nil && ctx.Err() != nil {
		return Result{Verdict: spec.Unknown, Text: "An interrupt ended the search, so nothing was written.\n"}, nil
	} else if err != nil {
		return Result{}, err
	}
	return writeSuite(dir, files, options.ITF)
}

func writeSuite(dir string, files []suite.File, itf bool) (Result, error) {
	render := suite.Render
	if itf {
		render = suite.RenderITF
		files = slices.DeleteFunc(files, func(f suite.File) bool {
			w, err := worlds.Of(f.Config)
			return err != nil || !w.About().Scripted
		})
		if len(files) == 0 {
			return Result{}, errors.New("the ITF states have no clock, so they are not for the timed world")
		}
	}
	folder, err := render(files)
	if err != nil {
		return Result{}, err
	}
	if err := folder.Save(dir); err != nil {
		return Result{}, err
	}
	var traces, transitions int
	for _, f := range files {
		traces, transitions = traces+len(f.Traces), transitions+f.Transitions
	}
	text := fmt.Sprintf("Wrote %s under %s. They take all %s local transitions, and manifest.json lists their files.\n",
		narrate.Count(traces, "trace", "traces"), dir, humanize.Comma(int64(transitions)))
	return Result{Verdict: spec.Holds, Text: text}, nil
}

// SaveTrace writes a trace to a file that Run can replay. It replaces a file
// only if that is empty or holds a trace.
func SaveTrace(path string, trace spec.Trace) error { return tracefile.Save(path, trace) }
