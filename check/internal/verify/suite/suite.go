// Package suite makes suites of traces for other people's tests, and reads the
// one that is published in spec/traces.
package suite

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A File is one file of a suite. Its JSON form is its entry in the manifest.
type File struct {
	Path string `json:"path"` // with slashes, from the manifest's folder
	Kind string `json:"kind"` // "coverage", "counterexample" or "example"
	spec.Config
	Purpose     string       `json:"purpose"`
	Transitions int          `json:"transitions,omitempty"` // the local ones, in a file for coverage
	Traces      []spec.Trace `json:"-"`
}

// Generate returns the suite of one configuration: a file that covers it, and a
// counterexample to each of the given properties that fails. If there are more
// than maxStates states, the error wraps a search.Cut.
func Generate(ctx context.Context, a model.Algorithm, config spec.Config, properties []spec.Property, maxStates int64) ([]File, error) {
	config.Timing.Exact = slices.Contains(a.Settings(), "exact") // only runs that can really happen
	w, err := worlds.New(a, config)
	if err != nil {
		return nil, err
	} else if w.About().Liveness != spec.Converges || w.Rules == nil {
		return nil, fmt.Errorf("%s is no reference election, so it has no traces", a.Name)
	}
	config = w.Config
	traces, transitions, err := cover(ctx, w, maxStates)
	if err != nil {
		return nil, err
	}
	for i := range traces {
		traces[i].Title = fmt.Sprintf("Coverage, trace %d of %d", i+1, len(traces))
	}
	purpose := fmt.Sprintf("Every local transition of %s.", w.About().Title)
	files := []File{newFile("coverage", label(config), purpose, traces...)}
	files[0].Transitions = transitions
	if properties == nil {
		return files, nil
	}

	report, err := explore.Run(ctx, w, explore.Options{Limits: search.Limits{Workers: 1}})
	if err != nil {
		return nil, err
	} else if report.Cut != "" {
		return nil, fmt.Errorf("the search for counterexamples stopped early: %w", report.Cut)
	}
	for _, property := range properties {
		if trace := report.Properties[property].Trace; trace != nil {
			trace.Title = fmt.Sprintf("A run that breaks %s: %s.", property, w.About().Title)
			files = append(files, newFile("counterexample", label(config)+"-"+string(property), trace.Title, timed.Shorten(*trace)))
		}
	}
	return files, nil
}

// newFile keeps what needs heartbeats in a folder apart.
func newFile(kind, name, purpose string, traces ...spec.Trace) File {
	config := traces[0].Config
	folder := config.Algorithm
	if config.Heartbeats {
		folder += "-heartbeats"
	}
	return File{Path: path.Join(folder, kind+"-"+name+".jsonl"), Kind: kind, Config: config, Purpose: purpose, Traces: traces}
}

// label names a configuration, as in "3_2_1-c1r1". It gives a long list of ids
// by its length, since a file's name has a limit.
func label(c spec.Config) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.IDs), "[]"), " ", "_")
	if len(text) > 60 {
		text = fmt.Sprint("n", len(c.IDs))
	}
	text += "-"
	for i, n := range []int{c.Crashes, c.Recoveries, c.Early, c.Drops} {
		if n > 0 {
			text += fmt.Sprintf("%c%d", "cred"[i], n)
		}
	}
	return strings.TrimSuffix(text, "-")
}
