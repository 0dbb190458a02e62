package probe

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
)

var (
	errSilent  = errors.New("it has printed no whole line")
	errNoMatch = errors.New("no line of its output matches the pattern")
)

// colours are the terminal's codes that loggers put around words.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Uncoloured returns a line without its colours.
func Uncoloured(line string) string { return colours.ReplaceAllString(line, "") }

type output struct {
	Format
	file    io.ReaderAt
	offset  int64
	buffer  [8 << 10]byte
	partial string
	last    Answer
	seen    int // the Lines of the last answer given
	err     error
}

// Output returns a probe that reads the growing output of a process
// from an offset. Its answer is in the last whole line that matches.
func (f Format) Output(file io.ReaderAt, offset int64, startsAgreed bool) Probe {
	o := &output{Format: f, file: file, offset: offset, err: errSilent}
	if startsAgreed {
		o.last, o.err = Answer{Presumed: true, Lines: 1, Changes: 1}, nil
	}
	return o
}

func (o *output) Cancel() {}

// Ask reads to the end, since an answer from part of the file might be old.
func (o *output) Ask() (Answer, error) {
	for range 1 << 10 {
		n, err := o.file.ReadAt(o.buffer[:], o.offset)
		o.offset += int64(n)
		o.take(string(o.buffer[:n]))
		if err == io.EOF {
			answer := o.last
			o.seen, o.last.Unseen = answer.Lines, nil
			return answer, o.err
		} else if err != nil {
			return Answer{}, err
		}
	}
	return Answer{}, ErrPending
}

func (o *output) take(text string) {
	for piece := range strings.Lines(text) {
		if len(o.partial) < maxText {
			o.partial += piece
		}
		if !strings.HasSuffix(piece, "\n") {
			return
		}
		o.takeLine(strings.TrimRight(o.partial, "\r\n"))
		o.partial = ""
	}
}

func (o *output) takeLine(line string) {
	answer, found, err := o.parse(Uncoloured(line))
	if !found && strings.Contains(line, "\x1b") { // the pattern may expect the codes
		answer, found, err = o.parse(line)
	}
	switch {
	case !found && o.err == errSilent:
		o.err = errNoMatch
	case !found:
	case answer.Name != "" && answer.Leader == "" && !answer.Self: // it only introduces itself
		o.last.Name = answer.Name
	default:
		answer.Name, answer.Lines, answer.Changes = cmp.Or(answer.Name, o.last.Name), o.last.Lines+1, o.last.Changes
		if answer.Leader != o.last.Leader || answer.Self != o.last.Self || answer.Changes == 0 || o.last.Presumed {
			answer.Changes++
		}
		answer.Unseen = o.last.Unseen
		if o.last.Lines > o.seen && o.last.Token != 0 && o.last.Token != answer.Token {
			answer.Unseen = new(o.last)
		}
		o.last, o.err = answer, err
	}
}
