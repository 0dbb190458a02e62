package probe

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/elect/elect/spec"
)

type output struct {
	Format
	self    spec.ID
	file    io.ReaderAt
	offset  int64
	partial string
	last    Answer
	err     error
}

// Output returns a probe that reads the growing output of the process self
// from an offset. Its answer is in the last whole line that matches.
func (f Format) Output(self spec.ID, file io.ReaderAt, offset int64) Probe {
	o := &output{Format: f, self: self, file: file, offset: offset}
	o.err = errors.New("no line of its output matches the pattern; does it flush each line?")
	return o.ask
}

// ask reads to the end, since an answer from part of the file might be old.
func (o *output) ask(ctx context.Context) (Answer, error) {
	var buffer [8 << 10]byte
	for ctx.Err() == nil {
		n, err := o.file.ReadAt(buffer[:], o.offset)
		o.offset += int64(n)
		if o.take(string(buffer[:n])); err == io.EOF {
			return o.last, o.err
		} else if err != nil {
			return Answer{}, err
		}
	}
	return Answer{}, ctx.Err()
}

func (o *output) take(text string) {
	for piece := range strings.Lines(text) {
		if len(o.partial) < maxText {
			o.partial += piece
		}
		if !strings.HasSuffix(piece, "\n") {
			return
		}
		answer, found, err := o.parse(strings.TrimRight(o.partial, "\r\n"), o.self)
		if o.partial = ""; !found {
			continue
		}
		if answer.Changes = o.last.Changes; answer != o.last || answer.Changes == 0 {
			answer.Changes++
		}
		o.last, o.err = answer, err
	}
}
