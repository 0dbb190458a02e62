// Package text is the one place where bytes that users saved become text. A byte
// order mark selects UTF-8 or UTF-16 and is removed. Without one, nothing changes.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}

// Decode returns the text of data.
func Decode(data []byte) []byte {
	decoded, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // neither reader can fail
	return decoded
}

// IsBlank reports whether r is white space, or a byte order mark. Those stand
// in the middle of a text where files were joined, or where one was pasted.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// Of returns the text of data, with "\n" for each "\r\n".
func Of(data []byte) string { return strings.ReplaceAll(string(Decode(data)), "\r\n", "\n") }

// ReadFile is Of for ReadBytes.
func ReadFile(path string, limit int) (string, error) {
	data, err := ReadBytes(path, limit)
	return Of(data), err
}

// ReadBytes returns a file of at most limit bytes, and reads no further. Its error does not repeat the path.
func ReadBytes(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("it is over the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return data, nil
}
