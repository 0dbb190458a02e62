// Package adapter speaks the protocol of docs/protocol.md, from either end.
package adapter

import (
	"encoding/json"
	"io"

	"github.com/elect/elect/check/internal/lines"
	"github.com/elect/elect/check/internal/tracefile"
	"github.com/elect/elect/spec"
)

// Serve answers each request with p's reply, until the requests end or one is wrong.
func Serve(p spec.Process, requests io.Reader, replies io.Writer) error {
	encoder := json.NewEncoder(replies)
	return lines.Read("standard input", requests, func(_ int, line []byte) error {
		var in spec.Input
		if err := tracefile.Decode(line, &in); err != nil {
			return err
		}
		out, err := p.Step(in)
		if err != nil {
			return err
		}
		return encoder.Encode(out)
	})
}
