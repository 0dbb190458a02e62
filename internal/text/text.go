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

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns the text of data.
func Decode(data []byte) []byte {
	decoded, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // neither reader can fail
	return decoded
}

// ReadFile returns the text of a file, with "\n" for each "\r\n". It stops
// reading at the limit, in bytes. Its error does not repeat the path.
func ReadFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(NewReader(file), int64(limit)+1))
	if err != nil {
		return "", errors.Unwrap(err)
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is over the limit of %s", humanize.IBytes(uint64(limit)))
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}
