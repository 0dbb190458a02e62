package tracefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/spec"
)

// Sniff tells what r holds by its first line: "" for a script, spec.LogFormat
// for a log, and Format for any other JSON. It returns a reader of all of r.
func Sniff(r io.Reader) (format string, whole io.Reader) {
	var seen bytes.Buffer
	// Whoever reads the whole meets any error again, and reports it.
	_ = lines.Read("", io.TeeReader(r, &seen), func(_ int, line []byte) error {
		if formatOf(line) == spec.LogFormat {
			format = spec.LogFormat
		} else if line[0] == '{' || line[0] == '[' {
			format = Format
		}
		return io.EOF
	})
	return format, io.MultiReader(&seen, r)
}

// Load reads a trace, or else a script, which it plays on the reference. If the
// script's run goes wrong, the trace holds the steps up to the error.
func Load(name string, r io.Reader) (spec.Trace, error) {
	format, r := Sniff(r)
	if format != "" {
		return Read(name, r)
	}
	s, err := script.Parse(name, r)
	if err != nil {
		return spec.Trace{}, err
	}
	return s.Run(nil)
}

func formatOf(line []byte) string {
	var h struct{ Format string }
	if json.Unmarshal(line, &h) != nil {
		return ""
	}
	return h.Format
}

// CheckFormat says why a line is not a header of this format and version. It
// looks at no other field, since another version may have changed them.
func CheckFormat(line []byte, format string, version int) error {
	var h struct {
		Format  string
		Version json.RawMessage
	}
	switch err := json.Unmarshal(line, &h); {
	case err != nil && bytes.Contains(line, []byte(`"`+format+`"`)):
		return Decode(line, &h)
	case err != nil || h.Format == "":
		return fmt.Errorf(`this line is not a header, which is one line that begins {"format":%q,"version":%d`, format, version)
	case h.Format == spec.LogFormat && format == Format:
		return errors.New("this is a log, and not a trace: elect audit reads it")
	case h.Format == Format && format == spec.LogFormat:
		return errors.New("this is a trace, and not a log: elect run reads it")
	case h.Format != format:
		return fmt.Errorf("the format is %.40q, and not %q", h.Format, format)
	case h.Version == nil:
		return fmt.Errorf(`the header has no "version": this program reads version %d`, version)
	case string(h.Version) != strconv.Itoa(version):
		return fmt.Errorf("unknown %s version %.40s: this program reads version %d", format, h.Version, version)
	}
	return nil
}

// Decode is json.Unmarshal, with errors that do not speak of Go's types.
func Decode(line []byte, value any) error {
	err := json.Unmarshal(line, value)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		name := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:]
		return fmt.Errorf("%q cannot be a JSON %.40s", strings.ToLower(name), mistyped.Value)
	} else if ok {
		return fmt.Errorf("there is a JSON %.40s where an object belongs", mistyped.Value)
	} else if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the line is not one whole JSON object: %w", err)
	}
	return err
}

// DecodeOutput reads a reply.
func DecodeOutput(line []byte, p explore.Protocol) (out spec.Output, err error) {
	err = Decode(line, unmarshaler(func(data []byte) error { return p.ReadOutput(&out, data) }))
	return out, err
}

// DecodeInput reads a request.
func DecodeInput(line []byte, p explore.Protocol) (in spec.Input, err error) {
	err = Decode(line, unmarshaler(func(data []byte) error { return p.ReadInput(&in, data) }))
	return in, err
}

type unmarshalFunc func([]byte) error

func (f *unmarshalFunc) UnmarshalJSON(data []byte) error { return (*f)(data) }

func unmarshaler(f unmarshalFunc) any { return &f }
