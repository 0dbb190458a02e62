// Package adapter speaks the protocol of docs/reference/protocol.md, from either end.
package adapter

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/spec"
)

// Serve answers each request with p's reply, until the requests end or one is wrong.
func Serve(p spec.Process, protocol explore.Protocol, requests io.Reader, replies io.Writer) error {
	buffer := bufio.NewWriter(replies)
	encoder := json.NewEncoder(buffer)
	err := lines.Read("standard input", flushing{requests, buffer}, func(_ int, line []byte) error {
		in, err := tracefile.DecodeInput(line, protocol)
		if err != nil {
			return err
		}
		out, err := p.Step(in)
		if err != nil {
			return err
		}
		reply, err := protocol.WriteOutput(out)
		return cmp.Or(err, encoder.Encode(json.RawMessage(reply)))
	})
	return cmp.Or(err, buffer.Flush())
}

// flushing writes out the replies so far before it waits for more requests.
type flushing struct {
	requests io.Reader
	replies  *bufio.Writer
}

func (f flushing) Read(data []byte) (int, error) {
	if err := f.replies.Flush(); err != nil {
		return 0, err
	}
	return f.requests.Read(data)
}
