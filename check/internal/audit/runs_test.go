package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A run is what the processes logged, in the order in which it happened.
type run struct {
	model.World
	entries []spec.LogEntry
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// walk starts the processes, and then takes the enabled events that choose picks.
func walk(a model.Algorithm, ids []spec.ID, faults, steps int, choose func(n int) int) run {
	budget := spec.Budget{Crashes: faults, Recoveries: faults, Early: faults, Drops: faults}
	r := run{World: must(model.NewWorld(spec.Config{Algorithm: a.Name, IDs: ids, Budget: budget, Heartbeats: a.Heartbeats}))}
	for s := r.Cold(); len(r.entries) < steps; {
		events := r.Enabled(s)
		if len(r.entries) < len(ids) {
			events = []spec.Event{{Kind: spec.Start, P: ids[len(r.entries)]}}
		} else if len(events) == 0 {
			break
		}
		e := events[choose(len(events))]
		for range 3 { // or faults would leave little of any election
			if !e.Kind.Fair() {
				e = events[choose(len(events))]
			}
		}
		next, step, err := r.Apply(s, e)
		s = must(next, err)
		if step.Process != (spec.Name{}) {
			p, _ := step.Process.ID()
			step.Output.State = ""
			r.entries = append(r.entries, spec.LogEntry{Process: p, Input: step.Input, Output: step.Output})
		}
	}
	return r
}

func drawRun(t *rapid.T, processes, steps int) run {
	a := model.Algorithms()[rapid.IntRange(0, 2).Draw(t, "algorithm")]
	ids := fixture.IDs(2, processes).Draw(t, "ids")
	return walk(a, ids, rapid.IntRange(0, 8).Draw(t, "faults"), steps, seeded(rapid.Uint64().Draw(t, "seed")))
}

func (r run) of(p spec.ID) []spec.LogEntry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(e spec.LogEntry) bool { return e.Process != p })
}

func (r run) text(entries []spec.LogEntry) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	must(0, encoder.Encode(spec.LogHeader{Format: spec.LogFormat, Version: spec.LogVersion, Algorithm: r.Config.Algorithm}))
	for _, e := range entries {
		must(0, encoder.Encode(e))
	}
	return data.Bytes()
}

// files returns the run as one file, as one for each process, or as those joined.
func (r run) files(t *rapid.T) (files [][]byte) {
	layout := rapid.SampledFrom([]string{"apart", "joined", "one"}).Draw(t, "layout")
	if layout == "one" {
		return [][]byte{r.text(r.entries)}
	}
	for _, p := range rapid.Permutation(r.Config.IDs).Draw(t, "files") {
		files = append(files, r.text(r.of(p)))
	}
	if layout == "joined" {
		return [][]byte{slices.Concat(files...)}
	}
	return files
}

// auditFiles names the files 1.log, 2.log and so on.
func auditFiles[Text string | []byte](algorithm string, files ...Text) (*Report, error) {
	var logs []Log
	for i, file := range files {
		logs = append(logs, Log{fmt.Sprintf("%d.log", i+1), bytes.NewReader([]byte(file))})
	}
	return Run(context.Background(), 0, algorithm, logs...)
}

func seeded(seed uint64) func(n int) int { return rand.New(rand.NewPCG(seed, 0)).IntN }
