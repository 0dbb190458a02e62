// Package lines reads the text files that users save, a line at a time.
package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/elect/elect/internal/text"
)

// MaxLength is the longest line that is read, in bytes.
const MaxLength = 1 << 20

// An Error is a fault at a place in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Read calls visit with each line that is not blank, trimmed, and its number
// from 1. The line lasts only for the call. A byte order mark selects UTF-8 or
// UTF-16. The first error ends the reading, and comes back as an *Error.
func Read(name string, r io.Reader, visit func(number int, line []byte) error) error {
	scanner := bufio.NewScanner(text.NewReader(r))
	scanner.Buffer(nil, MaxLength)
	scanner.Split(splitLines)
	number := 1
	for ; scanner.Scan(); number++ {
		if line := bytes.TrimFunc(scanner.Bytes(), text.IsBlank); len(line) > 0 {
			if err := visit(number, line); err != nil {
				return &Error{name, number, cmp.Or(collected(line), err)}
			}
		}
	}
	err := scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("the line is longer than the limit of %d bytes", MaxLength)
	}
	if err != nil {
		return &Error{name, number, err}
	}
	return nil
}

// collected says whether a log collector's work is why a line could not be read.
func collected(line []byte) error {
	at := bytes.IndexByte(line, '{')
	isPrefix := func(r rune) bool { return r != 0 && !text.IsBlank(r) }
	switch {
	case at < 0 || !json.Valid(line[at:]):
	case bytes.ContainsFunc(line[:at], isPrefix) && bytes.Contains(line[at:], []byte(`":`)) && !bytes.Contains(line[:at], []byte(" # ")):
		return fmt.Errorf("the line begins with %.80q, which a log collector may have added: remove such prefixes with sed 's/^[^{]*//'", line[:at])
	case bytes.Contains(line, []byte(`\"elect-log\"`)):
		return errors.New("the line wraps a header in a string, as a log collector may: take out the lines with jq -r .FIELD")
	}
	return nil
}

// splitLines is bufio.ScanLines, and also ends a line at a carriage return alone.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	if i := bytes.IndexByte(first, '\r'); i >= 0 && i < len(first)-1 {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
