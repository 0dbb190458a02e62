package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/internal/text"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A file is what is known of a log.
type file struct {
	name        string
	headed      bool
	truncated   int   // the last line read, if it breaks off; else 0
	truncations int   // how many lines break off, or follow steps that a rotation took
	whole       int32 // the steps before this one were read before any truncation
}

func (f *file) isTruncated() bool { return f.truncations > 0 }

// lacks notes that something is missing after so many steps have been read.
func (f *file) lacks(steps int) {
	f.truncations++
	if f.truncations == 1 {
		f.whole = int32(steps)
	}
}

func (h *history) read(log Log, watch *search.Watch) error {
	f := &file{name: log.Name}
	h.files = append(h.files, f)
	err := lines.Read(log.Name, log, func(number int, line []byte) error {
		// Growing the records, or putting them in order, takes about twice their size.
		if err := watch.Check(search.Progress{}, int64(64*len(h.steps)+32*len(h.sends))); err != nil {
			return err
		}
		return h.readLine(f, number, line)
	})
	if errors.Is(err, errTruncated) {
		return &lines.Error{File: f.name, Line: f.truncated, Err: errTruncated}
	} else if err == nil && !f.headed && !f.isTruncated() {
		h.warnings = append(h.warnings, Note{Place: Place{f.name, 1}, Text: "the file is empty"})
	}
	return err
}

var errTruncated = errors.New("the line breaks off, and a crash cannot be why: it is not the last, and no header follows it")

func (h *history) readLine(f *file, number int, line []byte) error {
	e, err := h.parse(line)
	if err != nil {
		// A process that restarts may append its header to the very line that it left truncated.
		if at := trailingHeader(line); at > 0 {
			if err := h.readLine(f, number, bytes.TrimRightFunc(line[:at], text.IsBlank)); err != nil {
				return err
			}
			return h.readHeader(f, number, line[at:])
		}
	}
	isHeader := e == nil && err == nil
	switch {
	case f.truncated > 0 && !isHeader:
		return errTruncated
	case err != nil && breaksOff(line):
		f.truncated = number
		f.lacks(len(h.steps))
		h.warnings = append(h.warnings, Note{Place: Place{f.name, number}, Text: "the line is truncated, as by a crash, and is left out"})
		return nil
	case isHeader || !f.headed:
		return h.readHeader(f, number, line)
	case err != nil:
		return err
	}
	return h.add(f, number, e)
}

// trailingHeader returns where the header that ends a line begins, or -1.
func trailingHeader(line []byte) int {
	at := bytes.LastIndex(line, []byte(`"`+spec.LogFormat+`"`))
	for range 64 { // more objects than any header has before its format
		var r record
		at = bytes.LastIndexByte(line[:max(at, 0)], '{')
		if at < 0 || json.Unmarshal(line[at:], &r) == nil && r.isHeader() {
			return at
		}
	}
	return -1
}

// breaksOff reports whether a line is the beginning of a JSON object, and no more.
// After a loss of power, a file may end in zeros.
func breaksOff(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	return len(line) == 0 || line[0] == '{' && json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage)) == io.ErrUnexpectedEOF
}

func (h *history) readHeader(f *file, number int, line []byte) error {
	if err := tracefile.CheckFormat(line, spec.LogFormat, spec.LogVersion); err != nil {
		return err
	}
	var header spec.LogHeader
	if err := tracefile.Decode(line, &header); err != nil {
		return err
	}
	a, err := model.Lookup(header.Algorithm)
	if err != nil {
		return err
	} else if h.algorithm.Name != "" && h.algorithm.Name != a.Name {
		return fmt.Errorf("this is a log of %s, and not of %s", a.Name, h.algorithm.Name)
	}
	h.algorithm, f.headed, f.truncated = a, true, 0
	return h.readResume(f, number, line)
}
