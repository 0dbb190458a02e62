package suite

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"strings"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/scenarios"
	"github.com/elect/elect/spec/traces"
)

// Published returns an algorithm's published files with their traces, the
// simplest first: either those that need heartbeats, or those that do not.
func Published(algorithm string, heartbeats bool) ([]File, error) {
	return published(func(f File) bool { return strings.EqualFold(f.Algorithm, algorithm) && f.Heartbeats == heartbeats })
}

// AllPublished returns the whole published suite.
func AllPublished() ([]File, error) { return published(func(File) bool { return true }) }

func published(wanted func(File) bool) (files []File, err error) {
	data, err := traces.Files.ReadFile(manifestName)
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, err
	}
	for _, f := range m.Files {
		if !wanted(f) {
			continue
		}
		data, err = traces.Files.ReadFile(f.Path)
		if err != nil {
			return nil, err
		}
		f.Traces, err = tracefile.ReadAll(f.Path, bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// Regenerate makes afresh what is to be published.
func Regenerate(ctx context.Context) (files []File, err error) {
	type ids = []spec.ID
	var (
		twoCrashes = spec.Budget{Crashes: 2}
		recovery   = spec.Budget{Crashes: 1, Recoveries: 1}
		lossy      = spec.Budget{Early: 1, Drops: 1}
		all        = election.Properties()
	)
	for _, plan := range []struct {
		algorithm       string
		ids             ids
		faults          spec.Budget
		heartbeats      bool
		counterexamples []spec.Property
	}{
		{"bully", ids{1, 2, 3}, recovery, false, all[:2]},
		{"bully", ids{1, 2, 3}, lossy, false, all},
		{"bully", ids{10, 100, 9}, spec.Budget{Crashes: 2, Recoveries: 1}, false, nil},
		{"bully", ids{5, 11, 0, 8}, twoCrashes, false, nil},
		{"bully", ids{1000, 0}, recovery, false, nil}, // 0 wins
		{"bully", ids{1, 2, 3}, lossy, true, nil},
		{"bully", ids{9, 100, 0}, recovery, true, nil},
		{"bully-halt", ids{1, 2, 3}, recovery, false, all[1:2]},
		{"bully-halt", ids{1, 2, 3}, lossy, false, all},
		{"bully-halt", ids{5, 11, 0, 8}, twoCrashes, false, nil},
		{"bully-halt", ids{1000, 0}, recovery, false, nil},
		{"bully-halt", ids{9, 100, 0}, lossy, true, nil},
		{"bully-probe", ids{1, 2, 3}, recovery, false, all[:2]},
		{"bully-probe", ids{10, 0, 9}, twoCrashes, false, nil},
		{"ring", ids{1, 2, 3}, spec.Budget{Early: 1}, false, nil},
		{"ring", ids{3, 2, 1}, recovery, false, all},
		{"ring", ids{10, 100, 9}, twoCrashes, false, nil},
		{"ring", ids{5, 11, 0, 8}, spec.Budget{Crashes: 1}, false, nil},
		{"ring", ids{1000, 0}, recovery, false, nil},
		{"ring", ids{9, 100, 0}, spec.Budget{Crashes: 1}, true, nil},
		{"ring-active", ids{1, 2, 3}, recovery, false, all[1:]},
		{"ring-active", ids{1, 2, 3}, spec.Budget{Early: 2}, false, all[:1]},
		{"ring-active", ids{10, 0, 100, 9}, twoCrashes, false, all[1:2]},
		{"chang-roberts", ids{10, 0, 100, 9}, spec.Budget{}, false, nil},
		{"chang-roberts", ids{1, 2, 3}, recovery, false, all},
		{"chang-roberts", ids{1000, 0}, spec.Budget{Crashes: 1}, false, nil},
	} {
		config := spec.Config{Algorithm: plan.algorithm, IDs: plan.ids, Budget: plan.faults, Heartbeats: plan.heartbeats}
		a, err := worlds.Lookup(plan.algorithm)
		if err != nil {
			return nil, err
		}
		some, err := Generate(ctx, a, config, plan.counterexamples, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, some...)
	}

	names, _ := fs.Glob(scenarios.Files, "*.txt")
	for _, name := range names {
		script, _ := scenarios.Files.ReadFile(name)
		trace, err := tracefile.Load(name, bytes.NewReader(script))
		if err != nil {
			return nil, err
		}
		name = strings.TrimPrefix(strings.TrimSuffix(name, ".txt"), trace.Config.Algorithm+"-")
		files = append(files, newFile("example", name, trace.Title, trace))
	}
	return files, nil
}
