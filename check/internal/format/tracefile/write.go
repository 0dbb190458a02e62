// Package tracefile stores traces as JSON Lines: a header, and then one step a
// line. A file may hold several traces, one after another.
package tracefile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/spec"
)

// The format and version that a header carries.
const (
	Format  = "elect-trace"
	Version = 1
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Title   string `json:"title,omitempty"`
	spec.Config
	Steps int           `json:"steps"` // so that a file cut at a line's end is noticed
	Boot  int           `json:"boot"`
	Fails spec.Property `json:"fails,omitempty"`
	Loop  int           `json:"loop,omitempty"`
	Got   *spec.Output  `json:"got,omitempty"`
}

func headerOf(trace spec.Trace) header {
	return header{Format, Version, trace.Title, trace.Config, len(trace.Steps), trace.Boot, trace.Fails, trace.Loop, trace.Got}
}

type step struct {
	Event   string          `json:"event"`
	Process spec.Name       `json:"process,omitzero"`
	Input   json.RawMessage `json:"input,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"`
	Rule    string          `json:"rule,omitempty"`
}

// Write writes a trace. It leaves out each output's State, which means
// something only to the program that gave it.
func Write(w io.Writer, trace spec.Trace) error {
	world, err := worlds.Of(trace.Config)
	if err != nil {
		return err
	}
	protocol := world.About().Protocol
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(headerOf(trace)); err != nil {
		return err
	}
	for _, s := range trace.Steps {
		line := step{Event: s.Event.String()}
		if _, acted := s.Process.ID(); acted {
			s.Output.State, s.Output.Timed.Assumes = "", nil
			input, inErr := s.Input.MarshalJSON()
			output, outErr := protocol.WriteOutput(s.Output)
			if err := cmp.Or(inErr, outErr); err != nil {
				return err
			}
			line.Process, line.Input, line.Output, line.Rule = s.Process, input, output, s.Rule
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// Save writes a trace to a file. It replaces an earlier trace, but so that a
// mistyped path destroys nothing, it refuses a file with anything else in it.
func Save(path string, trace spec.Trace) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = Read(path, old)
		old.Close()
		if err != nil {
			return fmt.Errorf("%s is there already and is not one trace, so it was left alone: choose another name", path)
		}
	}
	var data bytes.Buffer
	if err := Write(&data, trace); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}
